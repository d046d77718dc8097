"""Taking in what the feeds deliver, on the flight's clock."""

from __future__ import annotations

import logging
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Event

import numpy as np

from ..engine.view import Schema
from ..errors import InputError
from ..flight.annotation import Annotator
from ..flight.ingestion import cards_in
from ..plugin.adapter import Batch, Frames, Reading, SourceFacts
from ..store.aligned import all_steps
from ..store.contents import Clock, Contents, Source
from .attendance import Attendance
from .feeds import CaughtUp, Ended, Feed, Inbox
from .holdings import Holdings
from .lookout import Lookout
from .pacing import Pacer, is_busy
from .placing import Sender
from .recording import Recording, part_name
from .silences import Silences

log = logging.getLogger(__name__)

_LOOKING = 0.5  # seconds between looks for new files
_EXPECTING = 5.0  # seconds for which the other sources wait for the reference's first sample
_WAKING = 0.01
_CLOSING = 3.0


@dataclass(frozen=True)
class Allowances:
    """In seconds."""

    tolerance: float  # by which a feed's samples may be out of order
    patience: float  # by which one feed may be behind another
    until_silent: float | None  # of silence from all, which ends the watch


class Reception:
    def __init__(
        self,
        lookout: Lookout,
        schema: Schema,
        recording: Recording,
        attendance: Attendance,
        allowances: Allowances,
    ) -> None:
        self.holdings = Holdings(lookout.name, Contents("", 0.0, None, schema.rate, (), ()), schema)
        self._lookout, self._recording, self._attendance = lookout, recording, attendance
        self._streams, self._has_signals = {c.stream for c in schema.channels}, bool(schema.signals)
        self._pacer = Pacer(allowances.tolerance, allowances.patience)
        self._silences = Silences(attendance, recording, allowances.patience)
        self._until_silent = allowances.until_silent or np.inf
        self._senders: dict[str, Sender] = {}
        self._reference = lookout.manifest.reference
        self._inbox: Inbox = SimpleQueue()
        self._stop, self._looked, self._complaints = Event(), -np.inf, set[str]()
        recording.describe(lookout.manifest)
        self._look()

    @property
    def is_over(self) -> bool:
        feeds, wall = self._feeds, time.monotonic()
        if self._recording.has_samples and wall - max(f.heard for f in feeds) > self._until_silent:
            return True
        return bool(feeds) and all(feed.has_ended for feed in feeds)

    def advance(self, longest_wait: float) -> float:
        """The flight time that may be judged, as soon as that is a step further."""
        deadline, judged = time.monotonic() + longest_wait, self.holdings.window.judged
        next_step = all_steps(judged, self.holdings.rate).stop / self.holdings.rate
        while True:
            self._drain(0.0)
            self._look()
            self._place(wall := time.monotonic())
            self._silences.check(self._senders, self._lookout.manifest.sources, wall)
            leader, senders = self._leader(), [*self._senders.values()]
            horizon = self._pacer.horizon(leader, senders, wall) if leader else -np.inf
            if horizon >= next_step or wall > deadline:
                return horizon
            self._drain(_WAKING)

    def close(self) -> float:
        """Take in the feeds' last readings. Returns the flight's end."""
        self._stop.set()
        deadline = time.monotonic() + _CLOSING
        while not all(feed.has_ended for feed in self._feeds) and time.monotonic() < deadline:
            self._drain(_WAKING)
        self._place(np.inf)
        self._silences.close(self._senders, self._lookout.manifest.sources)
        for name, sender in self._senders.items():
            if repeats := sum(feed.repeats.count for feed in sender.feeds):
                self._recording.warn(f"{name}: {repeats:,} repeated sample(s) were dropped.")
            if sender.late:
                cause = "came too late to be judged live. They are stored, and judged here."
                self._recording.warn(f"{name}: {sender.late:,} sample(s) {cause}")
        for card in cards_in(self._lookout.folder) if self._lookout.folder else ():
            shutil.copy(card, self._recording.journal)
        if not self._recording.has_samples:
            nothing = InputError(self._lookout.name, "nothing was received.")
            raise next((feed.error for feed in self._feeds if feed.error), nothing)
        senders = self._senders.items()
        return max(
            it.reached for name, it in senders if it.plan.kind != "radar" or it is self._leader()
        )

    @property
    def _feeds(self) -> list[Feed]:
        return [feed for sender in self._senders.values() for feed in sender.feeds]

    def _leader(self) -> Sender | None:
        """Flight time follows the reference or, while that is silent, a source that is not."""
        return min(
            (sender for sender in self._senders.values() if sender.clock),
            key=lambda it: (
                it.plan.source in self._attendance.silent,
                it.plan.source != self._reference,
                it.plan.kind == "radar",
            ),
            default=None,
        )

    def _look(self) -> None:
        if time.monotonic() < self._looked + _LOOKING:
            return
        self._looked, lookout = time.monotonic(), self._lookout
        try:
            plans = lookout.new_feeds()
        except (InputError, OSError) as error:
            if not self._recording.has_samples and isinstance(error, InputError):
                raise
            return self._complain(str(error))
        for plan in plans:
            if plan.source not in self._senders:
                self._senders[plan.source] = Sender(plan)
                self._recording.add_source(plan.source, plan.format, plan.kind, plan.entry)
            annotator = Annotator(lookout.manifest.channels, lookout.where)
            feed = Feed(plan, self._recording, annotator, self._inbox, self._stop)
            self._senders[plan.source].feeds.append(feed)

    def _complain(self, text: str) -> None:
        if text not in self._complaints:
            self._complaints.add(text)
            self._recording.warn(text)
            log.warning("%s", text)

    def _drain(self, wait: float) -> None:
        with suppress(Empty):
            self._take(*self._inbox.get(timeout=wait))
            for _ in range(self._inbox.qsize()):
                self._take(*self._inbox.get())

    def _take(self, feed: Feed, reading: Reading, arrived: float) -> None:
        sender = self._senders[feed.plan.source]
        match reading:
            case CaughtUp():
                feed.is_caught_up = True
            case Ended():
                feed.has_ended = True
                if feed.error and (len(self._feeds) > 1 or self._recording.has_samples):
                    self._complain(str(feed.error))
            case SourceFacts():
                sender.facts[4:] = [reading]
            case Batch() | Frames():
                feed.note(reading.time, arrived)
                sender.began = min(sender.began, arrived)
                self._hold(sender, reading) if sender.clock else sender.waiting.append(reading)

    def _place(self, wall: float) -> None:
        ready = [
            sender
            for sender in self._senders.values()
            if sender.waiting
            and not any(is_busy(f, wall) and wall - sender.began < _EXPECTING for f in sender.feeds)
        ]
        for sender in sorted(ready, key=lambda it: it.plan.source != self._expected()):
            reference, leader = self._senders.get(name := self._expected()), self._leader()
            has_reference = reference is sender or (reference and reference.clock)
            if not has_reference and wall - sender.began < _EXPECTING:
                continue
            if leader is None:
                self._reference = name
                self._recording.choose_reference(name)
                self.holdings.admit(Source(name, "recorder", "", (), Clock("reference", 0.0), 0, 0))
            sender.clock = sender.place(reference, leader and max(0.0, leader.reached))
            if sender.clock.method == "assumed":
                log.warning("%s was placed by when it arrived. %s", sender.plan.source, _UNTIED)
            while sender.waiting:
                self._hold(sender, sender.waiting.pop(0))

    def _expected(self) -> str:
        """The reference's name, though it may not have begun."""
        plans = [it.plan for it in self._senders.values() if not it.plan.entry.start]
        recorders = [plan.source for plan in plans if plan.kind == "recorder"]
        others = [] if self._has_signals else [plan.source for plan in plans]
        return self._reference or [*recorders, *others, "recorder"][0]

    def _hold(self, sender: Sender, reading: Batch | Frames) -> None:
        assert sender.clock
        plan, name, holdings = sender.plan, part_name(sender.plan.source, reading), self.holdings
        if name not in holdings.sources or not holdings.sources[name].format:
            is_part = name != plan.source and sender.clock.method == "reference"
            clock = replace(sender.clock, method="shared") if is_part else sender.clock
            holdings.admit(Source(name, plan.kind, plan.format, (), clock, 0.0, 0.0))
        reading = replace(reading, time=sender.clock.to_flight_time(reading.time))
        self._silences.hear(sender, reading.time)
        if isinstance(reading, Batch) and plan.kind == "radar":
            if is_ours := sender.is_ours(reading.stream):
                for own in sender.own_track(reading):
                    holdings.add(name, own)
            if not (is_ours or f"{name}/{reading.stream}" in self._streams):
                return  # the rest of the sky is only stored
        elif (judged := holdings.window.judged) and (late := int((reading.time < judged).sum())):
            if not sender.late:
                log.warning("%s: samples came too late to be judged live. %s", name, _LATE)
            sender.late += late
        holdings.add(name, reading)


_UNTIED = "Live, it is not held against other sources unless flight.toml declares its  start."
_LATE = "If that goes on, raise --tolerance or --patience."
