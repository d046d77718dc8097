"""Scoring a baseline with chains that were not fitted on the part they score."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from ..config import Config
from ..decision.events import runs
from ..errors import InputError
from ..flight.flight import Flight
from ..flight.order import as_flown
from ..labels import Labels
from ..lazily import Lazily
from ..plugin.block import NOMINAL
from ..store.aligned import all_steps
from ..work.shelf import Shelved, ShelvedView
from ..work.workers import Workers
from .chain import Chain
from .copies import Excerpts
from .recipe import Ingredient
from .selection import common_schema
from .signals import choose_signals
from .spreading import ShelvedScores, score_apart, shelved_view
from .view import Schema, Span, Viewable

_FOLDS = 5
_LASTING = 0.75  # of the time in the air
_GUARD = 1.0  # seconds beside a labelled fault that count as neither healthy nor faulty


@dataclass(frozen=True)
class Study:
    """A baseline's flights, cut into healthy and faulty spans."""

    schema: Schema
    spans: list[Span]
    is_lone: bool  # one recording, whose slices stand in for several
    excerpts: Excerpts

    @staticmethod
    def of(
        shelved: Sequence[Shelved],
        labels: Labels,
        config: Config,
        doubted: Mapping[str, float] | None = None,
    ) -> Study:
        """`doubted` has the time from which a flight is not known to be healthy."""
        schema = common_schema(Lazily(Shelved.outline, shelved), config)
        sorties = []
        for each in sorted(shelved, key=lambda each: each.name):
            flight = each.outline()
            # Where a clock is a guess, so is which of that source's samples a label points at.
            hidden = flight.unplaced if labels.faults(flight) else ()
            view = ShelvedView(each, schema, config.channels.rename, hidden)
            own = [*_labelled_spans(view, flight, labels, (doubted or {}).get(flight.name, np.inf))]
            about = flight.name, flight.fingerprint, flight.contents.utc_start, flight.duration
            sorties += [_Sortie(*about, own)] * bool(own)
        spans = [span for sortie in sorties for span in sortie.spans]
        if not any(span.label == NOMINAL for span in spans):
            raise InputError(labels.where, "leaves no healthy span to learn from.")
        schema = choose_signals(schema, spans, config)
        views = {
            sortie.name: replace(shelved_view(sortie.spans[0]), schema=schema) for sortie in sorties
        }
        excerpts = Excerpts.of(schema, views, {it.name: it.duration for it in sorties})
        recordings = _recordings(sorties, views, excerpts)
        for name, *_, own in sorties:
            own[:] = [replace(span, source=views[name], recording=recordings[name]) for span in own]
        spans = _with_futures(sorties)
        lone = len({span.recording for span in spans if span.label == NOMINAL}) == 1
        return Study(schema, _by_time(spans) if lone else spans, lone, excerpts)

    def cross_validate(
        self,
        each_fold: Sequence[Ingredient],
        whole: Sequence[Ingredient],
        config: Config,
        workers: Workers,
    ) -> tuple[list[list[ShelvedScores]], Chain]:
        """Each fold's spans as scored by a chain fitted on the other folds, and a chain on all."""
        folds = _folds(self.spans)
        lessons = [(whole, self.spans)] + [
            (each_fold, [span for other in folds if other is not fold for span in other])
            for fold in folds
        ]
        chain, *chains = workers.map(partial(_fitted, self.schema), lessons, "Fitting")
        work = [(each, span) for each, fold in zip(chains, folds, strict=True) for span in fold]
        scored = iter(score_apart(work, config, workers))
        return [[*islice(scored, len(fold))] for fold in folds], chain


def _fitted(schema: Schema, lesson: tuple[Sequence[Ingredient], Sequence[Span]]) -> Chain:
    return Chain.fitted(lesson[0], schema, lesson[1])


class _Sortie(NamedTuple):
    name: str
    fingerprint: str
    utc_start: str | None
    duration: float
    spans: list[Span]


def _labelled_spans(
    source: Viewable, flight: Flight, labels: Labels, until: float
) -> Iterator[Span]:
    time = np.array(all_steps(flight.duration, source.schema.rate)) / source.schema.rate
    healthy, recording = time < until - _GUARD, labels.recording(flight)
    for fault in labels.faults(flight):
        healthy &= (time < fault.start - _GUARD) | (time > fault.end + _GUARD)
        inside, flying = (
            (time >= fault.start) & (time <= fault.end),
            ~source.open().grounded(range(len(time))),
        )
        lasting = bool(inside[flying].sum() > _LASTING * flying.sum())
        for steps in runs(inside):
            span = Span(source, steps, 0, fault.label, recording)
            yield replace(span, extent=(fault.start, fault.end), lasting=lasting)
    for steps in runs(healthy):
        yield Span(source, steps, steps.start, NOMINAL, recording)


def _recordings(
    sorties: Sequence[_Sortie], views: Mapping[str, Viewable], excerpts: Excerpts
) -> dict[str, str]:
    """Each flight's. Copies are one recording with their original, whatever their labels say."""
    given = {sortie.name: sortie.spans[0].recording for sortie in sorties}
    groups = {recording: {recording} for recording in given.values()}
    same_files: dict[str, str] = {}
    for name, fingerprint, *_ in sorties:
        copied = excerpts.found_in(views[name].open())
        twins = {name, same_files.setdefault(fingerprint, name), *copied}
        joined = set().union(*(groups[given[twin]] for twin in twins))
        groups |= dict.fromkeys(joined, joined)
    return {name: min(groups[recording]) for name, recording in given.items()}


def _with_futures(sorties: list[_Sortie]) -> list[Span]:
    """Their spans, each told when its recording's next fault begins and when its data ends."""
    recordings: dict[str, dict[str, _Sortie]] = defaultdict(dict)
    for sortie in sorties:
        recordings[sortie.spans[0].recording][sortie.name] = sortie
    told = {}
    for flown in recordings.values():
        onset, end = np.inf, 0.0  # from the start of the sortie after this one
        for name in reversed(as_flown({name: it.utc_start for name, it in flown.items()})):
            onset, end = onset + flown[name].duration, end + flown[name].duration
            for span in sorted(flown[name].spans, key=lambda span: -span.steps.start):
                if span.label != NOMINAL:
                    onset = span.steps.start / span.source.schema.rate
                told[span] = replace(span, fault_ahead=onset, followed_until=end)
    return [told[span] for sortie in sorties for span in sortie.spans]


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
