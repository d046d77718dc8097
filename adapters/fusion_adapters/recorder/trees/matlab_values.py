"""MATLAB's structs and cells as nodes, whichever version of the file held them."""

from collections import Counter

import numpy as np

from ..glossary import is_text, texts
from .tree import Node


def struct_of(rows: list[dict[str, Node]]) -> Node:
    """A struct, or an array of them: with single values, that is a row a sample."""
    if len(rows) == 1:
        return Node(members=_simulink_signals(rows[0]) or rows[0])
    if rows and all(_is_single(node) for row in rows for node in row.values()):
        return Node(members={name: cell_of([row[name] for row in rows]) for name in rows[0]})
    return cell_of([Node(members=row) for row in rows])


def cell_of(cells: list[Node]) -> Node:
    if all(map(_is_single, cells)):
        arrays = [cell.values.ravel() for cell in cells if cell.values is not None]
        if any(map(is_text, arrays)):
            return Node(texts(str(array[0]) if array.size else "" for array in arrays))
        return Node(np.array([array[0] if array.size else np.nan for array in arrays]))
    labels = [_label(cell) for cell in cells]
    uses = Counter(labels)
    names = (x if x and uses[x] == 1 else str(at + 1) for at, x in enumerate(labels))
    return Node(members=dict(zip(names, cells, strict=True)))


def _simulink_signals(fields: dict[str, Node]) -> dict[str, Node] | None:
    """The signals of a "structure with time", lifted to lie beside its time vector."""
    signals = fields.get("signals", Node())
    if "time" not in fields or not signals.members:
        return None
    is_lone = "values" in signals.members
    named = {_label(signals) or "signals": signals} if is_lone else signals.members
    return named | {"time": fields["time"]}


def _is_single(node: Node) -> bool:
    return node.values is not None and node.values.size <= 1


def _label(struct: Node) -> str:
    for name in ("label", "name", "Name"):
        text = (struct.members or {}).get(name, Node()).values
        if text is not None and text.size == 1 and is_text(text):
            return str(text.item()).strip("<> ")
    return ""
