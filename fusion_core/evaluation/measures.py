"""How well a score timeline matches the labelled faults. There is no point adjustment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..decision.events import Event
from ..labels import Label
from ..plugin.block import Floats


@dataclass(frozen=True)
class Trial:
    """One flight, as one detector or the fused verdict saw it."""

    flight: str
    faults: Sequence[Label]
    events: Sequence[Event]  # those at the level being measured
    time: Floats
    score: Floats


@dataclass(frozen=True)
class Measures:
    faults: int
    caught: int  # an event was raised inside the fault's span
    named: int  # of those, the ones whose first event had the right diagnosis
    flights: int
    false_alarm_flights: int  # an event was raised outside every fault
    median_delay: float | None  # seconds from a fault's start to its first event
    event_precision: float | None
    auroc: float | None  # over all steps
    average_precision: float | None
    missed: list[str]
    false_alarms: list[str]


def measure(trials: Sequence[Trial]) -> Measures:
    delays, named, missed, false_alarms, true_events = [], 0, [], [], 0
    for trial in trials:
        for fault in trial.faults:
            if hits := [event for event in trial.events if _inside(event.raised, [fault])]:
                first = min(hits, key=lambda event: event.raised)
                delays.append(first.raised - fault.start)
                named += first.known_fault == fault.label
            else:
                missed.append(f"{trial.flight} at {fault.start:g} s")
        true = sum(bool(_inside(event.raised, trial.faults)) for event in trial.events)
        true_events += true
        false_alarms += [trial.flight] * (true < len(trial.events))
    events = sum(len(trial.events) for trial in trials)
    return Measures(
        len(delays) + len(missed),
        len(delays),
        named,
        len(trials),
        len(false_alarms),
        median(delays) if delays else None,
        true_events / events if events else None,
        *_areas(trials),
        missed,
        false_alarms,
    )


def _inside(time: float | Floats, faults: Sequence[Label]) -> np.ndarray:
    inside = np.zeros(np.shape(time), bool)
    for fault in faults:
        inside |= (fault.start <= time) & (time <= fault.end)
    return inside


def _areas(trials: Sequence[Trial]) -> tuple[float | None, float | None]:
    """A step that was not judged counts as the lowest score: it raised nothing."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    faulty = np.concatenate([_inside(trial.time, trial.faults) for trial in trials])
    scores = np.nan_to_num(np.concatenate([trial.score for trial in trials]), nan=-1)
    if faulty.all() or not faulty.any():
        return None, None
    return float(roc_auc_score(faulty, scores)), float(average_precision_score(faulty, scores))
