"""The records of a ROS 1 bag, in format 2.0."""

import re
import struct

from .recording import DECOMPRESSORS, Data, Scanner, Topic

_SIZE = struct.Struct("<I")
_TIME = struct.Struct("<II")
_MESSAGE, _BAG_HEADER, _CHUNK, _CONNECTION = b"\2", b"\3", b"\5", b"\7"
_OPERATION = re.compile(rb"\x04\0\0\0op=[\2\5\7]")
_LONGEST_HEADER = 4096


class BagScanner(Scanner):
    magic = b"#ROSBAG V2.0\n"

    def take(self, data: Data, at: int) -> int | None:
        if not (record := _record(data, at)):
            return None
        header, start, end = record
        kind = header[b"op"]
        if kind == _CHUNK:
            return None if self.in_chunk else self._chunk(data, header, start, end)
        if end > len(data):
            return None
        connection = int.from_bytes(header.get(b"conn", b""), "little")
        if kind == _MESSAGE:
            if len(time := header.get(b"time", b"")) != _TIME.size:
                return None
            seconds, nanoseconds = _TIME.unpack(time)
            self.recording.add(connection, seconds * 10**9 + nanoseconds, data, start, end)
        elif kind == _CONNECTION:
            fields = (_fields(data[start:end]) or {}) | header
            name, type_name, definition = (
                fields.get(key, b"").decode(errors="replace")
                for key in (b"topic", b"type", b"message_definition")
            )
            if not type_name:
                return None
            self.recording.declare(connection, Topic(name, type_name, "ros1", definition))
        elif kind == _BAG_HEADER:
            index = int.from_bytes(header.get(b"index_pos", b""), "little")
            self.recording.is_closed = 0 < index < len(data)
        return end

    def find(self, data: Data, first: int) -> int | None:
        """Writers order a header's fields as they like, so its start lies somewhere before `op`."""
        for match in _OPERATION.finditer(data, first):
            for at in range(match.start() - 4, max(match.start() - 64, first - 1), -1):
                if _record(data, at):
                    return at
        return None

    def _chunk(self, data: Data, header: dict[bytes, bytes], start: int, end: int) -> int | None:
        compression = header.get(b"compression", b"").decode(errors="replace")
        if compression == "none":
            return start  # its records are read as if they stood outside it
        # A recorder writes a chunk's sizes when it closes the chunk.
        end = len(data) if end == start else min(end, len(data))
        size = int.from_bytes(header.get(b"size", b""), "little")
        if compression not in DECOMPRESSORS:
            return None
        if not (records := self.recording.expand(compression, data[start:end], size)):
            return None
        self.scan_chunk(records)
        return end


def _record(data: Data, at: int) -> tuple[dict[bytes, bytes], int, int] | None:
    """A record's header, and where its data starts and claims to end."""
    size = int.from_bytes(data[at : at + 4], "little")
    start = at + size + 8
    if size > _LONGEST_HEADER or start > len(data):
        return None
    header = _fields(data[at + 4 : start - 4])
    if not header or b"op" not in header:
        return None
    return header, start, start + _SIZE.unpack_from(data, start - 4)[0]


def _fields(text: bytes) -> dict[bytes, bytes] | None:
    fields, at = {}, 0
    while at + 4 < len(text):
        end = at + 4 + _SIZE.unpack_from(text, at)[0]
        name, _, fields[name] = text[at + 4 : end].partition(b"=")
        at = end
    return fields if at == len(text) else None
