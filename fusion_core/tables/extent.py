"""The size of a zipped workbook, found before the library unpacks it and lays each sheet out."""

import re
import zipfile
import zlib
from functools import reduce
from pathlib import Path
from typing import IO

from ..errors import InputError

_MOST_CELLS = 50_000_000  # from A1 to a sheet's farthest row and column
_MOST_BYTES, _SMALL, _MOST_EXPANSION = 2 << 30, 64 << 20, 200
_BLOCK, _LONGEST_TAG = 1 << 20, 200
# Cells that are formatted but empty end in "/>", and do not count.
_CELL = re.compile(rb"""r=["']([A-Z]{1,9})(\d{1,12})["'][^<>/]*>""")


def check_extent(path: Path) -> None:
    """What the file says of its own size is not believed. Raises BadZipFile where it lied."""
    with zipfile.ZipFile(path) as book:
        unpacked = sum(part.file_size for part in book.infolist())
        if unpacked > min(max(_SMALL, _MOST_EXPANSION * path.stat().st_size), _MOST_BYTES):
            raise InputError(
                path,
                f"it unpacks to {unpacked >> 20:,} MB, and the limit is {_MOST_BYTES >> 30} GB or "
                f"{_MOST_EXPANSION} times its size. Save it as CSV.",
            )
        for part in book.infolist():
            try:
                with book.open(part) as content:
                    area = _area(content)
            except (zlib.error, EOFError, RuntimeError, ValueError) as error:
                raise zipfile.BadZipFile(error) from error
            if area > _MOST_CELLS:
                raise InputError(
                    path,
                    f"a sheet spans over {_MOST_CELLS:,} cells. Clear any that lie far from the "
                    "table, or save it as CSV.",
                )


def _area(sheet: IO[bytes]) -> int:
    width = height = 0
    text = b""
    while block := sheet.read(_BLOCK):
        text = text[-_LONGEST_TAG:] + block
        if cells := _CELL.findall(text):
            columns, rows = map(set, zip(*cells, strict=True))
            width, height = max(width, *map(_number, columns)), max(height, *map(int, rows))
    return width * height


def _number(column: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - 64, column, 0)
