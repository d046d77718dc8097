"""Density-seeded K-means as a scikit-learn estimator."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from fusion_core import Floats

from .clustering import cluster, even_sample, outlyingness
from .neighbours import nearest


class DensityKMeans(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """K-means seeded at the densest points, and the outliers that it finds. Nothing is random.

    Parameters: `n_clusters` (K; None stops when the densest point left is below the mean
    density), `n_neighbors` (t), `delta` (δ, the most points that one seed removes), `eta` (η;
    None is half of the iterations), and `max_samples` (larger tables are fitted on this many
    rows, spread evenly).

    Learned: `cluster_centers_`, `n_iter_`, and for each training row `labels_`, `density_`,
    `anomaly_degree_` (E) and `outliers_` (E ≥ η, the published rule). That rule flags a large
    share of any data, so `predict` thresholds the continuous score instead.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int = 10,
        delta: int | None = None,
        eta: int | None = None,
        max_samples: int = 2048,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.delta = delta
        self.eta = eta
        self.max_samples = max_samples

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        for name, value in self.get_params().items():
            if value is not None:
                check_scalar(value, name, Integral, min_val=2 if name == "max_samples" else 1)
        points = validate_data(
            self, X, dtype=np.float64, ensure_min_samples=max(2, self.n_clusters or 0)
        )
        sample = points[even_sample(len(points), self.max_samples)]
        self.clustering_, iterations = cluster(
            sample, self.n_clusters, self.n_neighbors, self.delta
        )
        self.cluster_centers_, self.n_iter_ = self.clustering_.centres, len(iterations)
        self.labels_, thinness, remoteness = self.clustering_.ratios(points)
        self.density_ = self.clustering_.mean_density / thinness
        self.anomaly_degree_ = np.zeros(len(points), int)
        thin = np.flatnonzero(thinness > 1 + 1e-12)
        for centres, radii in iterations:
            labels, distance = nearest(points[thin], centres)
            self.anomaly_degree_[thin] += distance > radii[labels] * (1 + 1e-12)
        self.outliers_ = self.anomaly_degree_ >= (self.eta or -(-self.n_iter_ // 2))
        lower, upper = np.quantile(outlyingness(thinness, remoteness), [0.25, 0.75])
        self.offset_ = -float(upper + 3 * (upper - lower))  # Tukey's outer fence
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """Lower for outliers; about −1 for an ordinary point."""
        check_is_fitted(self)
        points = validate_data(self, X, dtype=np.float64, reset=False)
        return -outlyingness(*self.clustering_.ratios(points)[1:])

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """−1 for an outlier and 1 for any other point."""
        return np.where(self.decision_function(X) < 0, -1, 1)
