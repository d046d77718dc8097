"""What detectors make of the `novelty` deriver."""

from dataclasses import dataclass
from typing import Self

import numpy as np

import fusion_core as fc

from .derived.past import highest
from .habits import MEMORY

_BRIEFLY = 40  # steps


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


def _highest(values: fc.Floats, steps: int) -> fc.Floats:
    return highest(values, steps)[:, None]
