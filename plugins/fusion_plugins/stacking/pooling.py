"""The logistic final model: one weight for each base model, and one offset for each class.

A weight is never negative, so that more fear in a base model never lowers the chance of a fault.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from fusion_core import Floats

from ..soundness import check_shapes
from .learner import Codes, Learner, State

_DOUBT = 0.003  # no base model is believed to be surer than this
_EVENNESS = 3.0  # the penalty on weights that differ


def _fit(rows: Floats, classes: Codes, _: int) -> State:
    count = int(classes.max()) + 1
    votes, truth = _votes(rows, count), np.eye(count)[classes]
    bases = len(votes)

    def loss(guess: Floats) -> tuple[float, Floats]:
        weights, offsets = guess[:bases], guess[bases:]
        logs = log_softmax(np.tensordot(weights, votes, 1) + offsets, axis=1)
        error, uneven = np.exp(logs) - truth, weights - weights.mean()
        slopes = np.tensordot(votes, error, 2) + 2 * _EVENNESS * uneven, error.sum(0) + 2 * offsets
        total = _EVENNESS * uneven @ uneven + offsets @ offsets - (logs * truth).sum()
        return total, np.concatenate(slopes)

    start = np.concatenate([np.full(bases, 1 / bases), np.zeros(count)])
    best = minimize(loss, start, jac=True, bounds=[(0, None)] * bases + [(None, None)] * count).x
    return {"weights": best[:bases], "offsets": best[bases:]}


def _chances(state: State, rows: Floats) -> Floats:
    check_shapes("the final model", state, weights="base", offsets="class")
    votes = _votes(rows, len(state["offsets"]))
    return np.asarray(softmax(np.tensordot(state["weights"], votes, 1) + state["offsets"], axis=1))


def _votes(rows: Floats, count: int) -> Floats:
    """(base, row, class), from the base models' chances side by side."""
    return np.log(rows.reshape(len(rows), -1, count).swapaxes(0, 1) + _DOUBT)


LOGISTIC = Learner(_fit, _chances)
