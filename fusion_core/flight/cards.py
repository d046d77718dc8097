"""A flight's test card: test_points.csv, or a workbook like it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ..errors import InputError
from ..store.contents import TestPoint
from ..tables.forms import open_form, whole
from ..tables.table import Table
from .timekeeping import Timekeeper, Written

_HEADERS = {
    "name": r"name|(test)?point(name)?",
    "start": r"(utc)?start(time)?(utc|z|s)?",
    "end": r"(utc)?(end|stop)(time)?(utc|z|s)?",
}


def read_card(path: Path, time: Timekeeper) -> tuple[tuple[TestPoint, ...], list[str]]:
    """The test points in flight time, and any warnings."""
    points, unflown = [], []
    for number, (name, start, end) in enumerate(_rows(*open_form(path, _HEADERS)), 1):
        row = f"row {number} ({name or 'no name'})"
        if "\ufffd" in name:
            raise InputError(path, f"{row} is not in UTF-8. Save it as CSV UTF-8.")
        if start.value == end.value == "":
            unflown += [name] * bool(name)
        elif "" in (name, start.value, end.value):
            raise InputError(path, f"{row} needs a name, a start and an end.")
        else:
            try:
                points.append(TestPoint(name, *time.span(start, end)))
            except ValueError as error:
                raise InputError(path, f"{row}: {error}.") from None
    lists = {
        "no times, so left out": unflown,
        f"outside the flight, which lasts {time.duration:.1f} s": [
            point.name for point in points if not time.overlaps(point.start, point.end)
        ],
    }
    warnings = [f"{path.name}: {why}: {', '.join(names)}." for why, names in lists.items() if names]
    return tuple(points), warnings


def _rows(table: Table, columns: dict[str, str]) -> Iterator[tuple[str, Written, Written]]:
    cells = whole(table, text=table.units).fill_null("")
    names, *times = (cells[name] for name in columns.values())
    # Numbers are read as in any table, with its decimal mark and units. The rest stays text.
    plain = [part.set(part.str.contains(r"^$|:|\d[-/T]\d"), None) for part in times]
    parsed = table.as_columns(plain, [table.units[part.name] for part in times])
    starts, ends = (_written(text, *column) for text, column in zip(times, parsed, strict=True))
    return zip(names, starts, ends, strict=True)


def _written(texts: pl.Series, numbers: pl.Series, unit: str) -> list[Written]:
    if re.search(r"(?i)utc|gmt|zulu|z$", f"{texts.name} {unit}".strip()):
        unit = "UTC"
    both = zip(texts, numbers.cast(pl.Float64, strict=False), strict=True)
    return [Written(text if number is None else number, unit) for text, number in both]
