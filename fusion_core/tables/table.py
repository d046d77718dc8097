"""What every table offers, whatever its file format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from ..errors import InputError

if TYPE_CHECKING:
    import polars as pl

DecimalMark = Literal[".", ","]
Loss = Literal["end", "records"]

_MOST_COLUMNS = 20_000
_FEW_CELLS, _CELLS_A_BYTE = 200_000_000, 1000  # a table with more than both is no recording


class Table(ABC):
    """An open table. `notices` and `progress` grow as it is read."""

    def __init__(self, path: Path, units: dict[str, str], decimal: DecimalMark | None) -> None:
        if len(units) > _MOST_COLUMNS:
            cause = f"it has {len(units):,} columns, and the limit is {_MOST_COLUMNS:,}."
            raise InputError(path, f"{cause} Split it into several files.")
        self.path = path
        self.units = units  # by column name, in the file's order; "" where none is stated
        self.states: dict[str, dict[float, str]] = {}  # what the codes in a column stand for
        self.heading: list[str] = []  # in a text, the lines above the data
        self.sheet = ""  # in a workbook, this table's sheet
        self.sheets: list[str] = []  # and every visible sheet that holds a table
        self.notices: list[str] = []
        self.losses: dict[str, Loss] = {}  # of the notices that tell of lost rows, which rows
        self.progress = 0.0
        self._decimal = decimal

    @abstractmethod
    def batches(self, text: Collection[str] = ()) -> Iterator[pl.DataFrame]:
        """At least one frame, all of one schema. Columns named in `text` stay strings."""

    def as_columns(
        self, parts: Sequence[pl.Series], units: Sequence[str]
    ) -> list[tuple[pl.Series, str]]:
        """Parts of a column of text, named, converted and given units as whole columns are."""
        from .cells import convert_parts
        from .headers import name_columns
        from .numbers import NumberParser

        named = name_columns([part.name for part in parts], units)
        parts = [part.alias(name) for part, name in zip(parts, named, strict=True)]
        columns, notices = convert_parts(parts, NumberParser(self.path, self._decimal))
        self.notices += notices
        return [(values, unit or named[values.name]) for values, unit in columns]

    def lose(self, rows: Loss, notice: str) -> None:
        self.notices.append(notice)
        self.losses[notice] = rows

    def _check_rows(self, rows: int) -> None:
        if (cells := rows * len(self.units)) <= _FEW_CELLS:
            return
        if cells > _CELLS_A_BYTE * (size := self.path.stat().st_size):
            raise InputError(
                self.path,
                f"its {size:,} bytes stand for {cells:,} cells or more, and the limit is "
                f"{_CELLS_A_BYTE:,} for each byte. Leave out its empty rows and columns.",
            )

    def _named(self, names: Collection[str]) -> list[str]:
        wanted = {name.lower() for name in names}
        return [name for name in self.units if name.lower() in wanted]
