"""Finds a telemetry log's packets. Each follows the ground station's time of receiving it."""

import re
from binascii import crc_hqx
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clocks import Seconds
from ..records import Bytes, Offsets, gather, offsets_of, outermost
from .dialect import MIRRORED, Definition
from .timing import is_stray

_STAMP = np.dtype(">u8")  # microseconds
_V1, _V2 = 0xFE, 0xFD
_SIGNED, _SIGNATURE_SIZE, _CRC_SIZE = 1, 13, 2
LONGEST = 8 + 10 + 255 + _CRC_SIZE + _SIGNATURE_SIZE
_START = re.compile(rb"\0[\0-\x0e].{6}[\xfd\xfe]", re.DOTALL)
_MAGIC = re.compile(rb"[\xfd\xfe]")
_CONVINCING_RUN = 8
_LONGEST_PAUSE = 3600e6  # microseconds between neighbours in the run


@dataclass(frozen=True)
class Packets:
    raw: Bytes
    starts: Offsets
    ends: Offsets
    payloads: Offsets
    sizes: Bytes
    senders: NDArray[np.uint16]  # 256 × system + component
    numbers: NDArray[np.uint32]
    received: Seconds

    def only(self, rows: NDArray[Any]) -> "Packets":
        raw, *arrays = vars(self).values()
        return Packets(raw, *(array[rows] for array in arrays))

    def decode(self, definition: Definition) -> NDArray[Any]:
        """MAVLink 2 leaves off a payload's trailing zeros, and MAVLink 1 its extensions."""
        size = definition.dtype.itemsize
        payloads = gather(self.raw, self.payloads, np.dtype(f"V{size}")).view(np.uint8)
        payloads = payloads.reshape(-1, size)
        payloads[np.arange(size) >= self.sizes[:, None]] = 0
        return payloads.view(definition.dtype)[:, 0]


def starts_like_a_log(head: bytes) -> bool:
    """Whether stamped packets follow one another from near the start."""
    return any(_is_run(head, match.start()) for match in _START.finditer(head, 0, 2 * LONGEST))


def _is_run(head: bytes, at: int) -> bool:
    first, stamp = at, int.from_bytes(head[at : at + 8])
    for count in range(_CONVINCING_RUN):
        if at + 11 > len(head):
            whole = count - (at > len(head))
            return first == 0 and whole > 0
        if not _START.match(head, at):
            return False
        if not stamp or abs(int.from_bytes(head[at : at + 8]) - stamp) > _LONGEST_PAUSE:
            return False
        at += 8 + _length(*head[at + 8 : at + 11])
    return True


def _length(magic: int, size: int, flags: int) -> int:
    return size + _CRC_SIZE + (10 + _SIGNATURE_SIZE * (flags & 1) if magic == _V2 else 6)


def split_packets(content: bytes, known: dict[int, Definition]) -> tuple[list[bytes], bytes]:
    """The packets among bytes that have no stamps, and the start of one that is not whole yet."""
    packets, at = list[bytes](), 0
    while found := _MAGIC.search(content, at):
        at = found.start()
        end = at + _length(*content[at : at + 3].ljust(3, b"\0"))
        if end > len(content):
            return packets, content[at:]
        packet, is_v2 = content[at:end], content[at] == _V2
        number = int.from_bytes(packet[7:10], "little") if is_v2 else packet[5]
        if number in known:
            mirrored, stop = packet.translate(MIRRORED), packet[1] + (10 if is_v2 else 6)
            stated = int.from_bytes(mirrored[stop : stop + _CRC_SIZE])
            is_packet = crc_hqx(mirrored[1:stop] + known[number].crc_extra, 0xFFFF) == stated
        else:  # only its place vouches for it
            is_packet = at == sum(map(len, packets)) and content[end : end + 1] in b"\xfd\xfe"
        packets += [packet] * is_packet
        at = end if is_packet else at + 1
    return packets, b""


def frame(content: bytes, known: dict[int, Definition]) -> tuple[Packets, NDArray[np.bool_]]:
    """The log's packets, and which are sound: the others are whole, but cannot be checked out."""
    found = _candidates(content)
    sound = _checks_out(content, found, known)
    # Unsound packets are told from damage by their place: between two others, or at an end.
    follows = np.isin(found.starts, np.r_[0, found.ends])
    is_followed = np.isin(found.ends, np.r_[found.starts, len(content)])
    sound_before = np.r_[0, sound.cumsum()]
    hides_none = sound_before[np.searchsorted(found.starts, found.ends)] == sound_before[1:]
    kept = np.flatnonzero(sound | (follows & is_followed & hides_none))
    kept = kept[outermost(found.starts[kept], found.ends[kept])]
    kept = kept[~is_stray(found.received[kept])]
    return found.only(kept), sound[kept]


def _candidates(content: bytes) -> Packets:
    raw = np.frombuffer(content + bytes(LONGEST), np.uint8)
    starts = offsets_of(raw[8:], bytes([_V1, _V2]))
    starts = starts[(raw[starts] == 0) & (raw[starts + 1] < 0x0F)]  # before the year 2100
    magic, size, *head = gather(raw, starts + 8, np.dtype("V10")).view(np.uint8).reshape(-1, 10).T
    is_v2, byte = magic == _V2, np.uint16(256)
    payloads = starts + np.where(is_v2, 18, 14)
    ends = payloads + size + _CRC_SIZE + _SIGNATURE_SIZE * (is_v2 & (head[0] == _SIGNED))
    senders = np.where(is_v2, byte * head[3] + head[4], byte * head[1] + head[2])
    numbers = np.where(is_v2, head[5] + byte * head[6] + np.uint32(2**16) * head[7], head[3])
    readable = (ends <= len(content)) & ~(is_v2 & (head[0] > _SIGNED))
    received = gather(raw, starts, _STAMP) / 1e6
    return Packets(raw, starts, ends, payloads, size, senders, numbers, received).only(readable)


def _checks_out(content: bytes, found: Packets, known: dict[int, Definition]) -> NDArray[np.bool_]:
    mirrored, stops = content.translate(MIRRORED), found.payloads + found.sizes
    extras = {n: known[n].crc_extra for n in known.keys() & found.numbers.data}
    spans = zip((found.starts + 9).data, stops.data, found.numbers.data, strict=True)
    computed = (
        crc_hqx(mirrored[start:stop] + extras[number], 0xFFFF) if number in extras else -1
        for start, stop, number in spans
    )
    stated = gather(np.frombuffer(mirrored, np.uint8), stops, np.dtype(">u2"))
    matches: NDArray[np.bool_] = np.fromiter(computed, np.int32, len(stops)) == stated
    return matches
