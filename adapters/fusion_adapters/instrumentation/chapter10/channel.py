"""One channel's packets, handed to its reader a few megabytes at a time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import fusion_core as fc

from ...recorder.records import Bytes
from ..bits import Ints
from .clock import TICKS, ticks_between
from .packets import OVERFLOW, SECONDARY_HEADER, SECONDARY_STAMPS, Recording
from .tmats import Attributes, Setup

_CHUNK = 2**23  # bytes; a bus has hundreds of streams, and each batch of each has its cost


@dataclass(frozen=True)
class Packets:
    time: fc.Floats
    rtc: Ints
    flags: Ints
    secondary_time: Ints
    specs: list[int]  # the channel-specific data words
    bodies: list[bytes]  # what follows them
    last: bool

    def records(self, size: int, skip: int = 0) -> tuple[Bytes, Ints]:
        """The whole records of one size, a row each, and the packet that each lies in."""
        counts = [max(len(body) - skip, 0) // size for body in self.bodies]
        pieces = (body[skip : skip + n * size] for body, n in zip(self.bodies, counts, strict=True))
        rows = np.frombuffer(b"".join(pieces), np.uint8).reshape(-1, size)
        return rows, np.repeat(np.arange(len(counts)), counts)

    def stamped(self, stamps: Bytes, owner: Ints) -> fc.Floats:
        """The times of intra-packet stamps, which are rows of eight bytes."""
        counts = np.ascontiguousarray(stamps).view("<i8")[:, 0]
        elapsed = ticks_between(self.rtc[owner], counts) / TICKS
        both = SECONDARY_HEADER | SECONDARY_STAMPS
        if (absolute := self.flags & both == both).any():
            # A secondary header's time is the same instant as its packet's count.
            form, origin = self.flags[owner] >> 2 & 3, self.secondary_time[owner]
            since = (_nanoseconds(counts, form) - _nanoseconds(origin, form)) / 1e9
            elapsed = np.where(absolute[owner], since, elapsed)
        time: fc.Floats = self.time[owner] + elapsed
        return time


@dataclass
class Channel:
    name: str
    number: int
    setup: Setup
    recording: Recording
    indices: Ints
    time: fc.Floats  # of every packet in the recording
    lost: Counter[str] = field(default_factory=Counter)  # by cause, as it reads after a number
    bytes_read: int = 0

    @cached_property
    def attributes(self) -> Attributes:
        return self.setup.channel(self.number)

    def chunks(self, growth: int = 1) -> Iterator[Packets]:
        """They are `growth` times smaller, for a reader that makes much of few bytes."""
        headers = self.recording.headers[self.indices]
        steps = np.diff(headers["sequence"])
        self.lost["break(s) in the numbering of its packets"] = int((steps > 1).sum())
        self.lost["overflow(s) in the recorder"] = int((headers["flags"] & OVERFLOW > 0).sum())
        chunk = np.cumsum(headers["size"], dtype=np.int64) * growth // _CHUNK
        for indices in np.split(self.indices, np.flatnonzero(np.diff(chunk)) + 1):
            self.bytes_read += int(self.recording.headers["size"][indices].sum())
            intact = list(self.recording.bodies(indices))
            self.lost["packet(s) with a wrong checksum or size"] += len(indices) - len(intact)
            if intact:
                kept, bodies, secondary = zip(*intact, strict=True)
                own = self.recording.headers[list(kept)]
                yield Packets(
                    self.time[list(kept)],
                    own["rtc"],
                    own["flags"],
                    np.array(secondary, np.uint64).view(np.int64),
                    [int.from_bytes(body[:4], "little") for body in bodies],
                    [body[4:] for body in bodies],
                    last=indices[-1] == self.indices[-1],
                )


def within(owner: Ints) -> Ints:
    """Each record's place in its packet."""
    counts = np.bincount(owner)
    places: Ints = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
    return places


def _nanoseconds(stamps: Ints, form: Ints) -> Ints:
    high, low = stamps >> 32 & 0xFFFFFFFF, stamps & 0xFFFFFFFF
    chapter_4, ieee_1588 = high * 10**7 + (low >> 16) * 10**3, high * 10**9 + low
    return np.where(form == 0, chapter_4, np.where(form == 1, ieee_1588, stamps))
