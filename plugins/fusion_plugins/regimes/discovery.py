"""From a table to its regimes: SNN-DBSCAN*, and the mending of its two habitual mistakes.

The SNN distance is blind to density and to scale. So it follows a thin trail of transitions from
one steady condition into the next, and it splits a long steady condition over trifles.
"""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from scipy.spatial import KDTree

from fusion_core import Floats

from .bounds import MOST_REGIMES
from .shared_neighbours import NOISE, Candidate, Labels, SharedNeighbours

MOST_SAMPLES, SHEAR = 1500, 0.05
_CROWD = 15  # neighbours whose mean distance measures how thinly the points lie
_VALLEY, _PLATEAU = 1.7, 1.5  # times thinner than at a peak
_TAIL, _TAIL_SHARE = 2.0, 0.15  # times thinner than a cluster's core, and of its points
_FEWEST = 10  # points in a regime
# In units of the whole table's spread:
_GRAIN = 0.02  # points that are closer count as no denser
_NEAR = 0.15  # centres that are closer are one regime


def best_candidate(
    points: Floats, k: int | None = None, ranks: Iterable[int] | None = None, shear: float = SHEAR
) -> Candidate:
    """The published method. Where no curve gives a candidate, all the points are one cluster."""
    size = len(points)
    k = min(k or max(round(0.77 * size**0.5), min(20, size // 4), 1), size - 1)
    ranks = ranks or np.unique(np.geomspace(2, max(2, k), 7).astype(int)).tolist()
    whole = Candidate(1, k, np.zeros(size, np.intp), 0.5)
    found = SharedNeighbours(points, k).candidates(ranks, shear)
    return max(found, key=lambda candidate: candidate.silhouette, default=whole)


def refined(points: Floats, labels: Labels, most: int = MOST_REGIMES) -> Labels:
    """A regime for every point, numbered from the largest."""
    points = (points - points.mean(axis=0)) / (np.sqrt(points.var(axis=0).sum()) or 1)
    labels = _merged(points, _by_density(points, labels), most)
    sizes = np.bincount(labels + 1)[1:]
    lasting = np.flatnonzero(sizes >= min(_FEWEST, len(points) // 20, sizes.max()))
    members = np.isin(labels, lasting)
    labels = np.searchsorted(lasting, labels)
    labels = labels[members][KDTree(points[members]).query(points)[1]]
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels), stable=True))[labels])


def _by_density(points: Floats, labels: Labels) -> Labels:
    """Each point's peak of density. A cluster is cut at a valley, and joined across a plateau."""
    distances, neighbours = KDTree(points).query(points, min(_CROWD, len(points)))
    thinness = np.hypot(distances.mean(axis=1), _GRAIN)[neighbours].mean(axis=1)
    labels, peaks = _without_tails(points, labels, thinness), np.full(len(points), NOISE)
    for point in np.argsort(thinness, stable=True):
        uphill = neighbours[point][peaks[neighbours[point]] != NOISE]
        kin = uphill if labels[point] == NOISE else uphill[labels[uphill] == labels[point]]
        if not len(kin) and labels[point] == NOISE:
            continue
        peaks[point] = peaks[kin[0]] if len(kin) else point
        greatest, *others = sorted({peaks[point], *peaks[uphill]}, key=thinness.__getitem__)
        for lesser in others:
            # Within a cluster a lesser peak must stand out. Another cluster need only be thinner.
            if labels[lesser] == labels[greatest]:
                joined = thinness[point] < _VALLEY * thinness[lesser]
            else:
                joined = thinness[point] < _PLATEAU * thinness[greatest]
            if joined:
                peaks[peaks == lesser] = greatest
    return np.where(labels == NOISE, NOISE, peaks)


def _without_tails(points: Floats, labels: Labels, thinness: Floats) -> Labels:
    """A thin part that lies to one side, as a climb does to a cruise, is a cluster of its own."""
    labels = labels.copy()
    for members in [labels == label for label in range(labels.max() + 1)]:
        tail = members & (thinness > _TAIL * np.quantile(thinness[members], 0.25))
        if tail.sum() > _TAIL_SHARE * members.sum():
            offset = points[tail].mean(axis=0) - points[members & ~tail].mean(axis=0)
            if np.linalg.norm(offset) > 2 * _NEAR:
                labels[tail] = labels.max() + 1
    return labels


def _merged(points: Floats, labels: Labels, most: int) -> Labels:
    """Clusters that hardly differ become one, and then Ward's cheapest pairs until few are left."""
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels[labels != NOISE])]
    centres = np.array([points[group].mean(axis=0) for group in groups])
    while len(groups) > 1:
        first, second = np.triu_indices(len(groups), 1)
        cost = np.linalg.norm(centres[first] - centres[second], axis=1)
        if cost.min() < _NEAR:
            pair = cost.argmin()
        elif len(groups) > most:
            sizes = np.array([*map(len, groups)])
            pair = (cost**2 / (1 / sizes[first] + 1 / sizes[second])).argmin()
        else:
            break
        kept, lost = first[pair], second[pair]
        groups[kept] = np.append(groups[kept], groups.pop(lost))
        centres[kept] = points[groups[kept]].mean(axis=0)
        centres = np.delete(centres, lost, axis=0)
    merged = np.full(len(points), NOISE)
    for number, group in enumerate(groups):
        merged[group] = number
    return merged
