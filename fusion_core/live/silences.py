"""Telling a live source that has stopped from one that is only slow to deliver."""

from __future__ import annotations

from collections.abc import Collection, Mapping

import numpy as np

from ..plugin.samples import Floats
from .attendance import Attendance, longest_pause
from .placing import Sender
from .recording import Recording

_STARTING = 5.0  # seconds that any source may take over its first sample


class Silences:
    """A silence rules out `nominal` if data was lost in it. One at the very end may not."""

    def __init__(self, attendance: Attendance, recording: Recording, patience: float) -> None:
        self._attendance, self._recording, self._patience = attendance, recording, patience
        self.present = attendance.silent  # those that are going on
        self._began = np.inf
        self._heard: set[str] = set()
        self._lost: dict[str, list[float]] = {}

    def check(self, senders: Mapping[str, Sender], listed: Collection[str], wall: float) -> None:
        self._began = min(self._began, wall)
        for name in {*senders, *listed}:
            if (sender := senders.get(name)) and sender.began < np.inf:
                quiet = wall - max(feed.heard for feed in sender.feeds)
                if sender.clock and quiet > max(_longest_pause(sender), self._patience):
                    self._attendance.fall_silent(name, sender.reached)
            elif wall - self._began > _STARTING:
                self._attendance.fall_silent(name, 0.0)
        for name, last in self._attendance.silent.items():
            self._check_outlived(name, last, senders)

    def hear(self, sender: Sender, stamps: Floats) -> None:
        name, first = sender.plan.source, float(stamps.min())
        if (last := self._attendance.silent.get(name)) is not None:
            self._attendance.resume(name, first)
            # A late start is no loss: the verdict judges coverage as it does for any flight.
            is_lost = name in self._heard and first - last > _longest_pause(sender)
            self._note(name, last, is_lost=is_lost)
        self._heard.add(name)

    def close(
        self, senders: Mapping[str, Sender], listed: Collection[str], cut: Collection[str]
    ) -> None:
        """`cut` are those whose silence is a loss though no other source went on."""
        for name in {*senders, *listed}:
            if name not in senders or senders[name].clock is None:
                self._note(name, 0.0, is_lost=True)
            else:
                last = self._attendance.silent.get(name, round(senders[name].reached, 3))
                self._check_outlived(name, last, senders)
                if name in cut:
                    self._note(name, last, is_lost=True)

    def _check_outlived(self, name: str, last: float, senders: Mapping[str, Sender]) -> None:
        allowed = _longest_pause(senders[name]) if name in senders else 0.0
        if any(other.reached - last > allowed for it, other in senders.items() if it != name):
            self._note(name, max(0.0, last), is_lost=True)

    def _note(self, name: str, last: float, *, is_lost: bool) -> None:
        times = self._lost.setdefault(name, [])
        if is_lost != (last in times):
            times.append(last) if is_lost else times.remove(last)
            self._recording.amend(silences={n: [*it] for n, it in self._lost.items() if it})


def _longest_pause(sender: Sender) -> float:
    periods = [feed.period for feed in sender.feeds if feed.period]
    return longest_pause(sender.plan.kind, min(periods, default=0.0))
