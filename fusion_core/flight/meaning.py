"""What a channel means, read from its name and unit where its adapter did not say."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ..plugin.adapter import ChannelKind
from .units import full_turn

_TAG_WORDS = {
    "latitude": "lat latitude",
    "longitude": "lon lng longitude",
    "altitude": "alt altitude msl amsl agl height",
    "heading": "heading hdg yaw psi course crs cog track trk bearing brg azimuth direction dir",
    "position": "northing easting ecef",
    "quaternion": "quat quaternion qw",
    "clock": "time timestamp date utc uptime elapsed tow week dt",
    "counter": "count counter cnt seq sequence index idx samples",
    "identifier": "id uid uuid serial instance version",
    "uncertainty": "cov covariance covariances var variance variances eph epv hdop vdop accuracy",
}
_TAGS = {word: tag for tag, words in _TAG_WORDS.items() for word in words.split()}
_PLACES = {"latitude", "longitude", "altitude", "heading"}
# The rate or error of a position is about the aircraft, not about where it happens to be.
_RELATIVE = {"rate", "rates", "dot", "speed", "vel", "acc", "accel", "err", "error", "errors"}
_RELATIVE |= {"innov", "innovations", "cross", "stick", "rc", "moment", "trim", "damper"}
_ROLES = {"commanded", "measured", "command", "cmd", "setpoint", "desired", "actual", "value"}
_AXES = {"x", "y", "z", "north", "east", "down"}
# "lat" is as often lateral, as in lat_cyclic or LatAc, so it is a latitude only in this company.
_WITH_A_FIX = {"lat", "lon", "lng", "gps", "gnss", "ins", "nav", "pos", "position", "deg", "ref"}
_WITH_A_FIX |= {"home", "current", "present", "aircraft"}


@dataclass(frozen=True)
class Channel:
    """One quantity, named `source/stream/name`."""

    name: str
    unit: str = ""
    kind: ChannelKind = "continuous"
    tag: str | None = None


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether a glob fits the name, or its end after a slash. Brackets are literal, as in q[0]."""
    patterns = (glob.lower().replace("[", "[[]") for glob in globs)
    return any(fnmatchcase(f"/{name.lower()}", f"*/{pattern}") for pattern in patterns)


def infer_tag(stream: str, name: str, unit: str) -> str | None:
    own, around = _words(name), _words(stream)
    everything = {*own, *around}
    if own in (["wnd", "dr"], ["wind", "dr"]):
        return "heading"
    if re.fullmatch(r"q(_?[0-3]|(_d)?\[[0-3]\])", name, re.IGNORECASE):
        return "quaternion"
    place = {"pos", "position"}
    if everything & place and set(own) & _AXES and set(own) <= _AXES | place and "/" not in unit:
        return None if everything & _RELATIVE else "position"
    # In a stream called "yaw", the column called "measured" is a yaw.
    words = around if set(own) <= _ROLES else own
    for word in (word for word in words if word in _TAGS):
        tag, angular = _TAGS[word], full_turn(unit) is not None
        if tag not in _PLACES:
            return tag
        fits_unit = not unit or ("/" not in unit and angular != (tag == "altitude"))
        lateral = word in ("lat", "lon") and not set(words) <= _WITH_A_FIX
        pressure = word == "psi" and not angular
        if fits_unit and not (everything & _RELATIVE or lateral or pressure):
            return tag
    return "uncertainty" if "uncertainty" in map(_TAGS.get, around) else None


def infer_kind(unit: str, tag: str | None, few_whole_values: bool) -> ChannelKind:
    if full_turn(unit) is not None or tag in ("heading", "longitude"):
        return "angle"
    return "discrete" if few_whole_values and unit.lower() in ("", "enum", "bool") else "continuous"


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
