"""Forests and boosted trees, kept as plain arrays."""

import json
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

from fusion_core import Floats

from ..forest import Forest
from .learner import Codes, Learner, State

_TREES = 100
_MANY_ROWS = 8000  # beyond these, each tree sees a sample
_BOOSTING = {"eta": 0.2, "max_depth": 5, "colsample_bynode": 0.3, "subsample": 0.8, "max_bin": 64}
_ROUNDS = 80


def _grow(kind: Any, sample: int, rows: Floats, classes: Codes, seed: int) -> State:
    sampling = {"bootstrap": True, "max_samples": sample} if len(rows) > _MANY_ROWS else {}
    model = kind(_TREES, random_state=seed, **sampling)
    return vars(Forest.of(model.fit(rows, classes)))


def _votes(state: State, rows: Floats) -> Floats:
    return Forest(**state).chances(rows)


def booster(rows: Floats, classes: Codes, seed: int) -> Any:
    import xgboost

    count = int(classes.max()) + 1
    aim = {"objective": "multi:softprob", "num_class": count, "base_score": 0.0}
    aim = aim if count > 2 else {"objective": "binary:logistic", "base_score": 0.5}
    options = _BOOSTING | aim | {"seed": seed, "nthread": 1, "min_child_weight": 0.5}
    return xgboost.train(options, xgboost.DMatrix(rows, classes, nthread=1), _ROUNDS)


def _boost(rows: Floats, classes: Codes, seed: int) -> State:
    """For each class, the trees that add up to its score. Of two, the first needs none."""
    model = json.loads(booster(rows, classes, seed).save_raw("json"))
    trees = model["learner"]["gradient_booster"]["model"]["trees"]
    stride = len(trees) // _ROUNDS
    return {"scores": [vars(_as_forest(trees[first::stride])) for first in range(stride)]}


def _as_forest(trees: list[dict[str, Any]]) -> Forest:
    keys = "left_children", "right_children", "split_indices", "split_conditions"
    left, right, feature, value = (np.concatenate([tree[key] for tree in trees]) for key in keys)
    sizes = [len(tree["left_children"]) for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    return Forest(
        np.array(["score"]),
        roots,
        np.where(left < 0, -1, feature),
        np.nextafter(value.astype(np.float32), -np.inf),  # XGBoost sends an equal value right
        np.column_stack([left, right]) + np.repeat(roots, sizes)[:, None],
        value[:, None] * len(trees),  # a forest takes the mean of its leaves
    )


def _boosted(state: State, rows: Floats) -> Floats:
    scores = np.hstack([_votes(trees, rows) for trees in state["scores"]])
    scores = scores if scores.shape[1] > 1 else np.hstack([np.zeros_like(scores), scores])
    return np.asarray(softmax(scores, axis=1))


FOREST = Learner(partial(_grow, RandomForestClassifier, 3000), _votes)  # its splits cost more
EXTRA_TREES = Learner(partial(_grow, ExtraTreesClassifier, _MANY_ROWS), _votes)
XGBOOST = Learner(_boost, _boosted)
