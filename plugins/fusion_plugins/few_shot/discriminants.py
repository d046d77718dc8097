"""Linear discriminants that a crash or a landing among the examples does not throw."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fusion_core import Floats

from ..density_kmeans.neighbours import Ruler, nearest
from ..soundness import check_shapes
from .patches import Indices

_FREEDOM = 4  # of the Student's t that patches are taken to follow
_SHRINKAGE = 0.1
_PRIOR = 3  # patches at the common centre, which every class begins with
_REACH = 2.0  # standard deviations beyond which a level no longer pulls a phase's centre
_FEWEST_ROWS = 100  # for each further phase
_TEMPERATURE = 4.0  # the features are far from independent, so their odds are overstated


def find_phases(levels: Floats, most: int, seed: int) -> Floats:
    """(phase, level): the centres of what the aircraft was doing, such as hovering or resting."""
    from sklearn.cluster import KMeans

    points = levels.clip(-_REACH, _REACH)
    count = min(most, len(np.unique(points.round(3), axis=0)), 1 + len(points) // _FEWEST_ROWS)
    centres = KMeans(count, n_init=2, random_state=seed).fit(points).cluster_centers_
    return np.asarray(centres[np.unique(phase_of(points, centres))])


def phase_of(rows: Floats, phases: Floats) -> Indices:
    levels = rows[:, : phases.shape[1]].clip(-_REACH, _REACH)
    return nearest(levels, phases)[0]


def scatter(rows: Floats, classes: Indices, count: int) -> tuple[Floats, Floats]:
    """Each class's centre, and a matrix that whitens a usual row's offset from its own.

    The rows should be standardised, and have no gaps.
    """
    members, weights, width = np.eye(count)[classes], np.ones(len(rows)), rows.shape[1]
    for _ in range(2):
        common = np.average(rows, 0, weights)
        shares = members.T * weights
        centres = common + shares @ (rows - common) / (shares.sum(axis=1, keepdims=True) + _PRIOR)
        offsets = rows - centres[classes]
        covariance = (offsets.T * weights) @ offsets / weights.sum()
        covariance += np.diag(_SHRINKAGE * np.diag(covariance) + 1e-5)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        squares = ((offsets @ whitening) ** 2).sum(axis=1) + 1e-12
        weights = (_FREEDOM + width) / (_FREEDOM + width * squares / np.median(squares))
    return centres, whitening * np.sqrt(width / max(np.median(squares), 1.0))


@dataclass(frozen=True)
class Discriminants:
    """One for each phase."""

    phases: Floats  # (phase, level)
    centres: Floats  # (phase, class, feature), whitened
    whitenings: Floats  # (phase, feature, feature)

    def __post_init__(self) -> None:
        shapes = {"centres": "phase class feature", "whitenings": "phase feature feature"}
        check_shapes("the discriminants", vars(self), phases="phase level", **shapes)

    @staticmethod
    def fitted(rows: Floats, classes: Indices, phases: Floats) -> Discriminants:
        phase = phase_of(rows, phases)
        each = (phase == at for at in range(len(phases)))
        fits = [scatter(rows[own], classes[own], classes.max() + 1) for own in each]
        return Discriminants(
            phases,
            np.array([centres @ whitening for centres, whitening in fits]),
            np.array([whitening for _, whitening in fits], np.float32),
        )

    def chances(self, rows: Floats) -> Floats:
        """(row, class)."""
        phase = phase_of(rows, self.phases)
        squares = np.empty((len(rows), self.centres.shape[1]))
        for at, (centres, whitening) in enumerate(zip(self.centres, self.whitenings, strict=True)):
            squares[phase == at] = Ruler(centres).squares(rows[phase == at] @ whitening).clip(0)
        relative = (_FREEDOM + squares) / (_FREEDOM + squares.min(axis=1, keepdims=True))
        odds = relative ** (-(_FREEDOM + rows.shape[1]) / 2 / _TEMPERATURE)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
