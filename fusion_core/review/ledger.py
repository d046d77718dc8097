"""The CSV files that a review keeps. Text in them stays text, and reads back as it was written."""

from __future__ import annotations

import csv
import io
import os
import re
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..locations import is_remote
from ..outputs import new_file

Row = dict[str, str]

# A spreadsheet runs a cell that begins like a formula, unless an apostrophe leads it. Cells with
# apostrophes of their own before such a start get one more, so that one can always be taken off.
_FORMULA = re.compile(r"['\s]*[=+\-@\t\r]")
_NUMBER = re.compile(r"-\d+([.,]\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class Ledger:
    """People may edit the file too: their rows and columns are kept."""

    path: Path
    columns: Sequence[str]
    required: int  # how many of the columns, from the first, the file must have

    def read(self) -> list[Row]:
        if not self.path.exists():
            return []
        try:
            text = self.path.read_bytes().decode("utf-8-sig")
            separator = max(",;\t", key=text.partition("\n")[0].count)
            lines = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
            table = [[*map(plain, line)] for line in lines if any(line)]
        except (UnicodeDecodeError, csv.Error) as error:
            raise InputError(
                self.path, f"cannot be read ({error}). Save it as CSV UTF-8."
            ) from None
        header, *body = table or [[*self.columns]]
        names = [known if (known := n.strip().lower()) in self.columns else n for n in header]
        needed = self.columns[: self.required]
        if not {*needed} <= {*names} or len({*names}) < len(names):
            raise InputError(
                self.path, f"must begin with the columns {','.join(needed)}, once each."
            )
        for number, line in enumerate(body, 1):
            if any(line[len(names) :]):
                raise InputError(self.path, f"row {number} has more cells than there are columns.")
        blank = dict.fromkeys([*self.columns, *names], "")
        return [blank | dict(zip(names, line, strict=False)) for line in body]

    @contextmanager
    def editing(self) -> Iterator[list[Row]]:
        """The rows as they are now, to change in place. Other writers wait."""
        with locked(self.path.parent):
            rows = self.read()
            before = [row.copy() for row in rows]
            yield rows
            if rows != before:
                columns = dict.fromkeys([*self.columns, *(name for row in rows for name in row)])
                write_csv(self.path, [*columns], rows)

    def number(self, row: Row, column: str) -> float:
        if not re.fullmatch(r"\s*[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d\d?)?\s*", row[column]):
            raise InputError(self.path, f"{row[column]!r} ({row['flight']}) is no {column} in s.")
        return float(row[column].replace(",", "."))


def locked(out: Path) -> AbstractContextManager[object]:
    """Held against other threads and processes. Whoever holds it may take it again.

    A URL can be held only against those on this machine.
    """
    from filelock import FileLock

    if is_remote(out):
        name = uuid.uuid5(uuid.NAMESPACE_URL, f"{Path.home()} {out}")
        return FileLock(Path(tempfile.gettempdir(), f"flightfuse-{name}.lock"), is_singleton=True)
    return FileLock(out.resolve() / ".flightfuse.lock", is_singleton=True)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    with (
        new_file(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(csv_lines(columns, rows))
        file.flush()
        os.fsync(file.fileno())


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> Iterator[str]:
    for cells in chain([columns], ([row.get(name) for name in columns] for row in rows)):
        yield ",".join(map(_cell, cells)) + "\n"


def plain(cell: str) -> str:
    """A cell without the apostrophe that guarded it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = f"'{text}"
    # Where the separator is a semicolon or a tab, a formula could start after one.
    return '"{}"'.format(text.replace('"', '""')) if re.search('[,;\t\r\n"]', text) else text
