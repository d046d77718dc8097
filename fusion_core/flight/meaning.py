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
    "heading": "heading hdg yaw psi course crs cog track trk bearing brg azimuth direction dir dr",
    "clock": "time timestamp date utc uptime elapsed tow week dt",
    "counter": "count counter counts cnt seq sequence index idx samples total",
    "identifier": "id uid uuid serial instance version",
    "uncertainty": "cov covariance covariances var variance variances eph epv hdop vdop accuracy",
}
_TAGS = {word: tag for tag, words in _TAG_WORDS.items() for word in words.split()}
_PLACES = {"latitude", "longitude", "altitude", "heading"}
# The rate or error of a position is about the aircraft, not about where it happens to be.
_RELATIVE = {"rate", "rates", "dot", "speed", "vel", "acc", "accel", "err", "error", "errors"}
_RELATIVE |= {"innov", "innovations", "cross", "stick", "rc", "moment", "trim", "damper"}
_ROLES = {"commanded", "measured", "command", "cmd", "setpoint", "desired", "actual", "value"}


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
    # In a stream called "yaw", the column called "measured" is a yaw.
    words = around if set(own) <= _ROLES else own
    for tag in (_TAGS[word] for word in words if word in _TAGS):
        if tag not in _PLACES:
            return tag
        angular = full_turn(unit) is not None
        fits_unit = not unit or ("/" not in unit and angular != (tag == "altitude"))
        # "LatAc" is an acceleration, and a bare "psi" is more often a pressure.
        if (
            fits_unit
            and not {*own, *around} & _RELATIVE
            and (angular or not {"ac", "psi"} & {*own})
        ):
            return tag
    return None


def infer_kind(unit: str, tag: str | None, few_whole_values: bool) -> ChannelKind:
    if full_turn(unit) is not None or tag in ("heading", "longitude"):
        return "angle"
    return "discrete" if few_whole_values and unit.lower() in ("", "enum", "bool") else "continuous"


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
