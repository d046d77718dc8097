"""What every table offers, whatever its file format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import polars as pl

DecimalMark = Literal[".", ","]


class Table(ABC):
    """An open table. `notices` and `progress` grow as it is read."""

    def __init__(self, path: Path, units: dict[str, str]) -> None:
        self.path = path
        self.units = units  # by column name, in the file's order; "" where none is stated
        self.notices: list[str] = []
        self.progress = 0.0

    @abstractmethod
    def batches(self, text: Collection[str] = ()) -> Iterator[pl.DataFrame]:
        """At least one frame, all of one schema. Columns named in `text` stay strings."""

    def _named(self, names: Collection[str]) -> list[str]:
        wanted = {name.lower() for name in names}
        return [name for name in self.units if name.lower() in wanted]
