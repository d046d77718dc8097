"""Workbooks. Each sheet is written out as text, so that it is read just as a CSV file is."""

import io
import zipfile
from functools import lru_cache
from pathlib import Path

import fastexcel
import polars as pl

from ..errors import InputError, suggest
from .delimited import DelimitedTable
from .extent import check_extent
from .layout import find_layout
from .table import DecimalMark, Table
from .text import Text

# A cell that holds a time or a duration comes as a date in the first days of the calendar.
_DATELESS = r"^(?<date>1899-12-31|190[04]-01-\d\d) (?<hour>\d\d)(?<rest>:\d\d:.*)$"
_DAYS_PASSED = {
    "1899-12-31": 0,
    **{f"1900-01-{day:02}": day for day in range(1, 32)},
    **{f"1904-01-{day:02}": day - 1 for day in range(1, 32)},
}


def open_sheet(path: Path, decimal: DecimalMark | None, sheet: str | None) -> Table:
    """The named sheet, or else the largest visible one that holds a table."""
    status = path.stat()
    texts, hidden = _sheets(path.resolve(), status.st_mtime_ns, status.st_size)
    visible = [name for name in texts if name not in hidden and texts[name].strip()]
    tables = [name for name in visible if _holds_table(texts[name])]
    if sheet is None:
        chosen = max(tables or visible, key=lambda name: len(texts[name]), default=None)
    else:
        chosen = next((it for it in texts if it.strip().lower() == sheet.strip().lower()), None)
    if chosen is None:
        wanted = f"sheet {sheet!r}. {suggest(sheet, texts)}" if sheet else "cells."
        raise InputError(path, f"the workbook has no {wanted}")
    table = DelimitedTable(path, decimal, texts[chosen])
    table.sheet, table.sheets = chosen, tables
    if sheet is None and len(tables) > 1:
        table.notices.append(
            f"only the largest sheet, {chosen!r}, was read. Choose with  sheet = …  in flight.toml."
        )
    return table


def _holds_table(text: bytes) -> bool:
    layout = find_layout(Text(io.BytesIO(text)).lines())
    return layout is not None and layout.regular_rows > 0


@lru_cache(maxsize=1)  # every table adapter asks for the columns before one of them reads
def _sheets(path: Path, *_version: int) -> tuple[dict[str, bytes], set[str]]:
    """The text of each sheet, and the names of the hidden ones."""
    texts, hidden = {}, set()
    try:
        if (content := path.read_bytes()).startswith(b"PK"):
            check_extent(path)
        book = fastexcel.read_excel(content)
        for name in book.sheet_names:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            texts[name] = _as_text(_cells(book, sheet))
            hidden |= {name} if sheet.visible != "visible" else set()
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            path,
            f"this workbook is damaged, cut short or locked by a password ({reason}). "
            "Open it in a spreadsheet and save it again.",
        ) from error
    return texts, hidden


def _cells(book: fastexcel.ExcelReader, sheet: fastexcel.ExcelSheet) -> list[pl.Series]:
    """The columns that hold anything, as text."""

    def read_as(dtype: fastexcel.DType) -> pl.DataFrame:
        return book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()

    words, numbers = sheet.to_polars(), read_as("float")
    has_commas = any(column.str.contains(r"^\s*[-+]?[\d.]+,\d+\s*$").any() for column in words)
    # Typed as text, 1.234 may then be thousands. Only true numbers can be read as booleans.
    true_numbers = read_as("boolean") if has_commas else numbers
    return [
        _with_hours(_exact(column, numbers[column.name], true_numbers[column.name].is_not_null()))
        for column in words
        if column.count()
    ]


def _exact(words: pl.Series, numbers: pl.Series, is_number: pl.Series) -> pl.Series:
    # The library's text rounds numbers to nine decimals.
    is_rounded = (words.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    cells = numbers.cast(pl.String).zip_with(is_rounded, words).alias(words.name)
    # With a fourth decimal, a point cannot pass for a separator of thousands.
    return cells.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0").zip_with(is_number, cells)


def _with_hours(cells: pl.Series) -> pl.Series:
    if not cells.str.contains(_DATELESS).any():
        return cells
    date, hour, rest = cells.str.extract_groups(_DATELESS).struct.unnest()
    hours = date.replace_strict(_DAYS_PASSED, default=None) * 24 + hour.cast(pl.Int64)
    return (hours.cast(pl.String).str.zfill(2) + rest).fill_null(cells).alias(cells.name)


def _as_text(columns: list[pl.Series]) -> bytes:
    if len(columns) > 1:
        return pl.DataFrame(columns).write_csv(include_header=False, separator="\t").encode()
    # A CSV file that was opened with the wrong separator has its lines in one column.
    return "".join(f"{line}\n" for column in columns for line in column.drop_nulls()).encode()
