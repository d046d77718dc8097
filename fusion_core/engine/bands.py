"""How far healthy channels usually lie from what is expected of them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..plugin.block import NOMINAL
from .chain import attempt
from .result import Result
from .sample import pieces
from .spreading import ShelvedScores
from .view import Inputs

_SHARE = 0.99
_PIECES, _STEPS = 8, 600


def usual_bands(held_out: Iterable[ShelvedScores]) -> dict[str, float]:
    """For each channel, the half-width that holds most samples that a chain was not fitted on."""
    healthy = [part for part in held_out if part.span.label == NOMINAL]
    chains = {part.span.recording: part.chain for part in healthy}
    every = pieces([part.span for part in healthy], _STEPS)
    errors, silent = defaultdict(list), set[str]()
    for piece in (every[at] for at in range(0, len(every), -(-len(every) // _PIECES) or 1)):
        chain = chains[piece.recording]
        passage, channels = chain.passage(piece), {c.name: c for c in chain.schema.channels}
        for detector in (d for d in chain.detectors if not (d.needs.frames or d.name in silent)):
            scores = attempt(detector.name, {}, partial(passage.score, detector))
            if scores is None or scores.expected is None:
                silent.add(detector.name)
                continue
            columns = {name: at for at, name in enumerate(scores.names) if name in channels}
            seen = piece.view.read(Inputs(tuple(channels[n] for n in columns)), piece.steps).values
            apart = np.abs(seen - scores.expected[:, [*columns.values()]])
            for name, error in zip(columns, apart.T, strict=True):
                errors[name].append(error[np.isfinite(error)])
    pooled = {name: np.concatenate(parts) for name, parts in errors.items()}
    return {name: float(np.quantile(all_, _SHARE)) for name, all_ in pooled.items() if len(all_)}


def with_bands(result: Result, bands: Mapping[str, float]) -> Result:
    own = {result.view.own_name(name): band for name, band in bands.items()}
    traces = [[replace(t, band=own.get(t.name)) for t in traces] for traces in result.traces]
    return replace(result, traces=traces)
