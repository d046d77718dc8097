"""What every kind of bag comes down to: topics, and their serialised messages."""

import mmap
import sys
from abc import ABC, abstractmethod
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import fusion_core as fc

from ...allowance import Allowance
from ..records import Losses

Data = bytes | mmap.mmap

_LARGEST_MESSAGE = 2**16
_LARGEST_CHUNK = 2**28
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

    allowance: Allowance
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

    def notices(self) -> Iterator[fc.Notice]:
        yield from self.losses.notices()
        if not self.is_closed and not self.losses.cut_bytes:
            yield fc.Notice(
                "the file is cut short: it was never closed, or its end is missing.", lost="end"
            )

    def expand(self, compression: str, packed: bytes, size: int) -> bytes | None:
        """As much of a chunk as is there, up to its stated size, or None if it is damaged."""
        module, name = DECOMPRESSORS[compression]
        decompressor: Any = getattr(import_module(module), name)()
        try:
            records = bytes(decompressor.decompress(packed, min(size or 2**26, _LARGEST_CHUNK)))
        except Exception:  # each library has its own errors
            return None
        self.allowance.spend(len(records))
        return records


class Scanner(ABC):
    """Reads records from start to end, so that it needs no index, and those inside each chunk."""

    magic: ClassVar[bytes]

    def __init__(self, path: Path) -> None:
        self.recording = Recording(Allowance(path))
        self.in_chunk = False
        # Most of a large bag is pictures, which a map leaves on the disk.
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            self._scan(data, len(self.magic))

    @abstractmethod
    def take(self, data: Data, at: int) -> int | None:
        """Reads a record and gives its end, or None if it is not sound."""

    @abstractmethod
    def find(self, data: Data, first: int) -> int | None:
        """Where the next sound record starts."""

    def scan_chunk(self, records: bytes) -> None:
        self.in_chunk = True
        self._scan(records, 0)
        self.in_chunk = False

    def _scan(self, data: Data, at: int) -> None:
        losses = self.recording.losses
        while at < len(data):
            if end := self.take(data, at):
                at = end
            elif resume := self.find(data, at + 1):
                losses.skip(resume - at)
                at = resume
            else:
                losses.cut_bytes += len(data) - at
                return
