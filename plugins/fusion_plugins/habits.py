"""What is usual: for a channel earlier in the same flight, and for a measure across a baseline."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import fusion_core as fc

_STRIDE, _SAMPLES = 20, 100
MEMORY = _STRIDE * (_SAMPLES + 1)  # the steps of history that `usual_so_far` needs
_CACHED_VALUES = 2**16
_ROUGHER = 3  # times the air's own scale: as far as the ground may widen it


def usual_so_far(values: fc.Floats, block: fc.Block, first: int = 0) -> fc.Floats:
    """Each column's median over the last few minutes; NaN in a flight's first moments.

    It is renewed at fixed points of flight time, so that it does not depend on where blocks begin.
    It is given from the row `first` on.
    """
    steps = np.rint(block.time / block.step).astype(int)
    renewals = (steps + 1) % _STRIDE == 0
    means, renewed = _means_up_to(values, np.flatnonzero(renewals)), np.cumsum(renewals)[first:]
    skipped = int(renewed[:1].sum())
    padded = np.vstack([np.full((_SAMPLES, values.shape[1]), np.nan), means]).T.copy()
    windows = np.sort(sliding_window_view(padded, _SAMPLES, axis=1)[:, skipped:])

    def count(which: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.asarray(np.count_nonzero(which, axis=2, keepdims=True))

    def ranked(rank: NDArray[Any]) -> fc.Floats:
        beside = np.dstack([np.floor(rank), np.ceil(rank)]).astype(int).clip(0)
        return np.asarray(np.take_along_axis(windows, beside, 2).mean(axis=2, keepdims=True))

    last = count(~np.isnan(windows)) - 1
    low, middle, high = (ranked(last * share) for share in (0.25, 0.5, 0.75))
    # A past fault pulls even a median its way, so take it again without the far samples.
    fence = 8 * np.minimum(middle - low, high - middle) + 1e-9 * (1 + np.abs(middle))
    middle = ranked((last + count(windows < middle - fence) - count(windows > middle + fence)) / 2)
    return np.asarray(middle[:, :, 0].T[renewed - skipped])


def _means_up_to(values: fc.Floats, rows: NDArray[np.intp]) -> fc.Floats:
    """`trailing_mean` over a stride, at only these rows, which are a stride apart."""
    if not len(rows):
        return values[:0]
    strides = values[rows[0] + 1 : rows[-1] + 1].reshape(-1, _STRIDE, values.shape[1])
    means = strides.mean(axis=1)
    gaps = np.nonzero(~np.isfinite(means))
    means[gaps] = fc.trailing_mean(strides[gaps[0], :, gaps[1]].T, _STRIDE)[-1]
    return np.vstack([fc.trailing_mean(values[: rows[0] + 1], _STRIDE)[-1], means])


def few_at_a_time(rows: int, columns: int) -> list[slice]:
    """Groups of columns that fit the processor's cache: work on them is twice as fast."""
    width = max(8, _CACHED_VALUES // max(1, rows))
    return [slice(at, at + width) for at in range(0, columns, width)]


def or_zero(values: fc.Floats) -> fc.Floats:
    """A third of the cost of `np.nan_to_num`, for values that are never infinite."""
    return np.where(np.isnan(values), 0.0, values)


@lru_cache(64)
def retagged(
    channels: tuple[fc.Channel, ...], tag: str, unit: str | None = None
) -> list[fc.Channel]:
    """Remembered, because a watch asks ten times a second."""
    return [replace(c, tag=tag, unit=c.unit if unit is None else unit) for c in channels]


def after_history(block: fc.Block, own: fc.Floats) -> fc.Floats:
    """The last rows of a table over the block. Those before are history, which nobody reads."""
    table = np.zeros((len(block.time), *own.shape[1:]))
    table[len(table) - len(own) :] = own
    return table


def reaches(
    baseline: fc.Baseline, measure: Callable[[fc.Block], fc.Floats] = attrgetter("values")
) -> fc.Floats:
    """(recording, 2, column): the highest values over every step, and the lowest negated."""
    reach: dict[str, fc.Floats] = {}
    for block in baseline.unabridged:
        values = measure(block)
        furthest = [np.fmax.reduce(values), -np.fmin.reduce(values)]
        reach[block.recording] = np.fmax(furthest, reach.get(block.recording, np.nan))
    return np.array([*reach.values()])


def usual_peaks(measures: Iterable[tuple[fc.Block, fc.Floats]], steps: int) -> fc.Floats:
    """For each column, the root mean square of each recording's largest value; NaN if none.

    The first row is for the air and the second for the ground. The measures look back over `steps`.
    """
    peaks: dict[str, fc.Floats] = {}
    for block, values in measures:
        sizes, grounded = np.abs(values[block.lead :]), _lately_grounded(block, steps)[block.lead :]
        peak = [np.fmax.reduce(rows, initial=np.nan) for rows in (sizes[~grounded], sizes)]
        peaks[block.recording] = np.fmax(peak, peaks.get(block.recording, np.nan))
    squares = np.ma.masked_invalid([*peaks.values()]) ** 2
    air, anywhere = np.sqrt(squares.mean(axis=0).filled(np.nan))
    # A run-up shows how far predictions err at settings that are rare in the air too, and scales
    # from the air alone give healthy flights a long tail. But rough taxiing must not blind flight.
    return np.array([np.fmin(_ROUGHER * air, anywhere), anywhere])


def for_state(peaks: fc.Floats, block: fc.Block, steps: int, first: int = 0) -> fc.Floats:
    """For each step from `first` on, the row of `usual_peaks` that applies."""
    rows, grounded = np.atleast_2d(peaks), _lately_grounded(block, steps)[first:]
    return np.asarray(np.where(grounded[:, None], rows[-1], rows[0]) if grounded.any() else rows[0])


def _lately_grounded(block: fc.Block, steps: int) -> NDArray[np.bool_]:
    return fc.sustained(block.grounded, steps) > 0


def independent_samples(stretches: list[fc.Floats]) -> fc.Floats:
    """For each column, about how often it took a fresh value: its swings across 0 and back."""
    values = np.nan_to_num(np.concatenate(stretches))
    clear = np.abs(values) > np.sqrt((values**2).mean(axis=0)) / 2
    sides = (np.sign(column[keep]) for column, keep in zip(values.T, clear.T, strict=True))
    return np.array([(1 + np.count_nonzero(np.diff(side))) / 2 for side in sides])
