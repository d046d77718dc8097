"""Ridge regression of every channel on all the others at once.

Each channel brings the same few terms, and the first is its own value. One inverse of the terms'
second moments then gives every regression: for a channel whose terms are the group g, the
residuals of g are (P_gg)⁻¹ (P x)_g.
"""

from functools import reduce

import numpy as np

from fusion_core import Floats

# The last leaves a channel with no predictors, which is best when nothing explains it.
_PENALTIES = (1e-3, 1e-2, 1e-1, 1.0, 10.0, 1e3)


def precision(moments: Floats, penalty: float | Floats) -> Floats:
    """`moments` is XᵀX for terms that end in a constant, which is not penalised."""
    from scipy.linalg.lapack import dpotrf, dpotri

    ridged = moments / moments[-1, -1]
    ridged[np.diag_indices(len(moments) - 1)] += np.resize(penalty, len(moments) - 1)
    half = dpotri(dpotrf(ridged.T, overwrite_a=True)[0], overwrite_c=True)[0]
    return np.asarray(half + np.triu(half, 1).T)


def fit_by_fold(folds: list[Floats], distrust: Floats) -> tuple[Floats, list[Floats]]:
    """The matrix that turns terms into residuals, and for each fold one that never saw it.

    Each channel gets the penalty that predicts it best across folds. `distrust` is a further
    penalty on each channel as a predictor.
    """
    total, channels = reduce(np.add, folds), len(distrust)
    best = [np.zeros((len(total), channels)) for _ in range(len(folds) + 1)]
    least = np.full(channels, np.inf)
    for penalty in _PENALTIES:
        held_out = [_residual_matrix(total - fold, penalty + distrust) for fold in folds]
        error = sum((f @ m * m).sum(axis=0) for f, m in zip(folds, held_out, strict=True))
        if (better := error < least).any():
            matrices = _residual_matrix(total, penalty + distrust), *held_out
            for kept, matrix in zip(best, matrices, strict=True):
                np.copyto(kept, matrix, where=better)
            least = np.minimum(error, least)
    return best[0], best[1:]


def filled(terms: Floats, inverse: Floats) -> Floats:
    """Missing terms replaced by what the others imply, so that a gap does not look like a fault."""
    missing = np.isnan(terms)
    if not missing.any():
        return terms
    known = np.where(missing, 0.0, terms)
    patterns: dict[bytes, list[int]] = {}
    for row in np.flatnonzero(missing.any(axis=1)):
        patterns.setdefault(missing[row].tobytes(), []).append(int(row))
    for rows in patterns.values():
        gaps = np.flatnonzero(missing[rows[0]])
        implied = np.linalg.solve(inverse[gaps][:, gaps], -inverse[gaps] @ known[rows].T)
        known[np.array(rows)[:, None], gaps] = implied.T
    return known


def _residual_matrix(moments: Floats, penalty: Floats) -> Floats:
    inverse = precision(moments, penalty)
    groups = np.arange(len(moments) - 1).reshape(-1, len(penalty)).T
    own = np.linalg.inv(inverse[groups[:, :, None], groups[:, None, :]])[:, :, 0]
    return np.asarray((inverse[:, groups] * own).sum(axis=2))
