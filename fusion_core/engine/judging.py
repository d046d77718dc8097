"""From one flight's scores to its result."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from ..decision.events import Event, find_events, most_unusual
from ..decision.layer import DecisionLayer
from ..decision.sequences import sequence_numbers
from ..decision.verdict import Omission
from ..flight.flight import Flight
from ..plugin.block import Floats
from ..store.resample import grid
from ..summary.overview import with_test_point
from .assessing import assess
from .chain import Chain
from .explanation import Trace, explain, illustrate
from .omissions import omissions, switched_off
from .result import Basis, Result
from .scoring import Scored
from .standard import Standard
from .survey import Surveyor
from .view import View
from .vouching import reservations


def judge(scored: Sequence[Scored], standard: Standard, basis: Basis, surveyor: Surveyor) -> Result:
    """`scored` covers the whole flight, in order."""
    view = scored[0].span.view
    layer, rate = standard.layer, view.schema.rate
    # Where a baseline has calibrated a detector, that knows better than its fixed limits.
    survey = surveyor.survey(view.flight, () if basis == "itself" else layer.detectors)
    view = copy(view)
    view.flight = survey.view.flight  # now with its regimes and other states
    time = grid(view.steps, rate)
    evidence = layer.evidence(np.concatenate([part.table(layer.detectors) for part in scored]))
    admitted = without_chance_coincidence(evidence, layer, view, scored[0].chain)
    score = layer.fuse(admitted)
    if basis == "itself":
        grounded = view.grounded(view.steps)
        by_state = (np.where(state, score, np.nan) for state in (grounded, ~grounded))
        found = [note for scores in by_state for note in most_unusual(time, scores)]
    else:
        found = find_events(time, score, layer.review)
    explained: list[tuple[Event, list[Trace]]] = []
    for event in found:
        chain = next(p.chain for p in scored if round((event.peak or 0) * rate) in p.span.steps)
        explained.append(explain(event, view, chain, layer, admitted))
    explained += [illustrate(event, survey.view) for event in survey.events]
    explained.sort(key=lambda pair: pair[0].start)
    # A flight that is compared with itself has no one chain that was fitted without it.
    findings = {} if basis == "itself" else assess(scored[0], explained)
    not_judged = [*omissions(view, scored, standard, score, survey)]
    not_judged += switched_off(surveyor.config)
    if basis == "model":
        not_judged += reservations(view, standard)
    else:
        why = (
            f"it was compared only with {basis}. To get further, fit a model on flights that are "
            "known to be healthy (flightfuse fit) and run with -m"
        )
        not_judged.insert(0, Omission("this flight", why, True))
    return Result(
        view,
        basis,
        standard,
        time,
        score,
        dict(zip(layer.detectors, evidence.T, strict=True)),
        layer.alone(evidence),
        _in_context([event for event, _ in explained], view.flight),
        not_judged,
        [traces for _, traces in explained],
        findings,
        survey.overview,
    )


def _in_context(events: list[Event], flight: Flight) -> list[Event]:
    """Each with its sequence, its test point, and whether the aircraft was flying."""
    spans = flight.states().get("airborne", [])

    def state(time: float) -> str | None:
        return next((s["name"] for s in reversed(spans) if s["start"] <= time <= s["end"]), None)

    return [
        replace(with_test_point(event, flight), sequence=number, state=state(event.start))
        for event, number in zip(events, sequence_numbers(events), strict=True)
    ]


def without_chance_coincidence(
    evidence: Floats, layer: DecisionLayer, view: View, chain: Chain
) -> Floats:
    """A camera whose clock is assumed cannot corroborate the rest: the stronger side stands."""
    if view.unplaced.isdisjoint(view.cameras.values()):
        return evidence
    looking = [detector.name for detector in chain.detectors if detector.needs.frames]
    apart = np.isin(layer.detectors, looking)
    cameras, rest = np.where(apart, evidence, np.nan), np.where(apart, np.nan, evidence)
    scores = np.nan_to_num([layer.fuse(side) for side in (cameras, rest)], nan=-1)
    return np.where((scores[0] > scores[1])[:, None], cameras, rest)
