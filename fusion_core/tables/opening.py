"""Recognise and open tables. Polars is imported only once a file is known to be one."""

import io
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from ..errors import InputError
from .layout import find_layout
from .table import DecimalMark, Table
from .text import Text

_PARQUET = b"PAR1"
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # these hold other documents too
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_WORKBOOK_PARTS = (b"xl/workbook.", b"xl/worksheets/", b"opendocument.spreadsheet")
_HEAD = 2**16
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
# JSON, XML, a Markdown table or a TOML assignment: their commas can pass for separators.
_OTHER_SYNTAX = re.compile(r"\A\s*[{<]|\A\s*\[\s*[\[{\"\d]|^\|[-:| ]+$|^[\w.-]+ *= *[\[{]", re.M)


def table_columns(path: Path, head: bytes) -> dict[str, str] | None:
    """A table's column names with their units, or None when the file is not a table."""
    if head.startswith(_PARQUET) or _is_workbook(path, head):
        with suppress(InputError):
            return open_table(path).units
        return {}  # still a table: reading it will say what is wrong
    if (lines := _table_lines(head)) is None:
        return None
    is_named_so = path.name.lower().endswith(_DELIMITED_SUFFIXES)
    if not (layout := find_layout(lines)):
        return {} if is_named_so else None
    # The head may end in the middle of a row, so one irregular row is free.
    is_regular = len(layout.headers) > 1 and layout.regular_rows >= max(0.8 * layout.rows - 1, 2)
    return layout.columns if is_regular or is_named_so else None


@lru_cache(maxsize=1)  # every table adapter asks
def _table_lines(head: bytes) -> list[str] | None:
    try:
        lines = Text(io.BytesIO(head)).lines()
    except OSError:
        return None
    return None if _OTHER_SYNTAX.search("".join(lines)) else lines


def open_table(
    path: Path | str, *, decimal: DecimalMark | None = None, sheet: str | None = None
) -> Table:
    """Open CSV, TSV, gzip of either, Parquet or a workbook's sheet, to read it in batches."""
    from .delimited import DelimitedTable
    from .parquet import ParquetTable

    path = Path(path)
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD)
        if _is_workbook(path, head):
            from .workbook import open_sheet

            return open_sheet(path, decimal, sheet)
        return (ParquetTable if head.startswith(_PARQUET) else DelimitedTable)(path, decimal)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}.") from error


def _is_workbook(path: Path, head: bytes) -> bool:
    return head.startswith((_ZIP, _OLE)) and (
        path.suffix.lower() in _WORKBOOK_SUFFIXES or any(part in head for part in _WORKBOOK_PARTS)
    )
