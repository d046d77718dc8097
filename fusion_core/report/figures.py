"""All that a report draws. It is kept beside the verdict, so that pages can be made again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..flight.flight import Flight
from ..plugin.block import Floats
from .curves import Curve, curve
from .footage import Footage, as_jpeg
from .overview import Plot, messages, overview, plot
from .scores import read_timelines
from .whereabouts import coverage, ground_tracks

if TYPE_CHECKING:
    from ..engine.explanation import Trace

Json = Mapping[str, Any]

FILENAME = "figures.json"
_ILLUSTRATED_EVENTS = 20  # the strongest; the rest are listed without pictures
_PLOTTED_CHANNELS = 4
_CONTEXT = 15.0  # seconds around an event that are plotted, at least
_BEFORE = 5.0  # seconds before an event, for the frame to compare with
_STILL_SIDE = 480  # pixels
_SHARP_STILLS, _ALL_STILLS = 3e6, 4e6  # bytes: then come the store's small ones, and then none
_COLUMNS = 1500


def figures(
    flight: Flight, verdict: Json, folder: Path, traces: Sequence[Sequence[Trace]] = ()
) -> dict[str, Any]:
    """`folder` holds the scores. Without `traces`, nothing is drawn as expected."""
    time, timelines = read_timelines(folder, verdict["flight"])
    events = verdict["events"]
    ranked = sorted(range(len(events)), key=lambda at: _rank(events[at]))[:_ILLUSTRATED_EVENTS]
    stills = _stills(flight, {at: events[at] for at in ranked})
    return {
        "timelines": {name: timeline(time, values, _COLUMNS) for name, values in timelines.items()},
        "purposes": {},
        "coverage": [*coverage(flight)],
        "tracks": ground_tracks(flight),
        "overview": overview(flight, verdict),
        "messages": messages(flight),
        "plots": {
            str(at): [*_plots(flight, events[at], traces[at] if traces else ())] for at in ranked
        },
        "stills": {str(at): found for at, found in stills.items()},
    }


def timeline(time: Floats, values: Floats, columns: int) -> Curve:
    step = float(time[1] - time[0]) if len(time) > 1 else 1.0
    return curve(time, values.round(4), step / 3, columns)  # one step without a score is a gap


def _rank(event: Json) -> tuple[int, float]:
    return ("anomalous", "review", "note").index(event["level"]), -event["score"]


def _plots(flight: Flight, event: Json, traces: Sequence[Trace]) -> Iterator[Plot]:
    explained = {trace.name: trace for trace in traces if trace.expected is not None}
    peak = event["raised"] if event["peak"] is None else event["peak"]
    context = max(_CONTEXT, (event["end"] - event["start"]) / 4)
    window = max(0.0, event["start"] - context), min(flight.duration, event["end"] + context)
    alike = defaultdict(list)  # a monitor's channels are best seen against each other
    suspects = [suspect for suspect in event["channels"] if suspect["name"] not in flight.sources]
    for suspect in suspects[:_PLOTTED_CHANNELS]:
        if trace := explained.get(suspect["name"]):
            yield _against_expected(trace)
        elif (channel := flight.channels.get(suspect["name"])) and channel.kind != "text":
            alike[channel.unit or channel.name].append((channel, suspect))
    for group in alike.values():
        channels, (first, *_) = zip(*group, strict=True)
        drawn = plot(flight, channels, window, unit=first["unit"])
        if first["expected"] is not None and drawn["unit"] == first["unit"]:
            # A monitor may have expected that only then. The baseline's reach holds throughout.
            drawn["mark"] = {"t": peak, "v": first["expected"], "level": not event.get("summary")}
        yield drawn


def _against_expected(trace: Trace) -> Plot:
    assert trace.expected is not None
    step = float(np.diff(trace.time[:2]).sum())
    seen, expected = (
        curve(trace.time, v, step / 3, _COLUMNS) for v in (trace.seen, trace.expected)
    )
    return {
        "title": trace.name,
        "unit": trace.unit,
        "window": trace.time[[0, -1]].tolist(),
        "curves": [
            seen | {"name": "seen", "channel": trace.name},
            expected | {"name": "expected", "band": trace.band},
        ],
    }


def _stills(flight: Flight, events: Mapping[int, Json]) -> dict[int, list[dict[str, Any]]]:
    found, size = defaultdict(list), 0
    cameras = {s.name: Footage(flight, s) for s in flight.sources.values() if s.footage}
    for at, event in events.items():
        regions = {suspect["name"]: suspect.get("region") for suspect in event["channels"]}
        for name, footage in cameras.items():
            for moment, (time, region) in _moments(event, regions.get(name)).items():
                side = _STILL_SIDE if size < _SHARP_STILLS else None
                shown = footage.between(time, time, side) if size < _ALL_STILLS else []
                for stamp, image in shown[:1]:
                    size += len(jpeg := as_jpeg(image))
                    still = {"camera": name, "moment": moment, "time": stamp, "region": region}
                    found[at].append(still | {"jpeg": jpeg})
    for footage in cameras.values():
        footage.close()
    return found


def _moments(event: Json, region: Json | None) -> dict[str, tuple[float, Json | None]]:
    moments: dict[str, tuple[float, Json | None]] = {
        "before": (event["start"] - _BEFORE, None),
        "raised": (event["raised"], None),
    }
    if region:
        return moments | {"where it looked": (region["time"], region)}
    peak = event["peak"] or 0.0
    return moments | (
        {"peak": (peak, None)} if peak > event["raised"] + 0.5 else {"end": (event["end"], None)}
    )
