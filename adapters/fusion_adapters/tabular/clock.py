"""A table's clock: the columns that tell the time, and how to read them as seconds."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

import fusion_core as fc

from . import candidates, counters, dates
from .names import first_named, spelled
from .options import TableOptions, how_to_set


@dataclass
class Clock:
    columns: list[str]
    seconds: Callable[[pl.DataFrame], pl.Series]
    utc: float | None = None
    time_of_day: bool = False
    periods: tuple[float, ...] = ()  # seconds after which it may start again from zero
    notices: list[str] = field(default_factory=list)


def find_clock(table: fc.Table, first: pl.DataFrame, options: TableOptions) -> Clock:
    """The clock that the options, the column names and the first batch of rows point to."""
    name = _time_column(table, first, options)
    if name is None:
        return _row_clock(table, options.rate)
    if not first[name].count():
        raise fc.InputError(table.path, f"the time column {name!r} is empty.")
    read = _counter_clock if first[name].dtype.is_numeric() else _calendar_clock
    clock = read(table, first, name, options)
    if options.rate is not None:
        clock.notices.append(f"rate was not used, because column {name!r} gives the time.")
    return clock


def _time_column(table: fc.Table, first: pl.DataFrame, options: TableOptions) -> str | None:
    if options.time is not None:
        wanted = spelled(options.time)
        for name, unit in sorted(table.units.items(), key=lambda it: it[0] != options.time):
            if wanted in (spelled(name), spelled(name + unit)):
                return name
        known = ", ".join(first.columns[:12]) + (", …" if first.width > 12 else "")
        raise fc.InputError(table.path, f"time = {options.time!r} is not a column. It has {known}.")
    names = candidates.time_candidates(first, table.units, has_rate=options.rate is not None)
    if len(names) > 1:
        settings = [f'time = "{name}"' for name in names]
        raise fc.InputError(table.path, "several columns may be the time." + how_to_set(*settings))
    return names[0] if names else None


def _row_clock(table: fc.Table, rate: float | None) -> Clock:
    if rate is None:
        cause = "found no time column." + how_to_set("rate = … (rows a second)", 'time = "…"')
        raise fc.InputError(table.path, cause)
    if not 0 < rate < np.inf:
        raise fc.InputError(table.path, f"rate must be a positive number, not {rate}.")
    rows = 0

    def seconds(frame: pl.DataFrame) -> pl.Series:
        nonlocal rows
        rows += frame.height
        return pl.Series(np.arange(rows - frame.height, rows) / rate)

    return Clock([], seconds)


def _counter_clock(table: fc.Table, first: pl.DataFrame, name: str, options: TableOptions) -> Clock:
    stated = table.units[name]
    unit = options.time_unit or counters.named_unit(stated) or counters.named_unit(name)
    notice = None
    if not unit:
        if stated and not first_named("(utc|gmt|unix|epoch|local|gps)+", [stated]):
            cause = f"the unit {stated!r} of column {name!r} is not a unit of time."
            raise fc.InputError(table.path, cause + how_to_set('time_unit = "…"', 'time = "…"'))
        unit, notice = counters.unstated_unit(table.path, first[name])
    ticks = counters.TICKS_A_SECOND[unit]
    typical = float(np.nanmedian(first[name].cast(pl.Float64).to_numpy())) / ticks

    zero = 0.0
    if unit == "days" and counters.is_unix_time(typical + counters.SPREADSHEET_EPOCH):
        zero = counters.SPREADSHEET_EPOCH - options.utc_offset * 3600
    clock = Clock([name], lambda frame: pl.Series(_floats(frame[name]) / ticks + zero))
    clock.notices += [notice] if notice else []
    if counters.is_unix_time(typical + zero) and "gps" not in name.lower():  # GPS counts from 1980
        clock.utc = 0.0
    else:
        clock.periods = (dates.DAY, 2**32 / ticks) if unit in ("ms", "us") else (dates.DAY,)
        clock.time_of_day = bool(first_named("tod.*|.*ofday.*", [name]))
        clock.utc = _utc_beside(table, first, clock, options)
    return clock


def _utc_beside(
    table: fc.Table, first: pl.DataFrame, counter: Clock, options: TableOptions
) -> float | None:
    """When the counter read zero, if a column of date-times keeps step with it."""
    for name in [column.name for column in first if candidates.holds_date_times(column)]:
        try:
            calendar = _calendar_clock(table, first, name, options)
            lead = _floats((calendar.seconds(first) - counter.seconds(first)).drop_nulls())
        except fc.InputError:
            continue
        lead = lead[np.isfinite(lead)]
        if len(lead) and np.ptp(lead) < 2:
            return float(lead.max())  # whole seconds are rounded down
    return None


def _calendar_clock(
    table: fc.Table, first: pl.DataFrame, name: str, options: TableOptions
) -> Clock:
    column, ahead = first[name], options.utc_offset
    if column.dtype == pl.Datetime:
        return Clock([name], lambda frame: dates.unix_time(frame[name], ahead), utc=0.0)
    if column.dtype == pl.Duration:
        return Clock([name], lambda frame: frame[name].dt.total_nanoseconds() / 1e9)
    if candidates.mostly(column, dates.STOPWATCH):
        return Clock([name], lambda frame: dates.stopwatch_seconds(frame[name]), periods=(3600,))

    others = [it.name for it in first if it.name != name and it.count()]
    date = first_named(candidates.DATE_NAME, others)
    offset = first_named(candidates.OFFSET_NAME, others)
    if candidates.holds_date_times(column):
        date = None
    if "utc" in name.lower() or (offset and not _offset_text(first[offset]).count()):
        offset = None

    def text(frame: pl.DataFrame) -> pl.Series:
        cells = _text(frame[name])
        if date:
            cells = _text(frame[date]).str.replace(r"[ T]0?0:00[:0.]*$", "") + " " + cells
        return cells + _offset_text(frame[offset]).fill_null("") if offset else cells

    columns = [it for it in (date, name, offset) if it]
    if candidates.mostly(cells := text(first), dates.DATE_TIME):
        parser = dates.DateTimeParser(table.path, options)
        clock = Clock(columns, lambda frame: parser.parse(text(frame)), utc=0.0)
        if not candidates.mostly(cells, r"\d:\d\d:\d"):
            clock.notices.append(f"column {name!r} has no seconds: rows share whole minutes.")
        return clock
    if candidates.mostly(cells, dates.TIME_OF_DAY) and candidates.mostly(cells, r":\d\d:"):
        return Clock(
            columns,
            lambda frame: dates.seconds_of_day(text(frame), ahead),
            time_of_day=True,
            periods=(dates.DAY,),
        )
    example = next(iter(cells.drop_nulls()), "")
    raise fc.InputError(
        table.path,
        f"cannot read {example!r} in column {name!r} as a time. Write it like "
        "2024-03-15T13:05:00Z or 13:05:00, or name another column with  time = …  in flight.toml.",
    )


def _floats(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy()


def _text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column.cast(pl.String).str.replace(r"^(\d{8})\.0$", "$1")  # 20240315, read as a number


def _offset_text(column: pl.Series) -> pl.Series:
    """Offsets from UTC as ±hh:mm, whether they were written so or as a number of hours."""
    if not column.dtype.is_numeric():
        offsets = column.cast(pl.String).str.extract(r"^(?:UTC|GMT)?([-+]?\d\d?(:\d\d)?)$")
        return offsets.str.replace(r"^(\d)", "+$1")
    spelling = {
        hours: f"{'-' if hours < 0 else '+'}{int(abs(hours)):02}:{round(abs(hours) % 1 * 60):02}"
        for hours in column.drop_nulls().unique()
        if abs(hours) <= 14
    }
    return column.replace_strict(spelling, default=None, return_dtype=pl.String)
