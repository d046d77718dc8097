"""Scoring a baseline with chains that were not fitted on the part they score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..config import Config
from ..decision.events import runs
from ..errors import InputError
from ..flight.flight import Flight
from ..flight.order import as_flown
from ..labels import Labels
from ..plugin.block import NOMINAL
from ..progress import track
from .chain import Chain
from .recipe import Ingredient, judging_part
from .scoring import Scored, score_span
from .selection import choose_signals, common_schema
from .view import Schema, Span, View

_FOLDS = 5
_GUARD = 1.0  # seconds beside a labelled fault that count as neither healthy nor faulty


@dataclass(frozen=True)
class Study:
    """A baseline's flights, cut into healthy and faulty spans."""

    schema: Schema
    spans: list[Span]
    is_lone: bool  # one recording, whose slices stand in for several

    @staticmethod
    def of(flights: Sequence[Flight], labels: Labels, config: Config) -> Study:
        schema = common_schema(flights, config)
        spans: list[Span] = []
        recordings: dict[str, str] = {}  # copies of a flight are one recording, by any name
        for flight in sorted(flights, key=lambda flight: flight.name):
            recording = recordings.setdefault(flight.fingerprint, labels.recording(flight))
            spans += _labelled_spans(flight, recording, schema, labels, config)
        spans = _with_futures(spans)
        if not any(span.label == NOMINAL for span in spans):
            raise InputError(labels.where, "leaves no healthy span to learn from.")
        lone = len({span.recording for span in spans if span.label == NOMINAL}) == 1
        schema = choose_signals(schema, spans, config)
        for span in spans:
            span.view.schema = schema
        return Study(schema, _by_time(spans) if lone else spans, lone)

    def held_out(self, recipe: Sequence[Ingredient], config: Config) -> list[list[Scored]]:
        """For each fold, its spans as scored by a chain fitted on the other folds."""
        folds = _folds(self.spans)
        scored = []
        for fold in track(folds, "Cross-validating"):
            others = [span for other in folds if other is not fold for span in other]
            chain = Chain.fitted(judging_part(recipe), self.schema, others)
            scored.append([score_span(chain, span, config.block_seconds) for span in fold])
        return scored


def _labelled_spans(
    flight: Flight, recording: str, schema: Schema, labels: Labels, config: Config
) -> Iterator[Span]:
    faults = labels.faults(flight)
    # Where a clock is a guess, so is which of that source's samples a label points at.
    hidden = [n for n, s in flight.sources.items() if faults and s.clock.method == "assumed"]
    view = View(flight, schema, config.channels.rename, hidden)
    time = np.array(view.steps) / schema.rate
    healthy = np.ones(len(time), bool)
    for fault in faults:
        healthy &= (time < fault.start - _GUARD) | (time > fault.end + _GUARD)
        for steps in runs((time >= fault.start) & (time <= fault.end)):
            yield Span(view, steps, 0, fault.label, recording)
    for steps in runs(healthy):
        yield Span(view, steps, steps.start, NOMINAL, recording)


def _with_futures(spans: list[Span]) -> list[Span]:
    """Each span, told when its recording's next fault begins and when its data ends."""
    recordings: dict[str, dict[Flight, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for span in spans:
        recordings[span.recording][span.view.flight].append(span)
    told = {}
    for flights in recordings.values():
        onset, end = np.inf, 0.0  # from the start of the flight after this one
        dates = {flight.name: flight.contents.utc_start for flight in flights}
        ranks = {name: rank for rank, name in enumerate(as_flown(dates))}
        for flight in sorted(flights, key=lambda flight: -ranks[flight.name]):
            onset, end = onset + flight.duration, end + flight.duration
            for span in sorted(flights[flight], key=lambda span: -span.steps.start):
                if span.label != NOMINAL:
                    onset = span.steps.start / span.view.schema.rate
                told[span] = replace(span, fault_ahead=onset, followed_until=end)
    return [told[span] for span in spans]


def _folds(spans: list[Span]) -> list[list[Span]]:
    faults: dict[str, set[str]] = {span.recording: set() for span in spans}
    for span in spans:
        faults[span.recording].add(span.label)
    # Dealt out in order of their faults, so that every fold's training sees every kind.
    order = sorted(faults, key=lambda recording: (sorted(faults[recording]), recording))
    hands = [set(order[first::_FOLDS]) for first in range(min(_FOLDS, len(order)))]
    return [[span for span in spans if span.recording in hand] for hand in hands]


def _by_time(spans: list[Span]) -> list[Span]:
    """A lone recording in consecutive slices, which stand in for recordings."""
    length = -(-sum(len(span.steps) for span in spans) // _FOLDS)
    pieces = [piece for span in spans for piece in span.pieces(length)]
    return [replace(piece, recording=f"slice {i:03}") for i, piece in enumerate(pieces)]
