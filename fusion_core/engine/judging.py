"""From one flight's scores to its result."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..decision.events import Event, find_events, most_unusual
from ..decision.verdict import Omission
from ..store.resample import grid
from .chain import attempt
from .explanation import explain
from .omissions import omissions, weak_baseline
from .result import Basis, Result
from .sample import Blocks
from .scoring import Scored
from .standard import Standard

_ASSESSED_STEPS = 4096  # in each block that an assessor reads


def judge(scored: Sequence[Scored], standard: Standard, basis: Basis) -> Result:
    """`scored` covers the whole flight, in order."""
    view = scored[0].span.view
    layer, rate = standard.layer, view.schema.rate
    time = grid(view.steps, rate)
    evidence = layer.evidence(np.concatenate([part.table(layer.detectors) for part in scored]))
    score = layer.network.fuse(evidence)
    found = (
        most_unusual(time, score) if basis == "itself" else find_events(time, score, layer.review)
    )
    events, traces = [], {}
    for event in found:
        chain = next(p.chain for p in scored if round((event.peak or 0) * rate) in p.span.steps)
        explained, traces[event.start] = explain(event, view, chain, layer, evidence)
        events.append(explained)
    # A flight that is compared with itself has no one chain that was fitted without it.
    findings = {} if basis == "itself" else _assess(scored[0], events)
    not_judged = [*omissions(view, scored, standard, score)]
    if basis == "model":
        not_judged += weak_baseline(view, standard)
    else:
        why = (
            f"it was compared only with {basis}. To get further, fit a model on flights that are "
            "known to be healthy (flightfuse fit) and run with -m"
        )
        not_judged.insert(0, Omission("this flight", why, True))
    by_detector = dict(zip(layer.detectors, evidence.T, strict=True))
    alone = layer.alone(evidence)
    return Result(
        view, basis, standard, time, score, by_detector, alone, events, not_judged, traces, findings
    )


def _assess(scored: Scored, events: list[Event]) -> dict[str, Any]:
    """Run the assessors, which may diagnose the events and add to them."""
    chain, failures = scored.chain, scored.failures
    findings: dict[str, Any] = {}
    for assessor in chain.assessors:
        blocks = Blocks(scored.span.pieces(_ASSESSED_STEPS), partial(chain.block_for, assessor))
        if outcome := attempt(assessor.name, failures, partial(assessor.assess, blocks, [*events])):
            for index, diagnosis in outcome.diagnoses.items():
                events[index] = replace(events[index], diagnosis=diagnosis)
            events[:] = sorted([*events, *outcome.events], key=lambda event: event.start)
            if outcome.findings:
                findings[assessor.name] = dict(outcome.findings)
    return findings
