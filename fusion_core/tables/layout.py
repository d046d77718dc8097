"""Find the separator, the header and the first row of data in the opening lines of a text."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse, zip_longest
from statistics import multimode

from .headers import name_columns, states_units, unit_share
from .states import States, is_states_row, read_states

# The comma comes last and so loses ties: it also occurs inside the cells of the other dialects.
SEPARATORS = "\t;|,"
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "-", "--", "---", "?")

# A number, a date or a clock time, with or without a unit after it.
_VALUE = re.compile(r"[-+−(]?[.,]?\d[-+\d.,:/\s)eETZ]*([\s-]\w+[\s-][-+\d.,:\s]+)?(\s\S+|[%°])?")
_PURE_NUMBER = re.compile(r"1(/\D.*)?")  # as a unit: 1, or 1/s
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")

Row = list[str]
Header = tuple[int, Row, int]  # the row of names, the units, and the last row above the data


@dataclass(frozen=True)
class Layout:
    """Where things are in a delimited table."""

    separator: str
    headers: Row
    units: Row
    states: list[States]
    data_line: int  # how many lines lie above the data
    rows: int  # rows of data among the opening lines
    regular_rows: int  # those of the usual length that hold a number or a time

    @property
    def columns(self) -> dict[str, str]:
        return name_columns(self.headers, self.units)


def find_layout(lines: Sequence[str]) -> Layout | None:
    """The layout that explains the lines best, or None when they are not a table."""
    return _best_layout(tuple(lines))


@lru_cache(maxsize=2)  # every table adapter asks before one of them reads
def _best_layout(lines: Sequence[str]) -> Layout | None:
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
    if not (found := _docket_header(rows) or _header(rows, valued, width)):
        return None
    header, units, last = found
    states = []
    if last + 1 < len(rows) and is_states_row(rows[last + 1]):
        last, states = last + 1, read_states(rows[last + 1])

    body = rows[last + 1 :]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 0
    # A separator that splits no row of data is just a character in a name, as in |accel|.
    regular = sum(len(row) == usual > 1 and any(map(_VALUE.fullmatch, row)) for row in body)
    headers = rows[header][: max(map(_filled_width, [rows[header], *body]))]
    if len(headers) == 1 and any(other in headers[0] for other in SEPARATORS):
        return None
    headers, units = _uncomment(headers), _uncomment(units)
    return Layout(separator, headers, units, states, ends[last], len(body), regular)


def _docket_header(rows: Sequence[Row]) -> Header | None:
    """An accident docket has its names under a DATA line, and then its units in brackets."""
    for index, (marker, _, units) in enumerate(zip(rows, rows[1:], rows[2:], strict=False)):
        if "".join(marker) == "DATA" and sum(it[:1] == "(" for it in units) > len(units) / 2:
            return index + 1, units, index + 2
    return None


def _header(rows: Sequence[Row], valued: Sequence[int], width: int) -> Header | None:
    found = _rows_of_names(rows, valued, width) if valued else _first_full_row(rows)
    # Garmin's line about the aircraft has cells enough to pass for a narrow table's header.
    found = [index for index in found if rows[index][0] != "#airframe_info"]
    if not (candidates := [index for index in found if not is_states_row(rows[index])]):
        return None
    at = max(reversed(candidates), key=lambda i: (states_units(rows[i]), sum(map(bool, rows[i]))))
    above, row, below = (rows[i] if 0 <= i < len(rows) else [] for i in (at - 1, at, at + 1))
    if at - 1 in candidates and _gives_units(row, above):
        return at - 1, row, at
    if len(above) >= width and _gives_units(above, row):
        return at, above, at
    if unit_share(_cells_at(below, valued)) and _gives_units(below, row):
        return at, below, at + 1
    if at + 1 in candidates and states_units(row) and "Lcl Time" in below:
        return at, [], at + 1  # Garmin's G3X puts a row of short names under the full ones
    if at + 1 in candidates and _gives_units(row, below):
        return at + 1, row, at + 1
    return at, [], at


def _split(lines: Sequence[str], separator: str) -> tuple[list[Row], list[int]]:
    """The rows that hold anything, and the number of the line on which each ends."""
    reader = csv.reader(
        (line.replace("\0", "") for line in lines), delimiter=separator, skipinitialspace=True
    )
    rows, ends = [], []
    try:
        for cells in reader:
            if any(row := [*map(str.strip, cells)]):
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
        and not any(_VALUE.fullmatch(cell) for cell in row if not _PURE_NUMBER.fullmatch(cell))
    )


def _are_values(cells: Sequence[str]) -> bool:
    values, words = _count(cells)
    return values > 0 and values >= words


def _count(cells: Sequence[str]) -> tuple[int, int]:
    """How many cells are values, and how many are words."""
    others = [*filterfalse(_VALUE.fullmatch, cells)]
    return len(cells) - len(others), sum(cell.lower() not in MISSING for cell in others)


def _cells_at(row: Row, columns: Sequence[int]) -> Row:
    return [row[column] for column in columns if column < len(row)]


def _filled_width(row: Row) -> int:
    return next(width for width in range(len(row), 0, -1) if row[width - 1])


def _uncomment(row: Row) -> Row:
    return [cell.lstrip("#% ") if i == 0 and len(cell) > 1 else cell for i, cell in enumerate(row)]
