"""The departures deriver: residuals that last."""

import numpy as np

import fusion_core as fc

from ..doubt import Doubt
from ..habits import (
    MEMORY,
    after_history,
    few_at_a_time,
    for_state,
    independent_samples,
    or_zero,
    retagged,
    usual_peaks,
    usual_so_far,
)

_QUICK, _SHORT, _LONG, _LONGEST = 10, 40, 160, 400  # steps
_LONG_SHARE = 1 / 12  # of a usual flight
_TAGS = ("quick_shift", "short_shift", "long_shift", "offset")


class Departures(fc.Deriver):
    """How far each residual has lastingly moved, where 1 is a healthy recording's usual peak.

    Trim, loading and weather give every flight residuals of its own, which are larger than most
    faults. So the three `shift` tags measure against the flight's own recent past, over three
    spans. `offset` measures against zero, for a fault that was there from the start.
    """

    name = "departures"
    version = 3
    needs = fc.Needs(signals=True, derivers=("residuals",), optional=("novelty",))
    history_steps = MEMORY + 2 * _SHORT
    long_ = _LONG  # steps of the long shift and the offset

    def fit(self, baseline: fc.Baseline) -> None:
        blocks = list(baseline)
        # A longer average passes over more of what healthy flights do, where they last for it.
        lengths = {tuple(block.flight_names): block.time[-1] / block.step for block in blocks}
        self.long_ = int(np.clip(np.median([*lengths.values()]) * _LONG_SHARE, _LONG, _LONGEST))
        peak = usual_peaks(((block, self._measure(block)[0]) for block in blocks), _SHORT)
        self.scale_ = peak.clip(min=0.1) * _widening(blocks, self.long_)
        self.swing_ = _swing(blocks)

    def derive(self, block: fc.Block) -> fc.Derived:
        residuals = tuple(block.derived["residuals"].tagged("residual").channels)
        channels = [channel for tag in _TAGS for channel in retagged(residuals, tag)]
        doubt = Doubt.of(block)
        first = max(0, block.lead - 2 * _SHORT * bool(doubt))
        measures, usual = self._measure(block, first)
        scale = for_state(self.scale_, block, _SHORT, first)
        own = self._doubted(measures, usual, scale, doubt) if doubt else measures / scale
        return fc.Derived(channels, after_history(block, own))

    def _doubted(
        self, measures: fc.Floats, usual: fc.Floats, scale: fc.Floats, doubt: Doubt
    ) -> fc.Floats:
        """Beyond the baseline, what still holds is a change too sudden for the way out there."""
        quick, short, long, offset = np.split(measures, len(_TAGS), axis=1)
        scales = np.split(scale, len(_TAGS), axis=-1)
        # A prediction that is far off all the time also wanders far.
        beyond = doubt.is_beyond(_LONG)[-len(usual) :]
        wander = beyond * np.abs(np.nan_to_num(usual)) / 2

        def allowed(scale: fc.Floats, factor: fc.Floats, error: fc.Floats) -> fc.Floats:
            factor, error = factor[-len(usual) :], error[-len(usual) :]
            return np.sqrt((scale * (factor + wander)) ** 2 + (error * self.swing_) ** 2)

        slow, lasting = doubt.of_change(MEMORY), doubt.of_offset(self.long_)
        doubted = [
            measure / allowed(usual_peak, *how)
            for measure, usual_peak, how in zip(
                (quick, short, long, offset), scales, (slow, slow, slow, lasting), strict=True
            )
        ]
        earlier = np.vstack([np.repeat(short[:1], 2 * _SHORT, axis=0), short])[: len(short)]
        step = _while(np.nan_to_num(short - earlier), short) * beyond
        step /= 1.5 * allowed(scales[1], *doubt.of_change(3 * _SHORT))
        doubted[1] = np.where(np.abs(step) > np.abs(doubted[1]), step, doubted[1])
        return np.hstack(doubted)

    def _measure(self, block: fc.Block, first: int = 0) -> tuple[fc.Floats, fc.Floats]:
        """The measures side by side, and each residual's usual value, from the row `first` on."""
        derived, rows = block.derived["residuals"], len(block.time) - first
        tables = [derived.tagged(tag).values for tag in ("residual", "looseness")]
        found = np.empty((rows, len(_TAGS) + 1, len(block.channels)))
        for some in few_at_a_time(rows + _LONGEST, len(block.channels)):
            residuals, looseness = (np.asfortranarray(table[:, some]) for table in tables)
            for at, measure in enumerate(self._shifts(residuals, looseness, block, first)):
                found[:, at, some] = measure
        return found[:, :-1].reshape(rows, -1), found[:, -1]

    def _shifts(
        self, residuals: fc.Floats, looseness: fc.Floats, block: fc.Block, first: int
    ) -> list[fc.Floats]:
        usual = np.asfortranarray(usual_so_far(residuals, block, first))
        own = slice(-len(usual), None)
        spans = (_QUICK, _SHORT, self.long_)
        means = [fc.trailing_mean(residuals[max(0, first - it) :], it)[own] for it in spans]
        recent = slice(max(0, first - _LONG), None)
        # Early in a flight, or after a long gap, little is known of what is usual for it.
        known = fc.sustained(residuals[recent] * 0 + 1, _LONG)[own]
        quick, short, long = (known * or_zero(mean - usual) for mean in means)
        short = _while(short, quick)
        offset = _while(known * means[2], _while(known * means[1], known * means[0]))
        loose = np.sqrt(np.maximum(looseness[own], fc.sustained(looseness[recent], _LONG)[own]))
        return [*(each / loose for each in (quick, short, _while(long, short), offset)), usual]


def _while(slow: fc.Floats, fast: fc.Floats) -> fc.Floats:
    """The slow average while the fast one still agrees, so that it ends when its cause does."""
    agreement = np.clip(fast * slow / (slow**2 + 1e-12), 0, 1)
    # Squared, or mere noise of the right sign would keep a large old average alive.
    return np.asarray(slow * agreement**2)


def _swing(blocks: list[fc.Block]) -> fc.Floats:
    """Each channel's standard deviation, in those of its residual."""
    expectations = [block.derived["residuals"].tagged("expected").values for block in blocks]
    swing = np.empty(len(blocks[0].channels))
    for some in few_at_a_time(sum(map(len, expectations)), len(swing)):
        seen = np.concatenate([block.values[:, some] for block in blocks]).clip(-1e100, 1e100)
        errors = seen - np.concatenate([expected[:, some] for expected in expectations])
        whole, left = (np.ma.masked_invalid(each).std(axis=0) for each in (seen, errors))
        swing[some] = (whole / left).filled(1.0)
    return swing.clip(1, 100)


def _widening(blocks: list[fc.Block], long: int) -> fc.Floats:
    """How much to widen each scale for resting on few independent samples, as Student's t does.

    A temperature that wandered once across a short baseline can be expected to wander further.
    """
    from scipy.special import ndtri, stdtrit

    residuals = [b.derived["residuals"].tagged("residual").values[b.lead :] for b in blocks]
    windows = sum(map(len, residuals)) / np.array([_QUICK, _SHORT, long, long])
    samples = np.minimum(independent_samples(residuals), windows[:, None]).ravel()
    return np.asarray(stdtrit(samples + 1, 0.999) / ndtri(0.999))
