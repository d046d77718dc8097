"""How the aircraft was set up: its identity, firmware and parameters."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..flight.flight import Flight
from ..store.contents import Source

# Each setting's values in a baseline, the commonest first.
Setups = dict[str, list[Any]]

_NAMES = {
    "sys_name": "autopilot",
    "ver_hw": "hardware",
    "ver_hw_subtype": "hardware_revision",
    "sys_uuid": "hardware_id",
    "ver_sw": "firmware_commit",
    "ver_sw_branch": "firmware_branch",
}
_IDENTITY = re.compile(
    r"(?i)(aircraft|airframe|firmware|hardware|software|tail)([ _]?(id|name|number|type|version))?"
    r"|registration|test_item|program"
)
_AIRFRAMES = ("SYS_AUTOSTART", "FRAME_CLASS", "FRAME_TYPE", "FRAME")
# What PX4 and ArduPilot write for themselves: statistics, and what they measure at each start.
_SELF_KEPT = re.compile(
    r"STAT_\w+|SYS_NUM_RESETS|COM_FLIGHT_UUID|LND_FLIGHT_T_(HI|LO)|(MIS|CMD|FENCE|RALLY)_TOTAL"
    r"|GND_(ABS_PRESS\d?|TEMP)|BARO\d_GND_PRESS|BARO_GND_TEMP|ARSPD\d?_OFFSET|COMPASS_DEC"
    r"|INS\d?_GYR\d?(OFFS_[XYZ]|_CALTEMP)|EKF2_MAG_DECL|MOT_THST_HOVER|_HASH_CHECK"
)
_ENOUGH_TO_TELL = 5  # flights, that a number differs in every one


def usual_setups(flights: Iterable[Flight]) -> Setups:
    """What a model keeps. A parameter that differs in every flight is left with no values."""
    seen, identifying = defaultdict[str, Counter[Any]](Counter), set[str]()
    for flight in flights:
        identifying |= _identity(flight).keys()
        for name, value in _setup(flight).items():
            seen[name][value] += 1
    return {
        name: []
        if len(values) == values.total() >= _ENOUGH_TO_TELL and name not in identifying
        else [value for value, _ in values.most_common()]
        for name, values in seen.items()
    }


def configuration(flight: Flight, baseline: Setups) -> dict[str, Any]:
    """As JSON values. A setting differs when no baseline flight had its value."""
    changes = [
        {
            "time": float(source.clock.to_flight_time(np.array(change["time"]))),
            "name": _qualified(change["name"], source, flight),
            "value": change["value"],
        }
        for source in flight.sources.values()
        for change in source.metadata.get("parameter_changes", ())
        if not _SELF_KEPT.fullmatch(change["name"])
    ]
    differences = [
        {"name": name, "baseline": usual[0], "value": value}
        for name, value in (_setup(flight) if baseline else {}).items()
        if (usual := baseline.get(name, [None])) and not any(_same(value, it) for it in usual)
    ]
    return {
        "identity": _identity(flight),
        "changes": sorted(changes, key=lambda change: change["time"]),
        "differences": differences,
    }


def _setup(flight: Flight) -> dict[str, Any]:
    return _identity(flight) | {
        _qualified(name, source, flight): value
        for source in _aboard(flight)
        for name, value in _scalars(source.metadata.get("parameters", {})).items()
        if not _SELF_KEPT.fullmatch(name)
    }


def _identity(flight: Flight) -> dict[str, Any]:
    identity: dict[str, Any] = {}
    for source in _aboard(flight):
        info = _scalars(source.metadata.get("info", {}))
        found = {_NAMES[key]: value for key, value in info.items() if key in _NAMES}
        found |= {key: value for key, value in info.items() if _IDENTITY.fullmatch(key)}
        if isinstance(release := info.get("ver_sw_release"), int) and release > 0:
            found["firmware"] = ".".join(str(release >> shift & 255) for shift in (24, 16, 8))
        parameters = _scalars(source.metadata.get("parameters", {}))
        if frame := [f"{key} {parameters[key]:g}" for key in _AIRFRAMES if key in parameters]:
            found["airframe"] = ", ".join(frame)
        identity |= {_qualified(key, source, flight): value for key, value in found.items()}
    return identity | flight.contents.aircraft


def _aboard(flight: Flight) -> list[Source]:
    return [source for source in flight.sources.values() if source.kind == "recorder"]


def _qualified(name: str, source: Source, flight: Flight) -> str:
    """The first recorder's go by their own names, so that adding a second renames none."""
    first = min(_aboard(flight), key=lambda it: it.clock.method != "reference", default=source)
    return name if source is first else f"{source.name}/{name}"


def _scalars(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if isinstance(value, str | int | float)}


def _same(one: Any, other: Any) -> bool:
    """A parameter may come as a float32 in one kind of log, and as its decimals in another."""
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= 1e-7 * abs(other)
    return bool(one == other)
