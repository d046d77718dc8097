"""Why an event was raised: its detectors, rule, channels and diagnosis."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..decision.diagnosis import Opinion, diagnosed
from ..decision.events import Event, Region, Suspect
from ..decision.layer import DecisionLayer
from ..plugin.block import Floats, Scores
from ..plugin.stage import Detector
from .chain import Chain, attempt
from .view import Inputs, Span, View

_ONSET = 20.0  # seconds of an event that explain it: later on, everything else reacts too
_CONTEXT = 15.0  # seconds shown before and after
_SUSPECTS = 5


@dataclass(frozen=True)
class Trace:
    """A suspect channel around the start of its event, in the baseline's unit."""

    name: str
    unit: str
    time: Floats
    seen: Floats
    expected: Floats | None
    band: float | None = None  # how far from `expected` the baseline usually lies


def explain(
    event: Event, view: View, chain: Chain, layer: DecisionLayer, evidence: Floats
) -> tuple[Event, list[Trace]]:
    """Detectors are pure functions of time, so the event's blocks are simply scored again."""
    rate = chain.schema.rate
    whole, (onset, shown) = _steps(view, event.start, event.end), _surroundings(event, view)
    rows = slice(onset.start - shown.start, onset.stop - shown.start)
    scores = chain.scores(Span(view, shown), {})
    # Each detector has a say at each step, as far as it alone would have raised the event.
    say = {
        name: np.nan_to_num(score) ** 2
        for name, score in layer.alone(evidence[onset]).items()
        if name in scores
    }
    blame = _blame(scores, say, rows)
    suspects, traces = [], []
    for name, share in sorted(_shares(blame).items(), key=lambda item: -item[1])[:_SUSPECTS]:
        region = _region(name, blame[name], Span(view, onset), chain)
        suspect = Suspect(view.own_name(name), share, region=region)
        if trace := _trace(name, view, shown, scores):
            suspect = _with_readings(suspect, trace, rows)
            traces.append(trace)
        suspects.append(suspect)
    strongest = np.fmax.reduce(evidence[whole], axis=0).tolist()
    explained = replace(
        event,
        channels=tuple(suspects),
        detectors={
            n: None if np.isnan(e) else e for n, e in zip(layer.detectors, strongest, strict=True)
        },
        rule=event.rule or layer.network.reason(evidence[round((event.peak or 0.0) * rate)]),
        assumed_clocks=_assumed_clocks(suspects, view),
    )
    return diagnosed(explained, *_opinions(scores, say, rows, Span(view, onset), chain)), traces


def illustrate(event: Event, view: View) -> tuple[Event, list[Trace]]:
    """For an event whose plugin has explained it: the flight's own names, and the plots."""
    shown = _surroundings(event, view)[1]
    traces = [_trace(suspect.name, view, shown, {}) for suspect in event.channels[:_SUSPECTS]]
    suspects = [replace(suspect, name=view.own_name(suspect.name)) for suspect in event.channels]
    named = replace(event, channels=tuple(suspects), assumed_clocks=_assumed_clocks(suspects, view))
    return named, [trace for trace in traces if trace]


def _steps(view: View, start: float, end: float) -> range:
    rate = view.schema.rate
    return view.steps[max(0, round(start * rate)) : round(end * rate) + 1]


def _surroundings(event: Event, view: View) -> tuple[range, range]:
    """The steps that explain the event, and those that are shown with them."""
    start, end = max(event.start, event.raised - _ONSET), min(event.end, event.raised + _ONSET)
    return _steps(view, start, end), _steps(view, start - _CONTEXT, end + _CONTEXT)


def _assumed_clocks(suspects: list[Suspect], view: View) -> tuple[str, ...]:
    return tuple(sorted(view.unplaced & {suspect.name.split("/")[0] for suspect in suspects}))


