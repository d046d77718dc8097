"""Running the assessors over a flight whose events are known."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

from ..decision.diagnosis import diagnosed
from ..decision.events import Event
from ..lazily import Lazily
from ..plugin.stage import Assessment, Assessor
from .chain import attempt
from .explanation import Trace, illustrate
from .scoring import Scored

_ASSESSED_STEPS = 4096  # in each block that an assessor reads

Explained = list[tuple[Event, list[Trace]]]


def assess(scored: Scored, explained: Explained) -> dict[str, Any]:
    """Run the assessors, which may diagnose the events and add to them."""
    findings: dict[str, Any] = {}
    for assessor in scored.chain.assessors:
        ask = partial(_assessed, assessor, scored, explained)
        if outcome := attempt(assessor.name, scored.failures, ask):
            explained[:], own = outcome
            findings |= {assessor.name: own} if own else {}
    return findings


def _assessed(
    assessor: Assessor, scored: Scored, explained: Explained
) -> tuple[Explained, dict[str, Any]]:
    """An answer that cannot be used is the assessor's failure, and changes nothing."""
    blocks = Lazily(partial(scored.chain.block_for, assessor), scored.span.pieces(_ASSESSED_STEPS))
    events = [event for event, _ in explained]
    outcome = assessor.assess(blocks, tuple(events))
    if not isinstance(outcome, Assessment):
        raise TypeError(f"assess gave {type(outcome).__name__}, not an Assessment")
    for index, opinion in outcome.opinions.items():
        events[index] = diagnosed(events[index], opinion)
    for index, diagnosis in outcome.diagnoses.items():
        events[index] = replace(events[index], diagnosis=diagnosis, confidence=None)
    pairs = [(event, traces) for event, (_, traces) in zip(events, explained, strict=True)]
    pairs += [illustrate(event, scored.span.view) for event in outcome.events]
    json.dumps(findings := dict(outcome.findings))
    return sorted(pairs, key=lambda pair: pair[0].start), findings
