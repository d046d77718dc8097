"""Sorts a log's samples into the topics that were subscribed to."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..records import Bytes, Offsets, gather, groups
from .formats import Formats
from .framing import MESSAGE_HEADER, Framed

_WORD = np.dtype("<u2")
_SAMPLE_HEADER_SIZE = MESSAGE_HEADER.size + 2  # the subscription's number comes first


@dataclass(frozen=True)
class Topic:
    name: str
    instance: int
    dtype: np.dtype[Any]
    starts: Offsets  # of its messages
    raw: Bytes

    def decode(self) -> NDArray[Any]:
        return gather(self.raw, self.starts + _SAMPLE_HEADER_SIZE, self.dtype)


def topics_of(log: Framed) -> Iterator[Topic]:
    """Those that have a sample which fits their format."""
    raw, starts = np.frombuffer(log.raw, np.uint8), np.asarray(log.starts["D"])
    formats = Formats(text.decode(errors="replace") for text in log.payloads("F").values())
    subscriptions: defaultdict[int, dict[int, tuple[str, int]]] = defaultdict(dict)
    for at, payload in log.payloads("A").items():
        number = int.from_bytes(payload[1:3], "little")
        subscriptions[number][at] = payload[3:].decode(errors="replace"), payload[0]
    for number, rows in groups(gather(raw, starts + MESSAGE_HEADER.size, _WORD)):
        # A number may pass to another topic.
        holders, numbered = subscriptions[number], starts[rows]
        _, *spans = np.split(numbered, np.searchsorted(numbered, list(holders)))
        for (name, instance), own in zip(holders.values(), spans, strict=True):
            if len(own) and (layout := formats.topic(name)):
                (dtype, padded_size), sizes = layout, gather(raw, own, _WORD) - 2
                if len(own := own[(sizes >= dtype.itemsize) & (sizes <= padded_size)]):
                    yield Topic(name, instance, dtype, own, raw)
