"""Recorder data as a table: one row a moment and one column a channel, or one row a sample."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import fusion_core as fc

from .dialects import in_dialect, stated_identity
from .options import TableOptions


@dataclass(kw_only=True)
class RecorderTable(TableOptions, fc.Adapter):
    """Recorder data as CSV, TSV, gzip of either, Parquet or a workbook."""

    name = "table"
    kind = "recorder"
    suffixes = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods")
    generic = True

    sheets: tuple[str, ...] = ()  # of a workbook, each to be a stream
    parameter: str | None = None  # in long form, the column of names; "" if it is not long
    value: str | None = None  # and the column of values

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return fc.table_columns(path, head) is not None

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from .sheets import recorded_tables

        tables, notices = recorded_tables(path, self, self.sheets)
        yield from map(fc.Notice, notices)
        for table in tables:
            for item in self._readings(table):
                if len(tables) > 1 and isinstance(item, fc.Batch):
                    item = replace(item, stream=f"{table.sheet} {item.stream}".strip())
                elif len(tables) > 1 and isinstance(item, fc.Notice):
                    item = replace(item, text=f"sheet {table.sheet!r}: {item.text}")
                yield item

    def follow(self, path: Path, pause: fc.Pause) -> Iterator[fc.Reading]:
        from .long_form import long_form

        table = fc.GrowingTable(path, pause, self.decimal)
        if long_form(table, self.parameter, self.value):
            cause = (
                "a table with one row a sample cannot be followed. If it is whole, add --replay 1."
            )
            raise fc.InputError(path, cause)
        yield from self._readings(table)

    def _readings(self, table: fc.Table) -> Iterator[fc.Reading]:
        from .long_form import LongTable, doubt_of_long_form, long_form
        from .timed import Rows, TimedTable, to_columns

        yield from stated_identity(table)
        if form := long_form(table, self.parameter, self.value):
            yield from LongTable(table, self, form).readings()
            return
        may_be_long = self.parameter is None
        for item in TimedTable(table, self).read():
            if not isinstance(item, Rows):
                yield item
                continue
            yield from doubt_of_long_form(item) if may_be_long else ()
            may_be_long = False
            columns = to_columns(item.values, table.units)
            columns = [
                replace(it, kind="discrete") if it.name in table.states else it for it in columns
            ]
            yield fc.Batch("", item.time, in_dialect(columns), progress=item.progress)
