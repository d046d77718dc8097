"""Separates a log's whole messages from its damage."""

import re
import struct
from array import array
from collections import defaultdict
from dataclasses import dataclass, field

from ..records import Losses
from .formats import key_and_value

MAGIC = b"ULog\x01\x12\x35"
HEADER_SIZE = 16
MESSAGE_HEADER = struct.Struct("<HB")  # size of the payload, type
KNOWN_TYPES = "ABCDFILMOPQRS"

_MESSAGE_START = re.compile(rb"..[A-Z]", re.DOTALL)
_FLAGS = struct.Struct("<HB8xQ3Q")  # message header, incompatible flags, appended offsets
_SMALLEST_PAYLOAD = {ord(kind): size for kind, size in {"A": 4, "C": 11, "D": 2, "L": 9}.items()}
_KEY_OFFSET = {ord("I"): 0, ord("P"): 0, ord("M"): 1, ord("Q"): 1}
_DATA, _DROPOUT, _FLAG_BITS = b"DOB"
_USUAL_SIZE = 1024
_CONVINCING_RUN = 4  # messages that must follow one another before reading resumes


@dataclass
class Framed:
    raw: bytes
    starts: "defaultdict[str, array[int]]" = field(  # of the whole messages, by type
        default_factory=lambda: defaultdict(lambda: array("q"))
    )
    losses: Losses = field(default_factory=Losses)

    def payloads(self, kind: str) -> dict[int, bytes]:
        """Those of one type, by where their messages start."""
        raw, skip = self.raw, MESSAGE_HEADER.size
        sizes = ((at, MESSAGE_HEADER.unpack_from(raw, at)[0]) for at in self.starts[kind])
        return {at: raw[at + skip : at + skip + size] for at, size in sizes}


def needs_a_newer_reader(raw: bytes) -> bool:
    """Whether the log sets an incompatible flag other than that for appended data."""
    return _flags(raw)[0] > 1


def frame(raw: bytes) -> Framed:
    """The whole messages of the log and of any sections appended to it."""
    found = Framed(raw)
    starts = sorted({HEADER_SIZE, *(at for at in _flags(raw)[1:] if HEADER_SIZE < at < len(raw))})
    for start, stop in zip(starts, [*starts[1:], len(raw)], strict=True):
        _frame_section(raw, start, stop, found)
    return found


def _flags(raw: bytes) -> list[int]:
    if len(raw) < HEADER_SIZE + _FLAGS.size:
        return [0]
    _, kind, *flags = _FLAGS.unpack_from(raw, HEADER_SIZE)
    return flags if kind == _FLAG_BITS else [0]


def _frame_section(raw: bytes, at: int, stop: int, found: Framed) -> None:
    while at < stop:
        at = _past_samples(raw, at, stop, found.starts["D"])
        end = _message_end(raw, at, stop)
        following = _message_end(raw, end, stop) if end else None
        # A message that is long or has no successor may have a damaged size, and hide sound ones.
        trusted = end and following and end - at <= _USUAL_SIZE
        # Where it has one, what it hides lies within it: a run that leaps out is mere chance.
        limit = end if end and following else stop
        resume = stop if trusted else _resynchronise(raw, at + 1, end or stop, limit)
        if end and end <= resume:
            found.starts[chr(raw[at + 2])].append(at)
            resume = end
        elif resume == stop:
            found.losses.cut_bytes += stop - at
        else:
            found.losses.skip(resume - at)
        at = resume


def _past_samples(raw: bytes, at: int, stop: int, starts: "array[int]") -> int:
    """Takes a run of ordinary samples, but for its last. Nearly all of a log goes this way."""
    before, keep, last = len(starts), starts.append, stop - _USUAL_SIZE
    while at < last and raw[at + 2] == _DATA:
        size = raw[at] + 256 * raw[at + 1] + 3
        if not 5 <= size <= _USUAL_SIZE:
            break
        keep(at)
        at += size
    return starts.pop() if len(starts) > before else at


def _resynchronise(raw: bytes, first: int, last: int, stop: int) -> int:
    """Where a run of sound messages starts between `first` and `last`, or else `stop`."""
    while match := _MESSAGE_START.search(raw, first, last):
        at: int | None = match.start()
        for _ in range(_CONVINCING_RUN):
            if at and at < stop:
                end = _message_end(raw, at, stop)
                at = end if end and chr(raw[at + 2]) in KNOWN_TYPES else None
        if at:
            return match.start()
        first = match.start() + 1
    return stop


def _message_end(raw: bytes, at: int, stop: int) -> int | None:
    """Where the message at this offset ends, or None when no whole, well-formed one is there."""
    start = at + MESSAGE_HEADER.size
    if start > stop:
        return None
    size, kind = MESSAGE_HEADER.unpack_from(raw, at)
    end: int = start + size
    if end > stop or size < _SMALLEST_PAYLOAD.get(kind, 1):
        return None
    if kind in _KEY_OFFSET:
        return end if key_and_value(raw[start + _KEY_OFFSET[kind] : end]) else None
    well_formed = size == 2 if kind == _DROPOUT else ord("A") <= kind <= ord("Z")
    return end if well_formed else None
