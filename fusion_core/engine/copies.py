"""Knowing a baseline flight by its samples, however it was re-saved, rounded or trimmed.

A few short excerpts are kept of each flight. A copy holds one of them more closely than the noise
of its sensors would allow any other flight to, even one that flew the same script.
"""

from __future__ import annotations

import math
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..plugin.averages import sustained
from ..plugin.block import Floats
from .signals import spread_signals
from .view import Inputs, Schema, View, Viewable

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_CHANNELS, _STEPS = 6, 64  # of an excerpt
_MEAN = 16  # steps in each of the means by which an excerpt is looked up
_EXCERPTS, _MOST_EXCERPTS = 5, 20  # of a flight of the usual length, and of any
_NEAR = 0.25  # the most that those means may differ by, in the channel's standard deviations
_CANDIDATES = 4  # excerpts for each step: a flight meets its own, and those of its copies
_MOST_COMPARED = 200
_OUTLYING = 4  # steps of an excerpt; the rest hold 71% of a normal variable's mean square
_AT_ONCE = 2**15  # steps


@dataclass(frozen=True)
class Excerpts:
    channels: tuple[str, ...] = ()
    flights: dict[str, str] = field(default_factory=dict)  # float32, in base 64

    @staticmethod
    def of(schema: Schema, views: Mapping[str, Viewable], lengths: Mapping[str, float]) -> Excerpts:
        if not (channels := spread_signals(schema, _CHANNELS)):
            return Excerpts()
        usual, flights = float(np.median([*lengths.values()])) or 1.0, {}
        for name, view in views.items():
            count = np.clip(math.ceil(_EXCERPTS * lengths[name] / usual), _EXCERPTS, _MOST_EXCERPTS)
            chosen = np.array([*_liveliest(view.open(), Inputs(channels), int(count))], "<f4")
            flights[name] = b64encode(chosen.tobytes()).decode()
        return Excerpts(tuple(channel.name for channel in channels), flights)

    def found_in(self, view: View) -> set[str]:
        """The flights that this one shares samples with."""
        owners, excerpts = self._unpacked
        if not owners:
            return set()
        inputs = Inputs(tuple(c for c in view.schema.channels if c.name in self.channels))
        found: set[str] = set()
        for first in range(0, len(view.steps) - _STEPS + 1, _AT_ONCE):
            values = _read(view, inputs, view.steps[first : first + _AT_ONCE + _STEPS])
            for which, at in self._closest(values):
                if owners[which] not in found and _holds(values, at, excerpts[which]):
                    found.add(owners[which])
        return found

    def _closest(self, values: Floats) -> list[tuple[int, int]]:
        """Excerpts that something in the values resembles, and the step where it begins."""
        keys = self._keys(values)
        reach = _NEAR * math.sqrt(keys.shape[1])
        distance, which = self._tree.query(keys, _CANDIDATES, distance_upper_bound=reach)
        near = np.flatnonzero(np.isfinite(distance))
        near = near[np.argsort(distance.flat[near], kind="stable")]
        best = near[np.sort(np.unique(which.flat[near], return_index=True)[1])][:_MOST_COMPARED]
        return [*zip(which.flat[best].tolist(), (best // _CANDIDATES).tolist(), strict=True)]

    def _keys(self, values: Floats) -> Floats:
        """For each stretch as long as an excerpt, its consecutive means in every channel."""
        centre, scale = self._scale
        means = sustained(np.nan_to_num((values - centre) / scale).clip(-1e6, 1e6), _MEAN)
        keys = sliding_window_view(means, _STEPS, axis=0)[:, :, _MEAN - 1 :: _MEAN]
        return keys.reshape(len(keys), -1)

    @cached_property
    def _unpacked(self) -> tuple[list[str], Floats]:
        """Each excerpt's flight, and its values: (excerpt, time, channel)."""
        packed = {name: b64decode(text) for name, text in self.flights.items()}
        size = 4 * _STEPS * len(self.channels)
        owners = [name for name, data in packed.items() for _ in range(len(data) // size)]
        values = np.frombuffer(b"".join(packed.values()), "<f4").astype(float)
        return owners, values.reshape(len(owners), _STEPS, len(self.channels))

    @cached_property
    def _scale(self) -> tuple[Floats, Floats]:
        pooled = np.ma.masked_invalid(np.concatenate(self._unpacked[1]))
        return pooled.mean(axis=0).filled(0), pooled.std(axis=0).filled(0) + 1e-30

    @cached_property
    def _tree(self) -> KDTree:
        from scipy.spatial import KDTree

        return KDTree(np.concatenate([self._keys(excerpt) for excerpt in self._unpacked[1]]))


def _read(view: View, inputs: Inputs, steps: range) -> Floats:
    return view.read(inputs, steps).values.clip(-1e30, 1e30)


def _liveliest(view: View, inputs: Inputs, count: int) -> Iterator[Floats]:
    """An excerpt from each of so many parts. One at rest would look like any other flight's."""
    length = max(_STEPS, len(view.steps) // count)
    for first in range(0, len(view.steps) - length + 1, length):
        values = _read(view, inputs, view.steps[first : first + min(length, _AT_ONCE)])
        moves = np.abs(np.diff(values, axis=0, prepend=values[:1]))
        activity = sustained(np.nan_to_num(moves), _STEPS)[_STEPS - 1 :]
        liveliness = np.sqrt(activity / (activity.max(axis=0) + 1e-30)).sum(axis=1)
        if liveliness.any():
            yield values[liveliness.argmax() :][:_STEPS]


def _holds(values: Floats, near: int, excerpt: Floats) -> bool:
    """Trimming a flight moves its grid, so the excerpt may lie between two steps."""
    around = values[max(0, near - 3) : near + 3 + _STEPS]
    stretches = sliding_window_view(around, _STEPS, axis=0)  # (offset, channel, time)
    slopes = np.nan_to_num(np.diff(stretches, axis=0, append=stretches[-1:]))
    known = np.isfinite(errors := excerpt.T - stretches)
    errors, slopes = np.where(known, errors, 0), slopes * known
    between = (errors * slopes).sum(axis=-1) / ((slopes**2).sum(axis=-1) + 1e-300)
    between = between.clip(0, 1)[..., None]
    # Along a curve through the samples, since a straight line would cut the corners.
    errors -= between * (slopes - (1 - between) / 2 * np.gradient(slopes, axis=-1))
    squares = _typical_square(errors)
    grain = np.maximum(_grain(excerpt.T), _grain(stretches))
    telling = np.isfinite(grain) & (known.sum(axis=-1) >= _STEPS // 2)
    count = telling.sum(axis=1)
    # Flights that differ by their noise alone come to about 1.3, and fewer channels tell less.
    allowed = np.where(count > 3, 0.7, 0.35)[:, None] * np.where(telling, grain, 0)
    fitting = (squares < allowed * known.mean(axis=-1)).sum(axis=1)
    return bool((fitting >= np.maximum(1, 0.75 * count)).any())


def _grain(values: Floats) -> Floats:
    """The variance of noise and rounding along the last axis. Infinite if it never moves."""
    # A manoeuvre must not pass for noise. A curve leaves little in differences of a high order,
    # and a step or a corner spoils too few of a low order to move their median.
    low = np.median(_differences(values, 2) ** 2, axis=-1) / 0.455  # a normal variable's median
    high = 1.55 * _typical_square(_differences(values, 8))  # smoothed noise leaves less there
    gaps = np.diff(np.sort(values))
    rounding = np.where(gaps > 0, gaps, np.inf).min(axis=-1) ** 2 / 8
    # Rounding is one more noise, unless it is so coarse that values repeat.
    is_coarse = (np.diff(values) == 0).any(axis=-1)
    single_precision = (1e-7 * np.fmax.reduce(np.abs(values), axis=-1)) ** 2
    return np.asarray(np.minimum(low, high) + np.where(is_coarse, rounding, 0) + single_precision)


def _differences(values: Floats, order: int) -> Floats:
    """Scaled so that white noise keeps its variance."""
    return np.nan_to_num(np.diff(values, order)) / math.sqrt(math.comb(2 * order, order))


def _typical_square(values: Floats) -> Floats:
    """The mean square along the last axis, if they were normal but for a step or a spike."""
    return np.asarray(np.sort(values**2)[..., :-_OUTLYING].mean(axis=-1) / 0.71)
