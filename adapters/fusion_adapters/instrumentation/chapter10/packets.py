"""Finding a recording's packets, and passing over damage.

The file is read and not mapped: a map's pages would count as memory, and recordings are large.
"""

import io
import struct
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ...recorder.records import Losses
from ..bits import Ints

HEADER = np.dtype(
    {
        "names": ["channel", "size", "data_size", "sequence", "flags", "type", "rtc"],
        "formats": ["<u2", "<u4", "<u4", "u1", "u1", "u1", "<i8"],
        "offsets": [2, 4, 8, 13, 14, 15, 16],
    }
)
SECONDARY_HEADER, SECONDARY_STAMPS, OVERFLOW = 0x80, 0x40, 0x10  # flags
RTC_WRAP = 2**48

_SYNC = b"\x25\xeb"
_HEADER_WORDS = struct.Struct("<12H")
_SECONDARY_SIZE = 12
_LARGEST = 2**27  # of a setup record; other packets are at most 2**19 bytes
_SEARCH_BLOCK = 2**12
_CHECKSUM_SIZES = (0, 1, 2, 4)
_CAPTURES = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2", b"\x4d\x3c\xb2\xa1", b"\x0a\x0d\x0d\x0a")


@dataclass(frozen=True)
class Recording:
    file: BinaryIO
    size: int
    offsets: Ints
    headers: NDArray[Any]
    losses: Losses

    def bodies(self, indices: Ints) -> Iterator[tuple[int, bytes, int]]:
        """Each packet's index, body and secondary time, unless it fails its checksum."""
        headers = self.headers[["size", "data_size", "flags"]][indices]
        rows = zip(indices.tolist(), self.offsets[indices].tolist(), headers.tolist(), strict=True)
        for index, at, (size, data_size, flags) in rows:
            self.file.seek(at + HEADER.itemsize)
            secondary = self.file.read(_SECONDARY_SIZE) if flags & SECONDARY_HEADER else b""
            rest = self.file.read(max(size - HEADER.itemsize - len(secondary), 0))
            width, secondary_time = (
                _CHECKSUM_SIZES[flags & 3],
                int.from_bytes(secondary[:8], "little"),
            )
            if 4 <= data_size <= len(rest) - width and (not width or _adds_up(rest, width)):
                yield index, rest[:data_size], secondary_time


def begins_a_recording(head: bytes) -> bool:
    """A file that was split or damaged begins mid-packet, and then two headers must agree."""
    file = io.BytesIO(head)
    at = _next_header(file, 0, len(head))
    if at in (0, len(head)):
        return at < len(head)
    # Packets that were streamed and captured lie inside datagrams, and are not read.
    following = at + _stated_size(_header(file, at))
    return bool(_stated_size(_header(file, following))) and not head.startswith(_CAPTURES)


def scan(file: BinaryIO) -> Recording:
    found, packed, losses = array("q"), bytearray(), Losses()
    at, end = 0, file.seek(0, io.SEEK_END)
    while at < end:
        size = _stated_size(header := _header(file, at))
        if size and at + size <= end:
            found.append(at)
            packed += header
            at += size
            continue
        # If bytes were lost from the packet before, the next one begins inside it.
        following = _next_header(file, at + 1 if size or not found else found[-1] + 1, end)
        if following < at:
            at = found.pop()
            del packed[-HEADER.itemsize :]
        if following == end:
            losses.cut_bytes = end - at
        else:
            losses.skip(following - at)
        at = following
    headers = np.frombuffer(packed, HEADER)
    headers["rtc"] %= RTC_WRAP  # the header's checksum lies above it
    return Recording(file, end, np.asarray(found), headers, losses)


def _header(file: BinaryIO, at: int) -> bytes:
    file.seek(at)
    return file.read(HEADER.itemsize)


def _stated_size(header: bytes) -> int:
    """The size of the packet that has this header, or 0 if it is none."""
    if len(header) < HEADER.itemsize:
        return 0
    words = _HEADER_WORDS.unpack(header)
    size: int = words[2] | words[3] << 16
    intact = words[0] == 0xEB25 and sum(words[:11]) & 0xFFFF == words[11]
    return size if intact and HEADER.itemsize <= size <= _LARGEST else 0


def _next_header(file: BinaryIO, first: int, end: int) -> int:
    for start in range(first, end, _SEARCH_BLOCK):
        file.seek(start)
        block, at = file.read(_SEARCH_BLOCK + HEADER.itemsize), -1
        while 0 <= (at := block.find(_SYNC, at + 1)) < _SEARCH_BLOCK:
            if _stated_size(block[at : at + HEADER.itemsize]):
                return start + at
    return end


def _adds_up(rest: bytes, width: int) -> bool:
    words = np.frombuffer(rest, f"<u{width}", len(rest) // width)
    return bool(np.add.reduce(words[:-1], dtype=words.dtype) == words[-1])
