"""Few-shot diagnosis as a scikit-learn estimator."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

import fusion_core as fc

from .diagnoser import FEWEST_EXAMPLES, Diagnoser, Distance, Examined, Method, Training
from .patches import SHORTEST


class FewShotDiagnoser(fc.Saveable, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Names the fault in windows of shape (n, time, channels). Values may be missing.

    `method="paper"` is the Siamese CNN-LSTM, `"siamese"` the same without its LSTM, and
    `"prototypical"` a prototypical network. They take a `distance`, and train for `epochs`.

    `diagnose` judges the windows of one flight or event together, and may answer "unknown". With
    `reject`, so may `predict` for each window, and its answers are then text.
    """

    def __init__(
        self,
        method: Method = "ensemble",
        *,
        distance: Distance | None = None,
        epochs: int = 100,
        reject: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.distance = distance
        self.epochs = epochs
        self.reject = reject
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        tags.input_tags.two_d_array = False
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each window's flight. From it come the similar cases, and how far
        flights with the same fault may differ."""
        check_scalar(self.epochs, "epochs", Integral, min_val=1)
        options = {"method": get_args(Method), "distance": (None, *get_args(Distance))}
        for name, choices in options.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}. Choose from {choices}.")
        windows, labels = _windows(X), column_or_1d(y, warn=True)
        flights = labels if groups is None else column_or_1d(groups)
        check_consistent_length(windows, labels, flights)
        kinds, classes = _classes(labels)
        names = np.full(len(labels), "") if groups is None else flights
        origins = [fc.Case(str(n), 0.0, 0.0, str(k)) for n, k in zip(names, labels, strict=True)]
        seed = int(check_random_state(self.random_state).randint(2**30))
        how = Training(self.method, self.distance, self.epochs, seed)
        recordings = np.unique(flights, return_inverse=True)[1]
        self.learned_ = vars(Diagnoser.fitted(windows, classes, origins, recordings, how))
        self.classes_, self.window_shape_ = kinds, list(windows.shape[1:])
        return self

    def predict_proba(self, X: ArrayLike) -> fc.Floats:
        """The chance of each of `classes_`, given that it is one of them."""
        found = self._examined(X)
        # A window at rest says little, however sure the classifier is of it.
        trust = (2 * found.weights[:, None]).clip(1e-6, 1)
        return np.asarray(trust * found.chances + (1 - trust) / len(self.classes_))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        found = self._examined(X)
        if not self.reject:
            return np.asarray(self.classes_[found.chances.argmax(axis=1)])
        windows = (found.only(slice(at, at + 1)) for at in range(len(found.chances)))
        return np.array([self._diagnosis(window).label for window in windows])

    def diagnose(self, X: ArrayLike) -> fc.Diagnosis:
        """One `label` (as text), `confidence` and list of `similar` cases for all the windows."""
        return self._diagnosis(self._examined(X))

    def _diagnosis(self, found: Examined) -> fc.Diagnosis:
        return fc.Diagnosis.of(Diagnoser(**self.learned_).opinion(found))

    def _examined(self, X: ArrayLike) -> Examined:
        check_is_fitted(self)
        if list((windows := _windows(X)).shape[1:]) != self.window_shape_:
            raise ValueError(
                "Each window has {} samples of {} channels, but it was fitted on {} of {}.".format(
                    *windows.shape[1:], *self.window_shape_
                )
            )
        return Diagnoser(**self.learned_).examine(windows)


def _windows(X: ArrayLike) -> fc.Floats:
    windows = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", allow_nd=True)
    if windows.ndim != 3 or windows.shape[1] < SHORTEST or not windows.shape[2]:
        raise ValueError(
            f"X has the shape {windows.shape}. Give windows as (n, time, channels), each at least "
            f"{SHORTEST} samples long."
        )
    return np.asarray(windows)


def _classes(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    check_classification_targets(labels)
    kinds, classes, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(kinds) < 2:
        raise ValueError(
            f"All the examples are of one class, '{kinds[0]}'. Give at least two classes, such as "
            "healthy and one fault."
        )
    if counts.min() < FEWEST_EXAMPLES:
        raise ValueError(
            f"Too few examples: '{kinds[counts.argmin()]}' has only one window. Give at least "
            f"{FEWEST_EXAMPLES} of each class, and 10 if you can."
        )
    return kinds, classes
