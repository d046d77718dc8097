"""The residuals deriver."""

from collections.abc import Iterator

import numpy as np

import fusion_core as fc

from ..habits import few_at_a_time, independent_samples, retagged
from .regression import filled, fit_by_fold, precision

_FOLDS = 5
_LAG = 5  # steps
_MOST_TERMS = 640  # in all; wide logs get fewer for each channel
_ROWS_PER_TERM = 5
_MISSING = 300  # the looseness of a residual that has lost all its predictors
_TRUSTED = 3  # independent samples


class Residuals(fc.Deriver):
    """What each channel should read, given all the others, and how far it is from that.

    Gives each channel three times: tagged `expected`, in its own unit; tagged `residual`, in
    standard deviations over the baseline; and tagged `looseness`, the factor by which the
    residual's variance is swollen because it or its predictors are missing or sampled slowly.
    """

    name = "residuals"
    history_steps = _LAG

    def __init__(self) -> None:
        # The baseline's own residuals come from regressions that left each part of it out, or
        # the plugins fitted on them would expect smaller ones than any new flight gives.
        self._held_out: list[fc.Floats] = []
        self._recordings: dict[str, int] = {}
        self._cuts = np.empty(0)

    def fit(self, baseline: fc.Baseline) -> None:
        blocks = list(baseline)
        pooled = np.concatenate([block.values[block.lead :] for block in blocks])
        values = np.ma.masked_invalid(pooled.clip(-1e100, 1e100))
        steps, channels = values.shape
        if steps < 4 * _FOLDS:
            raise fc.NothingToLearn("the baseline is too short")
        self.mean_ = values.mean(axis=0).filled(np.nan)
        self.deviation_ = values.std(axis=0).filled(0).clip(min=1e-9 * np.abs(self.mean_) + 1e-30)
        self.range_ = (np.ma.array([values.min(axis=0), values.max(axis=0)]) - self.mean_).filled(0)
        self.range_ *= 1.2 / self.deviation_
        self.terms_ = int(np.clip(min(_MOST_TERMS, steps // _ROWS_PER_TERM) // channels, 1, 4))
        self._assign_folds(blocks)
        self.precision_ = np.eye(self.terms_ * channels + 1)
        # A second pass fills the baseline's own gaps from what the first has learned.
        for _ in range(2 if np.ma.getmaskarray(values).mean() > 0.01 else 1):
            moments = self._moments(blocks)
            self.precision_ = precision(np.sum(moments, axis=0), 0.01)
        # Two channels that each drifted once look related, so such channels get little say.
        samples = independent_samples([self._standard(block)[block.lead :] for block in blocks])
        self.matrix_, self._held_out = fit_by_fold(moments, (_TRUSTED / samples) ** 4)
        residuals = np.concatenate([self._residuals(block)[block.lead :] for block in blocks])
        self.scale_ = np.sqrt(np.ma.masked_invalid(residuals**2).mean(axis=0).filled(1)).clip(0.01)

    def derive(self, block: fc.Block) -> fc.Derived:
        residuals = self._residuals(block)
        looseness = self._looseness(block)
        own = tuple(block.channels)
        channels = [*retagged(own, "residual", ""), *retagged(own, "looseness", "")]
        channels += retagged(own, "expected")
        expected = self.mean_ + (self._standard(block) - residuals) * self.deviation_
        return fc.Derived(channels, np.hstack([residuals / self.scale_, looseness, expected]))

    def _looseness(self, block: fc.Block) -> fc.Floats:
        missing, least = np.isnan(block.values), block.slowness**2
        changes = np.append(True, (missing[1:] != missing[:-1]).any(axis=1))
        coarseness = np.where(missing[changes], _MISSING, least)
        return np.asarray(np.maximum(coarseness @ self._reliance(), least)[changes.cumsum() - 1])

    def _reliance(self) -> fc.Floats:
        """(predictor, channel): each channel's share in a residual, the residual's own included."""
        weights = (self.matrix_[:-1] ** 2).reshape(self.terms_, *[len(self.mean_)] * 2).sum(axis=0)
        return np.asarray(weights / weights.sum(axis=0))

    def _standard(self, block: fc.Block) -> fc.Floats:
        return np.asarray(((block.values - self.mean_) / self.deviation_).clip(-1e3, 1e3))

    def _terms(self, seen: fc.Floats) -> fc.Floats:
        rows, channels = seen.shape
        terms = np.ones((rows, self.terms_ * channels + 1))
        tables = np.split(terms[:, :-1], self.terms_, axis=1)
        for some in few_at_a_time(rows, channels):
            for table, term in zip(tables, _bent(seen[:, some]), strict=False):
                table[:, some] = term
        return filled(terms, self.precision_)

    def _residuals(self, block: fc.Block) -> fc.Floats:
        terms = self._terms(seen := self._standard(block))
        if block.recording in self._recordings:
            residuals = np.vstack(
                [terms[rows] @ self._held_out[n] for n, rows in self._folds(block)]
            )
        else:
            residuals = terms @ self.matrix_
        # A faulty predictor can ask the impossible of a sound channel, which must not be blamed.
        low, high = self.range_
        return np.asarray(seen - (seen - residuals).clip(np.fmin(low, seen), np.fmax(high, seen)))

    def _assign_folds(self, blocks: list[fc.Block]) -> None:
        recordings = sorted({block.recording for block in blocks})
        self._recordings = {name: index % _FOLDS for index, name in enumerate(recordings)}
        if len(recordings) == 1:
            time = np.concatenate([block.time[block.lead :] for block in blocks])
            self._cuts = np.unique(np.quantile(time, np.arange(1, _FOLDS) / _FOLDS))

    def _folds(self, block: fc.Block, first: int = 0) -> Iterator[tuple[int, slice]]:
        """Each fold and its rows: by recording or, when there is only one, by time."""
        edges = [first, *np.searchsorted(block.time, self._cuts, "right").clip(first), None]
        return enumerate(map(slice, edges, edges[1:]), self._recordings[block.recording])

    def _moments(self, blocks: list[fc.Block]) -> list[fc.Floats]:
        count = max(self._recordings.values()) + len(self._cuts) + 1
        moments = np.zeros((count, *self.precision_.shape))
        for block in blocks:
            terms = self._terms(self._standard(block))
            for fold, rows in self._folds(block, block.lead):
                if len(part := terms[rows]):
                    moments[fold] += part.T @ part
        return [self._unlinked(each, blocks[0]) for each in moments]

    def _unlinked(self, moments: fc.Floats, block: fc.Block) -> fc.Floats:
        """The moments if sources that may be out of step had nothing to do with each other."""
        if not block.unplaced:
            return moments
        clocks = [c.source if c.source in block.unplaced else "" for c in block.channels]
        by_term = np.array([*clocks * self.terms_, ""])
        unrelated = np.outer(moments[-1], moments[-1]) / max(moments[-1, -1], 1)
        return np.where(by_term[:, None] == by_term, moments, unrelated)


def _bent(now: fc.Floats) -> Iterator[fc.Floats]:
    """Channels' terms, the most useful first.

    Two bends let a relation curve, as between idle and cruise. They level off, so that a flight
    beyond the baseline is extrapolated in a straight line.
    """
    yield now
    yield (recent := fc.trailing_mean(now, _LAG))
    growth = np.exp(4 * recent.clip(-50, 50))
    for shift in (1.6, -1.2):
        yield 1 - 2 / (1 + growth * np.exp(2 * shift))  # tanh(2 × recent + shift), but far faster