def _blame(
    scores: dict[str, Scores], say: dict[str, Floats], rows: slice
) -> dict[str, dict[str, Floats]]:
    """For each channel or camera, how far each detector blames it at each step."""
    blame: dict[str, dict[str, Floats]] = defaultdict(dict)
    for detector, weight in say.items():
        if (parts := scores[detector].parts) is not None:
            energy = np.clip(np.nan_to_num(parts[rows]), 0, 1e100) ** 2
            shares = energy / np.maximum(energy.sum(axis=1, keepdims=True), 1e-300)
            for name, share in zip(scores[detector].names, shares.T, strict=True):
                blame[name][detector] = weight * share
    return blame


def _shares(blame: dict[str, dict[str, Floats]]) -> dict[str, float]:
    sums = {name: float(np.sum([*by.values()])) for name, by in blame.items()}
    total = sum(sums.values())
    floor = min(0.02 * total, max(sums.values(), default=0.0))
    return {name: share / total for name, share in sums.items() if share and share >= floor}


def _region(name: str, blame: dict[str, Floats], onset: Span, chain: Chain) -> Region | None:
    """Where a camera's chief accuser looked, at the step when it blamed that camera most."""
    if name not in onset.view.cameras:
        return None
    detector = max(chain.detectors, key=lambda d: np.sum(blame.get(d.name, 0.0)))
    moment = onset.pieces(1)[int(blame[detector.name].argmax())]
    return attempt(detector.name, {}, partial(_locate, name, detector, moment, chain))


def _locate(camera: str, detector: Detector, moment: Span, chain: Chain) -> Region | None:
    """The box around the map's peak and whatever joins it at a third of its height or more."""
    from scipy import ndimage

    block = chain.block_for(detector, moment)
    heat = detector.locate(block).get(camera)
    if heat is None or not np.nanmax(heat) > (level := np.nanmedian(heat)):
        return None
    patches, _ = ndimage.label(heat - level >= (np.nanmax(heat) - level) / 3, np.ones((3, 3)))
    down, across = ndimage.find_objects(patches)[patches.flat[np.nanargmax(heat)] - 1]
    height, width = heat.shape
    box = across.start / width, down.start / height, across.stop / width, down.stop / height
    return Region(*box, float(block.time[-1]))


def _opinions(
    scores: dict[str, Scores], say: dict[str, Floats], rows: slice, onset: Span, chain: Chain
) -> Iterator[Opinion]:
    """Of the detectors that know faults. One names only what it would have flagged alone."""
    for detector in chain.detectors:
        if detector.name in say and (faults := scores[detector.name].diagnoses):
            weights = say[detector.name] * (say[detector.name].max() >= 0.25)
            support = {
                fault: float(weights @ np.nan_to_num(values[rows]) / (weights.sum() or 1.0))
                for fault, values in faults.items()
            }
            recall = partial(detector.recall, chain.block_for(detector, onset))
            yield Opinion(support, attempt(detector.name, {}, recall) or (), float(weights.mean()))


def _trace(name: str, view: View, steps: range, scores: dict[str, Scores]) -> Trace | None:
    channel = next((channel for channel in view.schema.channels if channel.name == name), None)
    if channel is None or channel.kind == "text":
        return None
    block = view.read(Inputs((channel,)), steps)
    expectations = (  # copies, or each event would keep the table of all the channels
        found.expected[:, list(found.names).index(name)].copy()
        for found in scores.values()
        if found.expected is not None and name in found.names
    )
    expected = next(expectations, None)
    return Trace(view.own_name(name), channel.unit, block.time, block.values[:, 0], expected)


def _with_readings(suspect: Suspect, trace: Trace, rows: slice) -> Suspect:
    seen = trace.seen[rows]
    reference = trace.seen[0] if trace.expected is None else trace.expected[rows]
    moment = np.nan_to_num(np.abs(seen - reference), nan=-1).argmax()
    expected = np.nan if trace.expected is None else trace.expected[rows][moment]
    readings = [None if np.isnan(value) else float(value) for value in (seen[moment], expected)]
    return replace(suspect, unit=trace.unit, seen=readings[0], expected=readings[1])
