"""MISB ST 0601 local sets, and the EG 0104 universal sets that came before them."""

import re
import struct
from collections.abc import Iterator
from typing import NamedTuple

from .names import plausible
from .rows import Rows

_LOCAL_SET = bytes.fromhex("060e2b34 020b0101 0e010301 01000000")
_UNIVERSAL_SET = bytes.fromhex("060e2b34 02010101 0e010102 01010000")
_SET = re.compile(b"|".join(map(re.escape, (_LOCAL_SET, _UNIVERSAL_SET))))
_LONGEST_SET = 2**16  # bytes
_TIME_STAMP = 2


class _Item(NamedTuple):
    """An integer whose whole span stands for `low` to `high`. It is signed if they mirror."""

    name: str
    size: int
    low: float
    high: float
    unit: str
    tag: str = ""

    def decode(self, value: bytes) -> float | None:
        if len(value) != self.size:  # an empty value means "unknown"
            return None
        steps = (1 << 8 * self.size) - 1
        if self.low != -self.high:
            return self.low + int.from_bytes(value) * (self.high - self.low) / steps
        number = int.from_bytes(value, signed=True)
        # The lowest integer means "out of range".
        return number * self.high / (steps // 2) if number >= -(steps // 2) else None


_ITEMS = {
    5: _Item("heading", 2, 0, 360, "deg", "heading"),
    6: _Item("pitch", 2, -20, 20, "deg", "pitch"),
    7: _Item("roll", 2, -50, 50, "deg", "roll"),
    8: _Item("true_airspeed", 1, 0, 255, "m/s", "airspeed"),
    9: _Item("indicated_airspeed", 1, 0, 255, "m/s", "airspeed"),
    13: _Item("latitude", 4, -90, 90, "deg", "latitude"),
    14: _Item("longitude", 4, -180, 180, "deg", "longitude"),
    15: _Item("altitude", 2, -900, 19_000, "m", "altitude"),
    16: _Item("horizontal_field_of_view", 2, 0, 180, "deg", "position"),
    17: _Item("vertical_field_of_view", 2, 0, 180, "deg", "position"),
    18: _Item("sensor_azimuth", 4, 0, 360, "deg", "position"),
    19: _Item("sensor_elevation", 4, -180, 180, "deg", "position"),
    20: _Item("sensor_roll", 4, 0, 360, "deg", "position"),
    21: _Item("slant_range", 4, 0, 5e6, "m", "position"),
    22: _Item("target_width", 2, 0, 10_000, "m", "position"),
    23: _Item("frame_centre_latitude", 4, -90, 90, "deg", "position"),
    24: _Item("frame_centre_longitude", 4, -180, 180, "deg", "position"),
    25: _Item("frame_centre_elevation", 2, -900, 19_000, "m", "position"),
    35: _Item("wind_direction", 2, 0, 360, "deg", "earth_frame"),
    36: _Item("wind_speed", 1, 0, 100, "m/s"),
    37: _Item("static_pressure", 2, 0, 5000, "mbar"),
    38: _Item("density_altitude", 2, -900, 19_000, "m", "position"),
    39: _Item("outside_air_temperature", 1, -127, 127, "degC"),
    49: _Item("differential_pressure", 2, 0, 5000, "mbar"),
    50: _Item("angle_of_attack", 2, -20, 20, "deg"),
    51: _Item("vertical_speed", 2, -180, 180, "m/s", "climb_rate"),
    52: _Item("sideslip", 2, -20, 20, "deg"),
    55: _Item("relative_humidity", 1, 0, 100, "%"),
    56: _Item("ground_speed", 1, 0, 255, "m/s", "ground_speed"),
    57: _Item("ground_range", 4, 0, 5e6, "m", "position"),
    58: _Item("fuel_remaining", 2, 0, 10_000, "kg"),
    64: _Item("magnetic_heading", 2, 0, 360, "deg", "heading"),
    75: _Item("ellipsoid_height", 2, -900, 19_000, "m", "altitude"),
    79: _Item("north_velocity", 2, -327, 327, "m/s", "earth_frame"),
    80: _Item("east_velocity", 2, -327, 327, "m/s", "earth_frame"),
    # These have the full range, and replace the narrow ones in a set that holds both.
    90: _Item("pitch", 4, -90, 90, "deg", "pitch"),
    91: _Item("roll", 4, -90, 90, "deg", "roll"),
    92: _Item("angle_of_attack", 4, -90, 90, "deg"),
    93: _Item("sideslip", 4, -180, 180, "deg"),
}
_TEXTS = {3: "mission", 4: "tail_number", 10: "platform", 11: "sensor", 59: "call_sign"}
# The second half of each EG 0104 key, and the ST 0601 tag of the same meaning.
_UNIVERSAL_KEYS = {
    0x0702010101050000: _TIME_STAMP,
    0x0701100106000000: 5,
    0x0701100105000000: 6,
    0x0701100104000000: 7,
    0x0101200100000000: 10,
    0x0420010201010000: 11,
    0x0701020102040200: 13,
    0x0701020102060200: 14,
    0x0701020102020000: 15,
    0x0420020101080000: 16,
    0x04200201010A0100: 17,
    0x0701080101000000: 21,
    0x0701090201000000: 22,
    0x0701020103020000: 23,
    0x0701020103040000: 24,
    0x0701020103160000: 25,
}


class Klv:
    """One KLV stream. A set may be split across packets, or share one with others."""

    def __init__(self) -> None:
        self.rows = Rows({item.name: (item.unit, item.tag) for item in _ITEMS.values()})
        self.utc_offsets: list[float] = []
        self.identity: dict[str, str] = {}
        self.damaged = 0
        self._held, self._held_since = b"", 0.0

    def take(self, time: float, payload: bytes) -> None:
        data, carried = self._held + payload, len(self._held)
        starts = [match.start() for match in _SET.finditer(data)]
        self._held = data[-15:]  # perhaps most of a key
        for start, limit in zip(starts, [*starts[1:], len(data)], strict=False):
            began = self._held_since if start < carried else time
            length, body = _length(data, start + 16)
            if body + length <= limit:
                self._read_set(began, data[start : body + length], body - start)
            elif limit == len(data) and length <= _LONGEST_SET:
                self._held, self._held_since = data[start:], began
                return
            else:
                self.damaged += 1
        self._held_since = time

    def finish(self) -> None:
        self.damaged += bool(_SET.match(self._held))

    def _read_set(self, time: float, data: bytes, body: int) -> None:
        local = data.startswith(_LOCAL_SET)
        try:
            items = dict(_local_items(data, body) if local else _universal_items(data, body))
        except (ValueError, IndexError):
            self.damaged += 1
            return
        fields = {}
        for tag, value in sorted(items.items()):
            if item := _ITEMS.get(tag):
                if (number := item.decode(value) if local else _float(value)) is not None:
                    fields[item.name] = number
            elif tag in _TEXTS:
                self.identity[_TEXTS[tag]] = value.decode(errors="replace").strip("\0 ")
            elif tag == _TIME_STAMP and (utc := plausible(int.from_bytes(value[:8]) / 1e6)):
                self.utc_offsets.append(utc - time)
        self.rows.add(time, fields)


def _local_items(data: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    """The set ends with the sum of its 16-bit words, key and all."""
    if (256 * sum(data[:-2:2]) + sum(data[1:-2:2])) & 0xFFFF != int.from_bytes(data[-2:]):
        raise ValueError("wrong checksum")
    while at < len(data):
        tag = 0
        while data[at] & 0x80 and tag < 2**28:
            tag, at = (tag | data[at] & 0x7F) << 7, at + 1
        tag |= data[at]
        value, at = _value(data, at + 1)
        yield tag, value


def _universal_items(data: bytes, at: int) -> Iterator[tuple[int, bytes]]:
    while at < len(data):
        tag = _UNIVERSAL_KEYS.get(int.from_bytes(data[at + 8 : at + 16]), 0)
        value, at = _value(data, at + 16)
        yield tag, value


def _value(data: bytes, at: int) -> tuple[bytes, int]:
    length, start = _length(data, at)
    if start + length > len(data):
        raise ValueError("an item overruns its set")
    return data[start : start + length], start + length


def _length(data: bytes, at: int) -> tuple[int, int]:
    """A BER length, and where its value starts."""
    first = int.from_bytes(data[at : at + 1])
    if first < 0x80:
        return first, at + 1
    start = at + 1 + first - 0x80
    return int.from_bytes(data[at + 1 : start]), start


def _float(value: bytes) -> float | None:
    code = {4: ">f", 8: ">d"}.get(len(value))
    return float(struct.unpack(code, value)[0]) if code else None
