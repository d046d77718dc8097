"""Running the assessors over a flight whose events are known."""

from dataclasses import replace
from functools import partial
from typing import Any

from ..decision.diagnosis import diagnosed
from ..decision.events import Event
from .chain import attempt
from .explanation import Trace, illustrate
from .sample import Blocks
from .scoring import Scored

_ASSESSED_STEPS = 4096  # in each block that an assessor reads


def assess(scored: Scored, explained: list[tuple[Event, list[Trace]]]) -> dict[str, Any]:
    """Run the assessors, which may diagnose the events and add to them."""
    chain, failures = scored.chain, scored.failures
    findings: dict[str, Any] = {}
    for assessor in chain.assessors:
        blocks = Blocks(scored.span.pieces(_ASSESSED_STEPS), partial(chain.block_for, assessor))
        events = [event for event, _ in explained]
        if outcome := attempt(assessor.name, failures, partial(assessor.assess, blocks, events)):
            for index, opinion in outcome.opinions.items():
                event, traces = explained[index]
                explained[index] = diagnosed(event, opinion), traces
            for index, diagnosis in outcome.diagnoses.items():
                event, traces = explained[index]
                explained[index] = replace(event, diagnosis=diagnosis, confidence=None), traces
            explained += [illustrate(event, scored.span.view) for event in outcome.events]
            explained.sort(key=lambda pair: pair[0].start)
            if outcome.findings:
                findings[assessor.name] = dict(outcome.findings)
    return findings
