"""Radar plots as a table of range, azimuth and elevation, with one stream for each track."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import fusion_core as fc

from ..tabular.names import first_named, spelled
from ..tabular.options import TableOptions

if TYPE_CHECKING:
    import polars as pl

    from ..tabular.timed import Rows

_MOST_COLUMNS = 20  # a wider table is a recorder's, even if it logs a range and a bearing
_LENGTH = "m|km|nmi?|ft|feet|yd|met(?:er|re)s"
_ANGLE = "deg|degrees|rad|radians|mrad|mils?"
# The channel's unit, and its headers, which may end in a unit as range_km does.
_COORDINATES = {
    "range": ("m", f"(?:slant)?(?:range|rng|rho)({_LENGTH})?"),
    "azimuth": ("deg", f"(?:true)?(?:azimuth|azim|azi|az|bearing|brg|theta)(?:angle)?({_ANGLE})?"),
    "elevation": ("deg", f"(?:elevation|elev|el)(?:angle)?({_ANGLE})?"),
}
_TRACK = ("(?:track|trk)(?:id|no|num|number)", "track|trk", "(?:target|tgt)(?:id|no|number)?")


@dataclass(frozen=True)
class _Coordinate:
    channel: str
    stated_unit: str
    unit: str


class RadarTable(TableOptions, fc.Adapter):
    """Radar plots as a table of range, azimuth and elevation."""

    name = "radar_table"
    kind = "radar"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        columns = fc.table_columns(path, head) or {}
        return len(columns) <= _MOST_COLUMNS and _locates_plots(_coordinates(columns))

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from ..tabular.timed import Rows, TimedTable

        table = fc.open_table(path, decimal=self.decimal)
        if not _locates_plots(_coordinates(table.units)):
            raise fc.InputError(path, "a radar table needs columns named range and azimuth.")
        track = _track_column(table.units)
        for item in TimedTable(table, self, group=track).read():
            yield from _batches(table, item, track) if isinstance(item, Rows) else [item]
        for name, it in _coordinates(table.units).items():
            if not it.stated_unit:
                yield fc.Notice(f"column {name!r} states no unit; it was read as {it.unit}.")


def _batches(table: fc.Table, rows: Rows, track: str | None) -> Iterator[fc.Batch]:
    import polars as pl

    from ..tabular.timed import to_column

    coordinates = _coordinates(table.units)
    channels = [
        _converted(table.path, values, coordinates[values.name])
        if values.name in coordinates
        else to_column(values, table.units[values.name])
        for values in rows.values
        if values.name != track
    ]
    # A column with gaps comes back from pandas as floats: track 412 as 412.0.
    names = pl.col(track).str.replace(r"\.0+$", "").fill_null("untracked") if track else pl.lit("")
    streams = rows.values.with_columns(stream=names).select("stream").with_row_index()
    for (stream,), members in streams.group_by("stream", maintain_order=True):
        index = members["index"].to_numpy()
        columns = [replace(channel, values=channel.values[index]) for channel in channels]
        yield fc.Batch(stream, rows.time[index], columns, progress=rows.progress)


def _converted(path: Path, values: pl.Series, it: _Coordinate) -> fc.Column:
    if not values.dtype.is_numeric():
        raise fc.InputError(path, f"column {values.name!r} does not hold numbers.")
    try:
        converted = fc.convert(values.to_numpy().astype(float), it.stated_unit or it.unit, it.unit)
    except ValueError as error:
        raise fc.InputError(
            path,
            f"column {values.name!r} is in {it.stated_unit!r}, which cannot be converted to "
            f"{it.unit}. Correct the unit in its header, or rename the column.",
        ) from error
    return fc.Column(it.channel, converted, it.unit, tag=it.channel)


def _coordinates(units: dict[str, str]) -> dict[str, _Coordinate]:
    """By column name. Of two columns for one coordinate, one named as the channel wins."""
    found = {}
    for channel, (unit, pattern) in _COORDINATES.items():
        for name in sorted(units, key=lambda name: spelled(name) != channel):
            if match := re.fullmatch(pattern, spelled(name)):
                found[name] = _Coordinate(channel, units[name] or match[1] or "", unit)
                break
    return found


def _locates_plots(coordinates: dict[str, _Coordinate]) -> bool:
    return {"range", "azimuth"} <= {it.channel for it in coordinates.values()}


def _track_column(units: dict[str, str]) -> str | None:
    # A track in degrees is a direction of travel.
    names = [name for name, unit in units.items() if not re.match("deg|rad|°", unit.lower())]
    return next(filter(None, (first_named(pattern, names) for pattern in _TRACK)), None)
