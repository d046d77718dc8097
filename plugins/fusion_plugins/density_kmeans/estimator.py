"""Density-seeded K-means as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from fusion_core import Floats

from .cells import Cells
from .clustering import cluster, even_sample, least_sparseness, times_remote
from .neighbours import Indices, nearest

_PRECISIONS = np.float64, np.float32  # a table of either is not copied
_MOST_REFERENCE, _PIECE = 40_000, 65_536  # rows
_LOCAL = 0.9  # the neighbours' say, against the whole table's, in what density is usual
_MOST, _FURTHER = 0.9, 1.25  # an ordinary row may be so much further from its centre than most


class DensityKMeans(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """K-means seeded at the densest points, and the outliers that it finds. Nothing is random.

    Parameters: `n_clusters` (K; None stops when the densest point left is below the mean
    density), `n_neighbors` (t), `delta` (δ, the most points that one seed removes), `eta` (η;
    None is half of the iterations), and `max_samples`. Up to that many rows, this is the published
    method exactly. A larger table's centres are found on that many, spread evenly, and its
    densities from an approximate search among up to 40,000.

    Learned: `cluster_centers_`, `n_iter_`, and for each training row `labels_`, `density_`,
    `anomaly_degree_` (E) and `outliers_` (E ≥ η, the published rule). That rule flags a large
    share of any data, so `predict` thresholds a continuous score instead, which `scores_` has for
    the training rows: how much thinner the data lies at a point than at its neighbours, or how much
    further from its centre it is than most, whichever is more.
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int = 10,
        delta: int | None = None,
        eta: int | None = None,
        max_samples: int = 1024,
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
        fewest = max(2, self.n_clusters or 0)
        points = validate_data(self, X, dtype=_PRECISIONS, ensure_min_samples=fewest)
        sample = _rows(points, sampled := even_sample(len(points), self.max_samples))
        self.clustering_, iterations = cluster(
            sample, self.n_clusters, self.n_neighbors, self.delta
        )
        self.cluster_centers_, self.n_iter_ = self.clustering_.centres, len(iterations)
        self.labels_ = nearest(points, self.cluster_centers_)[0]
        # A few outliers that lie together may have a centre of their own.
        sizes = np.bincount(self.labels_[sampled], minlength=len(self.cluster_centers_))
        self.populous_ = sizes >= min(self.n_neighbors / 2, sizes.max())
        self.ordinary_reach_ = _FURTHER * (np.quantile(self._remoteness(sample), _MOST) or 1.0)
        sparse, around = self._fit_density(points)
        self.scores_ = self._scored(points, sparse, around)
        self.density_ = 1 / sparse
        self.anomaly_degree_ = np.zeros(len(points), int)
        for rows in _pieces(np.flatnonzero(sparse * self.mean_density_ > 1 + 1e-12)):
            self.anomaly_degree_[rows] = times_remote(_rows(points, rows), iterations)
        self.outliers_ = self.anomaly_degree_ >= (self.eta or -(-self.n_iter_ // 2))
        lower, upper = np.quantile(self.scores_, [0.25, 0.75])
        self.offset_ = float(lower - 3 * (upper - lower))  # Tukey's outer fence
        return self

    def score_samples(self, X: ArrayLike) -> Floats:
        """Lower for outliers; about −1 for an ordinary point."""
        check_is_fitted(self)
        points = validate_data(self, X, dtype=_PRECISIONS, reset=False)
        return self._scored(points, *self._sparseness(points, np.arange(len(points))))

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """−1 for an outlier and 1 for any other point."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def _fit_density(self, points: Floats) -> Floats:
        """Returns the `_sparseness` of all the rows."""
        chosen = even_sample(len(points), max(_MOST_REFERENCE, self.max_samples))
        reference = _rows(points, chosen)
        self.cells_ = Cells.of(reference, self.clustering_.neighbours, self.max_samples)
        index, distance = self.cells_.neighbours(reference)
        self.least_sparseness_ = least_sparseness(own := distance.mean(axis=1))
        self.sparseness_ = np.maximum(own, self.least_sparseness_)
        self.mean_density_ = float(np.mean(1 / self.sparseness_))
        found, rest = np.empty((2, len(points))), np.delete(np.arange(len(points)), chosen)
        found[:, chosen] = self.sparseness_, self.sparseness_[index].mean(axis=1)
        found[:, rest] = self._sparseness(points, rest)
        return found

    def _sparseness(self, points: Floats, which: Indices) -> Floats:
        """(2, row): the mean distance to its neighbours, and the mean of theirs."""
        found = [np.empty((2, 0))]
        for rows in _pieces(which):
            index, distance = self.cells_.neighbours(_rows(points, rows))
            own = np.maximum(distance.mean(axis=1), self.least_sparseness_)
            found.append(np.array([own, self.sparseness_[index].mean(axis=1)]))
        return np.hstack(found)

    def _scored(self, points: Floats, sparse: Floats, around: Floats) -> Floats:
        """Outliers that lie together are dense, but remote."""
        usual = _LOCAL * around + (1 - _LOCAL) * np.median(self.sparseness_)
        return np.asarray(
            -np.maximum(sparse / usual, self._remoteness(points) / self.ordinary_reach_)
        )

    def _remoteness(self, points: Floats) -> Floats:
        own, distance = nearest(points, self.cluster_centers_[self.populous_])
        return np.asarray(distance / self.clustering_.radii[self.populous_][own])


def _pieces(rows: Indices) -> Iterator[Indices]:
    return (rows[start : start + _PIECE] for start in range(0, len(rows), _PIECE))


def _rows(points: Floats, rows: Indices) -> Floats:
    return np.asarray(points[rows], np.float64)
