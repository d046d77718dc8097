"""What a channel means, read from its name and unit where its adapter did not say."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import lru_cache

from ..plugin.adapter import ChannelKind
from .roles import ABOUT, COMMANDS, RESPONSES, role
from .units import canonical, full_turn

BOOKKEEPING = ("clock", "counter", "identifier", "uncertainty")  # tags that measure nothing aboard

_TAG_WORDS = {
    "latitude": "lat latitude",
    "longitude": "lon lng longitude",
    "altitude": "alt altitude msl amsl height",
    "height": "agl ralt radalt",
    "heading": "heading hdg yaw psi course crs cog track trk bearing brg azimuth direction dir",
    "position": "northing easting ecef",
    "quaternion": "quat quaternion qw",
    "clock": "time timestamp date utc uptime elapsed tow week dt",
    "counter": "count counter cnt seq sequence index idx samples",
    "identifier": "id uid uuid serial instance version",
    "uncertainty": "cov covariance covariances var variance variances eph epv hdop vdop accuracy",
}
_TAGS = {word: tag for tag, words in _TAG_WORDS.items() for word in words.split()}
_PLACES = {"latitude", "longitude", "altitude", "height", "heading"}
_OF_OTHERS = {"counter", "uncertainty"}
# The rate or error of a position is about the aircraft, not about where it happens to be.
_RELATIVE = {"rate", "rates", "dot", "speed", "vel", "acc", "accel", "err", "error", "errors"}
_RELATIVE |= {"innov", "innovations", "cross", "stick", "rc", "moment", "trim", "damper"}
_ROLES = {*COMMANDS, *RESPONSES, "value"}
_NOT_MOTION = {"err", "error", "errors", "rc", "stick", "trim", "gimbal", "bias", "innovations"}
_OVER_GROUND = {"agl", "radio", "radar", "sonar", "ground"}
_OTHER_BEARINGS = {"course", "crs", "cog", "track", "trk", "bearing", "brg", "azimuth", "gimbal"}
_OTHER_BEARINGS |= {"direction", "dir"}
# With no unit to go by, these make `bearing` a machine's and `alt` an alternator.
_OF_A_PART = {"temp", "temperature", "vib", "vibration", "torque", "volt", "volts", "voltage"}
_ELSEWHERE = {"home", "origin", "waypoint", "wpt", "max", "min"}
_AXES = {"x", "y", "z", "north", "east", "down"}
# "lat" is as often lateral, as in lat_cyclic or LatAc, so it is a latitude only in this company.
_WITH_A_FIX = {"lat", "lon", "lng", "gps", "gnss", "ins", "nav", "pos", "position", "deg", "ref"}
_WITH_A_FIX |= {"home", "current", "present", "aircraft"}
# How the aircraft moves: a name less its filler words, and the kind of unit that it must have.
_FILLER = {*_ROLES, "angle", "attitude", "att", "body", "imu", "ahrs", "ins", "gps", "deg", "rad"}
_FILLER |= {"left", "right", "capt", "fo", "primary", "secondary", "backup", "standby"}
_TURNING = "(gyr|gyro|gyroscope|omega|w|rate|rates|angularrate|angularvelocity|rotationrate)"
_FORCE = "(a|n|acc|accel|acceleration|accelerometer|linearacceleration)"
_UP = "(norm|normal|vrt|vert|vertical)"
_MOTIONS = {
    "roll": ("roll|bank|phi", "angle"),
    "pitch": ("pitch|ptch|theta", "angle"),
    "roll_rate": (f"roll(rate|speed)|{_TURNING}(x|roll)|xgyro|p", "rate"),
    "pitch_rate": (f"pitch(rate|speed)|{_TURNING}(y|pitch)|ygyro|q", "rate"),
    "yaw_rate": (f"yaw(rate|speed)|{_TURNING}(z|yaw)|zgyro|r", "rate"),
    "acceleration_x": (f"{_FORCE}(x|long)|x{_FORCE}|long(itudinal)?(ac|g|{_FORCE})", "force"),
    "acceleration_y": (f"{_FORCE}(y|lat)|y{_FORCE}|lat(eral)?(ac|g|{_FORCE})", "force"),
    "acceleration_z": (f"{_FORCE}(z|vert)|z{_FORCE}|{_UP}(ac|g|{_FORCE})", "force"),
    "airspeed": ("(indicated|calibrated|computed)?air(speed|spd)(comp)?|k?[ic]as", "speed"),
    "ground_speed": ("(ground|gnd)(speed|spd)|gs", "speed"),
    "climb_rate": ("climb(rate)?|rateofclimb|vert(ical)?speed|vspd|vsi?|ivv", "speed"),
}
_MOTION_NAMES = re.compile("|".join(f"(?P<{tag}>{it[0]})" for tag, it in _MOTIONS.items()))
_UNITS = {
    "angle": "degree|radian",
    "rate": "(degree|radian) / second",
    "force": r"standard_gravity|(meter|foot) / \(?(s|sec|second)(\W*2|²| / second)\)?",
    "speed": r"knot|.*(meter|m|foot|mile) / (second|min|minute|h|hour)",
}


@dataclass(frozen=True)
class Channel:
    """One quantity, named `source/stream/name`."""

    name: str
    unit: str = ""
    kind: ChannelKind = "continuous"
    tag: str | None = None
    states: tuple[str, ...] = ()  # for a derived state, the names of the values 0, 1, …
    limits: tuple[float, float] | None = None  # the ends of its travel or range, in its own unit

    @property
    def source(self) -> str:
        return self.name.partition("/")[0]

    @property
    def stream(self) -> str:
        """Its name as far as the stream's: `source/stream`."""
        return "/".join(self.name.split("/", 2)[:2])


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether a glob fits the name, or its end after a slash. Brackets are literal, as in q[0]."""
    return bool(_pattern(tuple(globs)).match(f"/{name.lower()}"))


@lru_cache(maxsize=256)
def _pattern(globs: tuple[str, ...]) -> re.Pattern[str]:
    patterns = (translate("*/" + glob.lower().replace("[", "[[]")) for glob in globs)
    return re.compile("|".join(patterns) or "(?!)")


def infer_tag(stream: str, name: str, unit: str) -> str | None:
    own, around = _words(name), _words(stream)
    everything = {*own, *around}
    if own in (["wnd", "dr"], ["wind", "dr"]):
        return "bearing"
    if re.fullmatch(r"q(_?[0-3]|(_d)?\[[0-3]\])", name, re.IGNORECASE):
        return "quaternion"
    estimate = {"state", "estimate"}  # whose bare axes are a position
    place = {"pos", "position"} | (estimate if estimate <= everything else set())
    if everything & place and set(own) & _AXES and set(own) <= _AXES | place and "/" not in unit:
        return None if everything & _RELATIVE else "position"
    # In a stream called "yaw", the column called "measured" is a yaw.
    words = around if set(own) <= _ROLES else own
    suffix = "_command" * bool(COMMANDS & everything)
    if motion := _motion([*around, *own] if set(own) <= _AXES else words, unit, around):
        return motion + suffix
    if re.match("[HV](PL|AL)", name):  # a satellite receiver's protection and alert limits
        return "uncertainty"
    # The count of a heading's resets is a count, and whether it is valid is no heading.
    for word in sorted((w for w in words if w in _TAGS), key=lambda w: _TAGS[w] not in _OF_OTHERS):
        tag, angular = _TAGS[word], full_turn(unit) is not None
        if tag == "altitude" and _OVER_GROUND & {*words}:
            tag = "height"
        if tag not in _PLACES:
            return tag
        suits = "/" not in unit and angular != (tag in ("altitude", "height"))
        fits_unit = suits if unit else _OF_A_PART.isdisjoint(words)
        lateral = word in ("lat", "lon") and not set(words) <= _WITH_A_FIX
        pressure = word == "psi" and not angular
        if fits_unit and not (everything & _RELATIVE or lateral or pressure or ABOUT & {*own}):
            if tag == "heading" and _OTHER_BEARINGS & everything:
                return "bearing"
            if _ELSEWHERE & everything or (suffix and tag not in ("altitude", "heading")):
                return "position"
            return tag + suffix
    return "uncertainty" if "uncertainty" in map(_TAGS.get, around) else role(own, unit)


def _motion(words: list[str], unit: str, around: list[str]) -> str | None:
    name = "".join(word for word in words if word not in _FILLER)
    found = _MOTION_NAMES.fullmatch(name)
    if not (found and (tag := found.lastgroup) and _NOT_MOTION.isdisjoint(around)):
        return None
    # With no unit to go by, a short name could be anything.
    fits = re.fullmatch(_UNITS[_MOTIONS[tag][1]], canonical(unit)) if unit else len(name) > 2
    return tag if fits else None


def infer_kind(unit: str, tag: str | None, few_whole_values: bool) -> ChannelKind:
    if full_turn(unit) is not None or tag in ("heading", "heading_command", "bearing", "longitude"):
        return "angle"
    return "discrete" if few_whole_values and unit.lower() in ("", "enum", "bool") else "continuous"


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]
