"""Scoring a span of any length, block by block, in bounded memory."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..plugin.block import Floats
from ..progress import track
from .chain import Chain
from .view import Span


@dataclass(frozen=True)
class Scored:
    span: Span
    chain: Chain
    totals: dict[str, Floats]  # by detector
    judged: Counter[str] = field(default_factory=Counter)  # steps, by channel or camera
    failures: dict[str, str] = field(default_factory=dict)

    def table(self, detectors: Sequence[str]) -> Floats:
        """(time, detector), with NaN for a detector that did not run."""
        table = np.full((len(self.span.steps), len(detectors)), np.nan)
        for column, name in enumerate(detectors):
            table[:, column] = self.totals.get(name, np.nan)
        return table


def score_span(chain: Chain, span: Span, block_seconds: float) -> Scored:
    totals = {detector.name: np.full(len(span.steps), np.nan) for detector in chain.detectors}
    scored = Scored(span, chain, totals, failures=dict(chain.failures))
    for piece in track(span.blocks(block_seconds), f"Scoring {span.view.flight.name}"):
        rows = slice(piece.steps.start - span.steps.start, piece.steps.stop - span.steps.start)
        judged: Counter[str] = Counter()
        for name, scores in chain.scores(piece, scored.failures).items():
            totals[name][rows] = scores.total
            if scores.parts is not None:
                counts = (~np.isnan(scores.parts) & ~np.isnan(scores.total)[:, None]).sum(axis=0)
                judged |= Counter(dict(zip(scores.names, counts.tolist(), strict=True)))
        scored.judged.update(judged)
    return scored


def coverage(parts: Sequence[Scored], last: float = np.inf) -> dict[str, float]:
    """The share of the time that each detector worked, and each channel or camera was judged.

    After the step `last`, only cameras are expected to go on.
    """
    steps: Counter[str] = Counter()
    for part in parts:
        steps.update(part.judged)
        steps.update({name: int(np.isfinite(total).sum()) for name, total in part.totals.items()})
    chain, spans = parts[0].chain, [part.span.steps for part in parts]
    filmed = {*chain.schema.cameras, *(it.name for it in chain.detectors if it.needs.frames)}
    whole = sum(map(len, spans))
    recorded = sum(bisect_right(span, last) for span in spans) or whole
    return {
        name: min(1.0, count / (whole if name in filmed else recorded))
        for name, count in steps.items()
        if count
    }
