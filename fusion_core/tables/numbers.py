"""Numbers as people and spreadsheets spell them."""

from pathlib import Path

import polars as pl

from ..errors import InputError
from .table import DecimalMark

LARGEST_EXACT_FLOAT = 2.0**53


def _grouped(separator: str) -> str:
    return rf"[1-9]\d{{0,2}}([{separator}]\d{{3}})+"


def _number(mark: str, separator: str) -> str:
    return rf"^[-+]?((\d+|{_grouped(separator)})([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"


_WITH_POINT, _WITH_COMMA = _number(".", ","), _number(",", ".")


def are_numbers(cells: pl.Series) -> pl.Series:
    """Which cells are numbers, with either decimal mark."""
    return _tidy(cells).str.contains(f"{_WITH_POINT}|{_WITH_COMMA}")


class NumberParser:
    """Turns cells into floats, and remembers which decimal mark each column has shown."""

    def __init__(self, path: Path, decimal: DecimalMark | None) -> None:
        self._path = path
        self._decimal = decimal
        self._marks: dict[str, DecimalMark] = {}

    @property
    def has_decimal_commas(self) -> bool:
        return "," in (self._decimal, *self._marks.values())

    def parse(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Cells that are not numbers become null."""
        values = cells.cast(pl.Float64, strict=False)
        again = [_tidy(it) for it in cells if values[it.name].null_count() > it.null_count()]
        if self.has_decimal_commas or any(map(has_comma, again)):
            cells = cells.with_columns(again)
            for column in cells:
                self.learn(column)
            again = [_with_point(column, self._mark(column)) for column in cells]
        return values.with_columns(column.cast(pl.Float64, strict=False) for column in again)

    def learn(self, cells: pl.Series) -> None:
        """Take note of the decimal mark that these cells show, if any."""
        if self._decimal or cells.name in self._marks:
            return
        points, commas = (cells.str.contains(it).sum() for it in (_WITH_POINT, _WITH_COMMA))
        if points != commas:
            self._marks[cells.name] = "." if points > commas else ","

    def _mark(self, cells: pl.Series) -> DecimalMark:
        if mark := self._decimal or self._marks.get(cells.name):
            return mark
        if len(others := set(self._marks.values())) == 1:
            return others.pop()
        doubtful = cells.filter(cells.str.contains(rf"^[-+]?{_grouped(',')}$"))
        if doubtful.is_empty():
            return "."
        raise InputError(
            self._path,
            f"the comma in {doubtful[0]!r} (column {cells.name!r}) may mark decimals or "
            'thousands.\nAdd  decimal = ","  or  decimal = "."  under the source in flight.toml, '
            "or save the file with decimal points.",
        )


def _tidy(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars()
    if not cells.str.contains(r"[^-+.,0-9eE]|[0-9]-$").any():
        return cells
    return (
        cells.str.normalize("NFKC")
        .str.replace(r"^[−–]", "-")
        .str.replace_all(r"(\d)[ '’](\d{3})", "${1}${2}")  # noqa: RUF001
        .str.replace_all(r"(\d{4})[ '’](\d{3})", "${1}${2}")  # noqa: RUF001
        .str.replace(r"^\(([\d.,]+)\)$|^([\d.,]+)-$", "-${1}${2}")  # as accountants write
    )


def has_comma(cells: pl.Series) -> bool:
    return bool(cells.str.contains(",", literal=True).any())


def _with_point(cells: pl.Series, mark: DecimalMark) -> pl.Series:
    separator, spelling = (",", _WITH_POINT) if mark == "." else (".", _WITH_COMMA)
    if cells.str.contains(separator, literal=True).any():
        ungrouped = cells.str.replace_all(separator, "", literal=True)
        cells = ungrouped.zip_with(cells.str.contains(spelling).fill_null(False), cells)
    return cells.str.replace(",", ".", literal=True)  # a comma that is left groups nothing
