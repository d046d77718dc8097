"""Decodes all of a topic's messages at once, a field at a time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...allowance import Allowance
from ..records import Offsets, gather
from .definitions import Field

_LONGEST_LIST = 36  # a pose's covariance; longer ones are scans, paths and pictures
_ALIASES = {"byte": "uint8", "char": "uint8", "bool": "uint8", "octet": "uint8"}
_CDR_HEADER_SIZE = 4


class Decoder:
    """Each message has its own cursor. `sound` marks the messages that fit the definition."""

    def __init__(self, payloads: bytes, sizes: Offsets, allowance: Allowance, *, cdr: bool) -> None:
        self._allowance = allowance
        self._content = payloads + bytes(8)
        self._raw = np.frombuffer(self._content, np.uint8)
        self._cdr, self._stops = cdr, sizes.cumsum()
        starts = self._stops - sizes
        self._origins = starts + _CDR_HEADER_SIZE * cdr
        self._at = self._origins.copy()
        self.sound = self._at <= self._stops
        self._order = "<"
        if cdr:  # its header's second byte is 0 for big-endian and 1 for little-endian
            is_little = np.median(self._raw[starts + 1]) > 0
            self._order = "<" if is_little else ">"
            self.sound &= (self._raw[starts] == 0) & (self._raw[starts + 1] == is_little)
        self._columns: dict[str, NDArray[Any]] = {}

    def decode(self, fields: tuple[Field, ...]) -> dict[str, NDArray[Any]]:
        self._message(fields, "", np.arange(len(self._at)), in_sequence=False)
        self.sound &= self._stops - self._at < (8 if self._cdr else 1)  # CDR may be padded
        return {name: values[self.sound] for name, values in self._columns.items()}

    def _message(
        self, fields: tuple[Field, ...], prefix: str | None, rows: Offsets, in_sequence: bool
    ) -> None:
        """Without a prefix, the values are passed over."""
        for field in fields:
            if not self.sound[rows].any():
                return
            name = None if prefix is None else prefix + field.name
            if field.length is None:
                self._value(field.type, name, rows, in_sequence)
            else:
                self._list(field, name, rows, in_sequence)

    def _list(self, field: Field, name: str | None, rows: Offsets, in_sequence: bool) -> None:
        counts = np.full(len(rows), field.length) if field.length else self._length(rows)
        if counts.max(initial=0) > _LONGEST_LIST or (in_sequence and not field.length):
            name = None
        if name is None and isinstance(field.type, str) and field.type != "string":
            self._advance(rows[counts > 0], self._dtype(field.type).itemsize, counts[counts > 0])
            return
        for at in range(counts.max(initial=0)):
            more = (counts > at) & self.sound[rows]
            if not more.any():
                break
            element = None if name is None else f"{name}[{at}]"
            self._value(field.type, element, rows[more], in_sequence or not field.length)

    def _value(
        self, kind: str | tuple[Field, ...], name: str | None, rows: Offsets, in_sequence: bool
    ) -> None:
        if name is not None and isinstance(kind, str):  # one message can add a column to all
            self._allowance.spend(8 * len(self._at))
        if not isinstance(kind, str):
            self._message(kind, None if name is None else f"{name}.", rows, in_sequence)
        elif kind == "string":
            sizes = self._length(rows)
            starts = self._advance(rows, 1, sizes)
            if name is not None:
                spans = zip(starts.tolist(), (starts + sizes).tolist(), strict=True)
                texts = self._columns[name] = np.full(len(self._at), "", object)
                texts[rows] = [
                    self._content[start:end].rstrip(b"\0").decode(errors="replace")
                    for start, end in spans
                ]
        else:
            values = self._numbers(kind, rows)
            if name is not None:
                column = np.zeros(len(self._at), values.dtype.newbyteorder("="))
                column = self._columns[name] = column + np.float64("nan") if in_sequence else column
                with np.errstate(invalid="ignore"):
                    column[rows] = values

    def _length(self, rows: Offsets) -> Offsets:
        lengths = self._numbers("uint32", rows).astype(np.int64)
        self.sound[rows] &= lengths <= self._stops[rows] - self._at[rows]
        return np.where(self.sound[rows], lengths, 0)

    def _numbers(self, kind: str, rows: Offsets) -> NDArray[Any]:
        dtype = self._dtype(kind)
        return gather(self._raw, self._advance(rows, dtype.itemsize, 1), dtype)

    def _dtype(self, kind: str) -> np.dtype[Any]:
        return np.dtype(_ALIASES.get(kind, kind)).newbyteorder(self._order)  # type: ignore[arg-type]

    def _advance(self, rows: Offsets, size: int, count: Offsets | int) -> Offsets:
        """Moves the cursors past some values, and gives where those start."""
        starts = self._at[rows]
        if self._cdr:
            starts += (self._origins[rows] - starts) % size
        self._at[rows] = starts + size * count
        self.sound[rows] &= self._at[rows] <= self._stops[rows]
        return np.where(self.sound[rows], starts, 0)
