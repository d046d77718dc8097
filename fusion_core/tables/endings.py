"""Whether a delimited table was cut short within its last row."""

import csv
import re

_ROWS = 20  # that show what a whole one is like


def ends_mid_row(text: bytes, separator: str, columns: int) -> bool:
    """Whether a last line with no line end falls short of the rows before it."""
    *lines, last_line = (it.decode(errors="replace") for it in text.rsplit(b"\n", _ROWS)[-_ROWS:])
    if not last_line.strip():
        return False
    # Each line alone, so that an open quote swallows no others, and within csv's size limit.
    *before, last = (
        next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator))
        for line in (*filter(str.strip, lines), last_line)
    )
    if len(last) < min([columns, *map(len, before)]):
        return True
    if last_line.count('"') % 2 and not any(line.count('"') % 2 for line in lines):
        return True
    places = {_decimal_places(row[-1]) for row in before}
    return len(before) > 5 and len(places) == 1 and _decimal_places(last[-1]) < places.pop()


def _decimal_places(cell: str) -> int:
    match = re.search(r"\d[.,](\d+)\s*$", cell)
    return len(match[1]) if match else 0
