"""Turns the records of one source's files into streams on one clock."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

import fusion_core as fc

from ..streams import UNTRACKED, Streams, without_repeats
from .clock import DAY, Clock
from .recording import Recording
from .targets import Targets

_SERVICE = 34


class Source:
    def __init__(self, streams: Streams) -> None:
        self._clock, self._targets, self._streams = Clock(), Targets(), streams

    def readings(self, path: Path, recording: Recording) -> Iterator[fc.Reading]:
        if recording.records.keys() <= {_SERVICE}:
            others = {*recording.records, *recording.blocks.skipped}
            only = f", only blocks of {', '.join(_by_category(dict.fromkeys(others, 0)))}"
            cause = (
                f"it holds no whole ASTERIX CAT021, CAT048 or CAT062 record{only * bool(others)}."
            )
            raise fc.InputError(path, cause)
        sensor = pl.col("sensor").cast(int)
        rows = recording.rows().with_columns(
            sensor=pl.format("{}/{}", sensor // 256, sensor % 256).fill_null("unknown"),
            time=pl.when(pl.col("time") <= DAY).then("time"),  # all ones from a clockless radar
        )
        reports = rows.filter(pl.col("category") != _SERVICE)
        if (time := self._clock.running(reports)) is None:
            raise fc.InputError(path, "none of its plots has a time of day.")
        untimed = reports["time"].is_null()
        plots = reports.with_columns(time)
        # Redundant networks deliver each report twice.
        is_first = pl.struct(pl.exclude("captured"), untimed.alias("untimed")).is_first_distinct()
        plots = plots.filter(is_first | untimed)
        plots = without_repeats(plots.with_columns(self._targets.streams(plots)))
        yield from self._streams.batches(plots)

        yield from recording.losses()
        yield from map(fc.Notice, self._clock.disagreements(plots))
        if count := untimed.sum():
            yield fc.Notice(f"{count:,} plot(s) have no time of day and were timed by their order.")
        if count := plots["stream"].str.starts_with(UNTRACKED).sum():
            yield fc.Notice(
                f"{count:,} plot(s) have no track number, address or Mode 3/A code of their own. "
                f"They are kept in the stream {UNTRACKED!r}, which may mix aircraft."
            )
        metadata = {
            "records": _by_category(recording.records),
            "plots": len(plots),
            "repeats": len(reports) - len(plots),
            "addresses": plots["address"].drop_nulls().n_unique(),
            "sensors": sorted(set(plots["sensor"].unique()) - {"unknown"}),
            "skipped_blocks": _by_category(recording.blocks.skipped),
            **self._sites(rows),
        }
        utc = self._clock.utc
        yield fc.SourceFacts(utc=utc, time_of_day=utc is None, metadata=metadata)

    def _sites(self, rows: pl.DataFrame) -> dict[str, Any]:
        """Where each radar says that it stands. An unset position is sent as zeros."""
        latitude, longitude = pl.col("latitude"), pl.col("longitude")
        stated = rows.filter(
            pl.col("category") == _SERVICE, latitude.abs() <= 90, (latitude != 0) | (longitude != 0)
        )
        medians = stated.group_by("sensor").agg(pl.median("latitude", "longitude", "altitude"))
        sites = {site.pop("sensor"): site for site in medians.sort("sensor").to_dicts()}
        found = {"site": sites.get(self._targets.first_sensor), "sites": sites}
        return {key: value for key, value in found.items() if value}


def _by_category(counts: Mapping[int, int]) -> dict[str, int]:
    return {f"CAT{category:03}": count for category, count in sorted(counts.items())}
