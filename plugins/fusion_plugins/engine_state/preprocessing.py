"""What is made of rows in time order before they are classified."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

SHORTEST_WINDOW = 4  # rows
MEDIAN_REACH = 2  # the earlier rows that a median of three takes in
_WILD = 0.1  # of a parameter's range


def with_recent_past(rows: fc.Floats, window: int) -> fc.Floats:
    """Each row, the mean of its last `window` rows without their spikes, and the difference.

    The mean alone would be late at every change of state, and the row alone is noisy.
    """
    mean = fc.trailing_mean(_median_of_three(rows, MEDIAN_REACH), window)
    return np.hstack([rows, mean, rows - mean])


def without_isolated_outliers(rows: fc.Floats, extent: fc.Floats) -> fc.Floats:
    """Mend a value that leaps from both its neighbours while the rest of its row does not."""
    usual = _median_of_three(rows, 1)
    wild = np.abs(rows - usual) > _WILD * extent
    return np.where(wild & (wild.sum(axis=1, keepdims=True) == 1), usual, rows)


def block_means(rows: NDArray[Any], length: int) -> fc.Floats:
    """One row for every `length`, and one for those that are left over."""
    starts = np.arange(0, len(rows), length)
    counts = np.diff(starts, append=len(rows))[:, None]
    return np.asarray(np.add.reduceat(rows, starts, dtype=np.float64) / counts)


def in_time_order(states: NDArray[np.intp], window: int) -> bool:
    """Whether states last: at most half as many change within a window as would if shuffled."""
    if len(states) < 5 * window:
        return False
    shuffled = 1 - np.square(np.bincount(states) / len(states)).sum()
    return all((states[lag:] != states[:-lag]).mean() < shuffled / 2 for lag in (1, window))


def _median_of_three(rows: fc.Floats, before: int) -> fc.Floats:
    padded = np.pad(rows, [(before, 2 - before), (0, 0)], mode="edge")
    first, second, third = padded[:-2], padded[1:-1], padded[2:]
    median = np.clip(third, np.minimum(first, second), np.maximum(first, second))
    return np.where(np.isnan(median), rows, median)
