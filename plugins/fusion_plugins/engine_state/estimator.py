"""Engine-state recognition as a scikit-learn estimator."""

from __future__ import annotations

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import Tags, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fusion_core import Floats

from .fisher import FisherColumns
from .preprocessing import (
    SHORTEST_WINDOW,
    block_means,
    in_time_order,
    with_recent_past,
    without_isolated_outliers,
)

_TREES = {"forest": 60, "paper": 15}
_VARIANCE = 0.95
_MOST_ROWS = 20_000  # that one tree sees
_TABLE = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}


class EngineStateClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Names the state of each row of engine parameters. Values may be missing.

    `method="paper"` mends isolated outliers, averages over each second, scales to [0, 1], keeps
    the principal components with 95% of the variance, and grows 15 trees. `method="forest"`
    averages two random forests: one on each row, and one that also sees the second before it.

    `rate` is the rows in a second. Neighbouring rows are used only if they are in time order,
    which `ordered="auto"` tells from whether states last: the labels in `fit`, and the states of
    the single rows in `predict`. `classifier` takes the random forest's place.
    """

    def __init__(
        self,
        method: Literal["forest", "paper"] = "forest",
        *,
        rate: int = 4,
        ordered: bool | Literal["auto"] = "auto",
        classifier: Any = None,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.rate = rate
        self.ordered = ordered
        self.classifier = classifier
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        check_scalar(self.rate, "rate", Integral, min_val=1)
        for name, choices in {"method": (*_TREES,), "ordered": ("auto", True, False)}.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} is {getattr(self, name)!r}. Choose from {choices}.")
        rows, labels = validate_data(self, X, y, **_TABLE)
        self.classes_, states = _numbered(labels)
        self.ordered_ = self._is_ordered(states)
        if self.method == "paper" and self.ordered_:
            self.extent_ = np.ptp(np.nanquantile(rows, [0.01, 0.99], axis=0), axis=0)
            commonest = block_means(np.eye(len(self.classes_), dtype=bool)[states], self.rate)
            rows, states = self._seconds(rows), commonest.argmax(axis=1)
        self.pipeline_ = self._pipeline(len(rows)).fit(rows, states)
        if self.method == "forest" and self.ordered_:
            self.timed_pipeline_ = self._pipeline(len(rows)).fit(self._with_past(rows), states)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, **_TABLE)
        alone = self._chances(self.pipeline_, rows)
        if not (self.ordered_ and self._is_ordered(alone.argmax(axis=1))):
            return alone
        if self.method == "paper":
            seconds = self._chances(self.pipeline_, self._seconds(rows))
            return seconds[np.arange(len(rows)) // self.rate]
        # In a mean, the past cannot overrule a row that is beyond doubt.
        return (alone + self._chances(self.timed_pipeline_, self._with_past(rows))) / 2

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    @property
    def _window(self) -> int:
        return max(self.rate, SHORTEST_WINDOW)

    def _is_ordered(self, states: NDArray[np.intp]) -> bool:
        return in_time_order(states, self._window) if self.ordered == "auto" else self.ordered

    def _with_past(self, rows: Floats) -> Floats:
        return with_recent_past(rows, self._window)

    def _seconds(self, rows: Floats) -> Floats:
        return block_means(without_isolated_outliers(rows, self.extent_), self.rate)

    def _pipeline(self, rows: int) -> Pipeline:
        last = RandomForestClassifier(_TREES[self.method], random_state=self.random_state)
        last.max_samples = _MOST_ROWS if rows > _MOST_ROWS else None
        last = last if self.classifier is None else clone(self.classifier)
        if self.method == "paper":
            steps = MinMaxScaler(), PCA(_VARIANCE, svd_solver="full")
        else:
            steps = StandardScaler(), make_union("passthrough", FisherColumns())
        return make_pipeline(SimpleImputer(keep_empty_features=True), *steps, last)

    def _chances(self, pipeline: Pipeline, rows: Floats) -> Floats:
        chances = np.zeros((len(rows), len(self.classes_)))
        if hasattr(pipeline, "predict_proba"):
            chances[:, pipeline.classes_] = pipeline.predict_proba(rows)
        else:
            chances[np.arange(len(rows)), pipeline.predict(rows)] = 1
        return chances


def _numbered(labels: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels, sorted if they can be, and each row's place among them."""
    try:
        classes, states = np.unique(labels, return_inverse=True)
    except TypeError:
        places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
        return np.fromiter(places, object), np.array([places[label] for label in labels])
    if labels.dtype.kind == "f" and 2 * len(classes) > len(labels):  # a measurement, not states
        check_classification_targets(labels)
    return classes, states
