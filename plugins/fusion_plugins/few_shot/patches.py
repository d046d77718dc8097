"""Windows as tables: each is cut into short patches, so that a few examples become many."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fusion_core import Floats

from ..soundness import check_count, check_shapes

Indices = NDArray[np.intp]

SHORTEST = 8  # samples of a patch, and so of a window
_PATCHES = 7  # end to end in a window
_BANDS = (0, 0.15, 0.45, 0.85)  # lower edges, as shares of the highest frequency
_SILENCE = 1e-6
_MOST_CHANNELS = 24
_PER_CHANNEL = 2 + len(_BANDS) + 4


@dataclass(frozen=True)
class Describer:
    """A patch's columns are the channels' levels, the rest of the `plain` features, then those of
    what the other channels leave unexplained, and how each pair shakes together."""

    channels: Indices
    centre: Floats
    scale: Floats
    unmixing: Floats  # (channel, channel)

    def __post_init__(self) -> None:
        shapes = dict.fromkeys(("channels", "centre", "scale"), "channel")
        check_shapes("a diagnoser", vars(self), **shapes, unmixing="channel channel")
        check_count("a diagnoser's number of channels", len(self.channels), _MOST_CHANNELS)

    @staticmethod
    def fitted(windows: Floats, classes: Indices) -> Describer:
        known = np.ma.masked_invalid(windows)
        centre = _middle(known.mean(axis=1))
        # The usual stir within a window, or between windows for a channel that mostly rests.
        scale = np.maximum(_middle(known.std(axis=1)), known.std(axis=(0, 1)).filled(0) / 100)
        moving = np.flatnonzero(scale > 1e-12 * np.abs(centre))
        if not len(moving):
            raise ValueError("Every channel is constant or missing, so nothing tells faults apart.")
        scaled = np.nan_to_num((windows[..., moving] - centre[moving]) / scale[moving])
        ranked = np.argsort(-_telling(scaled, classes), kind="stable")
        kept = np.sort(ranked[:_MOST_CHANNELS])
        alike = np.corrcoef(scaled[..., kept].reshape(-1, len(kept)).T).reshape(len(kept), -1)
        kept = kept[np.unique((alike > 1 - 1e-6).argmax(axis=0))]  # a copy would count twice
        channels = moving[kept]
        return Describer(channels, centre[channels], scale[channels], _unmixing(scaled[..., kept]))

    @property
    def levels(self) -> slice:
        return slice(len(self.channels))

    @property
    def plain(self) -> slice:
        return slice(len(self.channels) * _PER_CHANNEL)

    def energy(self, table: Floats) -> Floats:
        """Of each patch: the mean log over channels and bands."""
        bands = table[..., 2 * len(self.channels) : (2 + len(_BANDS)) * len(self.channels)]
        return np.asarray(np.ma.masked_invalid(bands).mean(axis=-1).filled(np.log(_SILENCE)))

    def by_channel(self, plain: Floats) -> Floats:
        """A row of plain features, as (feature, channel). The first feature is the level."""
        return plain.reshape(_PER_CHANNEL, -1)

    def scaled(self, windows: Floats) -> Floats:
        return np.asarray((windows[..., self.channels] - self.centre) / self.scale).clip(-1e6, 1e6)

    def table(self, windows: Floats) -> Floats:
        """(window, patch, feature). What rests on a missing value is NaN."""
        scaled = self.scaled(windows)
        own, unexplained = _cut(scaled), _cut(np.nan_to_num(scaled) @ self.unmixing)
        unexplained = np.where(np.isnan(own), np.nan, unexplained)
        parts = *_spectra(own), *_ranks(own), *_spectra(unexplained), _sympathies(own)
        return np.concatenate(parts, axis=-1)


def _middle(rows: np.ma.MaskedArray[Any, Any]) -> Floats:
    """Each column's median, or 0 where it has no value."""
    return np.asarray(np.ma.median(rows, axis=0).filled(0))  # type: ignore[no-untyped-call]


def _cut(windows: Floats) -> Floats:
    """(window, patch, channel, time). Patches overlap by half."""
    length = max(SHORTEST, windows.shape[1] // _PATCHES)
    return np.ascontiguousarray(sliding_window_view(windows, length, axis=1)[:, :: length // 2])


def _spectra(patches: Floats) -> list[Floats]:
    """The level, the slope, and the energy that is left in each band."""
    length = patches.shape[-1]
    level, ramp = patches.mean(axis=-1), np.linspace(-1, 1, length)
    slope = patches @ ramp / (ramp @ ramp)
    rest = patches - level[..., None] - slope[..., None] * ramp
    power = np.abs(np.fft.rfft(rest * np.hanning(length + 2)[1:-1])) ** 2 / length
    edges = np.rint(np.multiply(_BANDS, power.shape[-1])).astype(int)
    bands = np.log(np.add.reduceat(power, edges, -1) + _SILENCE)
    return [level, slope, *np.moveaxis(bands, -1, 0)]


def _ranks(patches: Floats) -> list[Floats]:
    """The level, the spread and the roughness again, in forms that a spike cannot move."""
    low, middle, high = np.quantile(patches, [0.1, 0.5, 0.9], axis=-1)
    steps = (np.median(np.abs(patches[..., n:] - patches[..., :-n]), axis=-1) for n in (1, 2))
    return [middle, *(np.log(size + 1e-3) for size in (high - low, *steps))]


def _sympathies(patches: Floats) -> Floats:
    """How each pair of channels' steps are correlated: the direction of a vibration."""
    steps = np.diff(patches)
    steps = steps / (np.linalg.norm(steps, axis=-1, keepdims=True) + 1e-9)
    first, second = np.triu_indices(patches.shape[2], 1)
    return np.asarray((steps @ steps.swapaxes(-1, -2))[..., first, second])


def _unmixing(scaled: Floats) -> Floats:
    """Takes from each channel what the others explain of its quick changes. Of a controller's
    output that leaves the trim, which holds against a lasting fault."""
    patches = _cut(scaled)
    changes = patches - patches.mean(axis=-1, keepdims=True)
    sizes = np.sqrt((changes**2).mean(axis=(-1, -2), keepdims=True))
    changes /= np.maximum(sizes, np.median(sizes)) + 1e-12  # or a hard landing would decide it
    rows = changes.swapaxes(-1, -2).reshape(-1, scaled.shape[-1])
    products = rows.T @ rows / len(rows)
    inverse = np.linalg.inv(products + np.diag(0.01 * np.diag(products) + 1e-9))
    return np.asarray(inverse / np.diag(inverse))


def _telling(scaled: Floats, classes: Indices) -> Floats:
    """For each channel, how far apart the classes lie in its level, spread or roughness."""
    sizes = (np.log(each.std(axis=1) + 1e-3) for each in (scaled, np.diff(scaled, axis=1)))
    measures = np.stack([scaled.mean(axis=1), *sizes], axis=1)
    means = np.array([measures[classes == each].mean(axis=0) for each in range(classes.max() + 1)])
    return np.asarray((means.var(axis=0) / ((measures - means[classes]).var(axis=0) + 1e-9)).max(0))
