"""Find the separator, the header and the first row of data in the opening lines of a text."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import multimode

from .headers import name_columns, unit_share

# The comma comes last and so loses ties: it also occurs inside the cells of the other dialects.
SEPARATORS = "\t;|,"
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "-", "--", "---", "?")

# A number, a date or a clock time, with or without a unit after it.
_VALUE = re.compile(r"[-+−(]?[.,]?\d[-+\d.,:/\s)eETZ]*([\s-]\w+[\s-][-+\d.,:\s]+)?(\s\S+|[%°])?")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Where things are in a delimited table."""

    separator: str
    headers: Row
    units: Row
    data_line: int  # how many lines lie above the data
    rows: int  # rows of data among the opening lines
    regular_rows: int  # those of the usual length that hold a number or a time

    @property
    def columns(self) -> dict[str, str]:
        return name_columns(self.headers, self.units)


def find_layout(lines: Sequence[str]) -> Layout | None:
    """The layout that explains the lines best, or None when they are not a table."""
    text = "".join(lines).rstrip("\0")
    if len(_CONTROL.findall(text)) > 0.05 * len(text):
        return None
    # A table of one column has no separator, and reads alike with any that is absent.
    present = [each for each in SEPARATORS if each in text]
    layouts = [found for each in present if (found := _layout_with(each, lines))]
    if not layouts and (single := _layout_with("\t", lines)):
        return single
    return max(layouts, key=lambda it: (len(it.headers) > 1, it.regular_rows), default=None)


def _layout_with(separator: str, lines: Sequence[str]) -> Layout | None:
    rows, ends = _split(lines, separator)
    later = rows[len(rows) // 2 :]
    if not later:
        return None
    valued = [i for i, cells in enumerate(zip_longest(*later, fillvalue="")) if _are_values(cells)]
    width = min(multimode(map(_filled_width, later)))
    candidates = _rows_of_names(rows, valued, width) if valued else _first_full_row(rows)
    if not candidates:
        return None

    last = header = max(reversed(candidates), key=lambda index: sum(map(bool, rows[index])))
    below = rows[last + 1] if last + 1 < len(rows) else []
    units: Row = []
    if last - 1 in candidates and _gives_units(rows[last], rows[last - 1]):
        header, units = last - 1, rows[last]
    elif last and len(rows[last - 1]) >= width and _gives_units(rows[last - 1], rows[last]):
        units = rows[last - 1]
    elif unit_share(_cells_at(below, valued)) and _gives_units(below, rows[last]):
        last, units = last + 1, below

    body = rows[last + 1 :]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    # A separator that splits no row of data is just a character in a name, as in |accel|.
    regular = sum(len(row) == usual > 1 and any(map(_VALUE.fullmatch, row)) for row in body)
    headers = rows[header][: max(map(_filled_width, [rows[header], *body]))]
    if len(headers) == 1 and any(other in headers[0] for other in SEPARATORS):
        return None
    return Layout(separator, _uncomment(headers), _uncomment(units), ends[last], len(body), regular)


def _split(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows that hold anything, and the number of the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for cells in reader:
            if any(row := [cell.replace("\0", "").strip() for cell in cells]):
                rows.append(row)
                ends.append(reader.line_num)
    except csv.Error:
        return [], []
    return rows, ends


def _rows_of_names(rows: Sequence[Row], valued: Sequence[int], width: int) -> list[int]:
    """The rows above the data that span the table and have words where the data has values."""
    found: list[int] = []
    for index, row in enumerate(rows):
        values, words = _count(_cells_at(row, valued))
        spans = len(row) >= width and sum(map(bool, row)) > width / 2
        # Channels may be numbered, as in "time,1,2,3".
        numbered = index == 0 and all(cell.isdigit() for cell in row[1:])
        if spans and words and (not values or numbered or (not found and words > values)):
            found.append(index)
        elif found and values > words:
            break
    return found


def _first_full_row(rows: Sequence[Row]) -> list[int]:
    """Where no column holds values, only its length tells the header from a title."""
    filled = [sum(map(bool, row)) for row in rows]
    return [filled.index(max(filled))] if max(filled) > 1 else []


def _gives_units(row: Row, names: Row) -> bool:
    return (
        unit_share(row) > max(unit_share(names), 0.3)
        and len(set(row) - {""}) <= len(set(names) - {""})
        and not any(_VALUE.fullmatch(cell) for cell in row if cell != "1" and cell[:2] != "1/")
    )


def _are_values(cells: Sequence[str]) -> bool:
    values, words = _count(cells)
    return values > 0 and values >= words


def _count(cells: Sequence[str]) -> tuple[int, int]:
    """How many cells are values, and how many are words."""
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    values = sum(bool(_VALUE.fullmatch(cell)) for cell in filled)
    return values, len(filled) - values


def _cells_at(row: Row, columns: Sequence[int]) -> Row:
    return [row[column] for column in columns if column < len(row)]


def _filled_width(row: Row) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])


def _uncomment(row: Row) -> Row:
    return [cell.lstrip("#% ") if i == 0 and len(cell) > 1 else cell for i, cell in enumerate(row)]
