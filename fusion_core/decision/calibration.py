"""Putting every detector's scores on one scale, set by healthy flights that it had not seen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..plugin.block import Floats

# With few recordings their spread is a poor guide, so this many imaginary ones steady it.
_PRIOR_RECORDINGS = 2
_PRIOR_PEAK_SPREAD = 0.3


@dataclass(frozen=True)
class Calibration:
    """Maps a score to its surprise: the standard deviations above a healthy recording's peak."""

    centre: float
    scale: float
    peak: float
    peak_spread: float

    @staticmethod
    def fitted(recordings: Sequence[Floats]) -> Calibration | None:
        """From each healthy recording's scores; None if the detector never gave one."""
        known = [s[~np.isnan(s)] for s in recordings if not np.isnan(s).all()]
        if not known:
            return None
        pooled = np.concatenate(known)
        centre, high = np.quantile(pooled, [0.5, 0.9])
        scale = float(high - centre or pooled.std() or 1.0)
        peaks = np.arcsinh((np.array([scores.max() for scores in known]) - centre) / scale)
        return Calibration(
            float(centre), scale, float(peaks.mean()), _spread(peaks, _PRIOR_PEAK_SPREAD)
        )

    def surprise(self, scores: Floats) -> Floats:
        # Logarithmic far out, where healthy scores have a long tail, and so never level.
        return (np.arcsinh((scores - self.centre) / self.scale) - self.peak) / self.peak_spread


def as_evidence(surprise: Floats) -> Floats:
    """Into (0, 1), slowly enough that evidence keeps rising far beyond the baseline."""
    return 0.5 + 0.5 * surprise / np.hypot(2.0, surprise)


def ranks_support(recordings: int, rate: float) -> bool:
    return (recordings + 1) * rate >= 1 - 1e-9


def upper_bound(values: ArrayLike, rate: float) -> float:
    """A level that one more value of the same kind exceeds with a chance of `rate`."""
    ordered = np.sort(np.asarray(values, float))
    count = len(ordered)
    if ranks_support(count, rate):
        return float(ordered[math.ceil((count + 1) * (1 - rate) - 1e-9) - 1])
    from scipy.special import stdtrit

    margin = stdtrit(count - 1 + _PRIOR_RECORDINGS, 1 - rate) * math.sqrt(1 + 1 / count)
    return float(ordered.mean() + margin * _spread(ordered, 1.0))


def _spread(values: Floats, prior: float) -> float:
    squares = values.var() * len(values) + _PRIOR_RECORDINGS * prior**2
    return math.sqrt(squares / (len(values) - 1 + _PRIOR_RECORDINGS))
