"""Naming a fault. Whatever knows labelled faults gives an opinion, and they are pooled here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from .events import UNKNOWN, Case, Event

_ALIKE = 0.5
_SIMILAR = 3


@dataclass(frozen=True)
class Opinion:
    """What one plugin makes of an event."""

    support: Mapping[str, float]  # by label, from 0 to 1
    cases: Sequence[Case] = ()  # the labelled events that it remembers, each with its likeness
    weight: float = 1.0

    @property
    def counts(self) -> bool:
        """A classifier favours some label whatever it is shown, so a case must bear it out."""
        if not (self.weight and any(self.support.values())):
            return False
        favourite = max(self.support, key=self.support.__getitem__)
        likenesses = [case.likeness for case in self.cases if case.label == favourite]
        return max(likenesses, default=1.0) >= _ALIKE


@dataclass(frozen=True)
class Diagnosis:
    label: str  # or UNKNOWN
    confidence: float | None  # for UNKNOWN, how unlike every case it is
    similar: tuple[Case, ...]  # the most alike first

    @staticmethod
    def of(*opinions: Opinion) -> Diagnosis:
        """The label with the most support among the opinions that count."""
        voters = [opinion for opinion in opinions if opinion.counts]
        similar = _most_alike([case for opinion in opinions for case in opinion.cases])
        if not voters:
            return Diagnosis(UNKNOWN, 1 - similar[0].likeness if similar else None, similar)
        pooled = {
            label: sum(voter.weight * voter.support.get(label, 0.0) for voter in voters)
            for opinion in voters
            for label in opinion.support
        }
        label = max(pooled, key=pooled.__getitem__)
        confidence = pooled[label] / sum(voter.weight for voter in voters)
        return Diagnosis(label, min(1.0, float(confidence)), similar)


def diagnosed(event: Event, *opinions: Opinion) -> Event:
    """The event with these opinions pooled into the diagnosis that it has so far."""
    if not opinions:
        return event
    so_far = {event.known_fault: event.confidence or 1.0} if event.known_fault else {}
    found = Diagnosis.of(Opinion(so_far), Opinion({}, event.similar), *opinions)
    return replace(event, diagnosis=found.label, confidence=found.confidence, similar=found.similar)


def _most_alike(cases: list[Case]) -> tuple[Case, ...]:
    """A case that several plugins remember is listed once, at its highest likeness."""
    best: dict[Case, Case] = {}
    for case in sorted(cases, key=lambda case: -case.likeness):
        best.setdefault(replace(case, likeness=0.0), case)
    return tuple(best.values())[:_SIMILAR]
