"""A delimited table that is still being written."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from ..errors import InputError
from ..flight.units import canonical
from ..plugin.adapter import Pause
from ..plugin.following import follow_file
from .cells import infer_type
from .delimited import DelimitedTable
from .layout import Layout, find_layout
from .table import DecimalMark
from .text import OPENING_LINES, Text

_TELLING_ROWS = 5
_LONGEST_CELL = 2**14  # bytes, after which an open quote is taken for a stray one
_QUOTED = re.compile(rb'(?<![^,;\t|\r\n]) ?"(?:[^"]++|"")*+("?)')
_NOT_TEXT = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


class GrowingTable(DelimitedTable):
    """Its first few rows settle its layout and its types. Only they can be read twice."""

    def __init__(self, path: Path, pause: Pause, decimal: DecimalMark | None = None) -> None:
        self._rest = self._last = b""
        self._additions = self._whole_lines(follow_file(path, pause, rotates=True), path)
        super().__init__(path, decimal, self._opening(OPENING_LINES)[0])
        self.progress = 1.0

    def _cells(self, may_be_floats: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        for cells in super()._cells():
            self.progress = 1.0  # there is nothing to look ahead to
            # A sensor may say "INIT" until it has warmed up.
            warming = [it.name for it in cells if self._is_measured(it) and not infer_type(it)]
            yield cells.with_columns(pl.lit(None, pl.String).alias(name) for name in warming)
        for lines in self._additions:
            if text := _tidied(lines) if lines else self._afresh():
                yield self._whole_rows(self._split(text))
        self._cut = self._ends_mid_row(_tidied(self._last + self._rest))
        if self._rest.strip(b"\0 \t") and not self._cut:
            yield self._whole_rows(self._split(_tidied(self._rest)))

    def _is_measured(self, cells: pl.Series) -> bool:
        unit = self.units[cells.name].strip("-")  # one that is known is so in capitals too
        is_known = unit and canonical(unit.upper()) == canonical(unit.lower())
        return bool(is_known) and cells.name not in self.states

    def _opening(self, most_lines: int) -> tuple[bytes, Layout | None]:
        opening, layout = b"", None
        for lines in self._additions:
            opening = opening + lines if lines else b""
            layout = find_layout(first := Text(io.BytesIO(opening)).lines())
            if len(first) >= most_lines or (layout and layout.regular_rows >= _TELLING_ROWS):
                break
        return opening, layout

    def _afresh(self) -> bytes:
        """The first rows after a rotation. The logger may or may not write its header again."""
        opening, layout = self._opening(len(self.heading) + 2 * _TELLING_ROWS)
        if layout and layout.columns != self._layout.columns:
            cause = "it was begun afresh, with other columns. Start another watch for the new data."
            raise InputError(self.path, cause)
        text = Text(io.BytesIO(opening))
        text.lines(layout.data_line if layout else 0)
        return b"".join(text.pieces())

    def _whole_lines(self, chunks: Iterator[bytes], path: Path) -> Iterator[bytes]:
        """Empty where the file begins afresh."""
        for chunk in chunks:
            if not chunk:
                self._rest = b""
                yield chunk
            content = self._rest + chunk
            if not self._last and content.startswith(_NOT_TEXT):
                cause = (
                    "only a table of plain text can be followed. If it is whole, add --replay 1."
                )
                raise InputError(path, cause)
            end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
            # A cell in quotes may hold line ends.
            if content.count(b'"', 0, end) % 2 and any(
                not cell[1] and len(cell[0]) < _LONGEST_CELL
                for cell in _QUOTED.finditer(content, 0, end)
            ):
                end = 0
            lines, self._rest = content[:end], content[end:]
            if lines.strip():
                self._last = (self._last + lines)[-_LONGEST_CELL:]
                yield lines


def _tidied(lines: bytes) -> bytes:
    return b"".join(Text(io.BytesIO(lines)).pieces())
