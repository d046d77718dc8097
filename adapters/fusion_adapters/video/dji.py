"""The telemetry that DJI aircraft write as subtitles."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import fusion_core as fc

from .names import date_in
from .rows import Rows

STREAM = "dji"
MEANINGS = {
    "latitude": ("deg", "latitude"),
    "longitude": ("deg", "longitude"),
    "relative_altitude": ("m", "altitude"),
    "altitude": ("m", "altitude"),
    "ground_speed": ("m/s", "ground_speed"),
    "vertical_speed": ("m/s", ""),
    "satellites": ("", "uncertainty"),
    "roll": ("deg", "roll"),
    "pitch": ("deg", "pitch"),
    "yaw": ("deg", "heading"),
    "gimbal_roll": ("deg", "position"),
    "gimbal_pitch": ("deg", "position"),
    "gimbal_yaw": ("deg", "position"),
    "home_distance": ("m", "position"),
    "home_latitude": ("deg", "position"),
    "home_longitude": ("deg", "position"),
}
_LABELS = {
    "latitude": "latitude",
    "longitude": "longitude",
    "longtitude": "longitude",
    "altitude": "altitude",
    "abs_alt": "altitude",
    "rel_alt": "relative_altitude",
    "barometer": "relative_altitude",
    "hb": "relative_altitude",
    "h": "relative_altitude",
    "h.s": "ground_speed",
    "v.s": "vertical_speed",
    "d": "home_distance",
    **{f"gb_{axis}": f"gimbal_{axis}" for axis in ("roll", "pitch", "yaw")},
    **{f"drone_{axis}": axis for axis in ("roll", "pitch", "yaw")},
}
_NUMBER = r"[-+]?\d{1,9}(?:\.\d+)?"
_VALUE = re.compile(
    rf"(?<![\w.])({'|'.join(map(re.escape, _LABELS))}) ?[ :=(] ?({_NUMBER})(ft|km/h|mph)?"
)
_METRIC = {"": 1.0, "ft": 0.3048, "km/h": 1 / 3.6, "mph": 0.44704}
_GROUP = re.compile(r"\b(gps|rtk|home|[fg]\.pry) ?\(([^()]{1,80})\)")
_MEMBER = re.compile(rf"\s*({_NUMBER})(m?)")
_CUE = re.compile(r"^(\d{1,3}):(\d\d):(\d\d)[,.](\d{1,3}) *-->.*$", re.MULTILINE)
_SIGN = re.compile(r"(?i)\b(gps|rtk) ?\([-+\dn]|\[(latitude|iso) ?:|\b(srt|frame)cnt ?:")


def is_dji(head: bytes) -> bool:
    text = _text(head[:2048])
    return bool(_CUE.search(text, 0, 100) and _SIGN.search(text))


def is_dji_file(path: Path) -> bool:
    with path.open("rb") as file:
        return is_dji(file.read(2048))


def read_subtitles(path: Path) -> Iterator[fc.Reading]:
    text = _text(path.read_bytes())
    cues = list(_cues(text))
    # DJI ends each cue with an empty line, but editors trim the last one.
    is_whole = text.endswith("\n\n") or len(cues) < 2 or _shape(cues[-1][1]) == _shape(cues[-2][1])
    if not is_whole:
        cues.pop()
        yield fc.Notice(
            f"the file is cut short: whatever followed {cues[-1][0]:.2f} s is lost.", "end"
        )
    rows, damaged = Rows(MEANINGS), 0
    for time, cue in cues:
        # A cue whose first lines are lost runs into the one before.
        own, _, stray = cue.strip().partition("\n\n")
        damaged += bool(_SIGN.search(stray)) or not _SIGN.search(own)
        rows.add(time, fields_in(own))
    if damaged:
        yield fc.Notice(
            f"{damaged:,} subtitle(s) are damaged: their values may be missing.", "records"
        )
    yield from rows.batches(STREAM)


def local_span(path: Path) -> tuple[float | None, float]:
    """The aircraft's local time at the video's start, and how long the subtitles last."""
    cues = list(_cues(_text(path.read_bytes())))
    if len(cues) < 2:
        return None, 0.0
    date = date_in(cues[0][1])
    return date and date - cues[0][0], 2 * cues[-1][0] - cues[-2][0]


def fields_in(cue: str) -> dict[str, float]:
    if not _SIGN.search(cue):
        return {}
    cue = cue.lower()
    fields = {
        _LABELS[label]: float(number) * _METRIC[unit] for label, number, unit in _VALUE.findall(cue)
    }
    groups = {
        label: [_MEMBER.match(member) for member in members.split(",")]
        for label, members in _GROUP.findall(cue)
    }
    fix = groups.get("rtk") or groups.get("gps") or []
    # A third number in metres marks the dialect that puts latitude first. Others count satellites.
    in_metres = len(fix) > 2 and fix[2] and fix[2][2]
    order = ["latitude", "longitude"] if in_metres else ["longitude", "latitude"]
    for names, members in (
        (order if in_metres else [*order, "satellites"], fix),
        ([f"home_{name}" for name in order], groups.get("home", [])),
        (["pitch", "roll", "yaw"], groups.get("f.pry", [])),
        (["gimbal_pitch", "gimbal_roll", "gimbal_yaw"], groups.get("g.pry", [])),
    ):
        fields |= {name: float(m[1]) for name, m in zip(names, members, strict=False) if m}
    for prefix in ("", "home_"):
        latitude, longitude = f"{prefix}latitude", f"{prefix}longitude"
        if abs(fields.get(latitude, 0)) > 90 >= abs(fields.get(longitude, 180)):
            fields[latitude], fields[longitude] = fields[longitude], fields[latitude]
    return fields


def _cues(text: str) -> Iterator[tuple[float, str]]:
    pieces = _CUE.split(text)
    for at in range(1, len(pieces), 5):
        hours, minutes, seconds, thousandths = map(int, pieces[at : at + 4])
        yield hours * 3600 + minutes * 60 + seconds + thousandths / 1000, pieces[at + 4]


def _shape(cue: str) -> str:
    """What whole cues of one file share: their punctuation, and the form of their ending."""
    own = cue.strip().partition("\n\n")[0]
    return re.sub(r"[^(\[\n:,]", "", own) + re.sub(r"\d", "0", own[-3:])


def _text(data: bytes) -> str:
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if wide else "utf-8-sig", "replace").replace("\r\n", "\n")
