"""Windows of a block's channels at their own rate: vibration does not survive the common grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ..soundness import check_count, require

_SAMPLES = (32, 256)  # the fewest and the most in a window


@dataclass(frozen=True)
class Cutter:
    names: list[str]
    period: float
    samples: int

    def __post_init__(self) -> None:
        check_count("a window's length", self.samples, _SAMPLES[1])
        require(np.ndim(self.period) == 0 and self.period > 0, "a window has no duration")
        require(len({*self.names}) == len(self.names), "a window has a channel twice")

    @staticmethod
    def suited_to(block: fc.Block, names: Sequence[str], seconds: float) -> Cutter:
        """At the rate of the fastest channel. A slow log gets longer windows."""
        channels = (channel for channel in block.native.channels if channel.name in names)
        periods = (block.native.series([channel]).period for channel in channels)
        period = max(next(filter(None, periods), block.step), seconds / _SAMPLES[1])
        return Cutter(list(names), period, max(_SAMPLES[0], round(seconds / period)))

    @property
    def seconds(self) -> float:
        return self.samples * self.period

    def starts(
        self, block: fc.Block, most: int, span: tuple[float, float] | None = None
    ) -> fc.Floats:
        """Evenly spread over the block or a span of it, and overlapping by half at most."""
        own = block.time[block.lead :]
        first, last = np.clip(span or own[[0, -1]], own[0], own[-1])
        count = int(2 * (last - first) / self.seconds) - 1
        return np.linspace(first, last - self.seconds, np.clip(count, 0, most))

    def cut(self, block: fc.Block, starts: fc.Floats) -> fc.Floats:
        """(window, time, channel). Each is the latest sample: interpolating would smooth it."""
        moments = starts[:, None] + np.arange(self.samples) * self.period
        windows = np.full((*moments.shape, len(self.names)), np.nan)
        channels = {channel.name: channel for channel in block.native.channels}
        for column, name in enumerate(self.names):
            if len((series := block.native.series([channels[name]])).time):
                latest = (np.searchsorted(series.time, moments, "right") - 1).clip(0)
                fresh = np.abs(moments - series.time[latest]) <= series.longest_interval
                windows[..., column] = np.where(fresh, series.values[latest, 0], np.nan)
        return windows.clip(-1e15, 1e15)

    def is_flying(self, block: fc.Block, starts: fc.Floats) -> NDArray[np.bool_]:
        """As far as is known."""
        ends = np.searchsorted(block.time, [starts, starts + self.seconds]).clip(
            0, len(block.time) - 1
        )
        return np.asarray(~block.grounded[ends].any(axis=0))


def is_filled(windows: fc.Floats) -> NDArray[np.bool_]:
    """Whether most channels are whole."""
    return np.asarray(np.isnan(windows).any(axis=1).mean(axis=1) < 0.5)
