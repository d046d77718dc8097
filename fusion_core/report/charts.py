"""The geometry of the report's line charts. The template draws them as SVG."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..decision.events import runs
from ..plugin.block import Floats

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 12, 8, 36
_DIGIT = 8  # pixels


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    start: float  # pixels
    end: float

    def __call__(self, value: float | Floats) -> Floats:
        share = (np.asarray(value) - self.low) / (self.high - self.low)
        return np.asarray(self.start + share.clip(0, 1) * (self.end - self.start)).round(1)

    @property
    def ticks(self) -> list[float]:
        """Round values, far enough apart to be labelled."""
        room = 80 if self.end > self.start else 26
        least = (self.high - self.low) * room / abs(self.end - self.start)
        decade = 10.0 ** math.floor(math.log10(least))
        step = next(decade * size for size in (1, 2, 5, 10) if decade * size >= least)
        first, last = math.ceil(self.low / step), math.floor(self.high / step + 1e-9)
        return [count * step for count in range(first, last + 1)]

    @staticmethod
    def label(tick: float) -> str:
        """With digits enough to tell apart the ticks of a channel that hardly moves."""
        return f"{tick:.9g}"


class Chart:
    def __init__(
        self,
        time: Floats,
        series: Mapping[str, Floats],
        size: tuple[int, int],
        limits: tuple[float, float] | None = None,
    ) -> None:
        self.width, self.height = size
        self.y = Axis(*(limits or _limits(series)), self.height - _BOTTOM, _TOP)
        left = max([_LEFT, *(8 + _DIGIT * len(self.y.label(tick)) for tick in self.y.ticks)])
        self.x = Axis(time[0], max(time[-1], time[0] + 1), left, self.width - _RIGHT)
        self.paths = {name: self._path(time, values) for name, values in series.items()}

    def _path(self, time: Floats, values: Floats) -> str:
        """Gaps stay gaps, and where steps share a pixel its lowest and highest are both drawn."""
        stride = math.ceil(len(time) / self.width)
        starts = np.arange(0, len(time), stride)
        x = self.x(time[starts])
        low, high = (self.y(extreme.reduceat(values, starts)) for extreme in (np.fmin, np.fmax))
        return "".join(
            "M"
            + " ".join(
                f"{x[i]:g},{low[i]:g}" + f" {x[i]:g},{high[i]:g}" * (stride > 1) for i in run
            )
            + "h0"
            for run in runs(~np.isnan(low))
        )


def _limits(series: Mapping[str, Floats]) -> tuple[float, float]:
    values = np.concatenate([values[np.isfinite(values)] for values in series.values()])
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = max((high - low) * 0.08, abs(high) * 1e-6) or 1.0
    return low - margin, high + margin
