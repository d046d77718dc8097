"""The types that a log defines for itself, and the values of its keyed messages."""

import re
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_SCALARS = {"bool": "b", "char": "c", "float": "f", "double": "d"} | {
    f"{sign}int{8 << power}_t": code.upper() if sign else code
    for sign in ("", "u")
    for power, code in enumerate("bhiq")
}
_FIELD = re.compile(r"([^\[ ]+)(?:\[(\d{1,5})\])? (\S{1,100})")
_PADDING = "_padding"
_LARGEST_SAMPLE = 2**16
_DEEPEST_NESTING = 8


class Formats:
    """From texts such as `vector:uint64_t timestamp;float[3] xyz;`."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = {name: fields for name, _, fields in (it.partition(":") for it in texts)}
        self._dtype = cache(self._resolve)

    def topic(self, name: str) -> tuple[np.dtype[Any], int] | None:
        """A sample's type, and its size with the last padding, which writers may leave off.

        None if its format is missing or damaged, or has no stamp.
        """
        with suppress(KeyError, ValueError):
            padded = self._dtype(name, 0)
            names = list(padded.names or ())
            if padded["timestamp"] == "<u8":
                while names[-1].startswith(_PADDING):
                    names.pop()
                return np.dtype([(each, padded[each]) for each in names]), padded.itemsize
        return None

    def _resolve(self, name: str, depth: int) -> np.dtype[Any]:
        fields: list[Any] = []
        for text in filter(None, self._texts[name].split(";")):
            if depth > _DEEPEST_NESTING or not (match := _FIELD.fullmatch(text)):
                raise ValueError
            kind, count, field = match[1], int(match[2] or 0), match[3]
            if kind == "char":
                fields.append((field, f"S{count or 1}"))
            else:
                element = f"<{_SCALARS[kind]}" if kind in _SCALARS else self._dtype(kind, depth + 1)
                fields.append((field, element, (count,) if count else ()))
        if not 0 < sum(np.dtype([field]).itemsize for field in fields) < _LARGEST_SAMPLE:
            raise ValueError
        return np.dtype(fields)


def flattened(values: NDArray[Any], name: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """Each number or text in the samples, under a name such as `esc[0].esc_rpm`."""
    if values.ndim > 1:
        for at, element in enumerate(values.T):
            yield from flattened(element, f"{name}[{at}]")
    elif values.dtype.names:
        for field in values.dtype.names:
            if not field.startswith(_PADDING):
                yield from flattened(values[field], f"{name}.{field}" if name else field)
    else:
        yield name, values


def key_and_value(payload: bytes) -> tuple[str, Any] | None:
    """Of information or a parameter, or None if it is not well formed."""
    if not payload or payload[0] >= len(payload):
        return None
    kind, _, name = payload[1 : 1 + payload[0]].decode(errors="replace").partition(" ")
    value = payload[1 + payload[0] :]
    if not name or not kind.isascii():
        return None
    if kind not in _SCALARS:
        return name, value.decode(errors="replace") if kind.startswith("char[") else value
    code = f"<{_SCALARS[kind]}"
    return (name, struct.unpack(code, value)[0]) if len(value) == struct.calcsize(code) else None
