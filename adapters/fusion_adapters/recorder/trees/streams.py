"""Gathers a tree's series into streams, by the time vector or the rate that they share."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ...tabular.options import how_to_set
from ..clocks import is_date
from ..glossary import is_text
from ..names import Names, distinct
from . import dashlink
from .options import TreeOptions
from .stamps import Clock, TimeVectors
from .tree import PERIOD, RATE, START, UNIT, Leaves, Node, Series

_FILL = "fillvalue|missingvalue|invalid(value)?|nodata(value)?"


class _Sampling(NamedTuple):
    group: tuple[str, ...]
    rate: float
    start: float


def read_tree(path: Path, root: Node, options: TreeOptions) -> Iterator[fc.Reading]:
    leaves = Leaves(root)
    utc = None
    if dashlink.is_layout(leaves.series):
        leaves.series, masked = dashlink.interpret(leaves.series)
        leaves.constants = {k: v for k, v in leaves.constants.items() if k.endswith("Description")}
        utc = dashlink.utc_at_start(leaves.series)
        yield from masked
    stamped, sampled, untimed = _sort_by_time(path, leaves.series, options)
    if not stamped and not sampled:
        raise fc.InputError(path, _why_nothing_is_read(untimed, leaves.unread))
    if leaves.unread:
        yield fc.Notice(f"{_some(leaves.unread)} cannot be read as channels: skipped.")
    if untimed:
        yield fc.Notice(f"{_some(untimed)} fit no time vector and state no rate: skipped.")
    names, dated = Names(), set()
    vectors_in = Counter(vector.group for vector in stamped)
    for vector, members in stamped.items():
        clock = Clock(path, vector, options.time_unit)
        yield from clock.notices
        dated.add(clock.is_utc)
        stream = vector.path if vectors_in[vector.group] > 1 else ".".join(vector.group)
        columns = [_column(each, vector.group, each.values[clock.known]) for each in members]
        yield fc.Batch(names.unique(stream or "data"), clock.seconds, distinct(columns))
    for (group, rate, start), members in sampled.items():
        dated.add(bool(is_date(start)))
        length = max(len(each.values) for each in members)
        columns = [_column(each, group, _filled(each.values, length)) for each in members]
        stream = names.unique(".".join((*group, f"{rate:.6g}Hz")))
        yield fc.Batch(stream, start + np.arange(length) / rate, distinct(columns))
    if len(dated) > 1:
        yield fc.Notice("some of its streams are stamped with dates and some are not.")
    yield fc.SourceFacts(utc=0.0 if dated == {True} else utc, metadata={"info": leaves.constants})


def _sort_by_time(
    path: Path, series: list[Series], options: TreeOptions
) -> tuple[dict[Series, list[Series]], dict[_Sampling, list[Series]], list[str]]:
    vectors = TimeVectors(path, series, options.time)
    stamped, sampled, untimed = defaultdict(list), defaultdict(list), []
    for each in series:
        period = each.number(PERIOD)
        rate = each.number(RATE) or (1 / period if period else options.rate)
        if vector := vectors.of(each):
            if vector is not each:
                stamped[vector].append(each)
        elif rate and 1e-9 < rate < 1e12:
            sampled[_Sampling(each.group, rate, each.number(START) or 0.0)].append(each)
        else:
            untimed.append(each.path)
    return stamped, sampled, untimed


def _column(series: Series, stream: tuple[str, ...], values: NDArray[Any]) -> fc.Column:
    inside = series.group[len(stream) :] if series.group[: len(stream)] == stream else series.group
    name = ".".join((*inside, series.name)).replace("/", ".")
    if is_text(values):
        return fc.Column(name, values, kind="text")
    if values.dtype.kind == "M":
        seconds = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        return fc.Column(name, seconds, "s", tag="clock")
    if values.dtype.itemsize > 8:  # an extended float
        values = values.astype(np.float64)
    fills = np.atleast_1d(np.asarray(series.attribute(_FILL)))
    invalid = fills if fills.dtype.kind in "iuf" else np.empty(0)
    scale, offset = series.number("scalefactor") or 1, series.number("addoffset") or 0
    if (scale, offset) != (1, 0):  # as netCDF packs numbers
        values, invalid = (each.astype(np.float64) * scale + offset for each in (values, invalid))
    unit = series.attribute(UNIT)
    return fc.Column(
        name,
        values.astype(values.dtype.newbyteorder("="), copy=False),
        unit.strip() if isinstance(unit, str) else "",
        tag=series.attributes.get(dashlink.TAG),
        invalid=tuple(invalid.tolist()),
    )


def _filled(values: NDArray[Any], length: int) -> NDArray[Any]:
    """A channel that ends before its stream has no samples after that."""
    if len(values) == length:
        return values
    missing = np.datetime64("NaT") if values.dtype.kind == "M" else np.nan
    nothing = "" if is_text(values) else missing
    return np.concatenate([values, np.full(length - len(values), nothing)])


def _why_nothing_is_read(untimed: list[str], unread: list[str]) -> str:
    if untimed:
        return f"nothing tells the time of {_some(untimed)}." + how_to_set(
            f'time = "{untimed[0]}"', "rate = 100.0"
        )
    if unread:
        return (
            f"{_some(unread)} cannot be read as channels. Save tables, time series and other "
            "objects as plain arrays, or as a struct of them."
        )
    return "it holds no array of samples."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 6:,} more" if len(names) > 6 else ""
    return ", ".join(map(repr, names[:6])) + more
