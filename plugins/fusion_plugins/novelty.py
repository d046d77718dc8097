"""Flight conditions that the baseline never reached. New is not faulty."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

import fusion_core as fc

from .derived.past import highest
from .habits import MEMORY, reaches

CONDITIONS = {"airspeed": "faster", "altitude": "higher", "weight": "heavier"}
_SMOOTHING = 2.0  # seconds
LEAST_EXCESS = 0.1  # of a condition's scale
_THINNER_AIR = 600.0  # metres of height that change an aircraft's behaviour noticeably
_BRIEFLY = 40  # steps
_COMMON = 0.95  # the quantile above which the baseline thins out


@dataclass(frozen=True)
class Doubt:
    """How far predictions are to be doubted, from a block's `excess` and `rarity` over time.

    A prediction errs in proportion to how far out the flight is, so its error changes when that
    does. Each method gives a factor for the usual error, and a further error in standard deviations
    of the predicted channel.
    """

    excess: fc.Floats
    rarity: fc.Floats

    @classmethod
    def of(cls, block: fc.Block) -> Self | None:
        """None while the flight stays where the baseline is dense."""
        if (novelty := block.derived.get("novelty")) is None:
            return None
        excess, rarity = (novelty.tagged(tag).values.max(axis=1) for tag in ("excess", "rarity"))
        return cls(excess, rarity) if rarity.any() else None

    def of_offset(self, steps: int) -> tuple[fc.Floats, fc.Floats]:
        return 1 + 30 * _highest(self.excess, steps), _highest(self.rarity, steps) * self._applies

    def of_change(self, steps: int) -> tuple[fc.Floats, fc.Floats]:
        moved, along = (
            _highest(x, steps) + _highest(-x, steps) for x in (self.excess, self.rarity)
        )
        # The regression's bends give out at the edge, so the first stretch beyond it errs most.
        error = (0.7 * along + np.minimum(along, 0.2)) * self._applies
        return 1 + 2 * self.is_beyond(steps) + 3 * moved, error

    @property
    def _applies(self) -> fc.Floats:
        """While the flight is where the baseline is thin, and long after it has been beyond."""
        return np.sign(_highest(self.rarity, _BRIEFLY) + _highest(self.excess, MEMORY))

    def is_beyond(self, steps: int) -> fc.Floats:
        """From 0 at the baseline's edge towards 1."""
        return np.tanh(3 * _highest(self.excess, steps))


class Novelty(fc.Deriver):
    """How much faster, higher or heavier than the whole baseline the aircraft is.

    Gives each condition's `reading`, the baseline's `highest`, and the `excess` between them in
    units of the baseline's range. `rarity` is the same from where the baseline thins out.
    """

    name = "novelty"
    needs = fc.Needs(channels=tuple(CONDITIONS))
    history = _SMOOTHING

    def fit(self, baseline: fc.Baseline) -> None:
        blocks = list(baseline)
        sample = np.concatenate([self._readings(block) for block in blocks])
        self.common_ = np.array([_highest_common(column) for column in sample.T])
        reach = np.fmax.reduce(reaches(baseline, self._readings))
        self.highest_, lowest = reach[0], -reach[1]
        least = [_noticeable(*pair) for pair in zip(blocks[0].channels, self.highest_, strict=True)]
        self.scale_ = np.fmax(self.highest_ - lowest, least) + 1e-30

    def derive(self, block: fc.Block) -> fc.Derived:
        readings = self._readings(block)
        excess = np.nan_to_num((readings - self.highest_) / self.scale_)
        excess *= excess > LEAST_EXCESS
        # Predictions start to err where the baseline thins out, before its very edge.
        rarity = np.nan_to_num((readings - self.common_) / self.scale_).clip(0)
        top = np.broadcast_to(self.highest_, readings.shape)
        channels = [replace(c, tag=tag) for tag in ("reading", "highest") for c in block.channels]
        channels += [
            replace(c, unit="", tag=t) for t in ("excess", "rarity") for c in block.channels
        ]
        return fc.Derived(channels, np.hstack([readings, top, excess, rarity]))

    def _readings(self, block: fc.Block) -> fc.Floats:
        # A channel that is only called "altitude", as in a table of errors, is no condition.
        meant = [1.0 if channel.tag in CONDITIONS else np.nan for channel in block.channels]
        return fc.trailing_mean(block.values.clip(-1e15, 1e15) * meant, block.steps(_SMOOTHING))


def _highest(values: fc.Floats, steps: int) -> fc.Floats:
    return highest(values, steps)[:, None]


def _highest_common(readings: fc.Floats) -> float:
    known = readings[np.isfinite(readings)]
    return float(np.quantile(known, _COMMON)) if len(known) else np.nan


def _noticeable(channel: fc.Channel, top: float) -> float:
    """A baseline flown at one condition has next to no range, so a scale is never under this."""
    if channel.tag != "altitude":
        return abs(top) / 10
    try:
        return float(fc.convert(np.array(_THINNER_AIR), "m", channel.unit or "ft"))
    except ValueError:
        return np.inf
