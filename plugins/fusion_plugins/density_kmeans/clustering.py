"""The method itself: seed by density, iterate as Lloyd does, and count each point's anomalies.

After 顏世東 and 楊望燦, the paper that defines Distributed On-the-fly Decision, section 3.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

from .neighbours import nearest, sparseness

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

    def ratios(self, points: Floats) -> tuple[NDArray[np.intp], Floats, Floats]:
        """Each point's cluster and the paper's two tests as ratios, which it wants both above 1:
        the mean density over the point's, and its distance over its cluster's mean distance."""
        cluster, distance = nearest(points, self.centres)
        sparse = sparseness(points, self.reference, self.neighbours)
        thinness = np.maximum(sparse, self.least_sparseness) * self.mean_density
        return cluster, thinness, distance / self.radii[cluster]


def outlyingness(thinness: Floats, remoteness: Floats) -> Floats:
    """One continuous score from both ratios. A lone point stays unusual as a cluster's centre."""
    return np.sqrt(thinness * np.maximum(remoteness, 1.0))


def even_sample(count: int, most: int) -> NDArray[np.intp]:
    """At most `most` row numbers, with no randomness and no period to beat against the data's."""
    if count <= most:
        return np.arange(count)
    strata = np.arange(most + 1) * count // most
    golden = np.arange(most) * 0.6180339887498949 % 1
    return np.asarray(strata[:-1] + golden * np.diff(strata), np.intp)


def cluster(
    points: Floats, clusters: int | None, neighbours: int, delta: int | None
) -> tuple[Clustering, list[tuple[Floats, Floats]]]:
    """The clustering, and each iteration's centres and radii."""
    neighbours = min(neighbours, len(points) - 1)
    sparse = sparseness(points, points, neighbours)
    least = float(sparse[sparse > 0].min()) if sparse.any() else 1e-12
    density = 1 / np.maximum(sparse, least)
    delta = delta or max(1, len(points) // clusters if clusters else round(len(points) ** 0.5) * 2)
    centres = points[_seeds(points, density, clusters, delta)]
    iterations = []
    for _ in range(_MOST_ITERATIONS):
        labels, distance = nearest(points, centres)
        sizes = np.bincount(labels, minlength=len(centres))
        radii = np.bincount(labels, distance, len(centres)) / np.maximum(sizes, 1)
        iterations.append((centres, radii))
        sums = np.stack([np.bincount(labels, column, len(centres)) for column in points.T], axis=1)
        moved = np.where(sizes[:, None] > 0, sums / np.maximum(sizes, 1)[:, None], centres)
        if np.array_equal(moved, centres):
            break
        centres = moved
    centres, radii = iterations[-1]
    radii = np.maximum(radii, np.median(1 / density))  # a cluster of one has no radius of its own
    return Clustering(centres, radii, points, neighbours, float(density.mean()), least), iterations


def _seeds(points: Floats, density: Floats, clusters: int | None, delta: int) -> list[int]:
    # Rounded, so that points of equal density are taken in row order on every machine.
    remaining = np.argsort(-(density / density.max()).round(10), kind="stable")
    seeds: list[int] = []
    while len(remaining) and len(seeds) < (clusters or MOST_CLUSTERS):
        if seeds and clusters is None and density[remaining[0]] < density.mean():
            break
        seeds.append(int(remaining[0]))
        distance = np.linalg.norm(points[remaining] - points[remaining[0]], axis=1)
        radius = np.partition(distance, delta)[delta] if delta < len(distance) else np.inf
        remaining = remaining[(distance >= radius) & (distance > 0)]
    return seeds
