"""Equipment that is run at a few set points: each reading against what is usual at its point."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from fusion_core import Floats

from ..soundness import check_count, check_shapes
from .learner import Codes, State, moments

_MOST_POINTS, _ROWS_A_POINT, _SEARCHED_ROWS = 12, 30, 2000
_MEASURED = 12  # distinct values: a column with fewer is a flag or a setting
_TIGHT = 0.1  # of a column's deviation, left within the points


def find_points(rows: Floats, seed: int) -> State | None:
    """The fewest points that all but fix most of the measured columns, if there are any."""
    rows = np.random.default_rng(seed).permutation(rows)[: 10 * _SEARCHED_ROWS]
    first = _search(rows, np.ones(rows.shape[1], bool), seed)
    # Columns that the points do not fix can hide the gap between two that are close.
    return first and (_search(rows, first["fixed"], seed) or first)


def against_points(state: State | None, rows: Floats) -> tuple[Floats, Floats]:
    """The rows in deviations from their points' means, and a flag for each point."""
    if state is None:
        return rows, rows[:, :0]
    shapes = dict.fromkeys(("centres", "means", "spreads"), "point column")
    shapes |= dict.fromkeys(("spread", "telling", "fixed"), "column")
    lengths = check_shapes("the set points", state | {"rows": rows}, rows="row column", **shapes)
    check_count("the number of set points", lengths["point"], _MOST_POINTS)
    point = _nearest(state, rows)
    # What never moves at one point is measured as at the others.
    spreads = np.maximum(state["spreads"], state["spreads"].mean(axis=0) / 4)
    relative = (rows - state["means"][point]) / (spreads[point] + 1e-6 * state["spread"])
    return np.where(state["fixed"], relative, rows), np.eye(len(spreads))[point]


def _search(rows: Floats, telling: NDArray[np.bool_], seed: int) -> State | None:
    mean, spread = moments(rows)
    few = np.nan_to_num((rows[:_SEARCHED_ROWS] - mean) / spread) * telling
    measured = np.array([len(np.unique(column)) > _MEASURED for column in few.T])
    found: list[tuple[float, State]] = []
    for count in range(2, 1 + min(_MOST_POINTS, len(few) // _ROWS_A_POINT) * measured.any()):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            centres = KMeans(count, n_init=2, random_state=seed).fit(few).cluster_centers_
        state = {"centres": centres * spread + mean, "spread": spread, "telling": telling}
        point = _nearest(state, rows)
        if np.bincount(point, minlength=count).min() >= _ROWS_A_POINT:
            means, spreads = np.stack([moments(rows[point == at], 0) for at in range(count)], 1)
            left = np.sqrt((spreads[point] ** 2).mean(axis=0)) / spread
            usual = {"means": means, "spreads": spreads, "fixed": left < 3 * _TIGHT}
            found.append((float(np.median(left[measured])), state | usual))
    least = min((left for left, _ in found), default=np.inf)
    return next((state for left, state in found if left < min(_TIGHT, 1.5 * least)), None)


def _nearest(state: State, rows: Floats) -> Codes:
    weights = state["telling"] / state["spread"]
    distances = [np.nansum(((rows - at) * weights) ** 2, axis=1) for at in state["centres"]]
    return np.asarray(np.argmin(distances, axis=0))
