"""The decision layer: calibrations, a network and thresholds, fitted on held-out scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..config import FalseAlarms, Fusion
from ..lazily import Lazily
from ..plugin.block import Floats
from .calibration import Calibration, as_evidence, as_surprise, upper_bound
from .learning import learn_weights
from .network import ANOMALOUS, FORMS, FuzzyNetwork, Network

_CONTENDERS = 16  # steps of each recording, by each measure, that may hold its fused peak
_MOST_POOLED = 200_000  # steps from which a detector's usual score is taken
_AT_ONCE = 64  # recordings
_REVIEW_BAND = (0.75, 0.79)  # the least room for scores that only ask for a review


class Witness(NamedTuple):
    """What the decision layer knows of a detector."""

    name: str
    source: str
    caution: float = 0.0


@dataclass(frozen=True)
class DecisionLayer:
    network: Network
    calibrations: tuple[Calibration, ...]  # in the order of the network's detectors
    shift: float = 0.0  # moves every membership's breakpoints together
    review: float = ANOMALOUS  # the fused score that asks for a review
    # Labels must not clear a flight that would be looked at without them, so this has a say too.
    untaught: DecisionLayer | None = None

    @staticmethod
    def fitted(
        detectors: Sequence[Witness],
        healthy: Sequence[Floats],
        faulty: Sequence[Floats],
        prior: Fusion,
        rates: FalseAlarms,
    ) -> DecisionLayer:
        """From (time, detector) scores: a table for each healthy recording and each fault.

        A detector that never scored a healthy step is left out. The tables may be lazy, for only
        one is held at a time.
        """
        stride = -(-sum(map(len, healthy)) // _MOST_POOLED)
        digests = [_digest(table, stride) for table in healthy]
        fitted = [
            Calibration.fitted([table[:, column] for table in digests], detector.caution)
            for column, detector in enumerate(detectors)
        ]
        usable = [calibration is not None for calibration in fitted]
        sources = {detector.name: detector.source for detector in compress(detectors, usable)}
        network = FORMS[prior.form].from_prior(sources, prior)
        layer = DecisionLayer(network, tuple(filter(None, fitted)))
        if not (scored := [at for at, table in enumerate(digests) if not np.isnan(table).all()]):
            return layer
        tables = Lazily(lambda at: healthy[at][:, usable], scored)
        peaks = np.array([np.fmax.reduce(digests[at], axis=0)[usable] for at in scored])
        unseen = layer._as_if_unseen(
            tables, peaks, [d.caution for d in compress(detectors, usable)]
        )
        layer = prior_layer = layer._with_thresholds(unseen, rates)
        if faulty and prior.learn and isinstance(network, FuzzyNetwork):
            evidence = Lazily(layer.evidence, Lazily(lambda table: table[:, usable], faulty))
            network = learn_weights(network, Lazily(layer.evidence, tables), evidence)
            layer = replace(layer, network=network)._with_thresholds(unseen, rates)
        # A detector with a head start uses up the false alarms, and raises the others' thresholds.
        plain = [detector.caution >= 0 for detector in compress(detectors, usable)]
        if not any(plain) or (all(plain) and layer is prior_layer):
            return layer
        rest = dict(compress(sources.items(), plain))
        untaught = DecisionLayer(
            FORMS[prior.form].from_prior(rest, prior), tuple(compress(layer.calibrations, plain))
        )._with_thresholds(Lazily(lambda table: table[:, plain], unseen), rates)
        return layer._backed_by(untaught, unseen)

    @property
    def detectors(self) -> tuple[str, ...]:
        return self.network.detectors

    def evidence(self, scores: Floats) -> Floats:
        return as_evidence(self._surprise(scores) - self.shift)

    def fuse(self, evidence: Floats) -> Floats:
        """The score of each step. It asks for a review wherever the untaught layer would."""
        score = self.network.fuse(evidence)
        if self.untaught is None:
            return score
        plain = self._untaught_score(self.untaught, as_surprise(evidence) + self.shift)
        raised = np.interp(plain, [self.untaught.review, 1], [self.review, _REVIEW_BAND[1]])
        return np.where(plain >= self.untaught.review, np.fmax(score, raised), score)

    def alone(self, evidence: Floats) -> dict[str, Floats]:
        """The fused score that each detector would give if all the others abstained."""
        columns = np.arange(len(self.detectors))
        return {
            name: self.fuse(np.where(columns == column, evidence, np.nan))
            for column, name in enumerate(self.detectors)
        }

    def _surprise(self, scores: Floats) -> Floats:
        surprise = np.empty_like(scores)
        for column, calibration in enumerate(self.calibrations):
            surprise[:, column] = calibration.surprise(scores[:, column])
        return surprise

    def _untaught_score(self, untaught: DecisionLayer, surprise: Floats) -> Floats:
        own = surprise[:, np.isin(self.detectors, untaught.detectors)]
        return untaught.network.fuse(as_evidence(own - untaught.shift))

    def _backed_by(self, untaught: DecisionLayer, surprises: Sequence[Floats]) -> DecisionLayer:
        """Its own threshold rises until the two ask about no more recordings than the one does."""
        review = self.review
        for surprise in surprises:
            if not (self._untaught_score(untaught, surprise) >= untaught.review).any():
                peak = np.nanmax(self.network.fuse(as_evidence(surprise - self.shift)))
                review = max(review, float(peak) + 1e-6)
        return replace(self, untaught=untaught, review=min(review, _REVIEW_BAND[0]))

    def _as_if_unseen(
        self, healthy: Sequence[Floats], peaks: Floats, cautions: Sequence[float]
    ) -> Sequence[Floats]:
        """Each recording's surprise, on a scale that the others set, as a new flight's will be."""
        parts = list(zip(self.calibrations, peaks.T, cautions, strict=True))

        def surprise(index: int) -> Floats:
            others = tuple(c.without(tops, index, caution) for c, tops, caution in parts)
            return replace(self, calibrations=others)._surprise(healthy[index])

        return Lazily(surprise, range(len(healthy)))

    def _with_thresholds(self, surprises: Sequence[Floats], rates: FalseAlarms) -> DecisionLayer:
        """Set from the fused score, so that adding a detector adds no false alarms."""
        moments = np.stack([self._contenders(surprise) for surprise in surprises])

        def peaks(shifts: Floats) -> Floats:
            batches = (slice(at, at + _AT_ONCE) for at in range(0, len(moments), _AT_ONCE))
            shifted = (moments[batch] - shifts[batch, None, None] for batch in batches)
            fused = [self.network.fuse(as_evidence(np.concatenate(each))) for each in shifted]
            return np.asarray(np.nanmax(np.concatenate(fused).reshape(len(moments), -1), axis=1))

        # The shift at which each recording would only just stay below `anomalous`.
        low, high = np.full(len(moments), -1e3), np.full(len(moments), 1e3)
        for _ in range(32):
            middle = (low + high) / 2
            alarms = peaks(middle) >= ANOMALOUS
            low, high = np.where(alarms, middle, low), np.where(alarms, high, middle)
        # A hair above, so that a detector whose healthy scores are all equal stays quiet.
        shift = upper_bound(high, rates.anomalous) + 1e-6
        reached = peaks(np.full(len(moments), shift))
        odds = np.exp(upper_bound(np.log(reached / (1 - reached + 1e-12)), rates.review) + 1e-6)
        return replace(self, shift=shift, review=min(float(odds / (1 + odds)), ANOMALOUS))

    def _contenders(self, surprise: Floats) -> Floats:
        fused = [self.network.fuse(as_evidence(surprise - shift)) for shift in (-2, 0, 2)]
        measures = np.nan_to_num(np.column_stack([surprise, *fused]), nan=-np.inf)
        best = np.argsort(-measures, axis=0)[:_CONTENDERS].ravel()
        return surprise[np.resize(best, _CONTENDERS * measures.shape[1])]


def _digest(table: Floats, stride: int) -> Floats:
    """Evenly spaced steps, and each detector's peak."""
    return table if stride <= 1 else np.vstack([table[::stride], np.fmax.reduce(table, axis=0)])
