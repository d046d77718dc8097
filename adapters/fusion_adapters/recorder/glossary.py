"""What a format's conventions say about its fields, written as a table."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

# The fractions of a unit that autopilots log as integers: the whole unit, and how many make one.
_FRACTIONS = {
    prefix + unit: (unit, parts)
    for unit in ("m", "m/s", "deg", "deg/s", "rad/s", "degC", "V", "A", "gauss", "%")
    for prefix, parts in (("d", 1e1), ("c", 1e2), ("m", 1e3))
} | {"degE5": ("deg", 1e5), "degE7": ("deg", 1e7), "mG": ("g", 1e3)}


class Meaning(NamedTuple):
    unit: str = ""
    tag: str | None = None
    invalid: tuple[float, ...] = ()


class Glossary:
    """Rows of a pattern for streams, their fields, a unit, and any codes that mean "no value".

    A field is written `pattern` or `pattern:tag`. The first row that fits holds.
    """

    def __init__(self, *rows: tuple[str, str, str, *tuple[float, ...]]) -> None:
        self._rows = rows
        self._by_stream: dict[str, list[tuple[re.Pattern[str], Meaning]]] = {}

    def get(self, stream: str, field: str) -> Meaning | None:
        if stream not in self._by_stream:
            self._by_stream[stream] = [
                (re.compile(name), Meaning(row[2], tag if tagged else None, row[3:]))
                for row in self._rows
                if re.fullmatch(row[0], stream)
                for name, tagged, tag in (entry.partition(":") for entry in row[1].split())
            ]
        known = self._by_stream[stream]
        return next((meaning for name, meaning in known if name.fullmatch(field)), None)


def columns_of(name: str, values: NDArray[Any], meaning: Meaning) -> list[fc.Column]:
    """A field as columns in whole units: one, or one for each element of an array."""
    if values.ndim > 1:
        elements = enumerate(values.T)
        return [c for at, each in elements for c in columns_of(f"{name}[{at}]", each, meaning)]
    if is_text(values):
        return [fc.Column(name, as_text(values), kind="text")]
    unit, tag, invalid = meaning
    if unit in _FRACTIONS:
        unit, parts = _FRACTIONS[unit]
        values, invalid = values / parts, tuple(code / parts for code in invalid)
    is_state = values.dtype.kind in "ub" and not unit and tag != "actuator"
    return [fc.Column(name, values, unit, "discrete" if is_state else None, tag, invalid)]


def as_text(values: NDArray[Any]) -> NDArray[Any]:
    """C strings as text."""
    if values.dtype.kind != "S":
        return values
    distinct, which = np.unique(values, return_inverse=True)
    decoded = [text.partition(b"\0")[0].decode(errors="replace") for text in distinct.tolist()]
    return np.array(decoded, str)[which]


def texts(items: Iterable[str]) -> NDArray[np.object_]:
    """For texts of any length: in numpy's own type, each takes the room of the longest."""
    return np.fromiter(items, object)


def is_text(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "SUO"
