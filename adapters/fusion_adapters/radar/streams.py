"""The channels that all radar formats share, and the sorting of plots into streams.

Plots are the rows of a frame: `stream`, `time`, and any of the channels, null where unreported.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

import fusion_core as fc

if TYPE_CHECKING:
    import polars as pl

FOOT = 0.3048  # m
NAUTICAL_MILE = 1852.0  # m
KNOT = NAUTICAL_MILE / 3600  # m/s

UNTRACKED = "untracked"
UNITS = {
    "range": "m",
    "azimuth": "deg",
    "elevation": "deg",
    "latitude": "deg",
    "longitude": "deg",
    "x": "m",
    "y": "m",
    "altitude": "m",
    "flight_level": "FL",
    "ground_speed": "kt",
    "heading": "deg",
    "climb_rate": "m/s",
    "on_ground": "",
}
TEXT = ("address", "callsign", "mode_3a")

_SURELY_MOVING = 30.0  # kt


class Streams:
    """The streams of one source, whose files come one after another.

    Live, every stream has all the `foreseen` channels, since it may yet report them.
    """

    def __init__(self, foreseen: Sequence[str] = ()) -> None:
        self._foreseen = foreseen
        self._channels: dict[str, list[str]] = {}

    def batches(self, plots: pl.DataFrame, others: Sequence[fc.Column] = ()) -> Iterator[fc.Batch]:
        """A batch for each target, without the channels that it never reports."""
        import polars as pl

        plots = _with_true_positions(plots)
        earlier = {name for names in self._channels.values() for name in names}
        plots = plots.with_columns(**dict.fromkeys({*earlier, *self._foreseen} - {*plots.columns}))
        names = [name for name in (*UNITS, *TEXT) if name in plots.columns]
        columns = {name: _column(plots[name]) for name in names}
        time = plots["time"].to_numpy()
        targets = plots.with_row_index().group_by("stream", maintain_order=True)
        counted = targets.agg("index", pl.col(names).count())
        for index, target in zip(counted["index"], counted.drop("index").to_dicts(), strict=True):
            rows = index.to_numpy()
            reported = [name for name in names if target[name] or name in self._foreseen]
            stream = self._fitting(target["stream"], reported)
            own = [*(columns[name] for name in self._channels[stream]), *others]
            if stream.startswith(UNTRACKED):  # plots of several aircraft make no path
                own = [replace(column, tag="") for column in own]
            if own:
                yield fc.Batch(stream, time[rows], [replace(c, values=c.values[rows]) for c in own])

    def _fitting(self, label: str, reported: list[str]) -> str:
        """A stream cannot gain channels, so a later file that brings more starts another."""
        names = (label if use == 1 else f"{label or 'data'}+{use}" for use in count(1))
        return next(n for n in names if {*reported} <= {*self._channels.setdefault(n, reported)})


def without_repeats(plots: pl.DataFrame) -> pl.DataFrame:
    """Each position once, though it was sent again with the same time of validity."""
    import polars as pl

    first = pl.struct("stream", "time", "latitude", "longitude").is_first_distinct()
    return plots.filter(first | pl.col("latitude").is_null())


def _with_true_positions(plots: pl.DataFrame) -> pl.DataFrame:
    """Blanks impossible positions, and a moving target's last position under a new stamp."""
    import polars as pl

    if not {"latitude", "longitude"} <= set(plots.columns):
        return plots
    latitude, longitude = pl.col("latitude"), pl.col("longitude")
    true = (latitude.abs() <= 90) & longitude.is_between(-180, 360)
    if "ground_speed" in plots.columns:
        held = [axis == axis.forward_fill().shift() for axis in (latitude, longitude)]
        stale = pl.all_horizontal(*held, pl.col("ground_speed").forward_fill() > _SURELY_MOVING)
        true &= ~stale.over("stream", order_by="time").fill_null(False)
    return plots.with_columns(pl.when(true).then(axis) for axis in (latitude, longitude))


def _column(values: pl.Series) -> fc.Column:
    name = values.name
    if name in TEXT:
        return fc.Column(name, values.cast(str).fill_null("").to_numpy(), kind="text", tag="")
    column = fc.Column(name, values.cast(float).to_numpy(), UNITS[name], "continuous", name)
    if name in ("azimuth", "longitude", "heading"):
        return replace(column, kind="angle")
    if name == "on_ground":
        return replace(column, kind="discrete")
    return replace(column, tag="position") if name in ("x", "y") else column
