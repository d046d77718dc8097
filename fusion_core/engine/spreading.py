"""Scoring by workers, who leave the scores on the shelf."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from ..config import Config
from ..plugin.block import Floats
from ..store.arrays import Arrays
from ..work.shelf import Shelved, ShelvedView
from ..work.workers import Workers
from .chain import Chain
from .scoring import Scored, score_span
from .view import Span, View

_BLOCKS_A_TASK = 4


@dataclass(frozen=True)
class ShelvedScores:
    """Stands for a `Scored`, in next to no memory."""

    span: Span
    chain: Chain
    folder: Path
    failures: dict[str, str]

    @property
    def flight(self) -> Shelved:
        return shelved_view(self.span).shelved

    def read(self) -> Scored:
        names = [detector.name for detector in self.chain.detectors]
        totals: dict[str, Floats] = {}
        if names:
            totals |= zip(names, Arrays(self.folder).read("totals"), strict=True)
        judged = Counter(json.loads((self.folder / "judged.json").read_bytes()))
        return Scored(self.span, self.chain, totals, judged, dict(self.failures))

    def opened(self) -> Scored:
        """With its flight, for judging."""
        return replace(self.read(), span=replace(self.span, source=self.span.view))


def shelved_view(span: Span) -> ShelvedView:
    assert isinstance(span.source, ShelvedView)
    return span.source


def score_apart(
    work: Sequence[tuple[Chain, Span]], config: Config, workers: Workers
) -> list[ShelvedScores]:
    """Spans of shelved flights, each with its chain."""
    places = workers.map(partial(_score_onto_shelf, config, workers), work, "Scoring")
    pairs = zip(work, places, strict=True)
    return [ShelvedScores(span, chain, *place) for (chain, span), place in pairs]


def score_together(chain: Chain, span: Span, config: Config, workers: Workers) -> Scored:
    """As `score_span`, but other workers help with a long span."""
    seconds = _BLOCKS_A_TASK * config.block_seconds
    if not workers.are_several or len(span.steps) < 2 * seconds * chain.schema.rate:
        return score_span(chain, span, config.block_seconds)
    with ExitStack() as stack:
        if isinstance(view := span.source, View):
            lent = stack.enter_context(workers.shelf.lent(view.flight))
            view = ShelvedView(lent, view.schema, config.channels.rename)
        work = [(chain, piece) for piece in replace(span, source=view).blocks(seconds)]
        parts = [part.read() for part in score_apart(work, config, workers)]
    return Scored(
        span,
        chain,
        {name: np.concatenate([part.totals[name] for part in parts]) for name in parts[0].totals},
        sum((part.judged for part in parts), Counter[str]()),
        {plugin: why for part in reversed(parts) for plugin, why in part.failures.items()},
    )


def _score_onto_shelf(
    config: Config, workers: Workers, work: tuple[Chain, Span]
) -> tuple[Path, dict[str, str]]:
    scored = score_together(*work, config, workers)

    def write(folder: Path) -> None:
        folder.mkdir()
        (folder / "judged.json").write_text(json.dumps(scored.judged))
        if scored.totals:
            Arrays(folder).write(
                "totals", ["detector", "time"], np.array([*scored.totals.values()])
            )

    return workers.shelf.add(write), scored.failures
