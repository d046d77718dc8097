"""The four that raise events, each asking the code of `run` about the recent past."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from ..config import Config
from ..decision.events import LULL, Event, find_events
from ..decision.layer import DecisionLayer
from ..engine.chain import Chain, attempt
from ..engine.explanation import explain, illustrate
from ..engine.judging import without_chance_coincidence
from ..engine.monitoring import Breaches
from ..engine.scoring import Scored
from ..engine.tidying import MOST_REPEATS, distinct, topic
from ..engine.view import Span, View
from ..flight.flight import Flight
from ..limits.bounds import MOST_EVENTS, Bound, bounds
from ..limits.quantities import Quantities
from ..plugin.stage import Assessor
from ..store.resample import grid
from .alarms import Finding
from .rolling import Rolling

SHOWN = 600.0  # seconds of the fused score that are kept
_SEARCHED = 30.0  # seconds in which its events are looked for
_ASSESSED = 15.0


class Detectors:
    """The detectors and the decision layer."""

    def __init__(self, chain: Chain, layer: DecisionLayer, failures: dict[str, str]) -> None:
        self.evidence, self.score = Rolling((len(layer.detectors),)), Rolling()
        self._chain, self._layer, self._failures = chain, layer, failures

    def findings(self, span: Span) -> list[Finding]:
        chain, layer, rate = self._chain, self._layer, self._chain.schema.rate
        scores = chain.scores(span, self._failures)
        totals = {name: each.total for name, each in scores.items()}
        evidence = layer.evidence(Scored(span, chain, totals).table(layer.detectors))
        evidence = without_chance_coincidence(evidence, layer, span.view, chain)
        for table, rows in ((self.evidence, evidence), (self.score, layer.fuse(evidence))):
            table.extend(rows)
            table.forget(span.steps.start - round(SHOWN * rate))
        steps = _with_past(span, _SEARCHED).steps
        events = find_events(grid(steps, rate), self.score.over(steps), layer.review)
        return [Finding(it, it.end + LULL + 1 / rate, since=steps.start / rate) for it in events]

    def explained(self, view: View, event: Event) -> Event:
        # Untouched zeros take no memory, however long the flight.
        evidence = np.zeros((self.evidence.stop, len(self._layer.detectors)))
        evidence[self.evidence.start :] = self.evidence.rows
        return explain(event, view, self._chain, self._layer, evidence)[0]


class Monitors:
    def __init__(self, rate: float, failures: dict[str, str]) -> None:
        self._breaches, self._rate = Breaches(rate, failures), rate

    def findings(self, chain: Chain, span: Span) -> list[Finding]:
        breaches, now = self._breaches, span.steps[-1] / self._rate
        breaches.check(chain, span)
        events, found = breaches.events(is_over=False), []
        waits = {it.name: breaches.longest_wait(it.name) for it in chain.monitors}
        waits = {name: wait + LULL + 2 / self._rate for name, wait in waits.items()}
        texts = {c.name for c in chain.schema.channels if c.kind == "text"} if events else ()
        for event in distinct(events):
            (name,) = event.detectors
            subject, alike = (name, event.summary), (name, topic(event, texts))
            most = MOST_REPEATS[event.level]
            found.append(Finding(event, event.end + waits[name], subject, topic=alike, most=most))
        # One event may hide or join another, so a monitor forgets only when all of its have ended.
        busy = {name for it in events for name in it.detectors if it.end + waits[name] >= now - 1}
        breaches.forget({name: now - wait - 1 for name, wait in waits.items() if name not in busy})
        return found


class Limits:
    def __init__(self, flight: Flight, config: Config) -> None:
        self.unchecked: dict[str, str] = {}  # by key, why
        self._quantities = Quantities(flight, config)
        self._bounds: dict[str, list[Bound]] = defaultdict(list)  # by channel
        # By limit and channel: the stamps of the samples that were beyond it, and their events.
        self._judged: dict[tuple[str, str], tuple[bytes, list[Event]]] = {}
        for key, limit in config.limits.items():
            try:
                for name, bound in (
                    bounds(self._quantities, key, limit).items() if limit.enabled else ()
                ):
                    self._bounds[name].append(bound)
            except ValueError as error:
                self.unchecked[key] = str(error)
        waits = (bound.limit.duration + bound.age for own in self._bounds.values() for bound in own)
        self._memory = 2 * (max(waits, default=0.0) + LULL + 1)

    def findings(self, judged: float) -> Iterator[Finding]:
        """`judged` is the flight time at which they were last checked."""
        since = max(0.0, judged - self._memory)
        quantities = self._quantities.since(since)
        for channel, (time, values) in quantities.samples(self._bounds):
            for bound in self._bounds[channel.name]:
                if not (beyond := time[(values < bound.low) | (values > bound.high)].tobytes()):
                    continue
                subject, wait = (bound.key, channel.name), bound.limit.duration + bound.age
                if bound.condition or self._judged.get(subject, (b"",))[0] != beyond:
                    applies = bound.applies(quantities, time)
                    self._judged[subject] = beyond, bound.judged((time, values), applies)[0]
                for event in self._judged[subject][1]:
                    settles = event.end + LULL + wait
                    yield Finding(event, settles, subject, since + wait, subject, MOST_EVENTS)


def assessed(
    assessor: Assessor, chain: Chain, span: Span, others: list[Event], failures: dict[str, str]
) -> list[Finding]:
    recent, step = _with_past(span, _ASSESSED), 1 / chain.schema.rate
    blocks = map(partial(chain.block_for, assessor), [recent])
    outcome = attempt(assessor.name, failures, lambda: assessor.assess([*blocks], others))
    events = [illustrate(event, span.view)[0] for event in outcome.events] if outcome else []
    return [Finding(it, it.end + LULL + step, since=recent.steps.start * step) for it in events]


def _with_past(span: Span, seconds: float) -> Span:
    first = max(0, span.steps.start - round(seconds * span.view.schema.rate))
    return Span(span.view, range(first, span.steps.stop))
