"""A support vector machine with a Gaussian kernel, which chooses its own width and penalty."""

from itertools import product

import numpy as np
from scipy.special import softmax
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC

from fusion_core import Floats

from ..soundness import check_shapes
from .learner import Codes, Learner, State, in_pieces, some_of_each

_MOST_ROWS, _TRIAL_ROWS = 8000, 1200
_SHARPNESS, _PENALTIES = (0.2, 1.0, 4.0), (3.0, 40.0)
_SLOPE = 1.5  # a class's score for each margin that it leads by


def _fit(rows: Floats, classes: Codes, seed: int) -> State:
    gamma, penalty = _best_settings(rows, classes, seed)
    kept = some_of_each(classes, _MOST_ROWS, seed)
    model = SVC(C=penalty, gamma=gamma).fit(rows[kept], classes[kept])
    count, owners = len(model.classes_), classes[kept][model.support_]
    # What each vector adds to its own class's lead over each other class.
    weights, bias = np.zeros((len(owners), count)), np.zeros((count, count))
    weights[owners[:, None] != np.arange(count)] = np.abs(model.dual_coef_.T).ravel()
    # With two classes scikit-learn reverses the sign.
    bias[np.triu_indices(count, 1)] = model.intercept_ * (-1 if count == 2 else 1)
    vectors = {"vectors": model.support_vectors_, "counts": model.n_support_}
    return {"gamma": gamma, "weights": weights, "bias": bias, **vectors}


def _best_settings(rows: Floats, classes: Codes, seed: int) -> tuple[float, float]:
    kept = some_of_each(classes, _TRIAL_ROWS, seed)
    kept = kept[np.argsort(classes[kept], kind="stable")]
    distances, classes = euclidean_distances(rows[kept], squared=True), classes[kept]
    halves = slice(0, None, 2), slice(1, None, 2)
    usual = max(float(distances.mean()), 1e-9)

    def hits(settings: tuple[float, float]) -> float:
        kernel = np.exp(-settings[0] * distances)
        model = SVC(C=settings[1], kernel="precomputed")
        return sum(
            model.fit(kernel[a, a], classes[a]).score(kernel[b, a], classes[b])
            for a, b in (halves, halves[::-1])
            if np.ptp(classes[a])
        )

    return max(product([2 * each / usual for each in _SHARPNESS], _PENALTIES), key=hits)


def _chances(state: State, rows: Floats) -> Floats:
    shapes = {"vectors": "vector column", "weights": "vector class", "bias": "class class"}
    lengths = check_shapes("an SVM", state, **shapes, counts="class", gamma="")
    ends, rivals = np.cumsum(state["counts"])[:-1], ~np.eye(len(state["bias"]), dtype=bool)

    def least_leads(piece: Floats) -> Floats:
        kernel = rbf_kernel(piece, state["vectors"], gamma=state["gamma"])
        parts = map(np.matmul, np.hsplit(kernel, ends), np.vsplit(state["weights"], ends))
        support = np.stack([*parts], axis=1) + state["bias"]
        return np.asarray((support - support.mT).min(axis=2, where=rivals, initial=np.inf))

    leads = in_pieces(least_leads, rows, max(lengths["vector"], lengths["class"] ** 2))
    return np.asarray(softmax(_SLOPE * leads, axis=1))


SVM = Learner(_fit, _chances)
