"""A detector in one file.

flightfuse fit healthy/* -o model --plugin stuck_channel.py
flightfuse run sortie-12/ -m model -o results --plugin stuck_channel.py
"""

import numpy as np
from pydantic import PositiveFloat

import fusion_core as fc


class StuckChannel(fc.Detector):
    """Flags a channel that holds one value for longer than it ever did in the baseline."""

    name = "stuck_channel"

    def __init__(self, longest: PositiveFloat = 30.0) -> None:
        self.longest = self.history = longest  # seconds

    def fit(self, baseline: fc.Baseline) -> None:
        self.usual_ = np.fmax.reduce(np.concatenate([self._holds(block) for block in baseline]))

    def score(self, block: fc.Block) -> fc.Scores:
        return fc.Scores.per_channel(block, self._holds(block) / self.usual_)

    def _holds(self, block: fc.Block) -> fc.Floats:
        """The seconds for which each channel has had its value."""
        unchanged = np.diff(block.values, axis=0, prepend=np.nan) == 0
        rows = np.arange(len(block.time))[:, None]
        steps = 1 + rows - np.maximum.accumulate(np.where(unchanged, 0, rows))
        # The cap keeps a score within the history, and so the same wherever a block starts.
        seconds = np.minimum(steps * block.step, self.longest)
        return np.where(np.isnan(block.values), np.nan, seconds)
