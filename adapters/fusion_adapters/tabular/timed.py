"""A table's rows with their time, ready to become batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
import polars as pl

import fusion_core as fc

from .calendars import Clock
from .clock import find_clock
from .jumps import CONTEXT, Seconds, Unwrapper, find_resets
from .options import TableOptions

_PROOF = 4  # rows
_LEAP = 7 * 86400.0  # seconds, which no flight lasts
_FEW_ROWS = 1000  # for which a call to polars for each column costs more than a copy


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
        self._rows = self._timeless = 0
        self._resets: list[float] = []

    def read(self) -> Iterator[Rows | fc.Reading]:
        frames = self._frames()
        if (first := next(frames, None)) is None:
            cause = " ".join(["the table has a header but no rows.", *self._table.notices])
            raise fc.InputError(self._table.path, cause)
        clock = find_clock(self._table, first, self._options)
        if first.width == len(clock.columns):
            raise fc.InputError(self._table.path, "the table has no column besides its time.")
        states = {
            name: {f"{code:.15g}": word for code, word in words.items()}
            for name, words in self._table.states.items()
        }
        if clock.utc is not None or clock.time_of_day or states:
            yield fc.SourceFacts(
                utc=clock.utc,
                time_of_day=clock.time_of_day and clock.utc is None,
                metadata={"states": states} if states else {},
            )
        yield from self._timed(chain([first], frames), clock)
        if self._timeless == self._rows:
            columns = " and ".join(map(repr, clock.columns))
            raise fc.InputError(self._table.path, f"no row has a valid time in {columns}.")
        yield from self._of_table()
        yield from map(fc.Notice, clock.notices)
        yield from self._notices()

    def _frames(self) -> Iterator[pl.DataFrame]:
        batches = self._table.batches(text=[self._group] if self._group else [])
        return (frame for frame in batches if frame.height)

    def _timed(
        self, frames: Iterator[pl.DataFrame], clock: Clock, start: float | None = None
    ) -> Iterator[Rows]:
        unwrapper = Unwrapper(clock.periods, clock.time_of_day, start)
        return self._past_resets(self._stamped(frames, clock, unwrapper))

    def _of_table(self, start: int = 0) -> list[fc.Notice]:
        losses = self._table.losses
        return [fc.Notice(text, lost=losses.get(text)) for text in self._table.notices[start:]]

    def _notices(self) -> Iterator[fc.Notice]:
        if self._timeless:
            text = f"{self._timeless:,} row(s) with no readable time were left out."
            yield fc.Notice(text, lost="records")
        if self._resets:
            yield fc.Notice(
                f"the clock was reset {len(self._resets)} time(s), first at "
                f"{self._resets[0]:.3f} s on the file's clock; time was kept running forward."
            )

    def _stamped(
        self, frames: Iterator[pl.DataFrame], clock: Clock, unwrapper: Unwrapper
    ) -> Iterator[Rows]:
        for frame in frames:
            time = clock.seconds(frame).cast(pl.Float64).to_numpy()
            has_time = np.isfinite(time)
            self._rows += len(time)
            self._timeless += len(time) - int(has_time.sum())
            if has_time.any():
                values = (frame if has_time.all() else frame.filter(has_time)).drop(clock.columns)
                yield Rows(unwrapper.unwrap(time[has_time]), values, self._table.progress)

    def _past_resets(self, batches: Iterator[Rows]) -> Iterator[Rows]:
        before, carried, resets = np.empty(0), 0.0, []
        pairs: Iterable[tuple[Rows | None, Rows | None]] = pairwise(chain(batches, [None]))
        if isinstance(self._table, fc.GrowingTable):  # the next rows cannot be waited for
            pairs = ((rows, None) for rows in _past_jumps(self._past_leaps(batches)))
        for rows, following in pairs:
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
        self._resets = max(self._resets, resets, key=len)

    def _past_leaps(self, batches: Iterator[Rows]) -> Iterator[Rows]:
        """A live logger's clock leaps by years when it learns the date, and the flight goes on."""
        before, moved, has_leapt = np.empty(0), 0.0, False
        for rows in batches:
            steps = np.diff(np.r_[before if len(before) else rows.time[:1], rows.time])
            if (is_leap := np.abs(steps) > _LEAP).any():
                has_leapt, usual = True, steps[~is_leap & (steps > 0)]
                steps = steps - (np.median(usual) if len(usual) else 0.0)
            moves = moved + np.cumsum(np.where(is_leap, steps, 0)[-len(rows.time) :])
            moves -= 0 if len(before) else moves[-1]
            before, moved = np.r_[before, rows.time[-2:]][-2:], moves[-1]
            yield Rows(rows.time - moves, rows.values, rows.progress)
        if has_leapt:
            self._table.notices.append("the clock leapt by over a week; time was kept running on.")

    def _is_grouped(self, values: pl.DataFrame) -> bool:
        """Whether each stream's rows lie together, so that time starts again with each."""
        if not self._group:
            return False
        streams = values[self._group]
        return 1 < streams.n_unique() == len(streams.rle())


def _past_jumps(batches: Iterator[Rows]) -> Iterator[Rows]:
    """Rows are held back after the clock falls, until a few more show whether it was reset."""
    held, last = None, np.empty(0)
    for new in batches:
        rows = new
        if held:
            rows = Rows(np.r_[held.time, new.time], pl.concat([held.values, new.values]), 1.0)
        held = rows if (np.diff(np.r_[last, rows.time][-_PROOF - 1 :]) < -1).any() else None
        if not held:
            last = rows.time[-1:]
            yield rows
    yield from filter(None, [held])


def to_columns(frame: pl.DataFrame, units: dict[str, str]) -> list[fc.Column]:
    if frame.height > _FEW_ROWS or set(frame.dtypes) != {pl.Float64}:
        return [to_column(values, units[values.name]) for values in frame]
    rows = zip(frame.columns, frame.to_numpy().T, strict=True)
    return [fc.Column(name, values, units[name]) for name, values in rows]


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
