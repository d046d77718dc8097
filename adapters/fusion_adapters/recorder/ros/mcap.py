"""The records of an MCAP file."""

import re
import struct
import zlib
from pathlib import Path

from .recording import DECOMPRESSORS, Data, Scanner, Topic

MAGIC = b"\x89MCAP0\r\n"

_RECORD = struct.Struct("<BQ")  # operation, size
_MESSAGE_HEAD = struct.Struct("<H4xQ8x")  # channel, log time
_CHUNK_HEAD = struct.Struct("<16xQI")  # size and checksum of its records, expanded
_SCHEMA, _CHANNEL, _MESSAGE, _CHUNK, _LAST_KNOWN, _FIRST_PRIVATE = 3, 4, 5, 6, 15, 128
_START = re.compile(rb"(?=[\3-\6].{4}\0{4})", re.DOTALL)
_CONVINCING_RUN = 4


class McapScanner(Scanner):
    magic = MAGIC

    def __init__(self, path: Path) -> None:
        self._schemas: dict[int, tuple[str, str]] = {0: ("", "")}
        self._has_ended = False
        super().__init__(path)
        self.recording.is_closed = self._has_ended

    def take(self, data: Data, at: int) -> int | None:
        if data[at : at + len(MAGIC)] == MAGIC:
            self._has_ended = not self.in_chunk and at + len(MAGIC) == len(data)
            return at + len(MAGIC)
        if not (end := _end(data, at)):
            return None
        kind, start = data[at], at + _RECORD.size
        try:
            if kind == _CHUNK:
                return None if self.in_chunk else self._chunk(data, start, end)
            if end > len(data) or (kind == _MESSAGE and end - start < _MESSAGE_HEAD.size):
                return None
            if kind == _MESSAGE:
                channel, time = _MESSAGE_HEAD.unpack_from(data, start)
                self.recording.add(channel, time, data, start + _MESSAGE_HEAD.size, end)
            elif kind in (_SCHEMA, _CHANNEL):
                self._declare(kind, data[start:end])
        except struct.error:
            return None
        return end

    def find(self, data: Data, first: int) -> int | None:
        for match in _START.finditer(data, first):
            at: int | None = match.start()
            for _ in range(_CONVINCING_RUN):
                if at and data[at : at + len(MAGIC)] not in (MAGIC, b""):
                    at = _end(data, at)
            if at and at <= len(data):
                return match.start()
        return None

    def _declare(self, kind: int, record: bytes) -> None:
        number, schema = struct.unpack_from("<HH", record)
        if kind == _SCHEMA:
            name, _, definition = _texts(record, 2, 3)
            self._schemas.setdefault(number, (name, definition))
        elif schema in self._schemas:
            (topic, encoding), (name, definition) = _texts(record, 4, 2), self._schemas[schema]
            self.recording.declare(number, Topic(topic, name, encoding, definition))

    def _chunk(self, data: Data, start: int, end: int) -> int | None:
        size, checksum = _CHUNK_HEAD.unpack_from(data, start)
        start += _CHUNK_HEAD.size
        (compression,) = _texts(data[start : start + 16], 0, 1)
        start += 4 + len(compression)
        if start + 8 + struct.unpack_from("<Q", data, start)[0] > end:
            return None
        packed = data[start + 8 : end]
        if compression and compression not in DECOMPRESSORS:
            return None
        records = self.recording.expand(compression, packed, size) if compression else packed
        if not records:
            return None
        if end <= len(data) and checksum not in (0, zlib.crc32(records)):
            self.recording.losses.skip(len(packed))
            return end
        self.scan_chunk(records)
        return end


def _texts(record: bytes, at: int, count: int) -> list[str]:
    texts = []
    for _ in range(count):
        (size,) = struct.unpack_from("<I", record, at)
        texts.append(struct.unpack_from(f"{size}s", record, at + 4)[0].decode(errors="replace"))
        at += 4 + size
    return texts


def _end(data: Data, at: int) -> int | None:
    """Where the record at this offset claims to end."""
    if at + _RECORD.size > len(data):
        return None
    kind, size = _RECORD.unpack_from(data, at)
    is_sound = (0 < kind <= _LAST_KNOWN or kind >= _FIRST_PRIVATE) and 0 < size < 2**40
    return at + _RECORD.size + size if is_sound else None
