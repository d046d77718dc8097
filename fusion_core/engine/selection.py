"""Choosing what a model looks at: the channels that can show a fault, and the cameras."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median_high

import numpy as np

from ..config import Config
from ..errors import InputError, suggest
from ..flight.flight import Flight
from ..flight.meaning import Channel, matches
from ..plugin.block import NOMINAL, Floats
from ..store.contents import StoredChannel
from .matching import match_names
from .sample import thinned
from .view import Inputs, Schema, Span, View

_DERIVED = "derived from channels that are judged"
_NOT_HEALTH = {
    "latitude": "an absolute position",
    "longitude": "an absolute position",
    "position": "an absolute position",
    "altitude": "an absolute position",
    "height": "an absolute position",
    "flight_level": "an absolute position",
    "altitude_command": "an absolute position",
    "heading": "a heading",
    "bearing": "a heading",
    "heading_command": "a heading",
    **dict.fromkeys(("image_pan", "image_tilt", "image_spin"), "the scenery's motion"),
    "quaternion": "turns with the heading",
    "earth_frame": "turns with the heading",
    "tracking_error": _DERIVED,
    "acceleration": _DERIVED,
    "weight": "a condition of flight",
    **dict.fromkeys(("clip_count", "clip_flag"), "a count of clipped samples"),
    "clock": "a clock",
    "counter": "a counter",
    "identifier": "an identifier",
    "uncertainty": "an estimate's uncertainty",
}
NEVER_MOVED = "constant within every flight"
_RADAR_TAGS = ("range", "azimuth", "elevation", "flight_level", "tracked_")
_RADAR = "a radar track, which says where an aircraft is and not how it is"


class _Sightings:
    """One channel in the flights that have it, in next to no memory for each."""

    def __init__(self) -> None:
        self.meanings: Counter[Channel] = Counter()
        self.periods = array("d")
        self.low, self.high = math.inf, -math.inf  # of those that have a unit

    def add(self, seen: StoredChannel) -> None:
        self.meanings[Channel("", seen.unit, seen.kind, seen.tag, seen.states, seen.limits)] += 1
        self.periods.append(seen.period)
        if seen.unit and seen.min is not None and seen.max is not None:
            self.low, self.high = min(self.low, seen.min), max(self.high, seen.max)


def common_schema(flights: Sequence[Flight], config: Config) -> Schema:
    """The channels and cameras that at least half of the flights have."""
    sightings: dict[str, _Sightings] = defaultdict(_Sightings)
    cameras: Counter[str] = Counter()
    assumed: dict[str, list[bool]] = defaultdict(list)
    renames, radars = config.channels.rename, set()
    widest_first = sorted((-len(f.channels), f.name, at) for at, f in enumerate(flights))
    for flight in (flights[at] for *_, at in widest_first):
        known = {
            own: name for name, own in match_names(sightings, flight.channels, renames).items()
        }
        for own, channel in flight.channels.items():
            if channel.samples:
                sightings[known.get(own) or renames.get(own, own)].add(channel)
        filming = [name for name, source in flight.sources.items() if source.footage]
        cameras.update(list(cameras) if len(cameras) == len(filming) == 1 else filming)
        for name, source in flight.sources.items():
            assumed[name].append(source.clock.method == "assumed")
        radars |= {name for name, source in flight.sources.items() if source.kind == "radar"}
    for glob in (*config.channels.include, *config.channels.exclude):
        if not any(matches(name, [glob]) for name in sightings):
            raise InputError(
                config.where, f"no channel matches {glob!r}. {suggest(glob, sightings)}"
            )
    common = {
        name: seen for name, seen in sightings.items() if 2 * len(seen.periods) >= len(flights)
    }
    aboard = [name for name in sightings if name.split("/")[0] not in radars]
    return Schema(
        rate=config.rate or median_high(flight.contents.rate for flight in flights),
        channels=tuple(
            _typical(name, seen.meanings, name.split("/")[0] in radars)
            for name, seen in sorted(common.items())
        ),
        cameras=tuple(sorted(n for n, count in cameras.items() if 2 * count >= len(flights))),
        periods={name: median_high(seen.periods) for name, seen in common.items()},
        constants={name: seen.low for name, seen in common.items() if seen.low == seen.high},
        left_out={
            name: "in fewer than half of the flights" for name in aboard if name not in common
        }
        | {name: _RADAR for name in common if name not in aboard},
        unplaced=tuple(
            sorted(n for n, doubts in assumed.items() if 2 * sum(doubts) >= len(doubts))
        ),
    )


def own_view(flight: Flight) -> View:
    """The flight under its own names, units and rate."""
    return View(flight, common_schema([flight], Config()), {})


def choose_signals(schema: Schema, spans: Iterable[Span], config: Config) -> Schema:
    """Decide which of the schema's channels are signs of health, and why the rest are not."""
    include, exclude = config.channels.include, config.channels.exclude
    left_out, forced, candidates = dict(schema.left_out), [], []
    for channel in schema.channels:
        if matches(channel.name, exclude):
            left_out[channel.name] = "excluded by the configuration"
        elif channel.kind != "text" and matches(channel.name, include):
            left_out.pop(channel.name, None)
            forced.append(channel.name)
        elif reason := left_out.get(channel.name) or _by_meaning(channel):
            left_out[channel.name] = reason
        else:
            candidates.append(channel)
    left_out |= _by_behaviour(candidates, [span for span in spans if span.label == NOMINAL])
    signals = sorted([*forced, *(c.name for c in candidates if c.name not in left_out)])
    return replace(schema, signals=tuple(signals), left_out=dict(sorted(left_out.items())))


