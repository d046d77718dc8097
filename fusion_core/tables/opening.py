"""Recognise and open tables. Polars is imported only once a file is known to be one."""

import io
import re
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from .layout import find_layout
from .table import DecimalMark, Table
from .text import Text

_PARQUET = b"PAR1"
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
# JSON, XML, a Markdown table or a TOML assignment: their commas can pass for separators.
_OTHER_SYNTAX = re.compile(r"\A\s*[{<]|\A\s*\[\s*[\[{\"\d]|^\|[-:| ]+$|^[\w.-]+ *= *[\[{]", re.M)


def table_columns(path: Path, head: bytes) -> dict[str, str] | None:
    """A table's column names with their units, or None when the file is not a table."""
    if head.startswith(_PARQUET):
        with suppress(InputError):
            return open_table(path).units
        return {}  # still a table: reading it will say what is wrong
    try:
        lines = Text(io.BytesIO(head)).lines()
    except OSError:
        return None
    if _OTHER_SYNTAX.search("".join(lines)) or not (layout := find_layout(lines)):
        return None
    # The head may end in the middle of a row, so one irregular row is free.
    is_regular = len(layout.headers) > 1 and layout.regular_rows >= max(0.8 * layout.rows - 1, 2)
    return layout.columns if is_regular or path.name.lower().endswith(_DELIMITED_SUFFIXES) else None


def open_table(path: Path | str, *, decimal: DecimalMark | None = None) -> Table:
    """Open CSV, TSV, gzip of either, or Parquet, to read it in batches."""
    from .delimited import DelimitedTable
    from .parquet import ParquetTable

    path = Path(path)
    try:
        with path.open("rb") as file:
            is_parquet = file.read(len(_PARQUET)) == _PARQUET
        return ParquetTable(path) if is_parquet else DelimitedTable(path, decimal)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror or error}.") from error
