"""The paper's CNN as a scikit-learn classifier of images."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from . import network


class FrameClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies uint8 RGB images, `(n, height, width, 3)`, after shrinking them to 64×64."""

    def __init__(
        self, *, epochs: int = 30, learning_rate: float = 0.003, random_state: int = 0
    ) -> None:
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        images = _shrunk(X)
        check_consistent_length(images, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("FrameClassifier needs images of at least two classes.")
        steps = self.epochs * -(-len(images) // network.BATCH)
        self.weights_ = network.train(
            self._batches(images, labels),
            steps,
            len(self.classes_),
            self.random_state,
            self.learning_rate,
        )
        return self

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        return np.asarray(softmax(network.logits(self.weights_, _centred(_shrunk(X))), axis=1))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _batches(
        self, images: NDArray[np.uint8], labels: NDArray[np.intp]
    ) -> Iterator[tuple[network.Pictures, NDArray[np.intp]]]:
        random = np.random.default_rng(self.random_state)
        while True:
            order = random.permutation(len(images))
            for rows in np.array_split(order, -(-len(order) // network.BATCH)):
                yield _centred(images[rows]), labels[rows]


def _shrunk(X: ArrayLike) -> NDArray[np.uint8]:
    images = np.asarray(X)
    if images.dtype != np.uint8 or images.ndim != 4 or images.shape[3] != 3:
        raise ValueError(
            f"Expected uint8 RGB images (n, height, width, 3), not {images.dtype} {images.shape}."
        )
    return network.shrink(images)


def _centred(images: NDArray[np.uint8]) -> network.Pictures:
    pictures = images.astype(np.float32)
    return np.asarray((pictures - pictures.mean(axis=(1, 2), keepdims=True)) / 32, np.float32)