def _typical(name: str, seen: Counter[Channel], is_radar: bool) -> Channel:
    unit = Counter(channel.unit for channel in seen.elements()).most_common(1)[0][0]
    # A measurement that rests on whole numbers for one flight passes for a state there.
    first = min((c for c in seen if c.unit == unit), key=lambda c: c.kind in ("discrete", "text"))
    # A target's latitude or altitude must never be taken for what was measured on board.
    tag = None if is_radar and not (first.tag or "").startswith(_RADAR_TAGS) else first.tag
    return Channel(name, unit, first.kind, tag, first.states, first.limits)


def _by_meaning(channel: Channel) -> str | None:
    return "text" if channel.kind == "text" else _NOT_HEALTH.get(channel.tag or "")


def _by_behaviour(channels: list[Channel], healthy: list[Span]) -> dict[str, str]:
    if not channels:
        return {}
    counts: dict[View, Floats] = defaultdict(lambda: np.zeros((5, len(channels))))
    pieces = [
        (span.view, span.view.read(Inputs(tuple(channels)), span.steps).values)
        for span in thinned(healthy, len(channels))
    ]
    pooled = np.concatenate([values for _, values in pieces])
    extent = np.fmax.reduce(pooled, axis=0) - np.fmin.reduce(pooled, axis=0)
    for view, values in pieces:
        change, middle = np.diff(values, axis=0), np.sort(values, axis=0)[len(values) // 2]
        # A set point rests on one value, and at most flickers a hair off it.
        resting = (np.abs(values - middle) <= extent / 50) & ((values == middle).mean(axis=0) > 0.5)
        kinds = np.isfinite(values), np.isnan(values), change > 0, change < 0, resting
        counts[view] += [kind.sum(axis=0) for kind in kinds]
    present, absent, rises, falls, rests = np.stack([*counts.values()], axis=1)  # (flight, channel)
    moves, flown = rises + falls, (present > 0).sum(axis=0)
    lively = (moves > present / 200) & (rests < 0.95 * present)
    discrete = np.array([channel.kind == "discrete" for channel in channels])
    tests = {
        "missing most of the time": 3 * present.sum(axis=0) <= absent.sum(axis=0),
        # Whole numbers that flicker all the time are a coarse measurement.
        "a state, not a measurement": discrete & (10 * moves.sum(axis=0) <= present.sum(axis=0)),
        NEVER_MOVED: ~moves.any(axis=0),
        "a setting, constant for most of most flights": 2 * lively.sum(axis=0) <= flown,
        "only counts up or down": 50 * np.minimum(rises, falls).sum(axis=0) < moves.sum(axis=0),
    }
    reasons = np.select([*tests.values()], [*tests], "")
    return {c.name: str(reason) for c, reason in zip(channels, reasons, strict=True) if reason}
