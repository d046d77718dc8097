"""The channels and cameras that a baseline's flights have in common."""

from __future__ import annotations

from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_high

import numpy as np

from ..config import Config
from ..errors import InputError, suggest
from ..flight.flight import Flight
from ..flight.meaning import Channel, matches
from ..flight.units import convert
from ..store.contents import StoredChannel
from .matching import match_names
from .view import Schema, View

_RADAR_TAGS = ("range", "azimuth", "elevation", "flight_level", "tracked_")
RADAR = "a radar track, which says where an aircraft is and not how it is"


class _Sightings:
    """One channel in the flights that have it, in next to no memory for each."""

    def __init__(self) -> None:
        self.meanings: Counter[Channel] = Counter()
        self.periods = array("d")
        self.extremes: dict[str, tuple[float, float]] = {}  # by unit

    def add(self, seen: StoredChannel) -> None:
        self.meanings[Channel("", seen.unit, seen.kind, seen.tag, seen.states, seen.limits)] += 1
        self.periods.append(seen.period)
        if seen.unit and seen.min is not None and seen.max is not None:
            low, high = self.extremes.get(seen.unit, (seen.min, seen.max))
            self.extremes[seen.unit] = min(low, seen.min), max(high, seen.max)

    def constant(self, unit: str) -> float | None:
        """The one value that it had in every flight, if so."""
        if unit not in self.extremes or any(low != high for low, high in self.extremes.values()):
            return None
        value = self.extremes[unit][0]
        try:
            others = [convert(np.array(it), own, unit) for own, (it, _) in self.extremes.items()]
        except ValueError:
            return None
        return value if np.allclose(others, value) else None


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
    channels = tuple(
        _typical(name, seen.meanings, name.split("/")[0] in radars)
        for name, seen in sorted(common.items())
    )
    constants = {c.name: common[c.name].constant(c.unit) for c in channels}
    return Schema(
        rate=config.rate or median_high(flight.contents.rate for flight in flights),
        channels=channels,
        cameras=tuple(sorted(n for n, count in cameras.items() if 2 * count >= len(flights))),
        periods={name: median_high(seen.periods) for name, seen in common.items()},
        constants={name: value for name, value in constants.items() if value is not None},
        left_out={
            name: "in fewer than half of the flights" for name in aboard if name not in common
        }
        | {name: RADAR for name in common if name not in aboard},
        unplaced=tuple(
            sorted(n for n, doubts in assumed.items() if 2 * sum(doubts) >= len(doubts))
        ),
    )


def own_view(flight: Flight) -> View:
    """The flight under its own names, units and rate."""
    return View(flight, common_schema([flight], Config()), {})


def _typical(name: str, seen: Counter[Channel], is_radar: bool) -> Channel:
    unit = Counter(channel.unit for channel in seen.elements()).most_common(1)[0][0]
    # A measurement that rests on whole numbers for one flight passes for a state there.
    first = min((c for c in seen if c.unit == unit), key=lambda c: c.kind in ("discrete", "text"))
    # A target's latitude or altitude must never be taken for what was measured on board.
    tag = None if is_radar and not (first.tag or "").startswith(_RADAR_TAGS) else first.tag
    return Channel(name, unit, first.kind, tag, first.states, first.limits)
