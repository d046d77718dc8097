"""The packets in a pcap or pcapng capture."""

import math
import re
import struct
from collections.abc import Iterator
from mmap import mmap

from ...recorder.records import Losses

Packet = tuple[float, int, bytes]  # Unix time (NaN when there is none), link type, bytes

# The byte order, and the ticks in a second.
_PCAP = {
    b"\xd4\xc3\xb2\xa1": ("<", 10**6),
    b"\xa1\xb2\xc3\xd4": (">", 10**6),
    b"\x4d\x3c\xb2\xa1": ("<", 10**9),
    b"\xa1\xb2\x3c\x4d": (">", 10**9),
}
_SECTION = b"\n\r\r\n"
_INTERFACE, _SIMPLE_PACKET, _ENHANCED_PACKET = 1, 3, 6
_TIME_RESOLUTION, _TIME_OFFSET = 9, 14
_LARGEST_PACKET = 2**18


def is_capture(head: bytes) -> bool:
    return head[:4] in _PCAP or (head[:4] == _SECTION and head[8:12] in (b"M<+\x1a", b"\x1a+<M"))


class Capture:
    """Iterates over the packets. One that the file's end cuts is given as far as it goes."""

    def __init__(self, data: bytes | mmap, damage: Losses | None = None) -> None:
        self._data = data
        self.at = 0
        self._damage = damage or Losses()
        self.is_cut = False

    def __iter__(self) -> Iterator[Packet]:
        try:
            yield from self._pcapng() if self._data[:4] == _SECTION else self._pcap()
        except struct.error:  # the file ends within a header
            self.is_cut = True
        self.is_cut |= self.at != len(self._data)

    def _pcap(self) -> Iterator[Packet]:
        data = self._data
        order, ticks = _PCAP[data[:4]]
        link = struct.unpack_from(f"{order}I", data, 20)[0] & 0xFFFF
        header = struct.Struct(f"{order}4I").unpack_from
        length = rb"(?!\0\0)..\0\0" if order == "<" else rb"\0\0(?!\0\0).."
        likely = re.compile(rb"(?=.{8}" + length * 2 + rb")", re.S)

        def end_of(at: int) -> int:
            _, fraction, kept, sent = header(data, at)
            return at + 16 + kept if fraction < ticks and 0 < kept <= sent <= _LARGEST_PACKET else 0

        def is_sound(at: int) -> bool:
            end = end_of(at)
            return end == len(data) or (0 < end <= len(data) - 16 and end_of(end) > 0)

        self.at = 24
        while (at := self.at) < len(data):
            if end := end_of(at):
                seconds, fraction, _, _ = header(data, at)
                self.at = end
                yield seconds + fraction / ticks, link, data[at + 16 : end]
            else:
                places = (match.start() for match in likely.finditer(data, at + 1))
                self._skip_to(next(filter(is_sound, places), len(data)))

    def _pcapng(self) -> Iterator[Packet]:
        data, order = self._data, "<"
        interfaces: dict[int, tuple[int, int, int]] = {}

        def is_whole(at: int) -> bool:  # a block ends by repeating its length
            length = data[at + 4 : at + 8]
            size = int.from_bytes(length, "little" if order == "<" else "big")
            return size >= 12 and data[at + size - 4 : at + size] == length

        while (at := self.at) < len(data):
            if data[at : at + 4] == _SECTION:
                order, interfaces = ">" if data[at + 8 : at + 9] == b"\x1a" else "<", {}
            kind, size = struct.unpack_from(f"{order}2I", data, at)
            if not is_whole(at):
                likely = re.compile(re.escape(struct.pack(f"{order}I", _ENHANCED_PACKET)))
                resume = next(filter(is_whole, (m.start() for m in likely.finditer(data, at))), 0)
                if resume or at + size <= len(data):
                    self._skip_to(resume or len(data))
                    continue
            self.at, body = at + size, data[at + 8 : at + size - 4]
            if kind == _INTERFACE:
                interfaces[len(interfaces)] = _interface(body, order)
            elif kind == _SIMPLE_PACKET and interfaces:
                yield math.nan, interfaces[0][0], body[4:]
            elif kind == _ENHANCED_PACKET:
                interface, high, low, kept = struct.unpack_from(f"{order}4I", body)
                link, ticks, offset = interfaces.get(interface, (-1, 1, 0))
                yield (high << 32 | low) / ticks + offset, link, body[20 : 20 + kept]

    def _skip_to(self, resume: int) -> None:
        self._damage.skip(resume - self.at)
        self.at = resume


def _interface(body: bytes, order: str) -> tuple[int, int, int]:
    """Its link type, the ticks in a second, and the seconds to add to its stamps."""
    (link,), ticks, offset, at = struct.unpack_from(f"{order}H", body), 10**6, 0, 8
    while at + 8 <= len(body):
        code, size = struct.unpack_from(f"{order}2H", body, at)
        if code == _TIME_RESOLUTION:
            ticks = (2 if body[at + 4] & 0x80 else 10) ** (body[at + 4] & 0x7F)
        elif code == _TIME_OFFSET:
            (offset,) = struct.unpack_from(f"{order}q", body, at + 4)
        at += 4 + size + -size % 4
    return link, ticks, offset
