"""Decide what a column of text cells holds, and convert it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import polars as pl

from .layout import MISSING
from .numbers import LARGEST_EXACT_FLOAT, NumberParser, are_numbers, has_comma
from .states import States

_UNIT_AFTER_NUMBER = r"^[-+−]?[\d.,]+(\s[^\d\s]\S*|%|°[CF]?)$"
_FEW_WORDS = 5


@dataclass(frozen=True)
class CellType:
    dtype: type[pl.DataType]
    unit: str = ""  # typed beside every number
    verbatim: bool = False  # text in which "NA" is a word like any other
    states: States = field(default_factory=dict)  # words that stand for numbers


def infer_type(cells: pl.Series) -> CellType | None:
    """None when the cells do not tell: they are empty, or repeat one word such as "no fix"."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count() and values.is_finite().any():
        return _number_type(cells, values)
    filled = _trim(cells).drop_nulls()
    if filled.is_empty():
        return None
    if filled.str.to_lowercase().is_in(["true", "false"]).mean() > 0.8:  # type: ignore[operator]
        return CellType(pl.Boolean)
    units = filled.str.extract(_UNIT_AFTER_NUMBER).drop_nulls()
    if units.n_unique() == 1 and len(units) > 0.8 * len(filled):
        return CellType(pl.Float64, unit=units[0].strip())
    is_number = are_numbers(filled)
    numbers, words = filled.filter(is_number), filled.filter(~is_number)
    distinct = words.n_unique()
    if len(numbers) >= 4 * len(words) or distinct < min(numbers.n_unique(), _FEW_WORDS):
        return _number_type(numbers, numbers.cast(pl.Float64, strict=False))
    return CellType(pl.String) if filled.n_unique() > 1 else None


def _number_type(cells: pl.Series, values: pl.Series) -> CellType:
    finite = values.filter(values.is_finite())  # to polars, NaN is larger than any number
    needs_integers = (finite.abs() >= LARGEST_EXACT_FLOAT).any() and (
        cells.cast(pl.Int64, strict=False).count() == len(finite)
    )
    return CellType(pl.Int64 if needs_integers else pl.Float64)


def are_plainly_numbers(cells: pl.DataFrame) -> bool:
    """Whether the columns that were parsed as floats would have become the same from text."""
    return all(
        not has_comma(column)  # which might make another column's point mark thousands
        if column.dtype == pl.String
        else column.count()
        and max(-cast(float, column.min()), cast(float, column.max())) < LARGEST_EXACT_FLOAT
        for column in cells
    )


def last_resort_type(cells: pl.Series) -> CellType:
    """The type of a column whose cells never told."""
    return CellType(pl.String if _trim(cells).count() else pl.Float64)


def convert_parts(
    parts: Sequence[pl.Series], numbers: NumberParser
) -> tuple[list[tuple[pl.Series, str]], list[str]]:
    """Columns of any lengths that share a decimal mark, each with its cells' unit; and notices."""
    numbers.learn(pl.concat(parts).alias(""))
    types = {part.name: infer_type(part) or last_resort_type(part) for part in parts}
    converter = Converter(types, numbers)
    columns = [(converter.convert(it.to_frame()).to_series(), types[it.name].unit) for it in parts]
    return columns, converter.notices()


class Converter:
    """Converts batches of cells, and counts those that did not fit their column's type."""

    def __init__(self, types: dict[str, CellType], numbers: NumberParser) -> None:
        self._types = types
        self._numbers = numbers
        self._misfits: Counter[str] = Counter()
        self._examples: dict[str, str] = {}

    def convert(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Columns that are not strings are taken as converted."""
        strings = [(it, self._types[it.name]) for it in cells if it.dtype == pl.String]
        if not strings:
            return cells
        numeric = [_bare(column, it) for column, it in strings if it.dtype.is_numeric()]
        floats = self._numbers.parse(pl.DataFrame(numeric))
        return cells.with_columns(self._column(column, floats) for column, _ in strings)

    def plain_floats(self) -> list[str]:
        """The columns in which any standard parser would read a number as this one does."""
        plain = [name for name, it in self._types.items() if it == CellType(pl.Float64)]
        return [] if self._numbers.has_decimal_commas else plain

    def notices(self) -> list[str]:
        return [
            f"column {name!r}: {count:,} unreadable cell(s), such as {self._examples[name]!r}, "
            "taken as missing."
            for name, count in self._misfits.items()
        ]

    def _column(self, cells: pl.Series, floats: pl.DataFrame) -> pl.Series:
        wanted = self._types[cells.name]
        if wanted.dtype is pl.String:
            text = cells.str.strip_chars().replace("", None) if wanted.verbatim else _trim(cells)
            if (text.str.len_bytes() == text.str.len_chars()).all():  # ASCII, the usual case
                return text
            return text.str.normalize("NFC").str.replace_all("\N{NO-BREAK SPACE}", " ")
        if wanted.dtype is pl.Boolean:
            words = _trim(cells).str.to_lowercase()
            truth = {"true": True, "false": False, "1": True, "0": False}
            values = words.replace_strict(truth, default=None, return_dtype=pl.Boolean)
        else:
            values = floats[cells.name]
            if not (finite := values.is_finite()).all():
                values = values.set(~finite.fill_null(False), None)
        if wanted.dtype is pl.Int64:
            exact = cells.str.strip_chars().cast(pl.Int64, strict=False)
            values = exact.fill_null(values.cast(pl.Int64, strict=False))
        if values.null_count() > cells.null_count():
            self._count_misfits(cells.filter(values.is_null()))
        return values

    def _count_misfits(self, cells: pl.Series) -> None:
        if len(words := _trim(cells, (*MISSING, "none")).drop_nulls()):
            self._misfits[cells.name] += len(words)
            self._examples.setdefault(cells.name, words[0][:40])


def _bare(cells: pl.Series, wanted: CellType) -> pl.Series:
    """Numbers without their unit, and states as their codes."""
    if wanted.unit:
        return cells.str.strip_chars().str.strip_suffix(wanted.unit)
    if not wanted.states:
        return cells
    codes = {word: f"{code:.15g}" for code, word in reversed(wanted.states.items())}
    # Only where no word matches exactly: a spreadsheet saves True as TRUE.
    any_case = {word.lower(): code for word, code in codes.items()}
    cells = cells.str.strip_chars()
    exact = cells.replace_strict(codes, default=None, return_dtype=pl.String)
    return exact.fill_null(cells.str.to_lowercase().replace(any_case))


def _trim(cells: pl.Series, missing: tuple[str, ...] = MISSING) -> pl.Series:
    cells = cells.str.strip_chars()
    return cells.set(cells.str.to_lowercase().is_in(missing).fill_null(False), None)
