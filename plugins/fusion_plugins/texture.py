"""Faults in how a channel moves, whatever its value: freezes, jumps, noise and vibration."""

import numpy as np

import fusion_core as fc

from .doubt import Doubt
from .habits import after_history, for_state, usual_peaks

_WINDOW = 40  # steps
_SETTLING = 10
_LONGEST_HOLD = 400
_BRIDGED = 3  # steps for which the grid itself holds a sample, when the next are missing


class Texture(fc.Detector):
    """Flags a channel that freezes, jumps, jitters or vibrates more than in the baseline."""

    name = "texture"
    version = 2
    caution = 3.0
    needs = fc.Needs(signals=True, optional=("novelty",))
    history_steps = _LONGEST_HOLD

    def fit(self, baseline: fc.Baseline) -> None:
        blocks = list(baseline)
        values = np.concatenate([block.values for block in blocks])
        self.lowest_, self.highest_ = np.fmin.reduce(values), np.fmax.reduce(values)
        peaks = usual_peaks(((block, self._measures(block)) for block in blocks), _WINDOW)
        hold, stall, jump, zigzag, vibration = np.split(peaks, 5, axis=1)
        # Set points jump by any amount, and a channel that was very clean is not held to that.
        holds = hold + _WINDOW / 2, 2 * stall + 0.5
        scale = np.hstack([*holds, 2 * jump, zigzag + jump / 200, vibration + jump / 30])
        self.scale_ = np.where(scale > 0, scale, np.nan)

    def score(self, block: fc.Block) -> fc.Scores:
        scale, first = for_state(self.scale_, block, _WINDOW, block.lead), block.lead
        ratios = (self._measures(block, first) / scale).reshape(-1, 5, len(block.channels))
        # Sampled more slowly, any channel holds for longer and then jumps further.
        doubt = Doubt.of(block)
        allowance = block.slowness * (1 + 2 * doubt.is_beyond(_WINDOW)[first:] if doubt else 1)
        scores = np.fmax.reduce(ratios, axis=1) / allowance
        return fc.Scores.per_channel(block, after_history(block, scores))

    def _measures(self, block: fc.Block, first: int = 0) -> fc.Floats:
        """Side by side: steps unchanged alone and with all others, jump, zigzag and vibration."""
        change = np.diff(block.values, axis=0, prepend=np.nan).clip(-1e15, 1e15)
        rows, values = np.arange(len(change))[:, None], block.values[first:]
        held = (rows - np.maximum.accumulate(np.where(change == 0, 0, rows)))[first:]
        held = np.where(np.isnan(values), np.nan, held.clip(max=_LONGEST_HOLD))
        recent, own = slice(max(0, first - _WINDOW), None), slice(-len(values), None)
        change = change[recent]
        before = np.vstack([np.full_like(change[:1], np.nan), change[:-1]])
        # Several channels that stop together are a stalled recorder, however briefly.
        stalled = np.fmin.reduce(held, axis=1, keepdims=True) * (held.shape[1] > 2) - _BRIDGED
        stalled = stalled.clip(min=0) + 0 * held
        # A sensor that rests at the end of its range, such as a full tank's, is not frozen.
        held *= (self.lowest_ < values) & (values < self.highest_)
        # Noise turns back on itself at once, which even a brisk manoeuvre does not.
        zigzag = np.minimum(np.abs(change), np.abs(before)) * (change * before < 0)
        lasting = fc.sustained(np.hstack([zigzag, block.spread[recent]]), _WINDOW)
        # Recorders start up with stale values, so a jump counts only after a run of samples.
        settled = fc.sustained(change * 0 + 1, _SETTLING) > 0.99
        return np.hstack([held, stalled, (np.abs(change) * settled)[own], lasting[own]])
