"""Channels that no detector judges, and so none would miss: what each did in the baseline."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np

from ..decision.verdict import Omission, listed
from ..flight.meaning import BOOKKEEPING, Channel
from .selection import RADAR
from .signals import CONDITION, COUNTS, EXCLUDED, HEADING, NEVER_MOVED, POSITION, is_derived
from .view import Schema, View

_PASSED_OVER = (None, EXCLUDED, RADAR)  # why a channel was left out, where that is no concern here
_ON_THE_MOVE = (POSITION, HEADING, CONDITION, COUNTS)
_STEADY, _SLACK = 0.9, 0.1  # of a source's time: what a steady channel covers, and may fall short


def always_present(schema: Schema, views: Sequence[View]) -> tuple[str, ...]:
    """Monitors and limits go by tags and units, and would pass over a channel that is not there."""
    lacking = {name for view in views for name in view.absent}
    meaningful = (c for c in _unjudged(schema) if (c.tag or c.unit) and c.tag not in BOOKKEEPING)
    return tuple(c.name for c in meaningful if c.kind != "text" and c.name not in lacking)


def always_moving(schema: Schema, views: Sequence[View]) -> dict[str, float]:
    """Positions, headings and totals that moved in every flight, and the least each covered."""
    present = {*always_present(schema, views)}
    measured = (c for c in schema.channels if c.name in present and not _is_demand(c))
    names = [c.name for c in measured if schema.left_out[c.name] in _ON_THE_MOVE]
    seen = [{n: _covered(view, n) for n in names if not _is_stuck(view, n)} for view in views]
    return {n: min(own[n] for own in seen) for n in names if all(n in own for own in seen)}


def steady_flags(schema: Schema, views: Sequence[View]) -> tuple[dict[str, float], int]:
    """Those that never changed, and how many flights were the only one to change some other.

    That share is the chance that a healthy flight changes one of the first kind.
    """
    names = [channel.name for channel in _unjudged(schema) if channel.kind == "discrete"]
    seen = [{n: view.extremes(n) for n in names if n not in view.absent} for view in views]
    flags, loners = {}, set[int]()
    for name, value in product(names, (0.0, 1.0)):
        usual = [own[name] == (value, value) for own in seen if name in own]
        if usual and all(usual):
            flags[name] = value
        elif usual.count(False) == 1 < usual.count(True):
            loners |= {at for at, own in enumerate(seen) if {*own.get(name, [value])} != {value}}
    return flags, len(loners)


def missing(view: View, present: Sequence[str]) -> Iterator[Omission]:
    if lacking := [name for name in present if name in view.absent]:
        yield Omission(listed(lacking), view.absent[lacking[0]], True)


def stalled(view: View, moving: Mapping[str, float]) -> Iterator[Omission]:
    names = [name for name in moving if name not in view.absent]
    if stuck := [name for name in names if _is_stuck(view, name)]:
        why = "it holds one value throughout, as it never did in the baseline"
        yield Omission(listed(stuck), why, True)
    steady = (name for name in names if moving[name] >= _STEADY)
    if lost := [name for name in steady if _covered(view, name) < moving[name] - _SLACK]:
        why = f"it has samples for only {_covered(view, lost[0]):.0%} of the recording"
        yield Omission(listed(lost), why, True)


def raised(view: View, flags: Mapping[str, float], decisive: bool) -> Iterator[Omission]:
    present = (name for name in flags if name not in view.absent)
    if changed := [name for name in present if {*view.extremes(name)} != {flags[name]}]:
        why = "this flag takes a value that it never had in the baseline"
        yield Omission(listed(changed), why, decisive)


def unsettled(view: View) -> Iterator[Omission]:
    """A measurement that the baseline never saw move, or differ, is in doubt when it does."""
    schema, changed = view.schema, []
    for channel in schema.channels:
        name = channel.name
        if schema.left_out.get(name) == NEVER_MOVED and name not in view.absent:
            own, (low, high) = view.own(name), view.extremes(name)
            differs = low != high or not np.isclose(low, schema.constants.get(name, low))
            if differs and (channel.unit or own.kind != "discrete"):
                changed.append(own.name)
    if changed:
        yield Omission(listed(changed), "it changes here, and never did in the baseline", True)


def _unjudged(schema: Schema) -> list[Channel]:
    left_out = (c for c in schema.channels if schema.left_out.get(c.name) not in _PASSED_OVER)
    return [channel for channel in left_out if not is_derived(channel)]


def _is_demand(channel: Channel) -> bool:
    return channel.kind == "discrete" or (channel.tag or "").endswith("command")


def _is_stuck(view: View, name: str) -> bool:
    return view.own(name).min == view.own(name).max


def _covered(view: View, name: str) -> float:
    """The share of its source's time that a channel's samples account for."""
    source = view.flight.sources[(channel := view.own(name)).source]
    return min(1.0, channel.samples * channel.period / ((source.end - source.start) or 1.0))
