"""Judging each new stretch of a flight as `run` judges the whole."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..decision.events import Event
from ..engine.chain import Chain
from ..engine.comparing import ByModel
from ..engine.deriving import Supply
from ..engine.labelling import labellers
from ..engine.selection import own_view
from ..engine.view import Span, View
from ..flight.units import conversion
from ..store.aligned import all_steps
from ..store.contents import Clock, Contents, Source
from ..store.resample import grid
from ..summary.overview import with_test_point
from .alarms import Alarms, Message
from .holdings import Holdings
from .judges import Detectors, Limits, Monitors, assessed
from .recall import RecallingChain
from .window import LONGEST_STRIDE

log = logging.getLogger(__name__)

_STARTING = 10.0  # seconds in which channels may be missing only because they have not begun
_LATELY = 10.0  # seconds


def rehearse(basis: ByModel) -> None:
    """Judge a step with no samples, so that the plugins have loaded their libraries."""
    import scipy.ndimage  # noqa: F401 (for the first event that a camera explains)

    conversion("ft", "m")
    schema = basis.model.chain.schema
    nobody = Source("", "recorder", "", (), Clock("reference", 0), 0, 0)
    holdings = Holdings("", Contents("", 0.0, None, schema.rate, (nobody,), ()), schema)
    Sentry(basis, holdings, lambda _: None).judge_towards(0.0)


class Sentry:
    view: View  # of the flight so far, as the model sees it

    def __init__(self, basis: ByModel, holdings: Holdings, tell: Callable[[Message], None]) -> None:
        model, surveyor, derivations = basis.model, basis.surveyor, basis.opener.derivations
        self.model, self.holdings, self._config = model, holdings, surveyor.config
        self.unjudged: dict[str, str] = {}  # what is not being judged, and why
        self._failures: dict[str, str] = {}
        self._chain, layer = RecallingChain(model.chain), model.standard.layer
        self.alarms = Alarms(tell, self._in_context)
        self.detectors = Detectors(self._chain, layer, self._failures)
        self._monitors = Monitors(holdings.rate, self._failures)
        # Those that look furthest back go first, so that the others can share their block.
        members = surveyor.monitors(besides=layer.detectors)
        self._watchers = sorted(members, key=lambda member: -member[1].history)
        self._suppliers = derivations.suppliers(self._failures)
        self._unlabelled = len(self._suppliers)
        self._suppliers += labellers(self._chain, self._config, self._failures)
        self._supplies: dict[int, Supply] = {}
        self._own_steps = self._steps = 0  # how many are done, at the flight's rate and the model's

    @property
    def has_begun(self) -> bool:
        return self._steps > 0

    @property
    def is_airborne(self) -> bool:
        """Whether it is known to have been so in the last seconds that were judged."""
        channels, now = self.view.airborne if self.has_begun else (), self.holdings.now
        states = (self.holdings.window.native(it, now - _LATELY, now)[1] for it in channels)
        return any(it[it == it][-1:].any() for it in states)

    def judge_towards(self, horizon: float) -> bool:
        """Whether there was anything new before this flight time."""
        now = min(horizon, self.holdings.now + LONGEST_STRIDE)
        if is_new := now > self.holdings.now or (now == 0 and not self.has_begun):
            self._judge(now)
        return is_new

    def _judge(self, now: float) -> None:
        holdings, alarms = self.holdings, self.alarms
        holdings.now = now
        alarms.move_to(round(now, 3))
        own = range(self._own_steps, all_steps(now, holdings.rate).stop)
        steps = range(self._steps, all_steps(now, self._chain.schema.rate).stop)
        self._own_steps, self._steps = own.stop, steps.stop
        if own:
            self._derive(own)
        # Limits and monitors go first, since the sample that decides them may be a step old.
        alarms.update("limits", self._limits.findings(holdings.window.judged))
        if own:
            span = Span(self._own_view, own)
            alarms.update("monitors", self._monitors.findings(self._watching, span))
        if steps:
            findings = self.detectors.findings(Span(self.view, steps))
            alarms.update("detectors", findings, partial(self.detectors.explained, self.view))
        for assessor in (each for each in self._chain.assessors if each.live and steps):
            others, span = alarms.events(besides=assessor.name), Span(self.view, steps)
            alarms.update(
                assessor.name, assessed(assessor, self._chain, span, others, self._failures)
            )
        holdings.window.move_on(now)
        if now > _STARTING:
            self._note_the_unjudged()

    def _derive(self, steps: range) -> None:
        """Views are made anew whenever the flight's channels have changed."""
        holdings, time = self.holdings, grid(steps, self.holdings.rate)
        is_changed, holdings.is_changed = holdings.is_changed, False
        for number, supplier in enumerate(self._suppliers):
            if is_changed:
                self._supplies[number] = supplier(holdings.flight(number))
            if number in self._supplies and (derived := self._supplies[number](steps)):
                if derived.channels:
                    is_changed |= holdings.add_derived(number, time, derived)
                else:
                    del self._supplies[number]
        if is_changed:
            renames, whole = self._config.channels.rename, holdings.flight(len(self._suppliers))
            self.view = View(holdings.flight(self._unlabelled), self._chain.schema, renames)
            self._own_view, self._limits = own_view(whole), Limits(whole, self._config)
            self._watching = RecallingChain(Chain(self._own_view.schema, self._watchers))

    def _in_context(self, event: Event, before: Event | None) -> Event:
        view, event = self._own_view, replace(event, state=before.state if before else None)
        for channel in () if before else view.airborne:
            since = event.start - 1 / view.schema.rate + 1e-6
            _, values = view.flight.reader.native(channel, since, event.start)
            event = replace(event, state=channel.states[int(values[0])] if len(values) else None)
        is_excused = any(precedent.excuses(event) for precedent in self.model.precedents)
        return with_test_point(replace(event, level="note") if is_excused else event, view.flight)

    def _note_the_unjudged(self) -> None:
        schema, absent = self.view.schema, self.view.absent
        missing = [name for name in (*schema.signals, *schema.cameras) if name in absent]
        unjudged = {f"limits.{key}": why for key, why in self._limits.unchecked.items()}
        unjudged |= {plugin: f"it failed ({error})" for plugin, error in self._failures.items()}
        if missing:
            more = f" and {len(missing) - 1} more" * (len(missing) > 1)
            unjudged[missing[0] + more] = absent[missing[0]]
        for what in unjudged.keys() - self.unjudged:
            log.warning("%s is not being judged: %s", what, unjudged[what])
        self.unjudged = unjudged
