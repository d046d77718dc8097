"""CSV whose text stays text in a spreadsheet, and reads back as it was written."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from .outputs import new_file

Rows = Iterable[Mapping[str, object]]

# A spreadsheet runs a cell that begins like a formula, unless an apostrophe leads it. Cells with
# apostrophes of their own before such a start get one more, so that one can always be taken off.
FORMULA = re.compile(r"^(['\s]*[=+\-@\t\r])")
_NUMBER = re.compile(r"-\d+([.,]\d+)?(e[-+]?\d+)?")


def write_csv(path: Path, columns: Sequence[str], rows: Rows, replaces: str | None = None) -> None:
    """A file there must have the same header, or one in which the pattern `replaces` is found."""
    lines = csv_lines(columns, rows)
    header = next(lines)

    def ours(file: Path) -> bool:
        first = first_line(file)
        return first == header.strip() if replaces is None else bool(re.search(replaces, first))

    with (
        new_file(path, ours) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(chain([header], lines))


def csv_lines(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    for cells in chain([columns], ([row.get(name) for name in columns] for row in rows)):
        yield ",".join(map(_cell, cells)) + "\n"


def first_line(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(2**16).partition(b"\n")[0].decode("utf-8-sig", "replace").strip()


def plain(cell: str) -> str:
    """A cell without the apostrophe that guarded it."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    if FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    # Where the separator is a semicolon or a tab, a formula could start after one.
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,;\t\r\n"]', text) else text
