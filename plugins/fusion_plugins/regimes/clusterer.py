"""SNN-DBSCAN* as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import check_scalar
from sklearn.utils.validation import validate_data

from ..density_kmeans.clustering import even_sample
from ..density_kmeans.neighbours import nearest
from .bounds import MOST_REGIMES, ends, scaled
from .discovery import MOST_SAMPLES, SHEAR, best_candidate, refined


class SNNDBSCAN(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """DBSCAN on shared nearest neighbours, which picks its own Eps and MinPts. Nothing is random.

    Parameters: `n_neighbors` (k; None suits it to the rows), `min_pts` (the values of T to try;
    None is seven from 2 to k), `shear` (sr, the share of points that need not be core points),
    `scale` (divide each column by its range), and `max_samples` (a larger table is clustered on
    this many rows, spread evenly, and the rest go with the nearest of them).

    `refine=False` is the published method, which labels noise −1. Otherwise clusters are cut at
    valleys of density, those that hardly differ are joined, at most `max_clusters` are kept, and
    every row is given one.

    Learned: `labels_`, `n_clusters_`, and the winning `eps_`, `min_pts_` and `silhouette_`.
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        min_pts: Sequence[int] | None = None,
        shear: float = SHEAR,
        refine: bool = True,
        max_clusters: int = MOST_REGIMES,
        scale: bool = True,
        max_samples: int = MOST_SAMPLES,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.min_pts = min_pts
        self.shear = shear
        self.refine = refine
        self.max_clusters = max_clusters
        self.scale = scale
        self.max_samples = max_samples

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        check_scalar(self.shear, "shear", Real, min_val=0, max_val=1, include_boundaries="left")
        check_scalar(self.max_samples, "max_samples", Integral, min_val=2)
        check_scalar(self.max_clusters, "max_clusters", Integral, min_val=1)
        if self.n_neighbors is not None:
            check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        for rank in self.min_pts or ():
            check_scalar(rank, "min_pts", Integral, min_val=1)
        points = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        rows = even_sample(len(points), self.max_samples)
        if self.scale:
            points = scaled(points, ends(points[rows]))
        sample = points[rows]
        best = best_candidate(sample, self.n_neighbors, self.min_pts, self.shear)
        self.eps_, self.min_pts_, self.silhouette_ = best.eps, best.min_pts, best.silhouette
        labels = refined(sample, best.labels, self.max_clusters) if self.refine else best.labels
        self.labels_ = labels[nearest(points, sample)[0]]
        self.labels_[rows] = labels
        self.n_clusters_ = int(labels.max()) + 1
        return self
