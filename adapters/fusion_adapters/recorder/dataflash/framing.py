"""Finds a log's records. Each is two sync bytes, a type, and the fields that its FMT lists."""

import re
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..records import Bytes, Offsets, gather, groups, offsets_of, outermost

SYNC = b"\xa3\x95"
_HEADER_SIZE = 3
_FMT = struct.Struct("<BB4s16s64s")  # type, record size, name, a code for each field, their names
_FMT_TYPE = 128
# A FMT's start, up to the first letter of its name and the first of its codes.
DEFINITION = re.compile(rb"\xa3\x95\x80..[A-Za-z][\w\0 ]{3}[A-Za-z]", re.DOTALL)

_TYPES = {"a": "(32,)<i2", "n": "S4", "N": "S16", "Z": "S64"} | {
    code: f"<{dtype}"
    for dtype, codes in {
        **{"i1": "b", "i2": "hc", "i4": "ieL", "i8": "q"},
        **{"u1": "BM", "u2": "HC", "u4": "IE", "u8": "Q"},
        **{"f2": "g", "f4": "f", "f8": "d"},
    }.items()
    for code in codes
}


@dataclass(frozen=True)
class Layout:
    name: str
    size: int
    codes: str
    fields: tuple[str, ...]

    @cached_property
    def dtype(self) -> np.dtype[Any] | None:
        """None when the codes are unknown or do not fit the record, or the names are damaged."""
        if not set(self.codes) <= _TYPES.keys() or len(set(self.fields)) < len(self.fields):
            return None
        dtype = np.dtype([(f, _TYPES[c]) for f, c in zip(self.fields, self.codes, strict=True)])
        return dtype if dtype.itemsize <= self.size - _HEADER_SIZE else None


@dataclass(frozen=True)
class Message:
    """Every record of one layout."""

    layout: Layout
    rows: Offsets  # their ranks among all of the log's records
    payloads: Offsets
    raw: Bytes

    def decode(self, rows: Offsets | slice = slice(None)) -> NDArray[Any]:
        return gather(self.raw, self.payloads[rows], np.dtype(self.layout.dtype))

    def field(self, name: str) -> NDArray[Any]:
        """One field that holds a single value, without decoding the rest."""
        fields: Any = np.dtype(self.layout.dtype).fields
        dtype, offset = fields[name]
        return gather(self.raw, self.payloads + offset, dtype)


@dataclass(frozen=True)
class Framed:
    messages: list[Message]
    starts: Offsets
    ends: Offsets
    types: dict[int, list[tuple[int, Layout]]]  # each type's layouts, and where they were defined


def frame(content: bytes) -> Framed:
    raw = np.frombuffer(content, np.uint8)
    starts = offsets_of(raw[:-2], SYNC[:1])
    starts = starts[raw[starts + 1] == SYNC[1]]
    kinds = raw[starts + 2]
    types = _definitions(content, starts[kinds == _FMT_TYPE])
    layouts = list(dict.fromkeys(layout for each in types.values() for _, layout in each))
    which = _layout_numbers(kinds, starts, types, layouts)
    ends = starts + np.array([*(layout.size for layout in layouts), 0])[which]
    sound = (which >= 0) & _is_boundary(content, starts, ends)
    starts, ends, which = starts[sound], ends[sound], which[sound]
    kept = outermost(starts, ends)
    starts, ends = starts[kept], ends[kept]
    messages = [
        Message(layouts[number], rows, starts[rows] + _HEADER_SIZE, raw)
        for number, rows in groups(which[kept])
    ]
    return Framed(messages, starts, ends, types)


def _definitions(content: bytes, starts: Offsets) -> dict[int, list[tuple[int, Layout]]]:
    own = Layout("FMT", _HEADER_SIZE + _FMT.size, "", ())
    types = {_FMT_TYPE: [(0, own)]}
    for at in starts[starts + own.size <= len(content)].tolist():
        number, size, *texts = _FMT.unpack_from(content, at + _HEADER_SIZE)
        name, codes, labels = (text.partition(b"\0")[0].decode("latin-1") for text in texts)
        if DEFINITION.match(content, at) and number != _FMT_TYPE and size > _HEADER_SIZE:
            layout = Layout(name.strip(), size, codes, _field_names(labels, len(codes)))
            types.setdefault(number, []).append((at, layout))
    return types


def _field_names(labels: str, count: int) -> tuple[str, ...]:
    """The list of names is cut at 64 characters, and a few firmware versions repeat a name."""
    names: list[str] = []
    for at, label in enumerate([*labels.split(","), *[""] * count][:count]):
        name = label.strip() or "field"
        names.append(f"{name}_{at}" if name in ("field", *names) else name)
    return tuple(names)


def _layout_numbers(
    kinds: Bytes, starts: Offsets, types: dict[int, list[tuple[int, Layout]]], layouts: list[Layout]
) -> NDArray[Any]:
    """Each candidate's layout, or -1. A type that is defined again changes from there on."""
    numbers = {layout: number for number, layout in enumerate(layouts)}
    first = [numbers[types[kind][0][1]] if kind in types else -1 for kind in range(256)]
    which: NDArray[Any] = np.array(first, np.min_scalar_type(-len(layouts)))[kinds]  # sorts fastest
    for kind, defined in types.items():
        if len({layout for _, layout in defined}) > 1:
            rows = np.flatnonzero(kinds == kind)
            latest = np.searchsorted([at for at, _ in defined[1:]], starts[rows])
            which[rows] = np.array([numbers[layout] for _, layout in defined])[latest]
    return which


def _is_boundary(content: bytes, starts: Offsets, ends: Offsets) -> NDArray[np.bool_]:
    """With no checksum, a record counts as whole only if another one or the log's end follows."""
    raw, size = np.frombuffer(content, np.uint8), len(content)
    tail = content[starts.max(initial=0) :]
    unwritten = len(tail) - len(tail.rstrip(tail[-1:])) if tail[-1:] in b"\0\xff" else 0
    followed = np.zeros(len(ends), bool)
    followed[:-1] = ends[:-1] == starts[1:]
    doubtful = ends[~followed]
    first, second = (raw.take(doubtful + at, mode="clip") == SYNC[at] for at in (0, 1))
    is_last = np.isin(doubtful, [size, size - unwritten])
    followed[~followed] = is_last | (doubtful < size) & first & (second | (doubtful + 1 == size))
    return followed
