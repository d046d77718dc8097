"""The flight summary and the test points' table, from one pass over the native samples."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..decision.events import Event
from ..flight.flight import Flight
from ..flight.meaning import BOOKKEEPING
from ..flight.units import canonical
from ..limits.checking import LimitCheck
from ..plugin.samples import Floats
from ..store.aligned import all_steps
from ..store.contents import StoredChannel, TestPoint
from ..store.resample import grid
from .siblings import OF_SYSTEMS, Family, families
from .statistics import Extremes

_HOW_IT_FLEW = (
    *("airspeed", "ground_speed", "altitude", "height", "climb_rate", "roll", "pitch"),
    *("roll_rate", "pitch_rate", "yaw_rate", "acceleration", "acceleration_x", "acceleration_y"),
    *("acceleration_z", "angle_of_attack", "weight"),
)
_SYSTEMS = ("volt", "ampere", "degC", "degF", "turn / minute", "psi", "gallon / hour")
_FEW = 25  # further channels: more than this are not all worth showing


@dataclass(frozen=True)
class Overview:
    """As JSON values."""

    summary: dict[str, Any]
    test_points: list[dict[str, Any]]

    @staticmethod
    def of(flight: Flight, limits: LimitCheck) -> Overview:
        asked = [*limits.by_test_point, *(n for n in limits.quantities.own if n in flight.channels)]
        groups, points = families(flight), flight.contents.test_points
        related = [member.name for family in groups for member in family.members]
        measured = _measurements(flight)
        shown = dict.fromkeys([*asked, *_worth_showing(measured, {*related})])
        tabled = dict.fromkeys([*shown, *related, *(c.name for c in measured if points)])
        whole, parts = {}, {}
        for channel, (time, values) in limits.quantities.samples(tabled):
            whole[channel.name] = Extremes.of(channel, time, values)
            spans = (point.rows(time) for point in points)
            parts[channel.name] = [Extremes.of(channel, time[it], values[it]) for it in spans]
        states = flight.states()
        changes = states.get("airborne", [])[1:]
        flying = [span for span in states.get("airborne", []) if span["name"] == "airborne"]
        siblings = [_side_by_side(family, flight, whole, flying) for family in groups]
        summary = {
            "takeoffs": [span["start"] for span in changes if span["name"] == "airborne"],
            "landings": [span["start"] for span in changes if span["name"] != "airborne"],
            "seconds_in": {name: _seconds_in(spans) for name, spans in states.items()},
            "extremes": [asdict(found) for name in shown if (found := whole[name])],
            "limits": [asdict(margin) for margin in limits.margins],
            "siblings": sorted(siblings, key=lambda family: not family["remark"]),
        }
        table = [
            asdict(point)
            | {"channels": _rows((parts[name][at] for name in tabled), limits.by_test_point, at)}
            for at, point in enumerate(points)
        ]
        return Overview(summary, table)


def with_test_point(event: Event, flight: Flight) -> Event:
    """It cites the point in which it began or, failing that, the first that it ran into."""
    if event.level == "note" and event.end - event.start > 0.9 * flight.duration:
        return event  # it is about the whole flight

    def nearness(point: TestPoint) -> tuple[float, float]:
        return max(point.start, event.start), point.end - point.start

    points = flight.contents.test_points
    touched = [point for point in points if point.start <= event.end and event.start <= point.end]
    # Where one point ends as the next begins, that moment is the later one's.
    during = [point for point in touched if event.start < point.end] or touched
    return replace(event, test_point=min(during, key=nearness).name) if during else event


def _seconds_in(spans: Iterable[dict[str, Any]]) -> dict[str, float]:
    """For each state, in the order in which they first came."""
    seconds: dict[str, float] = {}
    for span in spans:
        seconds[span["name"]] = seconds.get(span["name"], 0.0) + span["end"] - span["start"]
    return seconds


def _measurements(flight: Flight) -> list[StoredChannel]:
    """Without other aircraft, bookkeeping, and flags that never changed."""
    sources = [s for s in flight.sources.values() if s.kind != "radar"] or flight.sources.values()
    return [
        channel
        for source in sources
        for channel in source.channels
        if channel.kind != "text" and channel.tag not in BOOKKEEPING
        if channel.unit or channel.min != channel.max
    ]


def _worth_showing(measured: Sequence[StoredChannel], related: set[str]) -> list[str]:
    """One channel for each aspect of how it flew, and the rest where they are few."""
    moving = [c for c in measured if c.min != c.max and c.kind != "discrete"]
    best = sorted(moving, key=lambda channel: (not channel.unit, channel.period))
    chosen = [next((c for c in best if c.tag == tag), None) for tag in _HOW_IT_FLEW]
    others = [c for c in moving if c.tag in OF_SYSTEMS and c.name not in related]
    if len(others) > _FEW:
        others = [channel for channel in others if canonical(channel.unit) in _SYSTEMS][:_FEW]
    return [channel.name for channel in (*filter(None, chosen), *others)]


def _side_by_side(
    family: Family, flight: Flight, whole: dict[str, Extremes | None], flying: list[dict[str, Any]]
) -> dict[str, Any]:
    members = []
    for member in family.members:
        if found := whole[member.name]:
            scale, offset = family.in_one_unit(member)
            figures = {key: getattr(found, key) * scale + offset for key in ("min", "max", "mean")}
            members.append({"name": member.name, **figures})
    rate = flight.contents.rate
    steps = all_steps(flight.duration, rate)
    table, time = flight.reader.aligned(family.members, steps, rate)[0], grid(steps, rate)
    if flying:  # on the ground, engines are started and stopped one at a time
        spans = [(time >= span["start"]) & (time <= span["end"]) for span in flying]
        table = table[:, np.any(spans, axis=0)]
    remark = family.remark(table, "In the air" if flying else "Over the flight")
    return {"quantity": family.quantity, "unit": family.unit, "members": members, "remark": remark}


def _rows(
    found: Iterable[Extremes | None], margins: dict[str, Floats], point: int
) -> list[dict[str, Any]]:
    rows = []
    for each in filter(None, found):
        margin = margins[each.name][point] if each.name in margins else np.nan
        row = {key: getattr(each, key) for key in ("name", "unit", "min", "max", "mean")}
        rows.append(row | {"margin": None if np.isnan(margin) else float(margin)})
    return rows
