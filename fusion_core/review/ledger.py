"""The CSV files that a review keeps."""

from __future__ import annotations

import csv
import io
import logging
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from ..csv_files import plain, write_csv
from ..documents import check_version
from ..errors import InputError
from ..scratch import locked

log = logging.getLogger(__name__)

Row = dict[str, str]

SEAL = "flightfuse"  # the column of each row's format version and checksum. Typed rows have none
_VERSION, _SEALED = 1, re.compile(r"v\d+ [0-9a-f]{8}")
_NUMBER = re.compile(r"\s*[-+]?(\d{1,30}([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?\s*")


@dataclass(frozen=True)
class Ledger:
    """People may edit the file too: their rows and columns are kept."""

    path: Path
    columns: Sequence[str]
    required: int  # how many of the columns, from the first, the file must have

    def read(self) -> list[Row]:
        if not self.path.exists():
            return []
        if not self.path.is_file():
            raise InputError(self.path, "is no file. Move it away.")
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
        blank = dict.fromkeys([*self.columns, *names], "")
        rows = [blank | dict(zip(names, line, strict=False)) for line in body]
        for number, row in enumerate(rows, 1):
            check_seal(self.path, row.get(SEAL, ""))
            if self.is_altered(row):
                _warn_once(self.path, number, self._seal(row))
        needed = self.columns[: self.required]
        if not {*needed} <= {*names} or len({*names}) < len(names) or _SEALED.search(names[-1]):
            raise InputError(
                self.path, f"must begin with the columns {','.join(needed)}, once each."
            )
        for number, line in enumerate(body, 1):
            if any(line[len(names) :]):
                raise InputError(self.path, f"row {number} has more cells than there are columns.")
        return rows

    @contextmanager
    def editing(self) -> Iterator[list[Row]]:
        """The rows as they are now, to change in place. Other writers wait."""
        with locked(self.path.parent):
            rows = self.read()
            before = [row.copy() for row in rows]
            yield rows
            if rows != before:
                kept = {tuple(row.items()) for row in before}
                rows = [r if tuple(r.items()) in kept else r | {SEAL: self._seal(r)} for r in rows]
                columns = dict.fromkeys([*self.columns, *(name for row in rows for name in row)])
                write_csv(self.path, [*columns], rows, replaces="")  # it has just been understood

    def is_altered(self, row: Row) -> bool:
        """Since Flightfuse wrote it. Only a person can tell an edit from damage."""
        if seal := row.get(SEAL):
            return seal != self._seal(row)
        return any(map(_SEALED.search, row.values()))  # a lost separator moves it to another cell

    def number(self, row: Row, column: str) -> float:
        if not _NUMBER.fullmatch(row[column]):
            raise InputError(self.path, f"{row[column]!r} ({row['flight']}) is no {column} in s.")
        return float(row[column].replace(",", "."))

    def _seal(self, row: Row) -> str:
        cells = "\n".join(_spelled(name, row.get(name, "")) for name in self.columns)
        return f"v{_VERSION} {zlib.crc32(cells.encode(errors='backslashreplace')):08x}"


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def check_seal(path: Path, cell: str) -> None:
    if found := re.match(r"v(\d{1,9})\b", cell):
        check_version(path, "table", int(found[1]), _VERSION)


def _spelled(column: str, cell: str) -> str:
    """A spreadsheet saves 25.0 as 25, and 2.5 perhaps as 2,5."""
    is_time = column in ("start", "end") and _NUMBER.fullmatch(cell)
    return repr(float(cell.replace(",", "."))) if is_time else cell


@cache
def _warn_once(path: Path, number: int, seal: str) -> None:
    text = "%s: row %d has been edited or damaged. If it is right, empty its cell under %r."
    log.warning(text, path, number, SEAL)
