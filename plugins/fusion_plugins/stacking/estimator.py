"""Fault prediction by stacking, as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

import fusion_core as fc

from ..soundness import require
from .cleaning import Gaps, Outliers, cleaned, fit_cleaning
from .columns import as_numbers, vocabulary
from .history import trends_by_group
from .kernel_pca import components, fit_components
from .learner import Codes, Learner, State, moments
from .networks import CNN, MLP
from .operating_points import against_points, find_points
from .pooling import LOGISTIC
from .splits import check_enough, deal
from .svm import SVM
from .trees import EXTRA_TREES, FOREST, XGBOOST

_FINALS = {"logistic": LOGISTIC, "xgboost": XGBOOST}
_BASES = {"cnn": CNN, "mlp": MLP, "forest": FOREST}
_BASES |= {"extra_trees": EXTRA_TREES, "xgboost": XGBOOST, "svm": SVM}
_METHODS: dict[str, dict[str, Any]] = {
    "default": {
        "operating_points": True,
        "outliers": "compress",
        "gaps": "regression",
        "kernel_pca": False,
        "bases": ("mlp", "forest", "extra_trees", "xgboost", "svm"),
        "final": "logistic",
    },
    "paper": {
        "operating_points": False,
        "outliers": "replace",
        "gaps": "normal",
        "kernel_pca": True,
        "bases": ("cnn", "mlp", "forest"),
        "final": "xgboost",
    },
}
_TABLE = {"dtype": None, "ensure_all_finite": False}


class StackedFaultPredictor(ClassifierMixin, fc.Saveable, BaseEstimator):  # type: ignore[misc]
    """Gives each row's chance of each class. Cells may be numbers, words or gaps.

    Base models are fitted on three folds, and their held-out chances train a final model. Options
    left at None follow `method`; `"paper"` is the published stack.

    `groups` names each row's engine or recording, which the folds then keep whole. With `history`,
    a row is also judged by that many rows up to it in its group, so `predict` needs `groups` too.
    `held_out_` has the training rows' chances from models that saw none of their fold.
    """

    def __init__(
        self,
        method: Literal["default", "paper"] = "default",
        *,
        history: int = 0,
        operating_points: bool | None = None,
        outliers: Outliers | None = None,
        gaps: Gaps | None = None,
        kernel_pca: bool | None = None,
        bases: Sequence[str] | None = None,
        final: Literal["logistic", "xgboost"] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.history = history
        self.operating_points = operating_points
        self.outliers = outliers
        self.gaps = gaps
        self.kernel_pca = kernel_pca
        self.bases = bases
        self.final = final
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        plan, seed = self._plan(), int(check_random_state(self.random_state).randint(2**30))
        table, labels = validate_data(self, X, y, **_TABLE)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        units = self._numbered(groups, table)
        check_enough(self.classes_, classes, units)
        rows, folds = self._fit_preparation(table, units, plan, seed), deal(classes, units)
        bases, final = {name: _BASES[name] for name in plan["bases"]}, _FINALS[plan["final"]]
        votes = np.hstack([_held_out(it, rows, classes, folds, seed) for it in bases.values()])
        self.held_out_ = _held_out(final, votes, classes, folds, seed)
        self.bases_ = {name: base.fit(rows, classes, seed) for name, base in bases.items()}
        self.final_ = {"name": plan["final"], **final.fit(votes, classes, seed)}
        return self

    def base_chances(self, X: ArrayLike, groups: ArrayLike | None = None) -> dict[str, fc.Floats]:
        """What each base model says by itself."""
        check_is_fitted(self, "final_")
        table = validate_data(self, X, reset=False, **_TABLE)
        rows = self._features(as_numbers(table, self.words_), self._numbered(groups, table))
        rows = cleaned(self.cleaning_, rows)
        rows = components(self.components_, rows) if self.components_ else rows
        return {name: _BASES[name].chances(state, rows) for name, state in self.bases_.items()}

    def predict_proba(self, X: ArrayLike, groups: ArrayLike | None = None) -> fc.Floats:
        votes = np.hstack([*self.base_chances(X, groups).values()])
        return _FINALS[self.final_["name"]].chances(self.final_, votes)

    def predict(self, X: ArrayLike, groups: ArrayLike | None = None) -> NDArray[Any]:
        likeliest = self.predict_proba(X, groups).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _plan(self) -> dict[str, Any]:
        check_scalar(self.history, "history", Integral, min_val=0)
        _check_choice("method", self.method, _METHODS)
        given = {name: it for name, it in self.get_params().items() if it is not None}
        plan = _METHODS[self.method] | given
        _check_choice("outliers", plan["outliers"], get_args(Outliers))
        _check_choice("gaps", plan["gaps"], get_args(Gaps))
        _check_choice("final", plan["final"], _FINALS)
        for name in plan["bases"] or [None]:
            _check_choice("a base model", name, _BASES)
        return plan

    def _numbered(self, groups: ArrayLike | None, table: NDArray[Any]) -> Codes | None:
        if groups is None:
            if self.history:
                raise ValueError("With history, pass groups=: the engine or recording of each row.")
            return None
        check_consistent_length(table, groups)
        return np.unique(np.ravel(groups).astype(str), return_inverse=True)[1]

    def _fit_preparation(
        self, table: NDArray[Any], units: Codes | None, plan: dict[str, Any], seed: int
    ) -> fc.Floats:
        self.words_ = vocabulary(table)
        numbers = as_numbers(table, self.words_)
        self.varying_ = moments(numbers, flat=0)[1] > 0
        self.varying_ |= np.isnan(numbers).any(axis=0) & ~np.isnan(numbers).all(axis=0)
        if not self.varying_.any():
            raise ValueError("No column tells the rows apart: each is constant, empty or an ID.")
        varying = numbers[:, self.varying_]
        self.points_ = find_points(varying, seed) if plan["operating_points"] else None
        rows = self._features(numbers, units)
        self.cleaning_ = fit_cleaning(rows, plan["gaps"], plan["outliers"], seed)
        rows = cleaned(self.cleaning_, rows)
        self.components_: State | None = fit_components(rows, seed) if plan["kernel_pca"] else None
        return components(self.components_, rows) if self.components_ else rows

    def _features(self, numbers: fc.Floats, units: Codes | None) -> fc.Floats:
        require(np.shape(self.varying_) == numbers.shape[1:], "its columns do not agree")
        rows, flags = against_points(self.points_, numbers[:, self.varying_])
        if units is None or not self.history:
            return np.hstack([rows, flags])
        return np.hstack([rows, flags, trends_by_group(rows, units, self.history)])


def state_of(stack: StackedFaultPredictor) -> State:
    """What another model keeps of a fitted stack."""
    return {name: value for name, value in vars(stack).items() if name != "held_out_"}


def revived(state: State) -> StackedFaultPredictor:
    stack = StackedFaultPredictor()
    stack.__dict__.update(state)
    return stack


def _held_out(
    model: Learner, rows: fc.Floats, classes: Codes, folds: Codes, seed: int
) -> fc.Floats:
    chances = np.zeros((len(rows), classes.max() + 1))
    for fold in np.unique(folds):
        state = model.fit(rows[folds != fold], classes[folds != fold], seed + 1 + int(fold))
        chances[folds == fold] = model.chances(state, rows[folds == fold])
    return chances


def _check_choice(what: str, value: object, choices: Any) -> None:
    if value not in choices:
        raise ValueError(f"{what} is {value!r}. Choose from: {', '.join(choices)}.")
