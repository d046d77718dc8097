"""Putting samples on a grid without inventing anything. A grid point sees only earlier samples."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..flight.units import full_turn
from ..plugin.samples import Floats
from .contents import StoredChannel


def max_age(period: float, rate: float) -> float:
    """How long a sample stands for its channel. After that there is a gap."""
    return 3 * max(period, 1 / rate)


def grid(steps: range, rate: float) -> Floats:
    return (np.arange(steps.start, steps.stop) / rate).round(9)


def latest(time: Floats, at: Floats, age: float) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """For each moment, the index of the last sample so far, and whether it is recent enough."""
    index = np.searchsorted(time, at, "right") - 1
    if not len(time):
        return index, np.zeros(len(at), bool)
    return index, (index >= 0) & (at - time[index] <= age + 1e-9)


class Resampler:
    """Resamples any channels that have these time stamps."""

    def __init__(self, time: Floats, steps: range, rate: float) -> None:
        self._time, self._rate = time, rate
        # Bin k holds the samples in the step that ends at its grid point; one more bin leads.
        edges = grid(range(steps.start - 2, steps.stop), rate)
        self._at, self._ends = edges[2:], edges[1:]
        self._bounds = np.searchsorted(time, edges, "right")
        self._counts = np.diff(self._bounds)
        self._starts = self._bounds[:-1][self._counts > 0] - self._bounds[0]  # of the filled bins
        self._inside = slice(self._bounds[0], self._bounds[-1])
        self._age = (np.repeat(self._ends, self._counts) - time[self._inside]) * rate

    def __call__(self, values: Floats, channel: StoredChannel) -> tuple[Floats, Floats]:
        """Channels on the grid and, if they had to be thinned, their spread within each step.

        `values` is (channel, time). All have the `treatment` of this one.
        """
        index, fresh = latest(self._time, self._at, max_age(channel.period, self._rate))
        gaps = np.full((len(values), len(self._at)), np.nan)
        if not fresh.any():
            return gaps, gaps
        held = values.take(index, axis=1)
        held[:, ~fresh] = np.nan
        if channel.kind == "discrete" or not 0 < channel.period * self._rate < 0.75:
            return held, gaps
        if channel.kind != "angle":
            shift, spread = self._low_pass(values)
            return held + shift, spread
        if (turn := _turn(channel)) is None:  # any mean could point the opposite way
            return held, gaps
        low, high = (self._extreme(which, values) for which in (np.fmin, np.fmax))
        wraps = high - low > turn / 2
        shift, spread = self._low_pass(np.unwrap(values, period=turn) if wraps.any() else values)
        mean, lowest = held + shift, np.where(low[wraps] < 0, -turn / 2, 0)
        mean[wraps] = (mean[wraps] - lowest) % turn + lowest
        return mean, spread

    def _low_pass(self, values: Floats) -> tuple[Floats, Floats]:
        """A triangular mean over two steps, less the latest sample; and what thinning throws away.

        Sums are taken about each bin's last sample, so rounding never moves a frozen sensor.
        """
        last, counts = values.take(self._bounds[1:] - 1, axis=1), self._counts
        weight = self._sum(self._age)
        falling = (counts - weight)[:-1]
        window = weight[1:] + falling
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            apart = np.repeat(last, counts, axis=1)
            np.subtract(values[:, self._inside], apart, out=apart)
            total, rising = self._sum(apart), self._sum(apart * self._age)
            shift = (last[:, :-1] - last[:, 1:]) * falling
            shift += rising[:, 1:] + (total - rising)[:, :-1]
            shift /= np.where(window > 1e-6, window, np.inf)
            squares = self._sum(np.square(apart, apart)) - total**2 / counts
            spread = np.sqrt(squares[:, 1:] / np.where(counts > 1, counts - 1, np.nan)[1:])
        shift[~np.isfinite(shift)] = 0
        return shift, spread

    def _extreme(self, which: np.ufunc, values: Floats) -> Floats:
        """The lowest or highest sample under each grid point's window."""
        by_bin = self._by_bin(which, values[:, self._inside], np.nan)
        return np.asarray(which(by_bin[:, 1:], by_bin[:, :-1]))

    def _sum(self, values: NDArray[Any]) -> Floats:
        return self._by_bin(np.add, values, 0.0)

    def _by_bin(self, combine: np.ufunc, values: NDArray[Any], empty: float) -> Floats:
        combined = combine.reduceat(values, self._starts, axis=-1)
        if len(self._starts) == len(self._counts):
            return combined
        result = np.full((*values.shape[:-1], len(self._counts)), empty)
        result[..., self._counts > 0] = combined
        return result


def treatment(channel: StoredChannel) -> tuple[object, ...]:
    """All that resampling goes by."""
    return channel.period, channel.kind, channel.kind == "angle" and _turn(channel)


def _turn(channel: StoredChannel) -> float | None:
    """Where an angle wraps. One with no unit is in radians if it never passes a turn of them."""
    if channel.unit:
        return full_turn(channel.unit)
    return 2 * np.pi if max(abs(channel.min or 0), abs(channel.max or 0)) < 6.3 else 360.0
