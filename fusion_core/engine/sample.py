"""The capped sample of blocks that plugins are fitted on."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np

from ..lazily import Lazily
from ..plugin.block import NOMINAL, Block
from .view import Span

_PIECE = 4096  # steps
_MOST_STEPS = 200_000
_MOST_STEPS_WITH_FRAMES = 30_000
_MOST_VALUES = 2_500_000

Reader = Callable[[Span], Block]


def thinned(spans: Sequence[Span], channels: int, frames: bool = False) -> list[Span]:
    """Evenly spread pieces of the spans, as many as fit in memory however large the baseline."""
    cap = min(_MOST_STEPS_WITH_FRAMES if frames else _MOST_STEPS, _MOST_VALUES // max(1, channels))
    total = sum(len(span.steps) for span in spans)
    # Shorter pieces when few can be kept, so that they still come from all over the baseline.
    length = _PIECE if total <= cap else int(np.clip(cap // 8, 256, _PIECE))
    every = pieces(spans, length)
    keep = min(len(every), -(-len(every) * cap // max(1, total)))
    return [every[i] for i in np.linspace(0, len(every) - 1, keep).astype(int)]


def pieces(spans: Sequence[Span], length: int) -> Sequence[Span]:
    """Those of all the spans, in order."""
    firsts = [0, *accumulate(-(-len(span.steps) // length) for span in spans)]

    def piece(number: int) -> Span:
        span = spans[which := bisect_right(firsts, number) - 1]
        return replace(span, steps=span.steps[(number - firsts[which]) * length :][:length])

    return Lazily(piece, range(firsts[-1]))


class Sample(Lazily[Block]):
    """The `Baseline` that a plugin's `fit` receives. Only the capped sample goes to `recall`."""

    def __init__(
        self, spans: Sequence[Span], read: Reader, recall: Reader, channels: int, frames: bool
    ) -> None:
        healthy = [span for span in spans if span.label == NOMINAL]
        faulty = [span for span in spans if span.label != NOMINAL]
        super().__init__(recall, thinned(healthy, channels, frames))
        self.faults = Lazily(recall, thinned(faulty, channels, frames))
        self.unabridged = Lazily(read, pieces(healthy, _PIECE))
