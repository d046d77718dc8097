"""A forest kept as plain arrays, so that a model needs neither a pickle nor scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

from .soundness import check_indices, check_shapes, require

_QUORUM = 0.2  # of the trees
_AT_A_TIME = 2**17  # values


@dataclass(frozen=True)
class Forest:
    """All the trees' nodes in one table."""

    classes: NDArray[np.str_]
    roots: NDArray[np.intp]
    feature: NDArray[np.intp]  # below 0 at a leaf
    threshold: Floats
    children: NDArray[np.intp]  # (node, 2)
    shares: Floats  # (node, class)

    def __post_init__(self) -> None:
        nodes = {"feature": "node", "threshold": "node", "children": "node two"}
        others = {"classes": "class", "roots": "tree", "shares": "node class"}
        lengths = check_shapes("a forest", vars(self), **nodes, **others)
        check_indices("a forest's roots", self.roots, lengths["node"])
        sizes = np.diff(self.roots.astype(np.intp), append=lengths["node"]).astype(np.intp)
        is_table = (
            lengths["two"] == 2 and self.children.dtype.kind == self.feature.dtype.kind == "i"
        )
        require(is_table and self.roots[0] == 0 and sizes.min() > 0, "a forest is out of order")
        # A child comes after its parent and before the next tree, so every walk ends.
        own, end = np.arange(lengths["node"]), np.repeat(self.roots + sizes, sizes)
        leads_on = [(own < child) & (child < end) for child in self.children.T]
        require(np.all(leads_on[0] & leads_on[1] | (self.feature < 0)), "a tree has a loop")

    @staticmethod
    def grown(features: NDArray[Any], labels: NDArray[np.str_], trees: int, seed: int) -> Forest:
        from sklearn.ensemble import ExtraTreesClassifier

        model = ExtraTreesClassifier(trees, min_samples_leaf=3, max_features=0.3, random_state=seed)
        return Forest.of(model.fit(features, labels))

    @staticmethod
    def of(*models: Any) -> Forest:
        """From scikit-learn's fitted forests, which must have the same classes.

        Fit them in one thread: with `n_jobs`, its threads race over the warning filters and flood
        stderr, and each of several workers would take every core.
        """
        grown = [estimator.tree_ for model in models for estimator in model.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
        children = [np.column_stack([t.children_left, t.children_right]) for t in grown]
        return Forest(
            models[0].classes_,
            roots,
            np.concatenate([tree.feature for tree in grown]),
            np.concatenate([tree.threshold for tree in grown]),
            np.concatenate([pairs + root for pairs, root in zip(children, roots, strict=True)]),
            np.concatenate([tree.value[:, 0] for tree in grown]),
        )

    def chances(self, features: NDArray[Any]) -> Floats:
        """(row, class). Every row walks down every tree at once.

        A tree that asks for a missing value abstains, and a row without a quorum is NaN.
        """
        require(
            self.feature.max() < features.shape[1], "a tree asks for a column that is not there"
        )
        width = max(len(self.roots) * len(self.classes), features.shape[1])
        chances, size = np.empty((len(features), len(self.classes))), 1 + _AT_A_TIME // width
        for start in range(0, len(features), size):
            # In 32 bits, as they were when the thresholds were chosen.
            nodes = self._reached(features[start : start + size].astype(np.float32, order="C"))
            arrived = self.feature[nodes] < 0
            voters = arrived.sum(axis=1, keepdims=True)
            votes = np.einsum("rt,rtc->rc", arrived, self.shares.take(nodes, axis=0))
            quorum = voters >= _QUORUM * len(self.roots)
            chances[start : start + size] = votes / np.where(quorum, voters, np.nan)
        return chances

    def _reached(self, features: NDArray[np.float32]) -> NDArray[np.intp]:
        """(row, tree): the leaf, or the node that asks for a missing value."""
        nodes = np.tile(self.roots.astype(np.intp), len(features))
        walking, at = np.arange(len(nodes)), nodes
        rows = walking // len(self.roots) * features.shape[1]  # where each begins among the values
        while len(walking):
            column = self.feature.take(at)
            value = features.take(rows + column, mode="clip")
            if len(onward := np.flatnonzero((column >= 0) & ~np.isnan(value))) < len(at):
                nodes[walking] = at
                walking, rows, at, value = (it.take(onward) for it in (walking, rows, at, value))
            at = self.children.take(2 * at + (value > self.threshold.take(at)))
        return nodes.reshape(len(features), len(self.roots))
