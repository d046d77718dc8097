"""A topic's message type as nested lists of fields, parsed by rosbags."""

import re
from functools import cache
from typing import Any, NamedTuple

from .recording import Topic


class Field(NamedTuple):
    name: str
    type: "str | tuple[Field, ...]"  # a primitive's name, or a message's fields
    length: int | None = None  # None for one value, 0 for a sequence, or an array's length


_IDL_PART = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
_TIME = (Field("sec", "int32"), Field("nanosec", "uint32"))
_PLACEHOLDER = "structure_needs_at_least_one_member"


def fields_of(topic: Topic) -> tuple[Field, ...] | None:
    """None when the definition is missing or damaged, or the messages are not ROS's."""
    if topic.encoding not in ("ros1", "cdr"):
        return None
    try:
        types = _parse(topic.type, topic.definition) if topic.definition else _standard_types()
        name = topic.type if topic.type in types else topic.type.replace("/", "/msg/")
        return _resolve(name, types, topic.encoding, {})
    except Exception:  # the parser fails in many ways on damage, and a type may contain itself
        return None


@cache
def _parse(name: str, definition: str) -> Any:
    from rosbags.typesys import get_types_from_idl, get_types_from_msg

    if not _IDL_PART.match(definition):
        return get_types_from_msg(definition, name)
    parts = _IDL_PART.split(definition)[1:]
    return {name: fields for part in parts for name, fields in get_types_from_idl(part).items()}


@cache
def _standard_types() -> Any:
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_HUMBLE).fielddefs  # the last whose bags hold no definitions


def _resolve(
    name: str, types: Any, encoding: str, done: dict[str, tuple[Field, ...]]
) -> tuple[Field, ...]:
    """`done` keeps a type that is used twice from being worked out twice, at every depth."""
    if name in done:
        return done[name]
    if name.startswith("builtin_interfaces/"):
        return _TIME
    fields = []
    for field, (node, detail) in types[name][1]:
        length = None
        if node.name in ("ARRAY", "SEQUENCE"):
            length = detail[1] if node.name == "ARRAY" else 0
            node, detail = detail[0]
        kind = detail[0] if node.name == "BASE" else _resolve(detail, types, encoding, done)
        # An empty message takes no bytes in ROS 1, so nothing would bound an array of them.
        if kind and (encoding != "ros1" or field != _PLACEHOLDER):
            fields.append(
                Field(field, "int8" if (kind, encoding) == ("byte", "ros1") else kind, length)
            )
    return done.setdefault(name, tuple(fields))
