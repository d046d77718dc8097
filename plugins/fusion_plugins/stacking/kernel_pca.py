"""Kernel PCA with a Gaussian kernel. Above 600 rows it is Nyström's approximation."""

import numpy as np
from sklearn.decomposition import PCA
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel

from fusion_core import Floats

from ..soundness import check_count, check_shapes
from .learner import State, in_pieces

_LANDMARKS, _MOST_ROWS = 600, 10_000
_VARIANCE, _MOST_COMPONENTS = 0.95, 64


def fit_components(rows: Floats, seed: int) -> State:
    rows = np.random.default_rng(seed).permutation(rows)[:_MOST_ROWS]
    gamma = 0.5 / max(float(rows.var(axis=0).sum()), 1e-12)
    mapping = Nystroem(gamma=gamma, n_components=min(_LANDMARKS, len(rows)), random_state=seed)
    pca = PCA(_VARIANCE, svd_solver="covariance_eigh").fit(mapping.fit_transform(rows))
    variance = pca.explained_variance_[:_MOST_COMPONENTS]
    axes = pca.components_[:_MOST_COMPONENTS].T / np.sqrt(variance.mean())
    return {
        "gamma": gamma,
        "landmarks": mapping.components_,
        "axes": mapping.normalization_.T @ axes,
        "centre": pca.mean_ @ axes,
    }


def components(state: State, rows: Floats) -> Floats:
    shapes = {"landmarks": "landmark column", "axes": "landmark axis", "centre": "axis"}
    lengths = check_shapes("a kernel PCA", state, **shapes, gamma="")
    check_count("the number of components", lengths["axis"], _MOST_COMPONENTS)

    def project(piece: Floats) -> Floats:
        kernel = rbf_kernel(piece, state["landmarks"], gamma=state["gamma"])
        return np.asarray(kernel @ state["axes"] - state["centre"])

    return in_pieces(project, rows, lengths["landmark"])
