"""Finds the records in ASTERIX data blocks.

A block is a category byte, a two-byte length that counts the whole block, and records.
"""

import re
from collections import Counter
from collections.abc import Iterator
from mmap import mmap

from ...recorder.records import Losses
from .layouts import CAT021, CAT034, CAT048, CAT062, Compound, Found

Block = tuple[int, bytes, list[Found]]  # its category, its bytes, and its records' items

_HEADER_SIZE = 3
_STANDARD_CATEGORIES = frozenset(
    (1, 2, 4, 7, 8, 9, 10, 11, *range(15, 22), 23, 25, 32, 34, 48, 62, 63, 65, 240, 247)
)
_DATAGRAM_SIZE = 2048
_LONGEST_OPENING = _HEADER_SIZE + 8  # to the end of the first field specification
_MOST_REREADINGS = 4  # of a damaged stretch
# A block of CAT048, 021 or 062 whose first record opens with the items that all senders give.
_LIKELY_BLOCK = re.compile(rb"[\x30\x15](?=..[\xc0-\xff])|\x3e(?=..[\x90-\x9f\xb0-\xbf])", re.S)


def starts_with_blocks(head: bytes) -> bool:
    """ASTERIX has no signature, so this asks that the first few blocks follow one another."""
    if b"\0" not in head:  # text
        return False
    at, convinced = 0, False
    for _ in range(4):
        if len(head) < at + _HEADER_SIZE:
            break
        end = _block_end(head, at)
        block = head[at:end]
        sensor = _first_sensor(block)
        # Every record repeats the sensor, which vouches for a long block or a cut one.
        repeats = bool(sensor) and block.count(sensor) > 2 + len(block) // 512
        if end - at < _HEADER_SIZE or not block[0] or (end - at > _DATAGRAM_SIZE and not repeats):
            return False
        if sensor and block[0] in _STANDARD_CATEGORIES and (end <= len(head) or repeats):
            convinced = True
        at = end
    return convinced


def blocks_in(datagram: bytes, size: int) -> bytes:
    """The blocks that fill a datagram of this size, as far as it was captured, or nothing."""
    at = 0
    while at + _HEADER_SIZE <= len(datagram) and datagram[at]:
        if (end := _block_end(datagram, at)) <= at + _HEADER_SIZE or end > size:
            return b""
        at = end
    if len(datagram) < size:
        return datagram if at and datagram[0] in _STANDARD_CATEGORIES else b""
    return b"" if any(datagram[at:]) else datagram[:at]  # some senders pad with zeros


def _first_sensor(block: bytes) -> bytes:
    """The SAC and SIC that follow the first record's field specification, if it lists them."""
    record = block[_HEADER_SIZE:]
    if not record or not record[0] & 0x80:
        return b""
    after = next((i + 1 for i, byte in enumerate(record) if not byte & 1), len(record))
    return record[after : after + 2]


class Blocks:
    """Finds the blocks that can be decoded, and counts everything else."""

    def __init__(self, cat021_edition: str) -> None:
        self._layouts = {21: CAT021[cat021_edition], 34: CAT034, 48: CAT048, 62: CAT062}
        self.at = 0
        self._searched = 0  # bytes of records that proved to fill no block
        self.decoded: Counter[int] = Counter()  # blocks by category
        self.skipped: Counter[int] = Counter()
        self.other_editions: Counter[str] = Counter()  # CAT021 blocks by the editions that fit
        self.damage = Losses()
        self.cut_bytes: int | None = None  # 0 when a block is cut between two records

    def scan(self, data: bytes | mmap) -> Iterator[Block]:
        at, size, self._searched = 0, len(data), 0
        while at < size:
            category, end = data[at], _block_end(data, at)
            whole = category != 0 and at + _HEADER_SIZE <= end <= size
            layout, block = self._layouts.get(category), data[at:end]
            # No length vouches for the records of a cut block, but their sensor does.
            sensor = b"" if whole else _first_sensor(block)
            records, length = _records(block, layout, sensor) if layout else ([], 0)
            if whole and length == end - at:
                self.decoded[category] += 1
                yield category, block, records
            elif whole and category == 21 and (editions := _fitting_editions(block)):
                self.other_editions.update(editions)
            # Nothing vouches for the length of a block that was not decoded, so look inside it.
            elif resume := self._sound_block(data, at + 1, end if whole else size):
                self.damage.skip(resume - at)
                end = resume
            elif not whole:
                if records:
                    yield category, block, records
                self.cut_bytes = (self.cut_bytes or 0) + size - at - (length if records else 0)
                end = size
            elif layout and category != 34:
                self.damage.skip(end - at)
            else:
                self.skipped[category] += 1
            self.at = at = end

    def _sound_block(self, data: bytes | mmap, first: int, last: int) -> int | None:
        """The first offset in this span at which one sensor's records fill a block."""
        for match in _LIKELY_BLOCK.finditer(data, first, last + _HEADER_SIZE):
            at, end = match.start(), _block_end(data, match.start())
            # Lookalikes may overlap by the thousand, and each can be long.
            is_endless = all(byte & 1 for byte in data[at + _HEADER_SIZE : at + _LONGEST_OPENING])
            if is_endless or self._searched > _MOST_REREADINGS * (at + 2**16):
                continue
            block = data[at:end]
            records, length = _records(block, self._layouts[data[at]], _first_sensor(block))
            if records and length == end - at:
                return at
            self._searched += length
        return None


def _records(block: bytes, layout: Compound, sensor: bytes = b"") -> tuple[list[Found], int]:
    """A block's records up to the first that is unsound or not this sensor's, and their end."""
    records, at, size = [], _HEADER_SIZE, len(block)
    while at < size:
        found: Found = {}
        try:
            end = layout(block, at, found)
        except IndexError:
            break
        if end > size or (sensor and not block.startswith(sensor, found.get("010", 0))):
            break
        if found:  # some recorders pad a block with zeros
            # Every edition of CAT021 demands an address, which the wrong layout seldom finds.
            if block[0] == 21 and "080" not in found:
                break
            records.append(found)
        at = end
    return records, at


def _fitting_editions(block: bytes) -> list[str]:
    return [name for name, layout in CAT021.items() if _records(block, layout)[1] == len(block)]


def _block_end(data: bytes | mmap, at: int) -> int:
    return at + int.from_bytes(data[at + 1 : at + _HEADER_SIZE])
