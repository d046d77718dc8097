"""What each kind of plugin answers to a block, checked for its form and made comparable."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any, get_args

import numpy as np

from ..decision.diagnosis import Diagnosis
from ..decision.events import Event, EventLevel
from ..plugin.block import Block, Derived, Floats, Scores
from ..plugin.stage import Assessment, Breach
from .report import Flaw

Answer = dict[str, Floats]  # by what it is, a value for each step. What is left out is NaN
Asking = Callable[[Any, Block], Answer]

SCORE = "its score"
_TOLERANCE = 1e-5


def scores(detector: Any, block: Block) -> Answer:
    found = _expect(detector.score(block), Scores, "score")
    steps = len(block.time)
    answer = {SCORE: _shaped(found.total, (steps,), "Scores.total")}
    answer |= {
        f"its support for {fault}": _shaped(support, (steps,), "Scores.diagnoses")
        for fault, support in found.diagnoses.items()
    }
    for title, table in {"parts": found.parts, "expected": found.expected}.items():
        if table is not None:
            _shaped(table, (steps, len(found.names)), f"Scores.{title}")
    return answer


def channels(deriver: Any, block: Block) -> Answer:
    found = _expect(deriver.derive(block), Derived, "derive")
    table = _shaped(found.values, (len(block.time), len(found.channels)), "Derived.values")
    pairs = zip(found.channels, table.T, strict=True)
    return {f"its channel {it.name}{f' ({it.tag})' * bool(it.tag)}": own for it, own in pairs}


def breaches(monitor: Any, block: Block) -> Answer:
    answer: Answer = {}
    for each in monitor.check(block):
        breach = _expect(each, Breach, "check")
        known = {*block.names, *block.native, *block.cameras}
        if isinstance(breach.channels, str) or (not block.derived and {*breach.channels} - known):
            raise Flaw(
                f"A breach names the channels {breach.channels!r}, which are not in the block.",
                "Give a list of whole names, as in block.names.",
            )
        key = f"the severity of “{breach.what}” ({', '.join([breach.level, *breach.channels])})"
        severity = _shaped(breach.severity, block.time.shape, "Breach.severity")
        answer[key] = np.fmax(severity, answer.get(key, np.nan))
    return answer


def assessment(assessor: Any, blocks: Iterable[Block], events: Sequence[Event]) -> Answer:
    """Numbers are values, and words are part of the keys."""
    found = _expect(assessor.assess(blocks, events), Assessment, "assess")
    if strays := [at for at in (*found.diagnoses, *found.opinions) if at not in range(len(events))]:
        raise Flaw(
            f"It diagnoses the event {strays[0]!r} of {len(events)}.",
            "Key `diagnoses` by each event's place in the list that it was given, from 0.",
        )
    for event in (_expect(each, Event, "Assessment.events") for each in found.events):
        if event.level not in get_args(EventLevel) or not event.start <= event.end:
            raise Flaw(
                f"It adds an event at level {event.level!r} from {event.start} to {event.end} s.",
                f"An event ends after it starts, and its level is one of {get_args(EventLevel)}.",
            )
    body: dict[str, Any] = {"diagnoses": {int(at): it for at, it in found.diagnoses.items()}}
    # An opinion may rest on a sample from each block, so only what it favours must hold.
    body["opinions"] = {int(at): Diagnosis.of(it).label for at, it in found.opinions.items()}
    body |= {"events": [*map(asdict, found.events)], "findings": dict(found.findings)}
    try:
        return _leaves(json.loads(json.dumps(body, allow_nan=False)), "its assessment")
    except (TypeError, ValueError) as error:
        raise Flaw(
            f"Its assessment cannot go into verdict.json: {error}.",
            "Convert numpy's values with float(), int() or .tolist(), and give None for NaN.",
        ) from None


def difference(one: Answer, other: Answer, time: Floats | None, unsaid: float = np.nan) -> str:
    """The first place where they disagree, in words, or nothing. NaN counts as `unsaid`."""
    for key in {**one, **other}:
        given = np.broadcast_arrays(*(answer.get(key, np.nan) for answer in (one, other)))
        a, b = (np.where(np.isnan(values), unsaid, values) for values in given)
        # A score may be on any scale, however small. An assessor's chances and seconds are not.
        largest = 1.0 if time is None else float(np.abs(a[np.isfinite(a)]).max(initial=0))
        size = min(1.0, largest or 1.0)
        if len(at := np.flatnonzero(~np.isclose(a, b, _TOLERANCE, _TOLERANCE * size, True))):
            when = "" if time is None else f" at {time[at[0]]:.1f} s"
            return f"{key}{when} goes from {a[at[0]]:.7g} to {b[at[0]]:.7g}"
    return ""


def without_steps(block: Block) -> Block:
    return replace(
        block,
        time=block.time[:0],
        lead=0,
        values=block.values[:0],
        spread=block.spread[:0],
        grounded=block.grounded[:0],
        derived={name: replace(it, values=it.values[:0]) for name, it in block.derived.items()},
        cameras={name: replace(it, showing=it.showing[:0]) for name, it in block.cameras.items()},
    )


def _expect(found: Any, kind: type, method: str) -> Any:
    if not isinstance(found, kind):
        raise Flaw(f"`{method}` gives a {type(found).__name__}.", f"Give an fc.{kind.__name__}.")
    return found


def _shaped(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    if not isinstance(values, np.ndarray) or values.shape != shape:
        raise Flaw(
            f"{what} is a {type(values).__name__} of shape {np.shape(values)}, not {shape}.",
            "Give an array with a row for each step of block.time, history included. Pad the "
            "start of a difference or a window with NaN.",
        )
    return values.astype(float)


def _leaves(value: Any, path: str) -> Answer:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for at, it in items for k, v in _leaves(it, f"{path}[{at!r}]").items()}
    if isinstance(value, int | float):
        return {path: np.array([value], float)}
    return {f"the presence of {path} = {value!r}": np.ones(1)}
