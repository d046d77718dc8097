"""The bytes of a file that is still being written."""

import os
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import InputError
from .adapter import Pause

_AT_A_TIME = 2**22
_HEAD, _TAIL = 2**16, 2**12  # bytes by which a file is known again


def follow_file(path: Path, pause: Pause, *, rotates: bool = False) -> Iterator[bytes]:
    """What is there, and then each addition, until `pause()` gives False.

    A longer copy may take the file's place. Other content is an error, unless the file `rotates`:
    then an empty chunk comes before it.
    """
    progress = _Progress()
    while True:
        with path.open("rb", buffering=0) as file:
            if not (yield from progress.additions(file, path, pause)):
                return
        if progress.is_void:
            if not rotates:
                raise InputError(path, "it was begun afresh. Start another watch for the new data.")
            progress = _Progress()
            yield b""


class _Progress:
    def __init__(self) -> None:
        self.is_void = False  # the file no longer holds what was read
        self._count, self._head, self._tail = 0, b"", b""
        self._has_shrunk = False

    def additions(self, file: BinaryIO, path: Path, pause: Pause) -> Generator[bytes, None, bool]:
        """Returns whether the path must be opened again."""
        while True:
            is_replaced, size = False, (own := os.fstat(file.fileno())).st_size
            with suppress(FileNotFoundError):  # until the new file is begun, the old one may grow
                is_replaced = (new := path.stat()).st_size > 0 and not os.path.samestat(new, own)
            whole = chunk = self._unread(file, size)
            if self.is_void:
                return True
            # Some loggers reserve room as zeros, and fill it in later.
            if chunk.endswith(b"\0") and _read(file, max(0, size - 1), 1) == b"\0":
                chunk = chunk.rstrip(b"\0")
            if chunk:
                self._count += len(chunk)
                self._head += chunk[: _HEAD - len(self._head)]
                self._tail = (self._tail + chunk[-_TAIL:])[-_TAIL:]
                yield chunk
            if chunk and len(whole) == _AT_A_TIME:
                continue
            if is_replaced:
                return True
            if not pause():
                yield from filter(None, [whole[len(chunk) :]])
                return False

    def _unread(self, file: BinaryIO, size: int) -> bytes:
        if _read(file, self._count - len(self._tail), len(self._tail)) == self._tail:
            self._has_shrunk = False
        elif not self._head.startswith(_read(file, 0, len(self._head))):
            self.is_void = True
        elif size < self._count:  # it may be being written out again
            self._has_shrunk = True
        else:  # a muxer goes back to fill in sizes, but does not cut the file first
            self.is_void = self._has_shrunk
        return b"" if self._has_shrunk else _read(file, self._count, _AT_A_TIME)


def _read(file: BinaryIO, start: int, count: int) -> bytes:
    file.seek(start)
    return file.read(count)
