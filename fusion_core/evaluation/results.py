"""Evaluating results, whether in memory or in a folder that `run` wrote."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import TypeAdapter

from ..decision.events import Event, find_events
from ..documents import RESULT, well_formed
from ..engine.result import Result
from ..errors import InputError
from ..labels import LabelSource, load_labels
from ..locations import Location, located
from ..plugin.block import Floats
from ..report.index import is_retired, result_folders
from ..report.parts import checked, read_verdict
from ..report.scores import read_scores
from .measures import Measures, Trial, measure


@dataclass(frozen=True)
class Evaluation:
    level: str
    fused: Measures
    detectors: dict[str, Measures]  # each alone, at the fused verdict's thresholds
    unlabelled: list[str]  # flights that the labels do not name, taken as healthy
    without_result: list[str]  # labelled flights that were not run or failed, and are not counted


@dataclass(frozen=True)
class _Judged:
    name: str
    origin: Path
    events: list[Event]
    review: float | None  # None when the flight was compared only with itself
    time: Floats
    score: Floats
    alone: dict[str, Floats]

    @property
    def duration(self) -> float:
        return float(self.time[-1])


def evaluate(
    results: Location | Iterable[Result],
    labels: LabelSource,
    level: Literal["anomalous", "review"] = "anomalous",
) -> Evaluation:
    """Count the events at `level` or worse against the labelled faults."""
    marks = load_labels(labels)
    if isinstance(results, str) or not isinstance(results, Iterable):
        where, judged = str(out := located(results)), list(_read(out))
    else:
        where, judged = "results", list(map(_of, results))
    if not judged:
        raise InputError(where, "holds no results of `flightfuse run`.")
    unlabelled = [flight.name for flight in judged if not marks.of(flight)]
    if len(unlabelled) == len(judged):
        raise InputError(marks.where, f"names none of the flights, such as {judged[0].name}.")

    def trial(flight: _Judged, events: list[Event], score: Floats) -> Trial:
        counted = [event for event in events if event.level in ("anomalous", level)]
        return Trial(flight.name, marks.faults(flight), counted, flight.time, score)

    def alone(flight: _Judged, detector: str) -> Trial:
        score = flight.alone.get(detector, np.full(len(flight.time), np.nan))
        events = [] if flight.review is None else find_events(flight.time, score, flight.review)
        return trial(flight, events, score)

    detectors = sorted({detector for flight in judged for detector in flight.alone})
    return Evaluation(
        level,
        measure([trial(flight, flight.events, flight.score) for flight in judged]),
        {name: measure([alone(flight, name) for flight in judged]) for name in detectors},
        unlabelled,
        marks.besides(judged),
    )


def _of(result: Result) -> _Judged:
    review = None if result.basis == "itself" else result.standard.layer.review
    origin, scores = result.flight.origin, result.scores
    return _Judged(result.name, origin, result.events, review, result.time, scores, result.alone)


def _read(out: Path) -> Iterator[_Judged]:
    events = TypeAdapter(list[Event])
    for folder in filterfalse(is_retired, result_folders(out)):
        checked(folder, verdict := read_verdict(folder), "scores")
        with well_formed(folder / RESULT.filename):
            found = events.validate_python(verdict["events"])
            review = (verdict["thresholds"] or {}).get("review")
        scores = read_scores(folder, name := verdict["flight"])
        yield _Judged(name, Path(verdict["origin"]), found, review, *scores)
