"""The test points as a table for a spreadsheet."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..csv_files import write_csv

_FIGURES = ("unit", "min", "max", "mean", "margin")
_COLUMNS = ("test_point", "start (s)", "end (s)", "channel", *_FIGURES)


def write_test_points(test_points: Sequence[Mapping[str, Any]], path: Path) -> None:
    """A row for each channel of each point in a verdict. A point without data keeps one row."""
    rows = (
        {"test_point": point["name"], "start (s)": point["start"], "end (s)": point["end"]}
        | {"channel": channel.get("name"), **channel}
        for point in test_points
        for channel in point["channels"] or [{}]
    )
    write_csv(path, _COLUMNS, rows)
