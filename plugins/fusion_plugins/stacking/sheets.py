"""Reading a table of equipment records."""

import gzip
import logging
import zlib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

import fusion_core as fc

log = logging.getLogger(__name__)

_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S%.f", " %H:%M:%S%.f%#z")
_EARLIEST = -25_000  # days from 1970: before it, a year of two digits was read as it stands
_LONGEST_TEXT = 2**27  # characters; split into cells, it takes ten times the room
_UNLABELLED = ("", "?", "na", "n/a", "#n/a", "nan", "null")


class Sheet:
    """A whole table. A column may be named in any case, with or without its unit."""

    def __init__(self, path: Path, header: bool, text: Collection[str | None] = ()) -> None:
        """The columns in `text` are kept as they were typed. None stands for the last."""
        self.path = path
        self.units: dict[str, str] = {}
        self.cells = self._with_header(text) if header else self._without_header()
        if self.cells.is_empty():
            raise fc.InputError(path, "has no rows.")

    def find(self, wanted: str) -> str | None:
        known = {f"{name} ({unit})".lower(): name for name, unit in self.units.items()}
        known |= {name.lower(): name for name in self.cells.columns}
        return wanted if wanted in self.cells else known.get(wanted.strip().lower())

    def name(self, wanted: str) -> str:
        if name := self.find(wanted):
            return name
        near = get_close_matches(wanted, self.cells.columns, n=1)
        listed = ", ".join(self.cells.columns[:12]) + ", …" * (self.cells.width > 12)
        hint = f"Did you mean {near[0]!r}?" if near else f"It has: {listed}."
        raise fc.InputError(self.path, f"has no column {wanted!r}. {hint}")

    def words(self, name: str) -> pl.Series:
        """As text, where 3.0 is 3."""
        return self.cells[self.name(name)].cast(pl.String).str.replace(r"^(-?\d+)[.,]0+$", "$1")

    def filled(self, name: str) -> pl.Series:
        if (words := self.words(name)).has_nulls():
            row = words.is_null().arg_true()[0] + 1
            raise fc.InputError(self.path, f"{name!r} is empty in row {row} of the data. Fill it.")
        return words

    def labels(self, name: str) -> pl.Series:
        """Words that differ only in case or a full stop are one, spelled as it most often is."""
        words = self.words(name).alias("word").to_frame()
        key = pl.col("word").str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
        usual = pl.col("word").mode().min().over(key)
        return words.select(pl.when(~key.is_in(_UNLABELLED)).then(usual)).to_series()

    def times(self, name: str) -> fc.Floats:
        """Numbers as they are, and dates in days."""
        words = self.filled(name).str.replace(r"(\d)T(\d)", "$1 $2").str.strip_suffix("Z")
        readings = [words.cast(pl.Float64, strict=False).fill_nan(None)]
        for day in _DAYS if readings[0].has_nulls() else ():
            dates = (words.str.to_datetime(day + it, strict=False).dt.epoch("ms") for it in _CLOCKS)
            days = pl.select(pl.coalesce(*dates) / 86_400_000).to_series()
            readings.append(days.set((days < _EARLIEST).fill_null(False), None))
        best = min(readings, key=pl.Series.null_count)
        if best.has_nulls():
            cause = f"holds {words.filter(best.is_null())[0]!r}"
        elif any(not it.has_nulls() and not it.equals(best) for it in readings):
            cause = f"has dates such as {words[0]!r}, which may be day first or month first"
        else:
            return best.to_numpy()
        way_out = "Give times as numbers, or as dates like 2024-03-31."
        raise fc.InputError(self.path, f"{name!r} {cause}. {way_out}")

    def values(self, name: str, unit: str) -> NDArray[Any]:
        """Numbers in `unit`, or words."""
        column = self.cells[self.name(name)]
        if not column.dtype.is_numeric():
            return np.asarray(column.cast(pl.String).to_numpy())
        numbers, own = column.cast(pl.Float64).to_numpy(), self.units.get(column.name, "")
        try:
            return fc.convert(numbers, own, unit) if own and unit else numbers
        except ValueError:
            cause = f"{name!r} is in {own}, and the model learned it in {unit}."
            raise fc.InputError(self.path, cause) from None

    def _with_header(self, text: Collection[str | None]) -> pl.DataFrame:
        try:
            table = fc.open_table(self.path)
        except fc.InputError as error:
            hint = " If it has none, add --no-header." * ("column names" in error.cause)
            raise fc.InputError(self.path, error.cause + hint) from None
        names = [name or [*table.units][-1] for name in text]
        cells, self.units = pl.concat(table.batches(names)), table.units
        for notice in table.notices:
            log.warning("%s: %s", self.path, notice)
        return cells

    def _without_header(self) -> pl.DataFrame:
        """The columns are named 1, 2, 3 and so on."""
        opener = gzip.open if self.path.suffix == ".gz" else open
        try:
            with opener(self.path, "rt", encoding="utf-8-sig") as file:
                text = file.read(_LONGEST_TEXT + 1)
        except (EOFError, UnicodeError, gzip.BadGzipFile, zlib.error) as error:
            raise fc.InputError(self.path, f"cannot be read: {error}.") from error
        if len(text) > _LONGEST_TEXT:
            cause = f"without a header, the limit is {_LONGEST_TEXT >> 20} MiB of text."
            raise fc.InputError(self.path, f"{cause} Add a row of column names.")
        separator = next((each for each in "\t," if each in text), None)
        rows = [line.split(separator) for line in text.splitlines() if line.strip()]
        if ";" in text or len({*map(len, rows)}) > 1:
            raise fc.InputError(
                self.path,
                "without a header, its rows must be of one length and separated by commas, tabs "
                "or spaces. Add a row of column names.",
            )
        columns = {str(at): cells for at, cells in enumerate(zip(*rows, strict=True), 1)}
        return pl.DataFrame(columns).select(pl.all().str.strip_chars().replace(["", "?"], None))
