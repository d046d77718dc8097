"""Finds the CAT048 records in a file of raw ASTERIX data blocks.

A block is a category byte, a two-byte length that counts the whole block, and records.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from mmap import mmap
from typing import Any

Record = dict[str, Any]  # aviconv's fields, and the hex of every item under its id ("I048/110")

_CAT048 = 48
_HEADER_SIZE = 3
_STANDARD_CATEGORIES = frozenset(
    (1, 2, 4, 7, 8, 9, 10, 11, *range(15, 22), 23, 25, 32, 34, 48, 62, 63, 65, 240, 247)
)
_DATAGRAM_SIZE = 2048
# A CAT048 block whose first record names its sensor and its time.
_TIMED_BLOCK = re.compile(rb"\x30(?=..[\xc0-\xff])", re.DOTALL)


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


def _first_sensor(block: bytes) -> bytes:
    """The SAC and SIC that follow the first record's field specification, if it lists them."""
    record = block[_HEADER_SIZE:]
    if not record or not record[0] & 0x80:
        return b""
    after = next((i + 1 for i, byte in enumerate(record) if not byte & 1), len(record))
    return record[after : after + 2]


class Blocks:
    """Iterates over the CAT048 records, and counts everything else."""

    def __init__(self, data: mmap) -> None:
        from aviconv_asterix.cat048 import UAP_048
        from aviconv_asterix.fspec import decode_record
        from aviconv_core.errors import ParseError

        self._decode = partial(decode_record, uap=UAP_048, category=_CAT048)
        self._undecodable = ParseError
        self._data = data
        self._at = 0
        self.skipped: Counter[int] = Counter()  # blocks by category
        self.damaged_places = 0
        self.damaged_bytes = 0
        self.cut_bytes: int | None = None  # 0 when a block is cut between two records

    @property
    def progress(self) -> float:
        return self._at / len(self._data)

    def __iter__(self) -> Iterator[Record]:
        size = len(self._data)
        while (at := self._at) < size:
            category, end = self._data[at], _block_end(self._data, at)
            whole = category != 0 and at + _HEADER_SIZE <= end <= size
            records, decoded_to = self._records(at, end) if category == _CAT048 else ([], at)
            if whole and decoded_to == end:
                yield from records
            # Nothing vouches for the length of a block that was not decoded, so look inside it.
            elif resume := self._sound_block(at + 1, end if whole else size):
                self._count_damage(resume - at)
                end = resume
            elif not whole:
                yield from records
                self.cut_bytes = size - (decoded_to if records else at)
                end = size
            elif category == _CAT048:
                self._count_damage(end - at)
            else:
                self.skipped[category] += 1
            self._at = end

    def _records(self, start: int, end: int) -> tuple[list[Record], int]:
        """A block's records up to the first that cannot be decoded, and where they end."""
        body = self._data[start + _HEADER_SIZE : end]
        records, at = [], 0
        while at < len(body):
            try:
                fields, items, after = self._decode(body, at)
            except self._undecodable:
                break
            if items:  # some recorders pad a block with zeros
                records.append(fields | items)
            at = after
        return records, start + _HEADER_SIZE + at

    def _sound_block(self, first: int, last: int) -> int | None:
        """The first offset in this span at which one sensor's records fill a CAT048 block."""
        for match in _TIMED_BLOCK.finditer(self._data, first, last + _HEADER_SIZE):
            end = _block_end(self._data, match.start())
            records, decoded_to = self._records(match.start(), end)
            if decoded_to == end and len({record.get("I048/010") for record in records}) == 1:
                return match.start()
        return None

    def _count_damage(self, size: int) -> None:
        self.damaged_places += 1
        self.damaged_bytes += size


def _block_end(data: bytes | mmap, at: int) -> int:
    return at + int.from_bytes(data[at + 1 : at + _HEADER_SIZE])
