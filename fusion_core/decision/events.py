"""Events: the spans of flight time that the fused score flags."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..plugin.block import Block, Floats
from .network import ANOMALOUS

EventLevel = Literal["anomalous", "review", "note"]

LULL = 3.0  # seconds below the threshold that do not yet end an event
UNKNOWN = "unknown"  # the diagnosis of what is like none of the labelled faults
_NOTES = 3


@dataclass(frozen=True)
class Region:
    """A box in a camera's frame, as fractions of its width and height from the top left."""

    left: float
    top: float
    right: float
    bottom: float
    time: float  # when the camera was most to blame


@dataclass(frozen=True)
class Suspect:
    """A channel or camera behind an event."""

    name: str
    share: float
    unit: str = ""
    seen: float | None = None  # at the moment when it was most to blame
    expected: float | None = None
    region: Region | None = None  # for a camera, where the detector looked


@dataclass(frozen=True)
class Case:
    """A labelled event of the past, and how like it a new one is."""

    flight: str
    start: float
    end: float
    label: str
    likeness: float = 1.0  # from 0 to 1; below a half, too unlike it to be given its label

    @staticmethod
    def of(block: Block) -> Case:
        """The one that a block of the baseline is a part of."""
        return Case(next(iter(block.flight_names), block.recording), *block.extent, block.label)


@dataclass(frozen=True)
class Event:
    start: float
    end: float
    raised: float  # when a live run would have raised it at this level
    level: EventLevel
    score: float
    peak: float | None = None  # when the score was highest
    channels: tuple[Suspect, ...] = ()  # largest share first
    detectors: dict[str, float | None] = field(default_factory=dict)  # None: it abstained
    rule: str = ""
    diagnosis: str | None = None  # a label, or UNKNOWN; None where there were none to choose from
    assumed_clocks: tuple[str, ...] = ()  # sources behind it whose timing is a guess
    summary: str = ""  # what happened, where a monitor can say so in words
    state: str | None = None  # "ground" or "airborne", at its start
    sequence: int = 0  # shared by related events, of which the earliest comes first
    test_point: str | None = None
    confidence: float | None = None  # in the diagnosis
    similar: tuple[Case, ...] = ()  # the most alike first

    @property
    def known_fault(self) -> str | None:
        return None if self.diagnosis == UNKNOWN else self.diagnosis


def find_events(time: Floats, score: Floats, review: float) -> list[Event]:
    events = []
    for span in bridged(time, score >= review):
        alarms = np.flatnonzero(score[span] >= ANOMALOUS)
        level: EventLevel = "anomalous" if len(alarms) else "review"
        events.append(_event(time[span], score[span], level, alarms[0] if len(alarms) else 0))
    return events


def most_unusual(time: Floats, score: Floats) -> list[Event]:
    """The top few spans of a flight that has only itself to be compared with."""
    if np.isnan(score).all():
        return []
    high = (score >= np.nanquantile(score, 0.95)) & (score > np.nanmin(score))
    notes = [_event(time[span], score[span], "note", 0) for span in bridged(time, high)]
    top = sorted(notes, key=lambda note: -note.score)[:_NOTES]
    rule = "One of the most unusual spans of this flight, which need not be a fault."
    return [replace(note, rule=rule) for note in notes if note in top]


def runs(mask: NDArray[np.bool_]) -> list[range]:
    """Each stretch of consecutive true values."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(map(range, edges[::2], edges[1::2]))


def bridged(time: Floats, flagged: NDArray[np.bool_]) -> list[slice]:
    """The flagged spans, joined across short lulls."""
    spans: list[slice] = []
    for run in runs(flagged):
        joins = spans and time[run.start] - time[spans[-1].stop] <= LULL
        spans.append(slice(spans.pop().start if joins else run.start, run.stop))
    return spans


def _event(time: Floats, score: Floats, level: EventLevel, raised: int) -> Event:
    peak = np.nanargmax(score)
    start, end, when = time[[0, -1, raised]].tolist()
    return Event(start, end, when, level, float(score[peak]), float(time[peak]))
