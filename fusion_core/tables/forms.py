"""Small tables that people fill in by hand, such as labels and test cards. No row may be lost."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

import polars as pl

from ..errors import InputError
from .opening import open_table
from .table import Table


def open_form(path: Path, fields: Mapping[str, str]) -> tuple[Table, dict[str, str]]:
    """The table, or the one sheet, that has all the fields, and its column for each.

    A field's pattern must fit the letters and digits of a header, in lower case.
    """

    def columns(table: Table) -> dict[str, str]:
        return {
            field: name
            for field, pattern in fields.items()
            for name in reversed(table.units)
            if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower()))
        }

    first = open_table(path)
    sheets = (open_table(path, sheet=name) for name in first.sheets)
    table, *rivals = [sheet for sheet in sheets if len(columns(sheet)) == len(fields)] or [first]
    if rivals:
        names = " and ".join(repr(each.sheet) for each in (table, *rivals))
        raise InputError(path, f"is filled in on the sheets {names}. Keep one, or hide the others.")
    for missing in (field for field in fields if field not in columns(table)):
        raise InputError(path, f"has no column {missing!r}. It needs {','.join(fields)}.")
    return table, columns(table)


def whole(form: Table, text: Collection[str]) -> pl.DataFrame:
    """All its rows, with the columns in `text` as they were typed."""
    form.notices.clear()  # those about the header and other sheets lose no row
    cells = pl.concat(form.batches(text=text))
    for notice in form.notices:
        raise InputError(
            form.path, f"cannot be read whole: {notice} Give every row one cell for each column."
        )
    return cells
