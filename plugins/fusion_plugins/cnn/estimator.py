"""A scikit-learn classifier of pictures."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from . import network
from .backbone import Backbone
from .textures import Vocabulary

Images = list[NDArray[np.uint8]]

_LANDMARKS = 1000  # pictures that the kernel compares with, so that cost stays linear beyond
_SHARPNESS = 4.0  # log odds for a full vote of the regression


class FrameClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classifies uint8 RGB images: an array `(n, height, width, 3)`, or a list of any sizes.

    The `kernel` method describes each picture by its textures, or by a pretrained `backbone` (a
    name or a folder), and fits a kernel ridge regression. `paper` trains the paper's CNN, to
    which `epochs` and `learning_rate` belong.
    """

    def __init__(
        self,
        *,
        method: Literal["kernel", "paper"] = "kernel",
        backbone: str | Path | None = None,
        epochs: int = 30,
        learning_rate: float = 0.003,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.backbone = backbone
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike) -> Self:
        if self.method not in ("kernel", "paper"):
            raise ValueError(f"method must be 'kernel' or 'paper', not {self.method!r}.")
        if self.method == "paper" and self.backbone:
            raise ValueError("The paper's network takes no backbone. Leave out one or the other.")
        images = _checked(X)
        check_consistent_length(images, y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("FrameClassifier needs images of at least two classes.")
        (self._fit_network if self.method == "paper" else self._fit_kernel)(images, labels)
        return self

    def predict_proba(self, X: Iterable[ArrayLike]) -> NDArray[np.float64]:
        check_is_fitted(self)
        images = _checked(X)
        if self.method == "paper":
            batches = network.in_batches(network.shrink(images))
            scores = network.logits(self.weights_, map(_centred, batches))
        else:
            scores = _SHARPNESS * self.head_.predict(self.describer_.describe(images))
        return np.asarray(softmax(scores.reshape(len(images), -1).astype(float), axis=1))

    def predict(self, X: Iterable[ArrayLike]) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _fit_kernel(self, images: Images, labels: NDArray[np.intp]) -> None:
        seed, name = self.random_state, self.backbone
        self.describer_ = Backbone.named(name) if name else Vocabulary.of(images, seed)
        self.head_ = fit_head(self.describer_.describe(images), labels, bool(name), seed)

    def _fit_network(self, images: Images, labels: NDArray[np.intp]) -> None:
        small, batches = network.shrink(images), -(-len(images) // network.BATCH)
        random = np.random.default_rng(self.random_state)

        def lessons() -> Iterator[tuple[network.Pictures, NDArray[np.intp]]]:
            while True:
                for rows in np.array_split(random.permutation(len(small)), batches):
                    yield _centred(small[rows]), labels[rows]

        steps, shapes = self.epochs * batches, network.paper(len(self.classes_))
        self.weights_ = network.train(
            shapes, lessons(), network.softmax_loss, steps, self.learning_rate, self.random_state
        )


def fit_head(
    features: NDArray[np.float32], labels: NDArray[np.intp], rescale: bool, seed: int
) -> Any:
    """Ridge regression through a Gaussian kernel as wide as the features are spread."""
    scaler = StandardScaler(with_std=rescale)
    spread = float(scaler.fit_transform(features).var(axis=0).sum()) or 1.0
    landmarks = min(len(features), _LANDMARKS)
    kernel = Nystroem(gamma=1 / spread, n_components=landmarks, random_state=seed)
    targets = np.eye(labels.max() + 1)[labels]
    return make_pipeline(scaler, kernel, Ridge(0.03)).fit(features, targets)


def _checked(X: Iterable[ArrayLike]) -> Images:
    images = [np.ascontiguousarray(image) for image in X]
    for image in images:
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
            raise ValueError(
                "Expected uint8 RGB images (n, height, width, 3), but one of them is "
                f"{image.dtype} {image.shape}."
            )
    return images


def _centred(images: NDArray[np.uint8]) -> network.Pictures:
    pictures = images.astype(np.float32)
    return np.asarray((pictures - pictures.mean(axis=(1, 2), keepdims=True)) / 32, np.float32)
