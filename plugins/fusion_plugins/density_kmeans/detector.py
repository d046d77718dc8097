"""Density-seeded K-means on what the flight condition does not explain."""

from __future__ import annotations

import numpy as np
from pydantic import PositiveFloat, PositiveInt

import fusion_core as fc

from .clustering import Clustering, cluster, even_sample, outlyingness


class DensityKMeansDetector(fc.Detector):
    """Flags residuals that lie in a thin region, far from every cluster of healthy ones."""

    name = "density_kmeans"
    needs = fc.Needs(derivers=("residuals",))

    def __init__(
        self,
        clusters: PositiveInt | None = None,
        neighbours: PositiveInt = 10,
        delta: PositiveInt | None = None,
        max_samples: PositiveInt = 2048,
        window: PositiveFloat = 4.0,
    ) -> None:
        self.clusters, self.neighbours, self.delta = clusters, neighbours, delta
        self.max_samples = max_samples
        self.history = window

    def fit(self, baseline: fc.Baseline) -> None:
        features = np.concatenate([self._features(block)[block.lead :] for block in baseline])
        features = features[~np.isnan(features).all(axis=1)]
        if len(features) <= self.neighbours:
            raise fc.NothingToLearn("the baseline is too short")
        self.scale_ = np.sqrt((np.nan_to_num(features) ** 2).mean(axis=0)).clip(min=0.05)
        points = np.nan_to_num(features[even_sample(len(features), self.max_samples)] / self.scale_)
        self.clustering_ = vars(cluster(points, self.clusters, self.neighbours, self.delta)[0])

    def score(self, block: fc.Block) -> fc.Scores:
        clustering, features = Clustering(**self.clustering_), self._features(block) / self.scale_
        # A missing channel sits at 0, where it is as expected and adds no distance.
        nearest, thinness, remoteness = clustering.ratios(np.nan_to_num(features))
        total = np.where(np.isnan(features).all(axis=1), np.nan, outlyingness(thinness, remoteness))
        names = [channel.name for channel in block.derived["residuals"].channels]
        return fc.Scores(total, names, np.abs(features - clustering.centres[nearest]))

    def _features(self, block: fc.Block) -> fc.Floats:
        return fc.trailing_mean(block.derived["residuals"].values, block.steps(self.history))
