"""A delimited table that is still being written."""

import io
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ..errors import InputError
from ..plugin.adapter import Pause
from ..plugin.following import follow_file
from .delimited import DelimitedTable
from .layout import find_layout
from .table import DecimalMark
from .text import OPENING_LINES, Text

_TELLING_ROWS = 5
_LONGEST_CELL = 2**14  # bytes, after which an open quote is taken for a stray one
_NOT_TEXT = (b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")


class GrowingTable(DelimitedTable):
    """Its first few rows settle its layout and its types. Only they can be read twice."""

    def __init__(self, path: Path, pause: Pause, decimal: DecimalMark | None = None) -> None:
        self._rest = self._last = opening = b""
        self._additions = self._whole_lines(follow_file(path, pause), path)
        for lines in self._additions:
            opening += lines
            layout = find_layout(first := Text(io.BytesIO(opening)).lines())
            if len(first) == OPENING_LINES or (layout and layout.regular_rows >= _TELLING_ROWS):
                break
        super().__init__(path, decimal, opening)
        self.progress = 1.0

    def _cells(self) -> Iterator[pl.DataFrame]:
        for cells in super()._cells():
            self.progress = 1.0  # there is nothing to look ahead to
            yield cells
        for lines in self._additions:
            yield self._whole_rows(self._split(_decoded(lines)))
        self._cut = self._ends_mid_row(_decoded(self._last + self._rest))
        if self._rest.strip(b"\0 \t") and not self._cut:
            yield self._whole_rows(self._split(_decoded(self._rest)))

    def _whole_lines(self, chunks: Iterator[bytes], path: Path) -> Iterator[bytes]:
        for chunk in chunks:
            content = self._rest + chunk
            if not self._last and content.startswith(_NOT_TEXT):
                cause = (
                    "only a table of plain text can be followed. If it is whole, add --replay 1."
                )
                raise InputError(path, cause)
            end = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
            # A cell in quotes may hold line ends.
            if (
                content.count(b'"', 0, end) % 2
                and end - content.rfind(b'"', 0, end) < _LONGEST_CELL
            ):
                end = 0
            lines, self._rest = content[:end], content[end:]
            if lines.strip():
                self._last = (self._last + lines)[-_LONGEST_CELL:]
                yield lines


def _decoded(lines: bytes) -> str:
    return "".join(Text(io.BytesIO(lines)).pieces())
