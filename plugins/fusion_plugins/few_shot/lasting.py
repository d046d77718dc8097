"""A fault that is there for the whole flight, as an event."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

import fusion_core as fc

from ..soundness import check_shapes
from .casebook import Casebook
from .diagnoser import Diagnoser, Examined
from .patches import Describer

_SUSPECTS = 3
_CONVINCING = 3.0  # windows in which the aircraft works


@dataclass(frozen=True)
class Lasting:
    labels: list[str]  # the faults that were labelled as lasting a flight
    units: dict[str, str]  # by channel
    usual: fc.Floats  # the plain features in healthy flight
    stir: fc.Floats

    def __post_init__(self) -> None:
        check_shapes("a diagnoser", vars(self), usual="feature", stir="feature")

    @staticmethod
    def of(labels: list[str], healthy: Examined, units: dict[str, str]) -> Lasting:
        usual = np.median(healthy.features, axis=(0, 1))
        return Lasting(
            labels, units, usual, np.median(abs(healthy.features - usual), (0, 1)) + 0.01
        )

    def event(
        self,
        diagnoser: Diagnoser,
        opinion: fc.Opinion,
        found: Examined,
        ends: fc.Floats,
        duration: float,
        others: Sequence[fc.Event],
    ) -> fc.Event | None:
        """`found` has the flight's windows in order, and `ends` when each ends."""
        diagnosis = fc.Diagnosis.of(opinion)
        label, confidence = diagnosis.label, diagnosis.confidence or 0.0
        looks_healthy = fc.Opinion({fc.NOMINAL: 1.0}, opinion.cases).counts
        if label == fc.NOMINAL or (looks_healthy and label not in self.labels):
            return None
        faults = fc.Diagnosis.of(
            fc.Opinion({}, [c for c in opinion.cases if c.label != fc.NOMINAL])
        )
        event = fc.Event(
            *(0.0, duration, duration, "review", 0.5 + 0.25 * confidence),
            channels=self._suspects(diagnoser, found),
            diagnosis=label,
            confidence=confidence,
            similar=faults.similar,
        )
        if not opinion.counts:
            summary = "The flight is like no healthy flight and no labelled fault"
            rule = "It may have a new kind of fault, or be of another airframe or configuration."
            return replace(event, summary=summary, rule=rule)
        # A fault that has only been seen to begin in flight is the detectors' to raise first.
        if label not in self.labels and any(other.level == "anomalous" for other in others):
            return None
        own = diagnoser.labels.index(label)
        leader = np.cumsum(found.chances * found.weights[:, None], axis=0).argmax(axis=1)
        unsure = (leader != own) | (np.cumsum(found.weights) < _CONVINCING)
        settled = float(ends[np.flatnonzero(unsure[:-1]).max(initial=-1) + 1])
        event = replace(event, raised=settled, summary="A fault shows throughout the flight")
        if looks_healthy and [0, own] in Casebook(**diagnoser.casebook).mistaken:
            rule = f"It looks most like {label}, but so did a healthy flight of the baseline."
            return replace(event, rule=rule)
        rule = f"Its levels and vibration are those of the flights that were labelled {label}."
        return replace(event, level="anomalous", score=0.8 + 0.2 * confidence, rule=rule)

    def _suspects(self, diagnoser: Diagnoser, found: Examined) -> tuple[fc.Suspect, ...]:
        """The channels that differ most from healthy flight, with their usual levels."""
        describer, seen = Describer(**diagnoser.describer), np.median(found.features, axis=(0, 1))
        blame = describer.by_channel(((seen - self.usual) / self.stir) ** 2).sum(axis=0) + 1e-12
        part = describer.levels
        levels = np.array([seen[part], self.usual[part]]) * diagnoser.spread[part]
        levels = (levels + diagnoser.mean[part]) * describer.scale + describer.centre
        channels = [[*self.units.items()][at] for at in describer.channels]
        return tuple(
            fc.Suspect(
                channels[at][0],
                float(blame[at] / blame.sum()),
                channels[at][1],
                *levels[:, at].tolist(),
            )
            for at in np.argsort(-blame)[:_SUSPECTS]
        )
