"""How like each labelled case some windows are, by the measure of how like each other cases are."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from fusion_core import Floats

from ..soundness import check_indices, check_shapes
from .discriminants import phase_of, scatter
from .patches import Indices

_FOLDS = 5
_OCCASION = 0.1  # how far two flights differ however long they are, against two windows
_VISITED = 0.1  # the share of patches that a phase needs, to be compared in
_MARGIN = 1.75  # times the usual distance from a held-out case to its nearest fellow
_OWN_SAY = (-0.15, 0.3)  # how far a class's own few trials may move the log of that
_MANY = 5  # trials of a class, whose spread is then believed


@dataclass(frozen=True)
class Casebook:
    """Each case is the median of its patches in its chief phase, so that time spent on the
    ground or in a hard landing does not move it."""

    phases: Floats
    whitenings: Floats  # (phase, feature, feature)
    classes: Indices  # of each case
    medians: Floats  # (case, phase, feature), whitened
    sizes: Floats  # (case, phase), in windows
    # By class, the distance at which likeness falls to a half.
    limits: Floats = field(default_factory=lambda: np.empty(0))
    # The pairs of classes where a held-out case of the first lay nearest to one of the second.
    mistaken: list[list[int]] = field(default_factory=list)

    def __post_init__(self) -> None:
        shapes = {"phases": "phase level", "whitenings": "phase feature feature", "classes": "case"}
        shapes |= {"medians": "case phase feature", "sizes": "case phase"}
        check_shapes("a casebook", vars(self), **shapes)

    @staticmethod
    def fitted(
        table: Floats, classes: Indices, cases: Indices, recordings: Indices, phases: Floats
    ) -> Casebook:
        """The table is (window, patch, feature). Each window has a class, case and recording."""
        trials = [*_held_out(table, classes, cases, recordings, phases)]
        if not trials:  # no class was seen twice, so its halves must stand in for recordings
            halves = 2 * classes + _is_late(classes)
            trials = [*_held_out(table, classes, halves, halves, phases)]
        return replace(
            _book(table, classes, cases, phases),
            limits=np.array([_limit(own, trials) for own in range(classes.max() + 1)]),
            mistaken=[[it.own, it.nearest] for it in trials if it.own != it.nearest],
        )

    def likenesses(self, table: Floats) -> Floats:
        check_shapes("a casebook", vars(self), limits="class")
        check_indices("a casebook's classes", self.classes, len(self.limits))
        return np.asarray(1 / (1 + (self.distances(table) / self.limits[self.classes]) ** 2))

    def distances(self, table: Floats) -> Floats:
        """To each case: squared, and allowing for the noise that so few windows leave."""
        medians, sizes = _summary(table, self.phases, self.whitenings)
        shared = self.sizes * (sizes >= _VISITED * len(table))
        case, phase = np.arange(len(shared)), shared.argmax(axis=1)
        squares = ((self.medians[case, phase] - medians[phase]) ** 2).sum(axis=1)
        examples = np.array([np.bincount(self.classes, it) for it in self.sizes.T])[
            phase, self.classes
        ]
        noise = 1 / examples.clip(0.5) + 1 / sizes[phase].clip(0.5) + _OCCASION
        return np.where(shared.any(axis=1), squares / noise, np.inf)


@dataclass(frozen=True)
class _Trial:
    """A held-out case. Its fellows are the cases of its class in other recordings."""

    own: int
    nearest: int  # the nearest case's class
    distance: float  # to the nearest fellow


def _limit(own: int, trials: list[_Trial]) -> float:
    usual = np.median([trial.distance for trial in trials] or [1.0])
    distances = [trial.distance for trial in trials if trial.own == own] or [usual]
    lean = np.clip(np.log(np.median(distances) / usual) / 2, *_OWN_SAY)
    widest = np.quantile(distances, 0.95) if len(distances) >= _MANY else 0.0
    return float(max(_MARGIN * usual * np.exp(lean), widest))


def _book(table: Floats, classes: Indices, cases: Indices, phases: Floats) -> Casebook:
    rows, of_rows = np.concatenate(table), np.repeat(classes, table.shape[1])
    phase = phase_of(rows, phases)
    phases = phases[used := np.unique(phase)]
    whitenings = np.array(
        [scatter(rows[phase == at], of_rows[phase == at], classes.max() + 1)[1] for at in used]
    )
    summaries = [_summary(table[cases == case], phases, whitenings) for case in np.unique(cases)]
    medians, sizes = map(np.array, zip(*summaries, strict=True))
    kinds = classes[np.unique(cases, return_index=True)[1]]
    return Casebook(phases, whitenings, kinds, medians, sizes)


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
        for case in tried:
            own, distances = classes[cases == case][0], book.distances(table[cases == case])
            if np.isfinite(to_fellow := distances[book.classes == own].min()):
                yield _Trial(int(own), int(book.classes[distances.argmin()]), to_fellow + 1e-6)


def _is_late(classes: Indices) -> Indices:
    """1 for each window in the later half of its class's."""
    late = np.zeros_like(classes)
    for each, count in enumerate(np.bincount(classes)):
        late[classes == each] = 2 * np.arange(count) >= count
    return late
