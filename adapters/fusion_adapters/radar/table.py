"""Plots as a table, located by range and azimuth or by latitude and longitude."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import fusion_core as fc

from ..tabular.names import spelled
from ..tabular.options import TableOptions
from .headers import Header, channel_headers, is_polar, track_column
from .streams import TEXT, UNITS, UNTRACKED, Streams

if TYPE_CHECKING:
    import polars as pl

_MOST_COLUMNS = 20  # a wider table is a recorder's, even if it logs a range and a bearing
_POLAR = ("range", "azimuth", "elevation")


class PlotTable(TableOptions, fc.Adapter):
    """What all tables of plots share."""

    kind = "radar"

    @cached_property
    def _streams(self) -> Streams:
        return Streams()

    @staticmethod
    def _rows(
        table: fc.Table, options: TableOptions, group: str | None
    ) -> Generator[fc.Reading, None, tuple[pl.Series, pl.DataFrame]]:
        """Passes on what the table reader has to say, and returns the times and the values."""
        import polars as pl

        from ..tabular.timed import Rows, TimedTable

        pieces = []
        for item in TimedTable(table, options, group=group).read():
            if isinstance(item, Rows):
                pieces.append(item)
                yield fc.Reading(progress=item.progress)
            else:
                yield item
        time = pl.concat(pl.Series("time", rows.time) for rows in pieces)
        return time, pl.concat(rows.values for rows in pieces)


class RadarTable(PlotTable):
    """Radar plots as a table of range and azimuth, or of latitude and longitude."""

    name = "radar_table"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        # A recorder logs latitude and longitude too, so only the user can call those a radar's.
        columns = fc.table_columns(path, head) or {}
        return len(columns) <= _MOST_COLUMNS and is_polar(columns)

    def read(self, path: Path) -> Iterator[fc.Reading]:
        _headers(table := self.open_table(path))
        time, values = yield from self._rows(table, self, track_column(table.units))
        yield from self._plots(table, time, values, self._streams)

    def follow(self, path: Path, pause: fc.Pause) -> Iterator[fc.Reading]:
        import polars as pl

        from ..tabular.timed import Rows, TimedTable

        table = fc.GrowingTable(path, pause, self.decimal)
        streams = Streams(
            foreseen=[name for name, it in _headers(table).items() if it.unit or name in TEXT]
        )
        for item in TimedTable(table, self, track_column(table.units)).read():
            if isinstance(item, Rows):
                yield from self._plots(table, pl.Series("time", item.time), item.values, streams)
            else:
                yield item

    @staticmethod
    def _plots(
        table: fc.Table, time: pl.Series, values: pl.DataFrame, streams: Streams
    ) -> Iterator[fc.Reading]:
        import polars as pl

        from ..tabular.timed import to_column

        path, headers, track = table.path, _headers(table), track_column(table.units)
        others = {it.name: it for it in values if it.name != track}
        unusable, channels = set(), {}
        for channel, header in headers.items():
            try:
                channels[channel] = _converted(values[header.name], header, channel)
            except ValueError as error:
                if channel in (_POLAR if "range" in headers else ("latitude", "longitude")):
                    raise fc.InputError(path, f"column {header.name!r} {error}") from error
                unusable.add(header.name)
                yield fc.Notice(f"column {header.name!r} is kept but not used: it {error}")
                continue
            others.pop(header.name, None)
            if channel in _POLAR and not header.unit:
                yield fc.Notice(
                    f"column {header.name!r} states no unit; it was read as {UNITS[channel]}."
                )
        plots = pl.DataFrame({"time": time, **channels})
        plots = plots.with_columns(stream=_stream_names(path, values, track, headers))
        kept = [to_column(it, table.units[name]) for name, it in others.items()]
        kept = [replace(it, tag="") if it.name in unusable else it for it in kept]
        yield from streams.batches(plots, kept)


def _headers(table: fc.Table) -> dict[str, Header]:
    if not (headers := channel_headers(table.units)):
        cause = "a radar table needs columns named range and azimuth, or latitude and longitude."
        raise fc.InputError(table.path, cause)
    return headers


def as_text(values: pl.Series) -> pl.Series:
    # A column with gaps comes back from pandas as floats: track 412 as 412.0.
    return values.cast(str).str.strip_chars().str.replace(r"\.0+$", "").replace("", None)


def as_address(values: pl.Series) -> pl.Series:
    return as_text(values).str.to_uppercase().str.zfill(6)


def _stream_names(
    path: Path, values: pl.DataFrame, track: str | None, headers: dict[str, Header]
) -> pl.Series | pl.Expr:
    import polars as pl

    if track is None:
        return pl.lit("")
    by_address = "address" in headers and headers["address"].name == track
    names = (as_address if by_address else as_text)(values[track])
    if spelled(track) in ("track", "trk") and names.str.contains(r"^\d+[.,]\d+$").any():
        raise fc.InputError(
            path,
            f"column {track!r} holds fractions. If it is a direction, head it '{track} (deg)'; "
            "if it names targets, head it 'track_id'.",
        )
    return names.fill_null(UNTRACKED)


def _converted(values: pl.Series, header: Header, channel: str) -> pl.Series:
    """The column in its channel's unit. The error completes a sentence about the column."""
    import polars as pl

    if channel in TEXT:
        return as_address(values) if channel == "address" else as_text(values)
    if values.count() and not values.dtype.is_numeric():
        raise ValueError("does not hold numbers.")
    unit = UNITS[channel]
    # Heights and speeds come in feet and knots as often as in metres.
    is_level = spelled(header.name) in ("flightlevel", "fl")
    if not (header.unit or unit == "deg" or channel == "range" or is_level):
        raise ValueError("states no unit. Add one to its header, in brackets.")
    try:
        converted = fc.convert(values.cast(float).to_numpy(), header.unit or unit, unit)
    except ValueError as error:
        raise ValueError(
            f"is in {header.unit!r}, which cannot be converted to {unit}. "
            "Correct the unit in its header, or rename the column."
        ) from error
    return pl.Series(converted, nan_to_null=True)
