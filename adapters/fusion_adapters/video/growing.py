"""A video file that is still being written."""

import io
from pathlib import Path
from typing import Any

import fusion_core as fc


class GrowingFile(io.RawIOBase):
    """Reading waits for more, and the end comes only with the end of the watch."""

    def __init__(self, path: Path, pause: fc.Pause) -> None:
        self._chunks, self._held = fc.follow_file(path, pause), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._held = self._held or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._held))
        buffer[:size], self._held = self._held[:size], self._held[size:]
        return size


def check_streamable(path: Path, demuxer: str) -> None:
    """An ordinary MP4 gets its index last, and cannot be decoded until then."""
    with path.open("rb") as file:
        head = file.read(2**16)
    if demuxer == "mov" and b"moov" not in head.partition(b"mdat")[0]:
        raise fc.InputError(
            path,
            "an MP4 or MOV can be followed only if it is fragmented. Record MPEG-TS or Matroska "
            "or, if it is whole, add --replay 1.",
        )
