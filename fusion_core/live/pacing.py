"""How far flight time may be judged: as far as every feed that keeps up has got."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

import numpy as np

from .feeds import Feed
from .placing import Sender

_DUE = 0.97  # of a feed's shortest interval, in which no next sample is expected
_BUSY = 5.0  # seconds for which a feed that has not caught up is taken to be still reading


class Pacer:
    def __init__(self, tolerance: float, patience: float, step: float) -> None:
        self._tolerance, self._patience, self._step = tolerance, patience, step
        self._leads: deque[tuple[float, float]] = deque([(-np.inf, -np.inf)])  # by the wall clock

    def horizon(self, leader: Sender, senders: Sequence[Sender], wall: float) -> float:
        """A radar is never waited for: its detector takes each plot whenever it comes."""
        lead = max(self._reached(leader, feed, wall - feed.heard) for feed in leader.feeds)
        self._leads.append((wall, lead))
        while len(self._leads) > 1 and self._leads[1][0] <= wall - self._patience:
            self._leads.popleft()
        overdue, horizon = self._leads[0][1], lead
        for sender in senders:
            for feed in (feed for feed in sender.feeds if not feed.has_ended):
                due = self._reached(sender, feed, np.inf)
                if sender.clock and feed.period <= self._tolerance and sender.plan.kind != "video":
                    feed.beat = sender.clock.origin + self._tolerance, self._step
                keeps_up = sender.plan.kind != "radar" and due >= overdue
                if keeps_up or is_busy(feed, wall):
                    horizon = min(horizon, due)
        return horizon

    def _reached(self, sender: Sender, feed: Feed, waited: float) -> float:
        if sender.clock is None:
            return -np.inf
        # Samples that are further apart than the tolerance cannot change places within it.
        doubt = self._tolerance * (feed.soonest <= self._tolerance)
        return float(feed.reached - sender.clock.origin + min(waited, _DUE * feed.soonest) - doubt)


def is_busy(feed: Feed, wall: float) -> bool:
    """It is starting, or working through what was there before."""
    return not (feed.is_caught_up or feed.has_ended) and wall - feed.heard < _BUSY
