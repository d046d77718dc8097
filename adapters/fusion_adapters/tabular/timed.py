"""A table's rows with their time, ready to become batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import polars as pl

import fusion_core as fc

from .clock import Clock, find_clock
from .jumps import CONTEXT, Seconds, Unwrapper, find_resets
from .names import first_named
from .options import TableOptions

_PARAMETER = "(param(eter)?|channel|signal|variable|sensor|measurement|field|quantity|tag|key|name)"


@dataclass
class Rows:
    time: Seconds
    values: pl.DataFrame  # without the time columns
    progress: float


class TimedTable:
    """Reads a table's rows in order. `group` names a column of text that sorts them in streams."""

    def __init__(self, table: fc.Table, options: TableOptions, group: str | None = None) -> None:
        self._table = table
        self._options = options
        self._group = group
        self._notices: list[str] = []

    def read(self) -> Iterator[Rows | fc.Reading]:
        batches = self._table.batches(text=[self._group] if self._group else [])
        frames = (frame for frame in batches if frame.height)
        if (first := next(frames, None)) is None:
            cause = " ".join(["the table has a header but no rows.", *self._table.notices])
            raise fc.InputError(self._table.path, cause)
        clock = find_clock(self._table, first, self._options)
        self._check_shape(first.drop(clock.columns))
        if clock.utc is not None or clock.time_of_day:
            yield fc.SourceFacts(utc=clock.utc, time_of_day=clock.time_of_day and clock.utc is None)
        yield from self._past_resets(self._stamped(chain([first], frames), clock))
        yield from map(fc.Notice, self._table.notices + clock.notices + self._notices)

    def _check_shape(self, values: pl.DataFrame) -> None:
        if not values.width:
            raise fc.InputError(self._table.path, "the table has no column besides its time.")
        parameter = first_named(f"{_PARAMETER}(name|id)?", values.columns)
        value = first_named("(raw|eng)?(value|val|reading|result|data)", values.columns)
        if parameter and value and values[parameter].n_unique() > 1:
            raise fc.InputError(
                self._table.path,
                f"this table is in long form ({parameter!r} says what each {value!r} is), which is "
                "not supported. Save it with one column for each parameter.",
            )

    def _stamped(self, frames: Iterator[pl.DataFrame], clock: Clock) -> Iterator[Rows]:
        unwrapper = Unwrapper(clock.periods, clock.time_of_day)
        rows = timeless = 0
        for frame in frames:
            time = clock.seconds(frame).cast(pl.Float64).to_numpy()
            has_time = np.isfinite(time)
            rows += len(time)
            timeless += len(time) - int(has_time.sum())
            if has_time.any():
                values = frame.drop(clock.columns).filter(has_time)
                yield Rows(unwrapper.unwrap(time[has_time]), values, self._table.progress)
        if timeless == rows:
            columns = " and ".join(map(repr, clock.columns))
            raise fc.InputError(self._table.path, f"no row has a valid time in {columns}.")
        if timeless:
            self._notices.append(f"{timeless:,} row(s) with no readable time were left out.")

    def _past_resets(self, batches: Iterator[Rows]) -> Iterator[Rows]:
        before, carried, resets = np.empty(0), 0.0, []
        for rows, following in pairwise(chain(batches, [None])):
            assert rows is not None
            after = following.time[:CONTEXT] if following else np.empty(0)
            around = np.concatenate([before, rows.time, after])
            added = np.zeros_like(around)
            if not self._is_grouped(rows.values):
                for row, seconds in find_resets(around).items():
                    added[row] = seconds
            added = added[len(before) : len(before) + len(rows.time)]
            before = np.concatenate([before, rows.time[-CONTEXT:]])[-CONTEXT:]
            time = rows.time + carried + np.cumsum(added)
            carried += added.sum()
            resets += time[added > 0].tolist()
            yield Rows(time, rows.values, rows.progress)
        if resets:
            self._notices.append(
                f"the clock was reset {len(resets)} time(s), first at {resets[0]:.3f} s on the "
                "file's clock; time was kept running forward."
            )

    def _is_grouped(self, values: pl.DataFrame) -> bool:
        """Whether each stream's rows lie together, so that time starts again with each."""
        if not self._group:
            return False
        streams = values[self._group]
        return 1 < streams.n_unique() == len(streams.rle())


def to_column(values: pl.Series, unit: str) -> fc.Column:
    """A channel from a table's column, with empty cells marked as its type allows."""
    name, dtype = values.name, values.dtype
    if dtype == pl.Boolean:
        return fc.Column(name, values.cast(pl.Float64).to_numpy(), unit, kind="discrete")
    if dtype == pl.Duration:
        return fc.Column(name, (values.dt.total_nanoseconds() / 1e9).to_numpy(), "s")
    if dtype in (pl.Int64, pl.UInt64):
        code = np.iinfo(np.int64).min if dtype == pl.Int64 else np.iinfo(np.uint64).max
        return fc.Column(name, values.fill_null(code).to_numpy(), unit, invalid=(code,))
    if dtype.is_numeric():
        return fc.Column(name, values.to_numpy(), unit)
    return fc.Column(name, values.cast(pl.String).fill_null("").to_numpy(), unit, kind="text")
