"""The default classifier: discriminants and a forest, on the patches' features.

The discriminants find a small, steady offset among many correlated channels. The forest copes with
a class that has several looks. They err on different windows.
"""

from typing import Any

import numpy as np

from fusion_core import Floats

from ..forest import Forest
from .discriminants import Discriminants, find_phases
from .patches import Describer, Indices

_PHASES = (3, 4, 6, 8)
_TREES = 80
_MOST_ROWS = 5000


def fitted(table: Floats, classes: Indices, describer: Describer, seed: int) -> dict[str, Any]:
    from sklearn.ensemble import ExtraTreesClassifier

    # With many examples, fewer patches of each are enough.
    table = table[:, :: -(-table.shape[0] * table.shape[1] // _MOST_ROWS)]
    rows, classes = np.concatenate(table), np.repeat(classes, table.shape[1])
    trees = ExtraTreesClassifier(
        _TREES, max_features=0.2, class_weight="balanced", random_state=seed
    ).fit(rows[:, describer.plain], classes)
    phases = (find_phases(rows[:, describer.levels], most, seed + most) for most in _PHASES)
    return {
        "forest": vars(Forest.of(trees)),
        "discriminants": [vars(Discriminants.fitted(rows, classes, each)) for each in phases],
    }


def chances(learned: dict[str, Any], table: Floats, weights: Floats) -> Floats:
    """(window, class). Each window's patches have weights that sum to 1."""
    rows = np.concatenate(table)
    linear = np.mean([Discriminants(**it).chances(rows) for it in learned["discriminants"]], axis=0)
    both = np.reshape([linear, Forest(**learned["forest"]).chances(rows)], (2, *weights.shape, -1))
    # Each may rule a class out, but not wholly.
    odds = np.prod((both * weights[..., None]).sum(axis=2) + 0.03, axis=0)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
