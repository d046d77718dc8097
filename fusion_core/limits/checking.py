"""Holding a flight's native samples to the user's limits."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..config import Limit
from ..decision.events import Event
from ..decision.verdict import Omission
from ..plugin.samples import Floats, Stamped
from ..store.aligned import all_steps
from ..store.resample import grid, latest
from .bounds import Bound, bounds, held_for, in_words
from .quantities import Quantities

_STARTING = 5.0  # seconds in which a condition's channels may still be without a first sample
_MOST_UNSEEN = 0.2  # of the time for which a limit may apply


@dataclass(frozen=True)
class Margin:
    """How near one channel came to one limit. It is below 0 exactly when there was an event."""

    limit: str  # in words
    name: str
    unit: str
    margin: float | None = None  # None: the limit never applied
    time: float | None = None


@dataclass
class LimitCheck:
    quantities: Quantities
    events: list[Event] = field(default_factory=list)
    margins: list[Margin] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    # By channel, its least margin in each test point, in its own unit.
    by_test_point: dict[str, Floats] = field(default_factory=dict)

    def apply(self, key: str, limit: Limit) -> None:
        try:
            found = bounds(self.quantities, key, limit)
        except ValueError as error:
            self.omissions.append(Omission(f"limits.{key}", str(error), True))
            words = in_words(key, limit, limit.unit)
            self.margins.append(Margin(words, limit.channel or key, limit.unit))
            return
        samples = self.quantities.samples(found)
        judged = {channel.name: self._judge(found[channel.name], own) for channel, own in samples}
        self.margins += [judged[name] for name in found]

    def _judge(self, bound: Bound, samples: Stamped) -> Margin:
        time, name = samples[0], bound.channel.name
        applies = bound.applies(self.quantities, time)
        if why := self._blindness(bound, samples, applies):
            self.omissions.append(Omission(f"limits.{bound.key} on {name}", why, True))
        events, held = bound.judged(samples, applies)
        self.events += events
        spans = (point.rows(time) for point in self.quantities.flight.contents.test_points)
        least = np.array([np.fmin.reduce(held[rows], initial=np.nan) for rows in spans])
        self.by_test_point[name] = np.fmin(least, self.by_test_point.get(name, least))
        words = in_words(bound.key, bound.limit, bound.unit)
        if np.isnan(held).all():
            return Margin(words, name, bound.unit)
        worst = np.nanargmin(held)
        return Margin(words, name, bound.unit, float(held[worst] * bound.scale), float(time[worst]))

    def _blindness(self, bound: Bound, samples: Stamped, applies: Floats) -> str:
        """Why silence about this channel would not mean that it kept to its limit."""
        time, room = samples[0], bound.room(samples[1])
        doubts = np.isnan(applies) & (room < 0) & (time > _STARTING)
        if doubts.any():
            possible = np.where(applies == 0, np.nan, room)
            doubts &= held_for(bound.limit.duration, time, possible, bound.age) < 0
        if doubts.any():
            first = time[doubts][0]
            return f"it was beyond the limit at {first:.1f} s, when the condition had no data"
        flight = self.quantities.flight
        steps = grid(all_steps(flight.duration, flight.contents.rate), flight.contents.rate)
        due = steps[bound.applies(self.quantities, steps) != 0]
        if len(due) and (unseen := 1 - latest(time, due, bound.age)[1].mean()) > _MOST_UNSEEN:
            return f"it has no data for {unseen:.0%} of the time that the limit applies"
        return ""
