"""CSV and its dialects, read as text cells a piece at a time and then converted."""

import io
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

import polars as pl

from ..errors import InputError
from .cells import CellType, Converter, are_plainly_numbers, infer_type, last_resort_type
from .endings import ends_mid_row
from .layout import find_layout
from .numbers import NumberParser, has_comma
from .table import DecimalMark, Table
from .text import Text

_SURPLUS = "\0surplus"  # catches the cells beyond the header's last
_SAMPLE = 2**14  # bytes of rows that show which columns are likely to be numbers


class DelimitedTable(Table):
    """The table in a file or, for a workbook's sheet, in `content`."""

    def __init__(
        self, path: Path, decimal: DecimalMark | None, content: bytes | None = None
    ) -> None:
        self._content = content
        with self._open(path) as file, closing(Text(file)) as text:
            lines = text.lines()
        if not any(map(str.strip, lines)):
            raise InputError(path, "the file is empty.")
        if not (layout := find_layout(lines)):
            raise InputError(
                path,
                "found no row of column names above the data. A table is UTF-8 text with a "
                "header, separated by commas, semicolons, tabs or pipes.",
            )
        super().__init__(path, layout.columns, decimal)
        self.states = {name: it for name, it in zip(self.units, layout.states, strict=False) if it}
        self.heading = lines[: layout.data_line]
        self._layout = layout
        if garbled := [it for it in (*self.units, *self.units.values()) if "\ufffd" in it]:
            self.notices.append(
                f"{garbled[0]!r} in the header has lost a character. Save the file as UTF-8."
            )
        self._cut = self._has_blanks = False
        self._overlong_rows = 0
        # Polars may parse these columns as it splits the text, which is much the faster way.
        self._floats: list[str] = []

    def batches(self, text: Collection[str] = ()) -> Iterator[pl.DataFrame]:
        converter, verbatim = None, self._named(text)
        plain = [it for it in self.units if it not in verbatim and it not in self.states]
        for cells in self._cells(plain if self._decimal != "," else []):
            if converter:
                yield converter.convert(cells)
            else:
                converter = self._converter(cells, verbatim)
                yield converter.convert(cells)
                self._floats = converter.plain_floats()
        if self._cut:
            self.lose("end", "the file is cut short; its whole rows were kept.")
        if self._has_blanks:
            self.lose("records", "part of the file was never written, as when a card loses power.")
        if self._overlong_rows:
            self.lose(
                "records",
                f"{self._overlong_rows:,} row(s) with more cells than the header were left out.",
            )
        self.notices += converter.notices() if converter else []

    def _open(self, path: Path) -> io.BufferedIOBase:
        return path.open("rb") if self._content is None else io.BytesIO(self._content)

    def _converter(self, first: pl.DataFrame, text: list[str]) -> Converter:
        given = {name: CellType(pl.Float64, states=it) for name, it in self.states.items()}
        given |= dict.fromkeys(text, CellType(pl.String, verbatim=True))
        given |= {it.name: CellType(pl.Float64) for it in first if it.dtype == pl.Float64}
        types = {it.name: given.get(it.name) or infer_type(it) for it in first}
        # A column can be empty for the first hour, so look ahead for those that have not told.
        if None in types.values() and self.progress < 1:
            again = DelimitedTable(self.path, self._decimal, self._content)
            for cells in islice(again._cells(), 1, None):
                for name in [name for name, known in types.items() if not known]:
                    types[name] = infer_type(pl.concat([first[name].unique(), cells[name]]))
                if None not in types.values():
                    break
        settled = {name: known or last_resort_type(first[name]) for name, known in types.items()}
        self.units.update({name: it.unit for name, it in settled.items() if it.unit})
        return Converter(settled, NumberParser(self.path, self._decimal))

    def _cells(self, may_be_floats: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """At least one frame. Its cells are strings, or floats where that is known to be safe."""
        self._cut, self._overlong_rows, self._floats, rows = False, 0, [], None
        try:
            with self._open(self.path) as file, closing(Text(file)) as text:
                size = len(self._content) if self._content else self.path.stat().st_size
                text.lines(self._layout.data_line)
                for piece in text.pieces(len(self.units)):
                    if not piece.endswith(b"\n") and (text.cut or self._ends_mid_row(piece)):
                        piece, self._cut = piece[: piece.rfind(b"\n") + 1], True
                    self.progress = 1.0 if text.is_read else min(file.tell() / size, 0.999)
                    cells = self._split(piece) if rows else self._split_first(piece, may_be_floats)
                    self._check_rows(rows := (rows or 0) + cells.height)
                    yield self._whole_rows(cells)
                self._cut |= text.cut
                self._has_blanks = text.has_blanks
        except OSError as error:
            raise InputError(self.path, f"cannot be read: {error.strerror or error}.") from error
        if rows is None:
            yield pl.DataFrame(schema=dict.fromkeys(self.units, pl.String))

    def _ends_mid_row(self, piece: bytes) -> bool:
        return ends_mid_row(piece, self._layout.separator, len(self.units))

    def _split_first(self, piece: bytes, may_be_floats: Sequence[str]) -> pl.DataFrame:
        """Its types are yet to be inferred, so floats only where they leave no doubt."""
        if may_be_floats and len(piece) > _SAMPLE:
            sample = self._split(piece[: piece.find(b"\n", _SAMPLE) + 1]).select(may_be_floats)
            self._floats = [name for name in _floats_among(sample) if sample[name].count()]
            cells, self._floats = self._split(piece), []
            if are_plainly_numbers(cells):
                return cells
        return self._split(piece)

    def _split(self, piece: bytes) -> pl.DataFrame:
        separator = self._layout.separator
        if b'"' in piece:  # polars sees a quote only at the very start of a cell
            piece = piece.replace(f'{separator} "'.encode(), f'{separator}"'.encode())
        if self._floats:
            with suppress(pl.exceptions.ComputeError):
                cells = self._read_csv(piece, '"', self._floats)
                odd = [name for name in self._floats if not math.isfinite(cells[name].sum())]
                if not any(cells[name].is_infinite().any() for name in odd):
                    return cells.with_columns(cells[name].fill_nan(None) for name in odd)
        try:
            cells = self._read_csv(piece, quote='"')
        except pl.exceptions.ComputeError:  # a stray quote, as in 5" prop
            cells = self._read_csv(piece, quote=None).select(pl.all().str.strip_chars('" '))
        if self._floats:  # those that have held a word are likely to again
            has_commas = any(map(has_comma, cells.select(self._floats)))
            self._floats = [] if has_commas else _floats_among(cells.select(self._floats))
        return cells

    def _read_csv(
        self, piece: bytes, quote: str | None, floats: Iterable[str] = ()
    ) -> pl.DataFrame:
        strings = dict.fromkeys([*self.units, _SURPLUS], pl.String)
        return pl.read_csv(
            piece,
            has_header=False,
            separator=self._layout.separator,
            quote_char=quote,
            comment_prefix="# " if b"#" in piece else None,  # looking for one halves the speed
            schema={**strings, **dict.fromkeys(floats, pl.Float64)},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )

    def _whole_rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Without the empty rows, and those whose cells may have slid into other columns."""
        overlong = cells.select(_filled(pl.col(_SURPLUS))).to_series()
        self._overlong_rows += int(overlong.sum())
        cells = (cells.filter(~overlong) if overlong.any() else cells).drop(_SURPLUS)
        if cells.select(_filled(pl.first()).all()).item():
            return cells
        return cells.filter(pl.any_horizontal(_filled(pl.all())))


def _filled(cells: pl.Expr) -> pl.Expr:
    return (cells.cast(pl.String).str.strip_chars() != "").fill_null(False)


def _floats_among(cells: pl.DataFrame) -> list[str]:
    """The columns of text whose every cell is a number, or empty."""
    gaps = cells.cast(pl.Float64, strict=False).null_count().row(0)
    return [it.name for it, count in zip(cells, gaps, strict=True) if count == it.null_count()]
