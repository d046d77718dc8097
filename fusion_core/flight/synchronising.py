"""From sources that are stored on their own clocks to sources on the flight's."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ..clock.placement import Placement, Timing, place_all
from ..clock.tracks import OWN, own_stream
from ..clock.witnessing import site_of, witnessed
from ..plugin.registry import Registry
from ..progress import task
from ..store.arrays import Arrays
from ..store.contents import Contents, Source
from ..store.reader import StoreReader
from ..store.writers import StreamWriter
from .intake import Recorded


def synchronised(
    recorded: Sequence[Recorded], reference: Recorded, arrays: Arrays, registry: Registry
) -> tuple[list[Source], list[str]]:
    """The sources with their clocks, a radar's with our own track too, and any warnings."""
    unplaced = tuple(item.source for item in recorded)
    reader = StoreReader(arrays, Contents("", 0.0, None, 1.0, unplaced, ()))
    timings = [_timing(item, reader) for item in recorded]
    with task("Lining up the clocks"):
        placements = place_all(
            timings, timings[recorded.index(reference)], reference.began, registry
        )
    sources, warnings = [], []
    for source, timing in zip(unplaced, timings, strict=True):
        placement = placements[timing]
        clock = placement.clock(timing.first)
        start, end = clock.to_flight_time(np.array([timing.first, timing.last])).tolist()
        source = replace(source, clock=clock, start=start, end=end)
        if source.kind == "radar":
            source = _with_own_track(source, timing, placement, arrays)
        doubts = placement.warning, _about_tracks(source, timing, timings)
        warnings += [f"{source.name}: {doubt}" for doubt in doubts if doubt]
        sources.append(source)
    return sources, warnings


def _timing(item: Recorded, reader: StoreReader) -> Timing:
    source, facts = item.source, item.facts
    return Timing(
        source.name,
        source.clock.origin,
        source.clock.origin + source.end,
        witnessed(source, partial(reader.native, start=0.0, end=source.end)),
        (source.files, source.settings),
        facts.utc,
        facts.time_of_day,
        source.settings.get("start"),
        source.kind == "video" and source.metadata.get("utc_from") != "telemetry",
    )


def _with_own_track(radar: Source, timing: Timing, placement: Placement, arrays: Arrays) -> Source:
    names = [stream.name for stream in radar.streams]
    ours = [radar.settings["track"]] if radar.settings.get("track") in names else placement.tracks
    batch = own_stream(timing.witnessed.tracks(), ours, timing.first) if ours else None
    if batch is None or OWN in names:
        return replace(radar, own_tracks=tuple(ours))
    group = f"{radar.streams[0].group.rpartition('/')[0]}/{OWN}.track"  # no stream's has a dot
    writer = StreamWriter(arrays, radar.name, OWN, group, batch)
    writer.append(batch)
    return replace(radar, own_tracks=tuple(ours), streams=(*radar.streams, writer.finish()))


def _about_tracks(source: Source, timing: Timing, everyone: Sequence[Timing]) -> str:
    """Why a radar cannot be held against the position that was recorded on board."""
    aboard = (each.witnessed for each in everyone if each.witnessed.kind != "radar")
    if source.kind != "radar" or not any(each.samples.find("latitude") for each in aboard):
        return ""
    if not site_of(source) and not timing.witnessed.samples.find("latitude"):
        return (
            "range and azimuth need the radar's position. Add  site = { latitude = …, "
            f"longitude = …, altitude = … }}  under [sources.{source.name}] in flight.toml."
        )
    if source.own_tracks or source.clock.method == "assumed":
        return ""
    return "none of its tracks follows the onboard position. Name ours with  track  in flight.toml."
