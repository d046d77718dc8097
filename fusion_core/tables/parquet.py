"""Parquet tables, which keep their own types."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from ..errors import InputError
from .headers import name_columns
from .numbers import LARGEST_EXACT_FLOAT
from .table import DecimalMark, Table

BATCH_CELLS = 4_000_000
_MOST_TEXT = 2**28  # bytes in a batch


class ParquetTable(Table):
    def __init__(self, path: Path, decimal: DecimalMark | None) -> None:
        with _as_input_error(path):
            scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            schema = scan.collect_schema()
        unread = [name for name, dtype in schema.items() if not _is_plain(dtype)]
        headers = [name for name in schema if name not in unread]
        super().__init__(path, name_columns(headers), decimal)
        self._scan = scan.select(
            cs.by_name(header).alias(name) for header, name in zip(headers, self.units, strict=True)
        )
        if unread:
            self.notices.append(f"nested or binary columns were left out: {', '.join(unread)}.")

    def batches(self, text: Collection[str] = ()) -> Iterator[pl.DataFrame]:
        with _as_input_error(self.path):
            rows, done = self._scan.select(pl.len()).collect().item(), 0
            self._check_rows(rows)
            scan = self._scan.with_columns(cs.by_name(self._named(text)).cast(pl.String))
            scan = scan.with_columns(
                (cs.categorical() | cs.enum()).cast(pl.String),
                (cs.decimal() | cs.by_dtype(pl.Null) | _gappy_integers(scan)).cast(pl.Float64),
            )
            if not rows:
                yield scan.collect()
                return
            for frame in scan.collect_batches(chunk_size=BATCH_CELLS // len(self.units)):
                _check_text(frame, self.path)
                done += frame.height
                self.progress = done / rows
                yield frame


def _check_text(frame: pl.DataFrame, path: Path) -> None:
    """Cells that repeat one long text cost nothing in the file, and its length each in memory."""
    lengths = (it.str.len_bytes().cast(pl.Int64).sum() for it in frame if it.dtype == pl.String)
    if sum(lengths) > _MOST_TEXT:
        cause = f"{frame.height:,} of its rows hold over {_MOST_TEXT >> 20} MB of text."
        raise InputError(path, f"{cause} That is the limit: leave out its longest columns.")


def _is_plain(dtype: pl.DataType) -> bool:
    return not dtype.is_nested() and dtype != pl.Binary


def _gappy_integers(scan: pl.LazyFrame) -> cs.Selector:
    """Integer columns with empty cells, which only a float can mark, where floats are exact."""
    is_exact = (cs.integer().cast(pl.Float64).abs() < LARGEST_EXACT_FLOAT).all()
    found = scan.select(cs.integer().has_nulls() & is_exact).collect(engine="streaming")
    return cs.by_name([column.name for column in found if column.item()])


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(path, f"this Parquet file is damaged or cut short ({reason}).") from error
