"""Putting every detector's scores on one scale, set by healthy flights that it had not seen."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..plugin.block import Floats


class _Prior(NamedTuple):
    """With few recordings their spread is a poor guide, so some imaginary ones steady it."""

    spread: float
    recordings: int


# Firm for each detector, where it only balances them; weak for the bound, which sets the rate.
_DETECTOR_PRIOR, _BOUND_PRIOR = _Prior(0.2, 6), _Prior(0.7, 2)
_FEWEST_TO_REIN_IN = 5


@dataclass(frozen=True)
class Calibration:
    """Maps a score to its surprise: the standard deviations above a healthy recording's peak."""

    centre: float
    scale: float
    peak: float = 0.0
    peak_spread: float = 1.0

    @staticmethod
    def fitted(recordings: Sequence[Floats], caution: float = 0.0) -> Calibration | None:
        """From each healthy recording's scores; None if the detector never gave one."""
        known = [s[~np.isnan(s)] for s in recordings if not np.isnan(s).all()]
        if not known:
            return None
        pooled = np.concatenate(known)
        centre = np.median(pooled)
        peaks = np.array([scores.max() for scores in known])
        scale = max(np.median(peaks) - centre, 0) or pooled.std() or 1.0
        return Calibration(float(centre), float(scale))._peaking_at(peaks, caution)

    def without(self, peaks: Floats, index: int, caution: float) -> Calibration:
        """The calibration if one of the recordings with these top scores had not been seen."""
        others = np.delete(peaks, index)
        if not len(others := others[~np.isnan(others)]):
            return self
        return self._peaking_at(others, caution)

    def _peaking_at(self, peaks: Floats, caution: float) -> Calibration:
        peak, spread = _location(np.arcsinh((peaks - self.centre) / self.scale), _DETECTOR_PRIOR)
        return replace(self, peak=peak + caution * spread, peak_spread=spread)

    def surprise(self, scores: Floats) -> Floats:
        # Logarithmic far out, where healthy scores have a long tail, and so never level.
        return (np.arcsinh((scores - self.centre) / self.scale) - self.peak) / self.peak_spread


def as_evidence(surprise: Floats) -> Floats:
    """Into (0, 1), slowly enough that evidence keeps rising far beyond the baseline."""
    return 0.5 + 0.5 * surprise / np.hypot(2.0, surprise)


def as_surprise(evidence: Floats) -> Floats:
    """The inverse of `as_evidence`."""
    centred = 2 * evidence - 1
    return np.asarray(2 * centred / np.sqrt((1 - centred**2).clip(min=1e-15)))


def ranks_support(recordings: int, rate: float) -> bool:
    """Whether a rank below the very top gives this rate. The top alone may be a freak."""
    return _rank(recordings, rate) < recordings


def upper_bound(values: ArrayLike, rate: float) -> float:
    """A level that one more value of the same kind exceeds with a chance of `rate`.

    Where ranks cannot say, a normal tail is fitted. Whatever the true tail, the bound is at least
    the second highest value, so the chance is at most 2 / (count + 1).
    """
    ordered = np.sort(np.asarray(values, float))
    count = len(ordered)
    if ranks_support(count, rate):
        return float(ordered[_rank(count, rate) - 1])
    from scipy.special import stdtrit

    mean, spread = _location(ordered, _BOUND_PRIOR)
    margin = stdtrit(count - 1 + _BOUND_PRIOR.recordings, 1 - rate) * math.sqrt(1 + 1 / count)
    return max(float(mean + margin * spread), float(ordered[max(0, count - 2)]))


def _rank(count: int, rate: float) -> int:
    return max(1, math.ceil((count + 1) * (1 - rate) - 1e-9))


def _location(values: Floats, prior: _Prior) -> tuple[float, float]:
    """Mean and spread, with the top value reined in: one incident that nobody labelled would
    otherwise blind the model to every fault that is smaller."""
    *rest, top = np.sort(values)
    if len(rest) >= _FEWEST_TO_REIN_IN:
        top = np.clip(np.mean(rest) + 2 * _spread(rest, prior), rest[-1], top)
    return float(np.mean([*rest, top])), _spread([*rest, top], prior)


def _spread(values: Sequence[float], prior: _Prior) -> float:
    squares = np.var(values) * len(values) + prior.recordings * prior.spread**2
    return math.sqrt(squares / (len(values) - 1 + prior.recordings))
