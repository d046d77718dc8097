"""Logged text and parameters, in the one shape that every autopilot's log gives them."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

import fusion_core as fc

from .glossary import texts

CRITICAL, ERROR, WARNING, INFO, DEBUG = 2, 3, 4, 6, 7  # syslog's levels
STREAM = "logged_messages"


class Entry(NamedTuple):
    time: float
    level: int
    text: str


def logged_messages(entries: Iterable[Entry], suffix: str = "") -> Iterator[fc.Batch]:
    if ordered := sorted(entries, key=lambda entry: entry.time):
        time, level, text = zip(*ordered, strict=True)
        columns = [
            fc.Column("text", texts(text), kind="text"),
            fc.Column("level", np.array(level), kind="discrete", tag="identifier"),
        ]
        yield fc.Batch(STREAM + suffix, np.array(time), columns)


def parameter_history(settings: Iterable[tuple[float, str, float]]) -> dict[str, Any]:
    """Each parameter's first value, and its changes, from (time, name, value) in order."""
    first: dict[str, object] = {}
    latest: dict[str, object] = {}
    changes = []
    for time, name, number in settings:
        value = as_json(number)
        first.setdefault(name := str(name), value)
        if latest.get(name, value) != value:
            changes.append({"time": time, "name": name, "value": value})
        latest[name] = value
    return {"parameters": first, "parameter_changes": changes}


def as_json(value: object) -> object:
    if isinstance(value, bytes):
        return value.hex()
    return None if isinstance(value, float) and not math.isfinite(value) else value
