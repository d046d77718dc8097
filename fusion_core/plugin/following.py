"""The bytes of a file that is still being written."""

import os
from collections.abc import Iterator
from pathlib import Path

from ..errors import InputError
from .adapter import Pause

_AT_A_TIME = 2**22


def follow_file(path: Path, pause: Pause) -> Iterator[bytes]:
    """What is there, and then each addition, until `pause()` gives False."""
    with path.open("rb", buffering=0) as file:
        while True:
            if chunk := file.read(_AT_A_TIME):
                yield chunk
            elif os.fstat(file.fileno()).st_size < file.tell():
                raise InputError(path, "it was begun afresh. Start another watch for the new data.")
            if len(chunk) < _AT_A_TIME and not pause():
                return
