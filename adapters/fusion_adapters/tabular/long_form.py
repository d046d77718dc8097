"""Tables with one row a sample (time, parameter, value), read as if they had one row a moment."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

import fusion_core as fc

from .calendars import Clock
from .jumps import Seconds
from .names import first_named, spelled
from .options import TableOptions, how_to_set
from .timed import Rows, TimedTable, to_column

# From the surest name to the least sure.
_PARAMETERS = (
    "param(eter)?|mnemonic|measurand|variable|signal|channel|metric|quantity|field",
    "sensor|measurement|pid|tag|key|name",
)
_VALUE = "(raw|eng|eu|engineering|param(eter)?)?(value|val|reading|result|data)"
_MOST_COLUMNS = 10  # a wider table merely has columns of such names
_BATCH_CELLS = 4_000_000
_MOST_EMPTY_CELLS = 300_000_000


@dataclass(frozen=True)
class LongForm:
    parameter: str
    value: str
    unit: str | None


def long_form(table: fc.Table, parameter: str | None, value: str | None) -> LongForm | None:
    """The table's columns of parameters, values and units, if it is in long form."""
    names = list(table.units)
    if parameter == "" or (not (parameter or value) and len(names) > _MOST_COLUMNS):
        return None
    patterns = [spelled(parameter)] if parameter else [f"({it})(name|id)?" for it in _PARAMETERS]
    parameters = next(filter(None, (first_named(it, names) for it in patterns)), None)
    # Engineering values come before raw ones.
    names.sort(key=lambda name: "raw" in name.lower())
    values = first_named(spelled(value) if value else _VALUE, names)
    if not (parameters and values) or parameters == values:
        if not (parameter or value):
            return None
        cause = f"long form needs two of its columns, which are {', '.join(table.units)}."
        raise fc.InputError(table.path, cause + how_to_set('parameter = "…"  and  value = "…"'))
    if not parameter:
        numbers = next(table.batches(text=names))[parameters].cast(pl.Float64, strict=False)
        if (numbers % 1 > 0).any() or (numbers < 0).any():  # a measurement, not a list of names
            return None
    return LongForm(parameters, values, first_named("(eng|eu)?units?|uom", names))


def doubt_of_long_form(rows: Rows) -> Iterator[fc.Notice]:
    """For a table that was read as wide, though its stamps repeat under differing names."""
    values = rows.values.with_columns(pl.Series("\0time", rows.time))
    if values.width > 4 or not 10 < 2 * values["\0time"].n_unique() <= values.height:
        return
    for name in values.select(pl.col(pl.String)).columns:
        if values[name].n_unique() < values.height / 2 < values.n_unique(["\0time", name]) * 0.6:
            yield fc.Notice(
                f"rows share stamps and differ in {name!r}. If that says what each value is, "
                f'add  parameter = "{name}"  and  value = "…"  under the source in flight.toml.'
            )
            return


