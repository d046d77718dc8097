"""One limit on one channel, and where samples go beyond it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..config import Limit
from ..decision.events import LULL, Event, Suspect, runs
from ..flight.units import canonical
from ..plugin.samples import Floats, Stamped
from ..store.contents import StoredChannel
from ..store.resample import max_age
from .quantities import Formula, Quantities, to_unit

_SCORES = {"anomalous": 1.0, "review": 0.5, "note": 0.0}
MOST_EVENTS = 20  # for a limit on a channel; the last takes in the rest


@dataclass(frozen=True)
class Bound:
    key: str
    limit: Limit
    condition: Formula | None
    channel: StoredChannel
    scale: float  # from the channel's unit to the limit's
    offset: float
    low: float  # in the channel's
    high: float
    age: float  # for which a sample stands

    @property
    def unit(self) -> str:
        return self.limit.unit or self.channel.unit

    def room(self, values: Floats) -> Floats:
        """Below 0 beyond the limit."""
        return np.minimum(values - self.low, self.high - values)

    def applies(self, quantities: Quantities, time: Floats) -> Floats:
        return quantities.at(self.condition, time) if self.condition else np.ones(len(time))

    def judged(self, samples: Stamped, applies: Floats) -> tuple[list[Event], Floats]:
        """The events, and for each sample the most room over the limit's duration."""
        time, values = samples
        room = np.where(np.nan_to_num(applies) == 0, np.nan, self.room(values))
        held = held_for(self.limit.duration, time, room, self.age)
        return [self._event(samples, room, *each) for each in _exceedances(time, room, held)], held

    def _event(self, samples: Stamped, room: Floats, span: slice, raised: int) -> Event:
        (time, values), limit, channel = samples, self.limit, self.channel
        peak = span.start + int(np.nanargmin(room[span]))
        seen, over = float(values[peak]), values[peak] > self.high
        bound = f"above {limit.max:g}" if over else f"below {limit.min:g}"
        what = (
            f"{channel.name} reached {_amount(seen * self.scale + self.offset, self.unit)}, "
            f"{f'{bound} {self.unit}'.strip()} (the limit {self.key})"
        )
        start, end, *moments = time[[span.start, span.stop - 1, raised, peak]].tolist()
        score = _SCORES[limit.level]
        return Event(
            start,
            end,
            moments[0],
            limit.level,
            score,
            moments[1],
            (Suspect(channel.name, 1.0, channel.unit, seen, self.high if over else self.low),),
            {"limits": score},
            rule=f"The limit {in_words(self.key, limit, self.unit)}.",
            summary=what,
        )


def bounds(quantities: Quantities, key: str, limit: Limit) -> dict[str, Bound]:
    """By channel. A limit that does not fit the flight raises ValueError, with the cause."""
    channels = _channels(quantities, limit.channel or key, limit)
    condition, found = quantities.formula(limit.when) if limit.when else None, {}
    for channel in channels:
        scale, offset = to_unit(channel, limit.unit)
        low = _as_stored(-np.inf if limit.min is None else (limit.min - offset) / scale, channel)
        high = _as_stored(np.inf if limit.max is None else (limit.max - offset) / scale, channel)
        age = max_age(channel.period, quantities.flight.contents.rate)
        found[channel.name] = Bound(key, limit, condition, channel, scale, offset, low, high, age)
    return found


def _channels(quantities: Quantities, glob: str, limit: Limit) -> list[StoredChannel]:
    if not (found := quantities.find(glob)):
        raise quantities.unknown(glob)
    for channel in found:
        if channel.name not in quantities.flight.channels:
            raise ValueError(f"{channel.name} could not be worked out")
        if channel.kind == "text":
            raise ValueError(f"{channel.name} holds text, not numbers")
        to_unit(channel, limit.unit)
        if not limit.unit and canonical(channel.unit) != canonical(found[0].unit):
            raise ValueError(
                f"{found[0].name} and {channel.name} differ in unit. Give the limit a unit, "
                "or name one channel"
            )
    return [quantities.flight.channels[channel.name] for channel in found]


def _as_stored(bound: float, channel: StoredChannel) -> float:
    """A sample that is at its limit must not pass it by rounding alone."""
    with np.errstate(over="ignore"):
        return float(np.float32(bound) if channel.dtype == "float32" else f"{bound:.13g}")


def held_for(seconds: float, time: Floats, room: Floats, age: float) -> Floats:
    """For each sample, the most room over the last `seconds`; NaN if they are broken."""
    if not seconds:
        return room
    last = np.arange(len(time))
    first = np.minimum(np.searchsorted(time, time - seconds + 1e-9, "right") - 1, last)
    gaps = np.cumsum(np.diff(time, prepend=time[:1]) > age + 1e-9)
    lengths = np.where((first >= 0) & (gaps[first] == gaps), last - first + 1, 0)
    # Any window is covered by two whose length is a power of two: one from each of its ends.
    held, most, width = np.full(len(time), np.nan), room, 1
    while width <= lengths.max(initial=0):
        fits = (lengths >= width) & (lengths < 2 * width)
        held[fits] = np.maximum(most[first[fits]], most[last[fits] - width + 1])
        most, width = np.maximum(most[:-width], most[width:]), 2 * width
    return held


def _exceedances(time: Floats, room: Floats, held: Floats) -> Iterator[tuple[slice, int]]:
    """The samples of each, and the one at which it had lasted long enough."""
    confirmed = np.flatnonzero(held < 0)
    if not len(confirmed):
        return
    starts, stops = np.array([(run.start, run.stop) for run in runs(room < 0)]).T
    lasting = np.searchsorted(confirmed, starts) < np.searchsorted(confirmed, stops)
    starts, stops = starts[lasting], stops[lasting]
    apart = time[starts[1:]] - time[stops[:-1] - 1] > LULL
    apart &= apart.cumsum() < MOST_EVENTS
    for start, stop in zip(starts[np.r_[True, apart]], stops[np.r_[apart, True]], strict=True):
        yield slice(start, stop), int(confirmed[np.searchsorted(confirmed, start)])


def in_words(key: str, limit: Limit, unit: str) -> str:
    ends = (("at least", limit.min), ("at most", limit.max))
    bounds = " and ".join(f"{word} {_amount(end, unit)}" for word, end in ends if end is not None)
    grace = f" (excursions under {limit.duration:g} s are allowed)" if limit.duration else ""
    return f"{key}: {bounds}{f' when {limit.when}' * bool(limit.when)}{grace}"


def _amount(value: float, unit: str) -> str:
    return f"{value:.6g} {unit}".strip()
