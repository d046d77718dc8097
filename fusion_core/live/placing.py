"""Tying a live source's clock to the flight's, with only its first samples to go by."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..clock.span import recording_span
from ..flight.manifest import Site
from ..plugin.adapter import Batch, Frames, SourceFacts
from ..store.contents import Clock
from .feeds import Feed, FeedPlan

_DAY = 86400.0
_CREDIBLE = 60.0  # seconds by which UTC may put a source outside the flight so far


@dataclass(eq=False)
class Sender:
    """A source while it is live."""

    plan: FeedPlan  # of its first feed
    feeds: list[Feed] = field(default_factory=list)
    facts: list[SourceFacts] = field(default_factory=list)
    waiting: list[Batch | Frames] = field(default_factory=list)  # for its clock
    clock: Clock | None = None
    began: float = np.inf  # when its first samples came, by this computer's clock
    late: int = 0  # samples

    @property
    def reached(self) -> float:
        """In flight time."""
        own = max(feed.reached for feed in self.feeds)
        return own - self.clock.origin if self.clock else -np.inf

    @property
    def utc(self) -> float | None:
        """When its clock read 0: in Unix time or, for a time of day, 0."""
        stated = (it.utc or 0.0 for it in self.facts if it.utc is not None or it.time_of_day)
        return next(stated, None)

    @property
    def site(self) -> Site | None:
        stated = (it.metadata["site"] for it in reversed(self.facts) if it.metadata.get("site"))
        return self.plan.entry.site or next(map(Site.model_validate, stated), None)

    def place(self, reference: Sender | None, now: float | None) -> Clock:
        """`now` is the flight time, and None while no source is placed."""
        began = next((it.began for it in self.facts if it.began is not None), None)
        span = recording_span([reading.time for reading in self.waiting], began)
        first, start = span.first, self.plan.entry.start
        if reference is self:
            zero = min(first, np.inf if began is None else began)
            return Clock("reference", zero if now is None else span.last - now, 0.0)
        if reference and reference.clock and now is not None:
            if start is not None:
                return Clock("declared", first - start)
            if self.utc is not None and reference.utc is not None:
                origin = reference.clock.origin + reference.utc - self.utc
                if any(it.time_of_day for it in (*self.facts, *reference.facts)):
                    origin += _DAY * round((span.last - now - origin) / _DAY)
                if first - origin < now + _CREDIBLE and span.last - origin > -_CREDIBLE:
                    return Clock("utc", origin)
        return Clock("assumed", first if now is None else span.last - now)
