"""Density-seeded K-means on what the flight condition does not explain."""

from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt

import fusion_core as fc

from .clustering import Clustering, cluster, even_sample

# Not 0, or rounding would decide which rows count, and one more moves the whole sample.
_STILL = 1e-9


class DensityKMeansDetector(fc.Detector):
    """Flags a pattern of shifted residuals that is far from every cluster of healthy ones."""

    name = "density_kmeans"
    needs = fc.Needs(derivers=("departures",))

    def __init__(
        self,
        clusters: PositiveInt | None = None,
        neighbours: PositiveInt = 10,
        delta: PositiveInt | None = None,
        max_samples: Annotated[int, Field(ge=2)] = 2048,
    ) -> None:
        self.clusters, self.neighbours, self.delta = clusters, neighbours, delta
        self.max_samples = max_samples

    def fit(self, baseline: fc.Baseline) -> None:
        points = np.concatenate([_shifts(block).values for block in baseline])
        points = points[(np.abs(points) > _STILL).any(axis=1)]
        if len(points) <= self.neighbours:
            raise fc.NothingToLearn("the baseline is too short")
        sample = np.nan_to_num(points[even_sample(len(points), self.max_samples)])
        self.clustering_ = vars(cluster(sample, self.clusters, self.neighbours, self.delta)[0])

    def score(self, block: fc.Block) -> fc.Scores:
        clustering, shifts = Clustering(**self.clustering_), _shifts(block)
        # A missing channel sits at 0, where it is as expected and adds no distance.
        points = np.nan_to_num(shifts.values)
        nearest, remoteness = clustering.remoteness(points)
        # A lone point stays unusual, even as a cluster's centre.
        both = np.sqrt(clustering.thinness(points) * np.maximum(remoteness, 1.0))
        parts = np.abs(shifts.values - clustering.centres[nearest])
        return fc.Scores(np.where(np.isnan(parts).all(axis=1), np.nan, both), shifts.names, parts)


def _shifts(block: fc.Block) -> fc.Derived:
    return block.derived["departures"].tagged("short_shift")
