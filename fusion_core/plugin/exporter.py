"""The exporter: a plugin that writes a flight's aligned channels in a file format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    import polars as pl

    from ..flight.flight import Flight


class Exporter(ABC):
    name: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]]  # in lower case; the output's ending chooses the exporter

    @abstractmethod
    def write(self, table: pl.LazyFrame, flight: Flight, path: Path) -> None:
        """`table` has `time (s)` and then a `NAME (UNIT)` for each channel, with null in gaps.

        The engine moves `path` into place once it is whole.
        """

    def wrote(self, path: Path) -> bool:
        """Whether a file that is in the way is an earlier export. No other is ever replaced."""
        return False
