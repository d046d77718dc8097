"""Separates a ULog's whole messages from its damage.

pyulog stops at some kinds of damage without a word and counts none, so it is given only the
messages found here. The layout is that of PX4's "ULog File Format".
"""

import re
import struct
from dataclasses import dataclass

MAGIC = b"ULog\x01\x12\x35"
HEADER_SIZE = 16

_MESSAGE_HEADER = struct.Struct("<HB")  # size of the payload, type
_MESSAGE_START = re.compile(rb"..[A-Z]", re.DOTALL)
_FLAGS = struct.Struct("<HB8xQ3Q")  # message header, incompatible flags, appended offsets
_SMALLEST_PAYLOAD = {ord(kind): size for kind, size in {"A": 4, "C": 11, "D": 2, "L": 9}.items()}
_KEY_OFFSET = {ord("I"): 0, ord("P"): 0, ord("M"): 1, ord("Q"): 1}
_SCALAR_SIZE = {b"bool": 1, b"char": 1, b"float": 4, b"double": 8} | {
    b"%bint%d_t" % (sign, 8 * size): size for sign in (b"", b"u") for size in (1, 2, 4, 8)
}
_DATA, _DROPOUT, _FLAG_BITS = b"DOB"
_KNOWN_TYPES = frozenset(b"ABCDFILMOPQRS")
_USUAL_SIZE = 1024
_CONVINCING_RUN = 4  # messages that must follow one another before reading resumes


@dataclass
class Salvage:
    """A log rebuilt from whole messages, and a count of what was left out."""

    log: bytearray
    samples: int = 0
    unknown_messages: int = 0
    damaged_places: int = 0
    damaged_bytes: int = 0
    cut_bytes: int = 0


def needs_a_newer_reader(raw: bytes) -> bool:
    """Whether the log sets an incompatible flag other than that for appended data."""
    return _flags(raw)[0] > 1


def salvage(raw: bytes) -> Salvage:
    """The whole messages of the log and of any sections appended to it, joined into one log."""
    found = Salvage(bytearray(raw[:HEADER_SIZE]))
    starts = sorted({HEADER_SIZE, *(at for at in _flags(raw)[1:] if HEADER_SIZE < at < len(raw))})
    for start, stop in zip(starts, [*starts[1:], len(raw)], strict=True):
        _salvage_section(raw, start, stop, found)
    return found


def _flags(raw: bytes) -> list[int]:
    if len(raw) < HEADER_SIZE + _FLAGS.size:
        return [0]
    _, kind, *flags = _FLAGS.unpack_from(raw, HEADER_SIZE)
    return flags if kind == _FLAG_BITS else [0]


def _salvage_section(raw: bytes, at: int, stop: int, found: Salvage) -> None:
    end = _message_end(raw, at, stop)
    while at < stop:
        following = _message_end(raw, end, stop) if end else None
        # A message that is long or has no successor may have a damaged size, and hide sound ones.
        trusted = end and following and end - at <= _USUAL_SIZE
        # Where it has one, what it hides lies within it: a run that leaps out is mere chance.
        limit = end if end and following else stop
        resume = stop if trusted else _resynchronise(raw, at + 1, end or stop, limit)
        if end and end <= resume:
            _keep(raw[at:end], found)
            at, end = end, following
            continue
        if resume == stop:
            found.cut_bytes += stop - at
        else:
            found.damaged_places += 1
            found.damaged_bytes += resume - at
        at, end = resume, _message_end(raw, resume, stop)


def _keep(message: bytes, found: Salvage) -> None:
    kind = message[2]
    if kind not in _KNOWN_TYPES:
        found.unknown_messages += 1
    elif kind != _FLAG_BITS:  # its offsets do not hold in the rebuilt log
        found.log += message
        found.samples += kind == _DATA


def _resynchronise(raw: bytes, first: int, last: int, stop: int) -> int:
    """Where a run of sound messages starts between `first` and `last`, or else `stop`."""
    while match := _MESSAGE_START.search(raw, first, last):
        at: int | None = match.start()
        for _ in range(_CONVINCING_RUN):
            if at and at < stop:
                end = _message_end(raw, at, stop)
                at = end if end and raw[at + 2] in _KNOWN_TYPES else None
        if at:
            return match.start()
        first = match.start() + 1
    return stop


def _message_end(raw: bytes, at: int, stop: int) -> int | None:
    """Where the message at this offset ends, or None when no whole, well-formed one is there."""
    start = at + _MESSAGE_HEADER.size
    if start > stop:
        return None
    size, kind = _MESSAGE_HEADER.unpack_from(raw, at)
    end: int = start + size
    if end > stop or size < _SMALLEST_PAYLOAD.get(kind, 1):
        return None
    if kind == _DATA:
        return end
    if kind in _KEY_OFFSET:
        return end if _is_key_and_value(raw[start + _KEY_OFFSET[kind] : end]) else None
    well_formed = size == 2 if kind == _DROPOUT else ord("A") <= kind <= ord("Z")
    return end if well_formed else None


def _is_key_and_value(payload: bytes) -> bool:
    if not payload:
        return False
    type_name, _, name = payload[1 : 1 + payload[0]].partition(b" ")
    size = len(payload) - 1 - payload[0]
    return bool(name) and type_name.isascii() and 0 <= size == _SCALAR_SIZE.get(type_name, size)
