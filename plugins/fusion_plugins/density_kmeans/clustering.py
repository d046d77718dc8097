"""The method itself: seed by density, iterate as Lloyd does, and count each point's anomalies.

After 顏世東 and 楊望燦, the paper that defines Distributed On-the-fly Decision, section 3.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fusion_core import Floats

from ..soundness import check_count, check_shapes
from .neighbours import Indices, Ruler, nearest, neighbours

Iterations = list[tuple[Floats, Floats]]  # the centres and radii in each

MOST_CLUSTERS = 64  # when their number is left to the data
_MOST_ITERATIONS = 300


@dataclass(frozen=True)
class Clustering:
    centres: Floats
    radii: Floats  # each cluster's mean distance from its centre
    reference: Floats  # the points that density is measured against
    neighbours: int
    mean_density: float
    least_sparseness: float  # keeps the density of repeated points finite

    def __post_init__(self) -> None:
        shapes = {"centres": "cluster column", "radii": "cluster", "reference": "point column"}
        check_shapes("a clustering", vars(self), **shapes, mean_density="", least_sparseness="")
        check_count("the number of neighbours", self.neighbours, len(self.reference) - 1)

    def thinness(self, points: Floats) -> Floats:
        """The paper's first test, as a ratio that it wants above 1: the mean density over each
        point's, which is the inverse of its mean distance to its neighbours."""
        sparse = neighbours(points, self.reference, self.neighbours)[1].mean(axis=1)
        return np.asarray(np.maximum(sparse, self.least_sparseness) * self.mean_density)

    def remoteness(self, points: Floats) -> tuple[Indices, Floats]:
        """Each point's cluster, and the second test: its distance over the cluster's radius."""
        cluster, distance = nearest(points, self.centres)
        return cluster, distance / self.radii[cluster]


def even_sample(count: int, most: int) -> Indices:
    """At most `most` row numbers, with no randomness and no period to beat against the data's."""
    if count <= most:
        return np.arange(count)
    strata = np.arange(most + 1) * count // most
    golden = np.arange(most) * 0.6180339887498949 % 1
    return np.asarray(strata[:-1] + golden * np.diff(strata), np.intp)


def cluster(
    points: Floats, clusters: int | None, count: int, delta: int | None
) -> tuple[Clustering, Iterations]:
    """`count` is the neighbours that a point's density is taken from."""
    count = min(count, len(points) - 1)
    sparse = neighbours(points, points, count)[1].mean(axis=1)
    least = least_sparseness(sparse)
    density = 1 / np.maximum(sparse, least)
    delta = delta or max(1, len(points) // clusters if clusters else round(len(points) ** 0.5) * 2)
    iterations = lloyd(points, points[_seeds(points, density, clusters, delta)], _MOST_ITERATIONS)
    centres, radii = iterations[-1]
    radii = np.maximum(radii, np.median(1 / density))  # a cluster of one has no radius of its own
    return Clustering(centres, radii, points, count, float(density.mean()), least), iterations


def least_sparseness(sparse: Floats) -> float:
    return float(sparse[sparse > 0].min()) if sparse.any() else 1e-12


def lloyd(points: Floats, centres: Floats, most: int) -> Iterations:
    ruler, iterations = Ruler(points), []
    for _ in range(most):
        squares = ruler.squares(centres)
        labels = squares.argmin(axis=0)
        sizes = np.bincount(labels, minlength=len(centres))
        distance = np.sqrt(squares[labels, np.arange(len(points))].clip(0))
        radii = np.bincount(labels, distance, len(centres)) / np.maximum(sizes, 1)
        iterations.append((centres, radii))
        sums = (labels == np.arange(len(centres))[:, None]).astype(float) @ points
        moved = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    return iterations


def times_remote(points: Floats, iterations: Iterations) -> Indices:
    """In how many iterations each point lay beyond its cluster's radius."""
    centres, radii = map(np.array, zip(*iterations, strict=True))
    ruler, times = Ruler(np.concatenate(centres)), np.empty(len(points), np.intp)
    noise = 1e-12 * ruler.table[:, -1].reshape(radii.shape)
    beyond = radii**2 * (1 + 1e-9) + noise  # both of a pair lie at its radius exactly
    for rows in ruler.pieces(len(points)):
        squares = ruler.squares(points[rows]).reshape(-1, *radii.shape)
        own = squares.argmin(axis=2, keepdims=True)
        reached = np.take_along_axis(squares, own, 2)[..., 0]
        times[rows] = (reached > beyond[np.arange(len(radii)), own[..., 0]]).sum(axis=1)
    return times


def _seeds(points: Floats, density: Floats, clusters: int | None, delta: int) -> list[int]:
    # Rounded, so that points of equal density are taken in row order on every machine.
    remaining = np.argsort(-(density / density.max()).round(10), kind="stable")
    seeds: list[int] = []
    while len(remaining) and len(seeds) < (clusters or MOST_CLUSTERS):
        if seeds and clusters is None and density[remaining[0]] < density.mean():
            break
        seeds.append(int(remaining[0]))
        offsets = points[remaining]
        offsets -= points[remaining[0]]
        squares = np.einsum("ij,ij->i", offsets, offsets)
        reach = np.partition(squares, delta)[delta] if delta < len(squares) else np.inf
        remaining = remaining[(squares >= reach) & (squares > 0)]
    return seeds
