"""Extra trees kept as plain arrays, so that a model needs neither a pickle nor scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats


@dataclass(frozen=True)
class Forest:
    """All the trees' nodes in one table."""

    classes: NDArray[np.str_]
    roots: NDArray[np.intp]
    feature: NDArray[np.intp]  # below 0 at a leaf
    threshold: Floats
    children: NDArray[np.intp]  # (node, 2)
    shares: Floats  # (node, class)

    @staticmethod
    def grown(features: NDArray[Any], labels: NDArray[np.str_], trees: int, seed: int) -> Forest:
        from sklearn.ensemble import ExtraTreesClassifier

        model = ExtraTreesClassifier(
            trees, min_samples_leaf=3, max_features=0.3, random_state=seed, n_jobs=-1
        ).fit(features, labels)
        grown = [estimator.tree_ for estimator in model.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
        children = [np.column_stack([t.children_left, t.children_right]) for t in grown]
        return Forest(
            model.classes_,
            roots,
            np.concatenate([tree.feature for tree in grown]),
            np.concatenate([tree.threshold for tree in grown]),
            np.concatenate([pairs + root for pairs, root in zip(children, roots, strict=True)]),
            np.concatenate([tree.value[:, 0] for tree in grown]),
        )

    def chances(self, features: NDArray[Any]) -> Floats:
        """(row, class). Every row walks down every tree at once."""
        features = features.astype(np.float32)  # as they were when the thresholds were chosen
        nodes = np.tile(self.roots, len(features))
        walking = np.flatnonzero(self.feature[nodes] >= 0)
        # No path is longer than the table, unless a damaged model has a loop in it.
        for _ in self.feature:
            if not len(walking):
                break
            at = nodes[walking]
            right = features[walking // len(self.roots), self.feature[at]] > self.threshold[at]
            nodes[walking] = at = self.children[at, right.astype(np.intp)]
            walking = walking[self.feature[at] >= 0]
        return np.asarray(self.shares[nodes.reshape(len(features), len(self.roots))].mean(axis=1))
