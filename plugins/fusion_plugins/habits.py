"""What is usual: for a channel earlier in the same flight, and for a measure across a baseline."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import fusion_core as fc

_STRIDE, _SAMPLES = 20, 100
MEMORY = _STRIDE * (_SAMPLES + 1)  # the steps of history that `usual_so_far` needs


def usual_so_far(values: fc.Floats, block: fc.Block) -> fc.Floats:
    """Each column's median over the last few minutes; NaN in a flight's first moments.

    It is renewed at fixed points of flight time, so that it does not depend on where blocks begin.
    """
    steps = np.rint(block.time / block.step).astype(int)
    renewals = (steps + 1) % _STRIDE == 0
    means = fc.trailing_mean(values, _STRIDE)[renewals]
    padded = np.vstack([np.full((_SAMPLES, values.shape[1]), np.nan), means]).T.copy()
    windows = np.sort(sliding_window_view(padded, _SAMPLES, axis=1))
    known = np.count_nonzero(~np.isnan(windows), axis=2, keepdims=True)
    middle = np.take_along_axis(windows, np.dstack([np.maximum(known - 1, 0), known]) // 2, 2)
    return np.asarray(middle.mean(axis=2).T[np.cumsum(renewals)])


def usual_peak(measures: Iterable[tuple[fc.Block, fc.Floats]]) -> fc.Floats:
    """For each column, the root mean square of each recording's largest value; NaN if none."""
    peaks: dict[str, fc.Floats] = {}
    for block, values in measures:
        peak = np.fmax.reduce(np.abs(values[block.lead :]), axis=0)
        peaks[block.recording] = np.fmax(peak, peaks.get(block.recording, np.nan))
    squares = np.ma.masked_invalid([*peaks.values()]) ** 2
    return np.asarray(np.sqrt(squares.mean(axis=0).filled(np.nan)))


def independent_samples(stretches: list[fc.Floats]) -> fc.Floats:
    """For each column, about how often it took a fresh value: its swings across 0 and back."""
    values = np.nan_to_num(np.concatenate(stretches))
    clear = np.abs(values) > np.sqrt((values**2).mean(axis=0)) / 2
    sides = (np.sign(column[keep]) for column, keep in zip(values.T, clear.T, strict=True))
    return np.array([(1 + np.count_nonzero(np.diff(side))) / 2 for side in sides])
