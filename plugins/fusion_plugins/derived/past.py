"""What each step can know of the steps before it. Time runs down the first axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

Flags = NDArray[np.bool_]


def earlier(values: fc.Floats, steps: int) -> fc.Floats:
    shifted = np.full(values.shape, np.nan)
    shifted[steps:] = values[: max(0, len(values) - steps)]
    return shifted


def highest(values: fc.Floats, steps: int) -> fc.Floats:
    """Of each step and the `steps - 1` before it, gaps aside."""
    top, covered = values.copy(), 1
    while covered < min(steps, len(top)):
        stride = min(covered, steps - covered)
        top[stride:] = np.fmax(top[stride:], top[:-stride])
        covered += stride
    return top


def lowest(values: fc.Floats, steps: int) -> fc.Floats:
    return -highest(-values, steps)


def extent(values: fc.Floats, steps: int) -> fc.Floats:
    """From the lowest to the highest; NaN unless both ends of the window are known."""
    return highest(values, steps) - lowest(values, steps) + 0 * (values + earlier(values, steps))


def since(flags: Flags) -> fc.Floats:
    """The steps since it was last true: 0 while it is, and infinite before it ever was."""
    index = np.arange(len(flags), dtype=float)
    return np.asarray(index - np.maximum.accumulate(np.where(flags, index, -np.inf)))


def lately(flags: Flags, steps: int) -> Flags:
    return _count(flags, steps) > 0


def lasted(flags: Flags, steps: int) -> Flags:
    return _count(flags, steps) >= steps


def _count(flags: Flags, steps: int) -> NDArray[np.int32]:
    """How often it is true in each step and the `steps - 1` before it."""
    running = np.cumsum(flags, dtype=np.int32)
    return np.concatenate([running[:steps], running[steps:] - running[:-steps]])


def held(values: fc.Floats, steps: int) -> fc.Floats:
    """Each value carried into the gap after it, for so many steps."""
    age = since(~np.isnan(values))
    source = np.arange(len(values)) - age.clip(max=steps).astype(int)
    return np.where(age <= steps, values[source.clip(0)], np.nan)


def at_last(flags: Flags, values: fc.Floats, steps: int) -> fc.Floats:
    """The value when it was last true, if that is at most so many steps ago."""
    return held(np.where(flags, values, np.nan), steps)


def latest(block: fc.Block, time: fc.Floats, values: NDArray[Any], longest: float) -> fc.Floats:
    """For each step, the last of these samples, if it is at most `longest` seconds old."""
    index = np.searchsorted(time, block.time, "right") - 1
    fresh = block.time - np.append(time, -np.inf)[index] <= longest
    padded = np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])
    return np.asarray(padded[np.where(fresh, index, -1)])


def by_step(block: fc.Block, time: fc.Floats, values: NDArray[Any]) -> fc.Floats:
    """For each step, the highest of the samples that came in it; NaN if none did."""
    bounds = np.searchsorted(
        time, np.append(block.time[0] - block.step + 1e-9, block.time), "right"
    )
    top, filled = np.full(len(block.time), np.nan), np.diff(bounds) > 0
    top[filled] = np.fmax.reduceat(np.asarray(values[: bounds[-1]], float), bounds[:-1][filled])
    return top
