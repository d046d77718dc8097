"""Averages over the recent past, for plugins. A gap in the input stays a gap."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .block import Floats


def trailing_mean(values: NDArray[Any], steps: int) -> Floats:
    """The mean of the samples in each row and the `steps - 1` before it."""
    present = np.isfinite(values)
    if present.all():
        counts = np.minimum(np.arange(1, len(values) + 1), steps)
        return np.asarray((_trailing_sum(values, steps).T / counts).T)
    total = _trailing_sum(np.where(present, values, 0.0), steps)
    return np.where(present, total / np.maximum(_trailing_sum(present, steps), 1), np.nan)


def sustained(values: NDArray[Any], steps: int) -> Floats:
    """The same with gaps and the time before the flight as 0, so a blip never seems to last."""
    if (present := np.isfinite(values)).all():
        return _trailing_sum(values, steps) / steps
    return np.where(present, _trailing_sum(np.where(present, values, 0.0), steps) / steps, np.nan)


def _trailing_sum(values: NDArray[Any], steps: int) -> Floats:
    running = np.cumsum(values, axis=0, dtype=np.float64)
    return np.concatenate([running[:steps], running[steps:] - running[:-steps]])
