"""Putting live sources on the flight's clock, and their samples among the holdings."""

from __future__ import annotations

import logging
from dataclasses import replace
from functools import partial

from ..engine.view import Schema
from ..plugin.adapter import Batch, Frames
from ..plugin.registry import Registry
from ..store.contents import Clock, Contents, Source
from .holdings import Holdings
from .pacing import is_busy
from .placing import Sender
from .recording import Recording, part_name
from .silences import Silences
from .sky import Sky

log = logging.getLogger(__name__)

_EXPECTING = 5.0  # seconds for which the other sources wait for the reference's first sample
_MANY_LATE = 50  # samples
_UNTIED = "Live, it is not held against other sources unless flight.toml declares its  start."
_LATE = "If that goes on, raise --tolerance or --patience."


class Admission:
    def __init__(
        self,
        name: str,
        schema: Schema,
        recording: Recording,
        silences: Silences,
        registry: Registry,
    ) -> None:
        self.holdings = Holdings(name, Contents("", 0.0, None, schema.rate, (), ()), schema)
        self.senders: dict[str, Sender] = {}
        self._recording, self._silences, self._registry = recording, silences, registry
        self._streams, self._has_signals = {c.stream for c in schema.channels}, bool(schema.signals)
        self._skies: dict[str, Sky] = {}

    def leader(self) -> Sender | None:
        """Flight time follows the reference or, while that is silent, a source that is not."""
        return min(
            (sender for sender in self.senders.values() if sender.clock),
            key=lambda it: (
                it.plan.source in self._silences.present,
                it.plan.source != self._recording.reference,
                it.plan.kind == "radar",
            ),
            default=None,
        )

    def take(self, sender: Sender, reading: Batch | Frames) -> None:
        if sender.clock is None:
            return sender.waiting.append(reading)
        plan, name, holdings = sender.plan, part_name(sender.plan.source, reading), self.holdings
        if name not in holdings.sources or not holdings.sources[name].format:
            is_part = name != plan.source and sender.clock.method == "reference"
            clock = replace(sender.clock, method="shared") if is_part else sender.clock
            holdings.admit(Source(name, plan.kind, plan.format, (), clock, 0.0, 0.0))
        reading = replace(reading, time=sender.clock.to_flight_time(reading.time))
        self._silences.hear(sender, reading.time)
        if isinstance(reading, Batch) and plan.kind == "radar":
            return self._take_plots(sender, name, reading)
        if (judged := holdings.window.judged) and (late := int((reading.time < judged).sum())):
            if sender.late < _MANY_LATE <= sender.late + late:
                log.warning("%s: samples came too late to be judged live. %s", name, _LATE)
            sender.late += late
        holdings.add(name, reading)

    def place(self, wall: float) -> None:
        """Those that have begun, once they have caught up with what was there before."""
        ready = [
            sender
            for sender in self.senders.values()
            if sender.waiting
            and not any(is_busy(f, wall) and wall - sender.began < _EXPECTING for f in sender.feeds)
        ]
        for sender in sorted(ready, key=lambda it: it.plan.source != self._expected()):
            reference, leader = self.senders.get(name := self._expected()), self.leader()
            has_reference = reference is sender or (reference and reference.clock)
            if not has_reference and wall - sender.began < _EXPECTING:
                continue
            if leader is None:
                self._recording.choose_reference(name)
                self.holdings.admit(Source(name, "recorder", "", (), Clock("reference", 0.0), 0, 0))
            sender.clock = sender.place(reference, max(0.0, leader.reached) if leader else None)
            if sender.clock.method == "assumed":
                log.warning("%s was placed by when it arrived. %s", sender.plan.source, _UNTIED)
            waiting, sender.waiting = sender.waiting, []
            for reading in waiting:
                self.take(sender, reading)

    def _expected(self) -> str:
        """The reference's name, though it may not have begun."""
        plans = [it.plan for it in self.senders.values() if not it.plan.entry.start]
        recorders = [plan.source for plan in plans if plan.kind == "recorder"]
        others = [] if self._has_signals else [plan.source for plan in plans]
        return self._recording.reference or [*recorders, *others, "recorder"][0]

    def _take_plots(self, sender: Sender, name: str, plots: Batch) -> None:
        """Ours, and any that the model knows. The rest of the sky is only stored."""
        track, holdings = sender.plan.entry.track, self.holdings
        if name not in self._skies:
            self._skies[name] = Sky(track, partial(holdings.flight, 0), self._registry)
        if sender.clock and sender.clock.method != "assumed":
            for own in self._skies[name].own_plots(plots, sender.site):
                holdings.add(name, own)
        if plots.stream == track or f"{name}/{plots.stream}" in self._streams:
            holdings.add(name, plots)
