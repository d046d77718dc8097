"""Flight conditions that the baseline never reached. New is not faulty."""

from dataclasses import replace

import numpy as np

import fusion_core as fc

from .habits import reaches

CONDITIONS = {"airspeed": "faster", "altitude": "higher", "weight": "heavier"}
_SMOOTHING = 2.0  # seconds
LEAST_EXCESS = 0.1  # of a condition's scale
_THINNER_AIR = 600.0  # metres of height that change an aircraft's behaviour noticeably
_COMMON = 0.95  # the quantile above which the baseline thins out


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
