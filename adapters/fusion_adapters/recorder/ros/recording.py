"""What every kind of bag comes down to: topics, and their serialised messages."""

import mmap
import sys
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import fusion_core as fc

from ..records import Losses

Data = bytes | mmap.mmap

_LARGEST_MESSAGE = 2**16
_LARGEST_CHUNK = 2**29
_BULKY_TYPES = ("Image", "CompressedImage", "PointCloud", "PointCloud2", "OccupancyGrid")
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
DECOMPRESSORS = {
    "bz2": ("bz2", "BZ2Decompressor"),
    "lz4": ("lz4.frame", "LZ4FrameDecompressor"),
    "zstd": (_ZSTD, "ZstdDecompressor"),
}


class Topic(NamedTuple):
    name: str
    type: str
    encoding: str  # of its messages: ros1, cdr, or one that is not read
    definition: str  # "" where the bag holds none


@dataclass
class Messages:
    payloads: bytearray = field(default_factory=bytearray)
    sizes: "array[int]" = field(default_factory=lambda: array("q"))
    nanoseconds: "array[float]" = field(default_factory=lambda: array("d"))
    is_bulky: bool = False


@dataclass
class Recording:
    """Connections are numbered, and several may share a topic."""

    topics: dict[int, Topic] = field(default_factory=dict)
    messages: dict[int, Messages] = field(default_factory=lambda: defaultdict(Messages))
    is_closed: bool = True
    losses: Losses = field(default_factory=Losses)

    def declare(self, connection: int, topic: Topic) -> None:
        self.topics.setdefault(connection, topic)
        self.messages[connection].is_bulky |= topic.type.rpartition("/")[2] in _BULKY_TYPES

    def add(self, connection: int, nanoseconds: int, data: Data, start: int, end: int) -> None:
        messages = self.messages[connection]
        messages.is_bulky |= end - start > _LARGEST_MESSAGE
        if not messages.is_bulky:
            messages.payloads += data[start:end]
            messages.sizes.append(end - start)
            messages.nanoseconds.append(nanoseconds)

    def scan(
        self,
        data: Data,
        at: int,
        take: Callable[[Data, int], int | None],
        find: Callable[[Data, int], int | None],
    ) -> None:
        """`take` reads a record and gives its end, or None; `find` gives the next sound one."""
        while at < len(data):
            if end := take(data, at):
                at = end
            elif resume := find(data, at + 1):
                self.losses.skip(resume - at)
                at = resume
            else:
                self.losses.cut_bytes += len(data) - at
                return

    def notices(self) -> Iterator[fc.Notice]:
        yield from self.losses.notices()
        if not self.is_closed and not self.losses.cut_bytes:
            yield fc.Notice("the file is cut short: it was never closed, or its end is missing.")


def expand(compression: str, packed: bytes, size: int) -> bytes | None:
    """As much of a chunk as is there, up to its stated size, or None if it is damaged."""
    module, name = DECOMPRESSORS[compression]
    decompressor: Any = getattr(import_module(module), name)()
    try:
        return bytes(decompressor.decompress(packed, min(size or 2**26, _LARGEST_CHUNK)))
    except Exception:  # each library has its own errors
        return None
