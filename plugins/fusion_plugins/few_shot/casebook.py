"""How like each labelled case some windows are, by the measure of how like each other cases are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

from .discriminants import phase_of, scatter
from .patches import Indices

_FOLDS = 5
_OCCASION = 0.1  # how far two flights differ however long they are, against two windows
_VISITED = 0.1  # the share of patches that a phase needs, to be compared in
_MARGIN = 1.4  # times the usual distance to a case of the same class, at least
_DEVIATIONS = 1.3  # of those distances' logs: one in ten lies beyond


@dataclass(frozen=True)
class Casebook:
    """Each case is the median of its patches in its chief phase, so that time spent on the
    ground or in a hard landing does not move it."""

    phases: Floats
    whitenings: Floats  # (phase, feature, feature)
    medians: Floats  # (case, phase, feature), whitened
    sizes: Floats  # (case, phase), in windows
    limit: float = 1.0  # the distance at which likeness falls to a half
    # (class, class): whether a held-out case of the first lay nearest to one of the second.
    mistaken: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((0, 0), bool))

    @staticmethod
    def fitted(
        table: Floats, classes: Indices, cases: Indices, recordings: Indices, phases: Floats
    ) -> Casebook:
        """The table is (window, patch, feature). Each window has a class, case and recording."""
        trials = [*_held_out(table, classes, cases, recordings, phases)]
        # A new case has one more fellow than a held-out one had, which matters when they are few.
        distances = [it.distance * (1 - 1 / (it.fellows + 1) ** 2) for it in trials]
        if not trials:  # no class was seen twice, so its halves must stand in for recordings
            halves = 2 * classes + np.array([_is_late(classes, at) for at in range(len(classes))])
            trials = [*_held_out(table, classes, halves, halves, phases)]
            distances = [trial.distance for trial in trials]
        mistaken = np.zeros((classes.max() + 1,) * 2, bool)
        for trial in trials:
            mistaken[trial.own, trial.nearest] = True
        logs = np.log(np.clip(distances or [1.0], 1e-6, None))
        spread = 1.48 * np.median(np.abs(logs - np.median(logs)))
        limit = np.exp(np.median(logs) + max(np.log(_MARGIN), _DEVIATIONS * spread))
        return replace(_book(table, classes, cases, phases), limit=float(limit), mistaken=mistaken)

    def likenesses(self, table: Floats) -> Floats:
        return np.asarray(1 / (1 + (self.distances(table) / self.limit) ** 2))

    def distances(self, table: Floats) -> Floats:
        """To each case: squared, and allowing for the noise in a median of so few windows."""
        medians, sizes = _summary(table, self.phases, self.whitenings)
        shared = self.sizes * (sizes >= _VISITED * len(table))
        case, phase = np.arange(len(shared)), shared.argmax(axis=1)
        squares = ((self.medians[case, phase] - medians[phase]) ** 2).sum(axis=1)
        noise = 1 / shared[case, phase].clip(0.5) + 1 / sizes[phase].clip(0.5) + _OCCASION
        return np.where(shared.any(axis=1), squares / noise, np.inf)


@dataclass(frozen=True)
class _Trial:
    """A held-out case. Its fellows are the cases of its class in other recordings."""

    own: int
    nearest: int  # the nearest case's class
    fellows: int
    distance: float  # to the nearest of them


def _book(table: Floats, classes: Indices, cases: Indices, phases: Floats) -> Casebook:
    rows, of_rows = np.concatenate(table), np.repeat(classes, table.shape[1])
    phase = phase_of(rows, phases)
    phases = phases[used := np.unique(phase)]
    whitenings = np.array(
        [scatter(rows[phase == at], of_rows[phase == at], classes.max() + 1)[1] for at in used]
    )
    summaries = [_summary(table[cases == case], phases, whitenings) for case in np.unique(cases)]
    medians, sizes = map(np.array, zip(*summaries, strict=True))
    return Casebook(phases, whitenings, medians, sizes)


def _summary(table: Floats, phases: Floats, whitenings: Floats) -> tuple[Floats, Floats]:
    rows = np.concatenate(table)
    phase, medians = phase_of(rows, phases), np.zeros(whitenings.shape[:2])
    for at in np.unique(phase):
        medians[at] = np.median(rows[phase == at] @ whitenings[at], axis=0)
    return medians, np.bincount(phase, minlength=len(phases)) / table.shape[1]


def _held_out(
    table: Floats, classes: Indices, cases: Indices, recordings: Indices, phases: Floats
) -> Iterator[_Trial]:
    by_class = dict.fromkeys(recordings[np.argsort(classes, kind="stable")].tolist())
    for fold in range(_FOLDS):
        out = np.isin(recordings, [*by_class][fold::_FOLDS])
        if not (tried := np.unique(cases[out & np.isin(classes, classes[~out])])).size:
            continue
        book = _book(table[~out], classes[~out], cases[~out], phases)
        kinds = classes[~out][np.unique(cases[~out], return_index=True)[1]]
        for case in tried:
            own, distances = classes[cases == case][0], book.distances(table[cases == case])
            if np.isfinite(to_fellow := distances[kinds == own].min()):
                yield _Trial(own, kinds[distances.argmin()], (kinds == own).sum(), to_fellow)


def _is_late(classes: Indices, at: int) -> bool:
    same = classes == classes[at]
    return bool(2 * same[:at].sum() >= same.sum())
