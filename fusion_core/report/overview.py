"""The plots that every report has, whatever its events: what the aircraft did."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..clock.tracks import OWN
from ..flight.flight import Flight
from ..flight.units import canonical
from ..store.contents import StoredChannel
from .curves import channel_curve

Plot = dict[str, Any]

_BY_TAGS = {
    "Altitude": ("altitude", "altitude_command", "tracked_altitude"),
    "Height above ground": ("height",),
    "Speed": ("airspeed", "airspeed_command", "ground_speed"),
    "Climb rate": ("climb_rate",),
    "Roll": ("roll", "roll_command"),
    "Pitch": ("pitch", "pitch_command"),
    "Heading": ("heading", "heading_command"),
    "Body rates": ("roll_rate", "pitch_rate", "yaw_rate"),
    "Acceleration": ("acceleration_x", "acceleration_y", "acceleration_z"),
}
_IN_DEGREES = {"radian": "deg", "radian / second": "deg/s"}
_FEWEST_PLOTS, _MOST_PLOTS, _MOST_CURVES = 8, 16, 8
_OF_POWER, _POWER_PLOTS = re.compile("turn / minute|volt|ampere|psi|gallon / hour"), 5
_COLUMNS = 700
_MOST_MESSAGES = 400


def overview(flight: Flight, verdict: Mapping[str, Any]) -> list[Plot]:
    groups = [(title, group) for title, group in _groups(flight, verdict) if group][:_MOST_PLOTS]
    shown = {channel.name for _, group in groups for channel in group}
    judged = verdict["channels"]["judged"]
    others = [c for name in judged if name not in shown and (c := flight.channels.get(name))]
    # Of the engine and the battery, the first channel in each of their units.
    by_unit = {canonical(channel.unit): channel for channel in reversed(others)}
    extra = [channel for unit, channel in by_unit.items() if _OF_POWER.search(unit)][:_POWER_PLOTS]
    extra += [c for c in others if c not in extra][
        : max(0, _FEWEST_PLOTS - len(groups) - len(extra))
    ]
    groups += [("", [channel]) for channel in extra]
    return [plot(flight, group[:_MOST_CURVES], title=title) for title, group in groups]


def plot(
    flight: Flight,
    channels: Sequence[StoredChannel],
    window: tuple[float, float] | None = None,
    title: str = "",
    unit: str = "",
) -> Plot:
    """At their native rate. Those that cannot be put in one unit with the first are left out."""
    unit = unit or next((channel.unit for channel in channels if channel.unit), "")
    unit = _IN_DEGREES.get(canonical(unit), unit) if title else unit
    span = window or (0.0, flight.duration)
    curves = [channel_curve(c, *flight.reader.native(c, *span), _COLUMNS, unit) for c in channels]
    unit = curves[0]["unit"] or unit
    curves = [curve for curve in curves if curve["unit"] in (unit, "")]
    return {"title": title, "unit": unit, "window": window, "curves": curves}


def messages(flight: Flight) -> list[dict[str, Any]]:
    """What the aircraft logged, in time order. Of very many, the gravest."""
    found = []
    for name, channel in flight.channels.items():
        level = flight.channels.get(f"{channel.stream}/level")
        if "/logged_messages" in name and channel.kind == "text" and level:
            levels = dict(
                zip(*(each.tolist() for each in flight.reader.native(level)), strict=True)
            )
            time, words = flight.reader.native(channel)
            found += [
                {"time": at, "level": int(levels.get(at, 6)), "text": str(text)[:300]}
                for at, text in zip(time.tolist(), words, strict=True)
            ]
    gravest = sorted(found, key=lambda message: message["level"])[:_MOST_MESSAGES]
    return sorted(gravest, key=lambda message: message["time"])


def _groups(
    flight: Flight, verdict: Mapping[str, Any]
) -> Iterator[tuple[str, list[StoredChannel]]]:
    targets = {
        f"{source.name}/{stream.name}"
        for source in flight.sources.values()
        for stream in source.streams
        if source.kind == "radar" and len(source.streams) > 1 and stream.name != OWN
    }
    moving = [c for c in flight.channels.values() if c.min != c.max and c.stream not in targets]
    # A channel that states its unit is the better witness, and then the one that is sampled most.
    moving.sort(key=lambda channel: (not channel.unit, -channel.samples))
    best = {channel.tag: channel for channel in reversed(moving)}
    for title, tags in _BY_TAGS.items():
        yield title, [best[tag] for tag in tags if tag in best]
    if first := best.get("actuator"):
        yield "Actuators", [c for c in moving if c.tag == first.tag and c.stream == first.stream]
    for group in (verdict.get("summary") or {}).get("siblings", []):
        members = [c for member in group["members"] if (c := flight.channels.get(member["name"]))]
        if not any(channel.tag == "actuator" for channel in members):
            yield group["quantity"], members
