"""Taking in what the feeds deliver, on the flight's clock."""

from __future__ import annotations

import logging
import shutil
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event

import numpy as np

from ..engine.view import Schema
from ..errors import InputError
from ..flight.annotation import Annotator
from ..flight.ingestion import cards_in
from ..plugin.adapter import Batch, Frames, Reading, SourceFacts
from ..store.aligned import all_steps
from .admission import Admission
from .allowances import Allowances
from .attendance import Attendance
from .feeds import CaughtUp, Ended, Feed, Inbox
from .lookout import Lookout
from .pacing import Pacer, is_busy
from .placing import Sender
from .recording import Recording
from .silences import Silences

log = logging.getLogger(__name__)

_LOOKING = 0.5  # seconds between looks for new files
_WAKING = 0.01
_CLOSING = 10.0


class Reception:
    def __init__(
        self,
        lookout: Lookout,
        schema: Schema,
        recording: Recording,
        attendance: Attendance,
        allowances: Allowances,
    ) -> None:
        self._lookout, self._recording = lookout, recording
        self._pacer = Pacer(allowances.tolerance, allowances.patience, 1 / schema.rate)
        self._silences = Silences(attendance, recording, allowances.patience)
        self._admission = Admission(
            lookout.name, schema, recording, self._silences, lookout.registry
        )
        self.holdings, self._senders = self._admission.holdings, self._admission.senders
        self._until_silent, self._began = allowances.until_silent or np.inf, np.inf
        self.is_over = False  # as of the last `advance`
        self._inbox: Inbox = SimpleQueue()
        self._stop, self._looked, self._complaints = Event(), -np.inf, set[str]()
        recording.describe(lookout.manifest)
        self._look()

    def advance(self, longest_wait: float) -> float:
        """The flight time that may be judged, as soon as that is a step further."""
        deadline, judged = time.monotonic() + longest_wait, self.holdings.window.judged
        next_step = all_steps(judged, self.holdings.rate).stop / self.holdings.rate
        while True:
            self._drain(0.0)
            self._look()
            self._admission.place(wall := time.monotonic())
            self._silences.check(self._senders, self._lookout.manifest.sources, wall)
            leader, senders = self._admission.leader(), [*self._senders.values()]
            horizon = self._pacer.horizon(leader, senders, wall) if leader else -np.inf
            if horizon >= next_step or wall > deadline:
                self.is_over = self._has_ended(wall)
                return horizon
            self._drain(_WAKING)

    def close(self, is_airborne: bool) -> float:
        """Take in the feeds' last readings. Returns the flight's end."""
        # A link that is lost in the air is not the end of the flight, as a whole file's end is.
        cut = {
            feed.plan.source
            for feed in self._feeds
            if is_airborne and feed.has_grown
            if feed.has_ended or feed.plan.source in self._silences.present
        }
        self._stop.set()
        deadline = time.monotonic() + _CLOSING
        while not all(feed.has_ended for feed in self._feeds) and time.monotonic() < deadline:
            self._drain(_WAKING)
        self._admission.place(np.inf)
        self._silences.close(self._senders, self._lookout.manifest.sources, cut)
        for feed in (feed for feed in self._feeds if not feed.has_ended):
            self._recording.leave_unread(feed.plan.source, "the watch ended before it was all read")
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
        senders, leader = self._senders.values(), self._admission.leader()
        return max(it.reached for it in senders if it.plan.kind != "radar" or it is leader)

    @property
    def _feeds(self) -> list[Feed]:
        return [feed for sender in self._senders.values() for feed in sender.feeds]

    def _has_ended(self, wall: float) -> bool:
        feeds = self._feeds
        self._began = min(self._began, wall)
        quiet = wall - max([self._began, *(feed.heard for feed in feeds)])
        is_quiet = quiet > self._until_silent and not any(is_busy(feed, wall) for feed in feeds)
        return is_quiet or (bool(feeds) and all(feed.has_ended for feed in feeds))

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
                if feed.error:
                    self._recording.leave_unread(feed.plan.source, feed.error.cause.rstrip("."))
                if feed.error and (len(self._feeds) > 1 or self._recording.has_samples):
                    self._complain(str(feed.error))
            case SourceFacts():
                sender.facts[4:] = [reading]  # the first tell its clock, and the last its site
            case Batch() | Frames():
                feed.note(reading.time, arrived)
                sender.began = min(sender.began, arrived)
                self._admission.take(sender, reading)
