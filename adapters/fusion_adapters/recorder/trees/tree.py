"""A tree of arrays, and the series that its leaves hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...tabular.names import first_named, spelled
from ..glossary import as_text, is_text
from ..logbook import as_json

RATE = "(sampl(e|ing))?rate(hz)?|sampl(e|ing)freq(uency)?(hz)?|fs"
PERIOD = "dt|deltat|sampl(e|ing)(period|interval|time)"
START = "t0|start(ing)?time"
UNIT = "units?|unit(string|description)"

_VALUES = "data|values?|samples"
_COLUMN_NAMES = "(col(umn)?|channel|signal|var(iable)?)?(names|labels)|columns|channels"
_MOST_COLUMNS = 1024  # a wider matrix is a picture or a spectrum
_DEEPEST_NESTING = 32


@dataclass
class Node:
    """An array, or a group of nodes. One with neither holds something that cannot be read."""

    values: NDArray[Any] | None = None
    members: dict[str, Node] | None = None
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Series:
    group: tuple[str, ...]
    name: str
    values: NDArray[Any]
    attributes: Mapping[str, Any]

    @property
    def path(self) -> str:
        return ".".join((*self.group, self.name))

    def attribute(self, pattern: str) -> Any:
        return self.attributes.get(first_named(pattern, self.attributes) or "")

    def number(self, pattern: str) -> float | None:
        value = self.attribute(pattern)
        return value if isinstance(value, int | float) and np.isfinite(value) else None


class Leaves:
    """A tree's series, its single values, and the names of what is neither."""

    def __init__(self, root: Node) -> None:
        self.constants: dict[str, object] = {}
        self.unread: list[str] = []
        arrays = list(self._walk(root, (), {}))
        lengths = {len(array.values) for array in arrays if array.values.ndim == 1}
        self.series = [series for array in arrays for series in self._columns(array, lengths)]

    def _walk(
        self, group: Node, path: tuple[str, ...], inherited: dict[str, Any]
    ) -> Iterator[Series]:
        members = dict(group.members or {})
        own = {name: plain(value) for name, value in group.attributes.items()}
        for name, node in list(members.items()):
            if node.values is not None and (node.values.size <= 1 or _names_columns(name, node)):
                own[name] = plain(members.pop(name).values)
        self.constants |= {
            ".".join((*path, name)): as_json(value)
            for name, value in own.items()
            if isinstance(value, str | int | float)
        }
        shared = _timing(own) or inherited
        for name, node in members.items():
            if node.members is not None and len(path) < _DEEPEST_NESTING:
                yield from self._walk(node, (*path, name), shared)
            elif node.values is None or node.values.dtype.kind not in "biufSUOM":
                self.unread.append(".".join((*path, name)))
            else:
                attributes = {key: plain(value) for key, value in node.attributes.items()}
                around = {k: v for k, v in own.items() if isinstance(v, list)}
                where = path
                # A group of data, unit and rate is one channel, and goes by the group's name.
                if path and re.fullmatch(_VALUES, spelled(name)):
                    around, name = own, path[-1]
                    where = path if len(members) > 1 else path[:-1]
                timing = {} if _timing(attributes) else shared
                values = as_text(node.values.squeeze())
                yield Series(where, name, values, timing | around | attributes)

    def _columns(self, array: Series, lengths: set[int]) -> Iterator[Series]:
        values = array.values
        if values.ndim == 1:
            yield array
            return
        # Time runs along the axis that is as long as some vector, or else along the longer.
        axis = max((0, 1), key=lambda axis: (values.shape[axis] in lengths, values.shape[axis]))
        if values.ndim > 2 or values.shape[1 - axis] > _MOST_COLUMNS:
            self.unread.append(array.path)
            return
        columns = values if axis else values.T
        names, units = array.attribute(_COLUMN_NAMES), array.attribute(UNIT)
        is_named = isinstance(names, list) and len(set(map(str, names))) == len(names) == len(
            columns
        )
        for at, column in enumerate(columns):
            one = replace(array, name=f"{array.name}[{at}]", values=column)
            if is_named:
                one = replace(one, group=(*array.group, array.name), name=str(names[at]).strip())
            if isinstance(units, list) and len(units) == len(columns):
                one = replace(one, attributes={"unit": units[at], **array.attributes})
            yield one


def plain(value: Any) -> Any:
    """An attribute as text, a number, or a list of either."""
    array = np.asarray(value)
    items = [
        item.decode(errors="replace") if isinstance(item, bytes) else item
        for item in array.ravel().tolist()
    ]
    return items[0] if len(items) == 1 else items or None


def _timing(attributes: Mapping[str, Any]) -> dict[str, Any]:
    if not first_named(f"{RATE}|{PERIOD}", attributes):
        return {}
    timing = f"{RATE}|{PERIOD}|{START}"
    return {name: value for name, value in attributes.items() if first_named(timing, [name])}


def _names_columns(name: str, node: Node) -> bool:
    holds_text = node.values is not None and is_text(node.values)
    return holds_text and bool(first_named(f"{_COLUMN_NAMES}|{UNIT}", [name]))
