"""Fisher's discriminants, as further columns for trees, which can only cut along a column."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from fusion_core import Floats

_RIDGE = 1e-4  # of a column's variance


class FisherColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """For standardised columns. Unlike scikit-learn's, it takes constant ones and lone examples."""

    def fit(self, X: Floats, y: NDArray[np.intp]) -> Self:
        states, state_of = np.unique(y, return_inverse=True)
        means = np.array([X[y == state].mean(axis=0) for state in states])
        scatter = X - means[state_of]
        variances, axes = np.linalg.eigh(scatter.T @ scatter / len(X))
        whitening = axes / np.sqrt(np.abs(variances) + _RIDGE)
        apart = np.linalg.svd((means - means.mean(axis=0)) @ whitening, full_matrices=False).Vh
        self.directions_ = whitening @ apart[: len(states) - 1].T
        return self

    def transform(self, X: Floats) -> Floats:
        return np.asarray(X @ self.directions_)