class LongTable(TimedTable):
    """Holds all the rows at once, because any of them may belong to the first moment."""

    def __init__(self, table: fc.Table, options: TableOptions, form: LongForm) -> None:
        super().__init__(table, options)
        self._form = form

    def readings(self) -> Iterator[fc.Reading]:
        items = list(self.read())
        told = len(self._table.notices)
        rows = [item for item in items if isinstance(item, Rows)]
        yield from (item for item in items if not isinstance(item, Rows))
        time = np.concatenate([it.time for it in rows])
        yield from self._widened(time, pl.concat(it.values for it in rows))
        yield from self._of_table(told)

    def _frames(self) -> Iterator[pl.DataFrame]:
        form = self._form
        whole = pl.concat(self._table.batches(text=[form.parameter, form.value, form.unit or ""]))
        named = whole.drop_nulls(form.parameter)
        if nameless := whole[form.value].count() - named[form.value].count():
            self._table.lose("records", f"{nameless:,} value(s) with no parameter were left out.")
        return iter([named] if named.height else [])

    def _timed(
        self, frames: Iterator[pl.DataFrame], clock: Clock, start: float | None = None
    ) -> Iterator[Rows]:
        (frame,) = frames
        if not clock.columns:
            cause = "a table in long form needs a time column."
            raise fc.InputError(self._table.path, cause + how_to_set('time = "…"'))
        names = frame[self._form.parameter]
        if len(names.rle()) > max(names.n_unique(), len(names) / 20):
            yield from super()._timed(iter([frame]), clock)
            return
        # One parameter follows another, so each passes the clock's wraps and resets on its own.
        start = next(iter(clock.seconds(frame).drop_nulls()), None)
        for part in frame.partition_by(names.name):
            yield from super()._timed(iter([part]), clock, start)

    def _widened(self, time: Seconds, cells: pl.DataFrame) -> Iterator[fc.Reading]:
        form = self._form
        others = [it for it in cells.columns if it not in (form.parameter, form.value, form.unit)]
        names = cells[form.parameter]
        if instance := _instance_column(time, names, cells.select(others)):
            which = cells[instance].cast(pl.String).str.strip_suffix(".0").fill_null("")
            names = f"{instance} " + which + " " + names
        if unread := [name for name in others if name != instance and cells[name].count()]:
            yield fc.Notice(f"in long form, these columns were left out: {', '.join(unread)}.")
        units = cells[form.unit] if form.unit else pl.lit(None, pl.String)
        samples = (
            pl.DataFrame({"time": time, "name": names, "value": cells[form.value]})
            .with_columns(unit=units)
            .with_columns(pl.col("unit").forward_fill().backward_fill().over("name"))
            .with_columns(pl.col("unit").fill_null(self._table.units[form.value]))
        )
        # A parameter that repeats a stamp takes another row.
        parts = [_with_copies(it) for it in samples.partition_by("name", "unit")]
        moments = pl.concat(it.select("time", "copy") for it in parts).unique().sort("time", "copy")
        columns = self._table.as_columns(
            [it["value"].alias(it["name"][0]) for it in parts], [it["unit"][0] for it in parts]
        )
        if moments.height * len(parts) - samples.height <= _MOST_EMPTY_CELLS:
            stamps = moments["time"]
            rows = [stamps.search_sorted(it["time"], side="left") + it["copy"] for it in parts]
            yield from _batches(stamps, rows, columns)
            return
        yield fc.Notice("its parameters share few stamps, so each has a stream of its own.")
        for part, (values, unit) in zip(parts, columns, strict=True):
            yield fc.Batch(values.name, part["time"].to_numpy(), [to_column(values, unit)])


def _with_copies(samples: pl.DataFrame) -> pl.DataFrame:
    """In time order, each sample with the number of those before it that have its stamp."""
    time = pl.col("time")
    copy = pl.int_range(pl.len()) - time.search_sorted(time, side="left")
    return samples.sort("time", maintain_order=True).with_columns(copy=copy)


def _instance_column(time: Seconds, names: pl.Series, others: pl.DataFrame) -> str | None:
    """The column, such as an engine's number, that tells apart samples of one name and stamp."""
    keys = pl.DataFrame({"time": time, "name": names})
    if not others.width or keys.n_unique() > 0.9 * keys.height:
        return None
    few = (column for column in others if column.n_unique() <= min(64, keys.height / 4))
    telling = (it for it in few if keys.with_columns(other=it).n_unique() > 0.99 * keys.height)
    return next((column.name for column in telling), None)


def _batches(
    time: pl.Series, rows: list[pl.Series], columns: list[tuple[pl.Series, str]]
) -> Iterator[fc.Batch]:
    size = max(_BATCH_CELLS // len(columns), 1)
    for start in range(0, len(time), size):
        stamps, channels = time.slice(start, size), []
        for at, (values, unit) in zip(rows, columns, strict=True):
            low, high = at.search_sorted(start), at.search_sorted(start + size)
            filled = values.clear(len(stamps)).scatter(at[low:high] - start, values[low:high])
            channels.append(to_column(filled, unit))
        yield fc.Batch("", stamps.to_numpy(), channels, progress=(start + len(stamps)) / len(time))
