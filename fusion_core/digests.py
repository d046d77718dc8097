"""SHA-256 digests. A large file is read for its own once, however many ask."""

import hashlib
import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

_LARGE = 2**24  # bytes. A smaller file can be hashed and changed within one tick of its dates.


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def json_digest(value: object) -> str:
    return text_digest(json.dumps(value, sort_keys=True, default=str))


def joint_digest(digests: Iterable[str]) -> str:
    """Of some files together, whatever their order and names."""
    return text_digest("".join(sorted(digests)))


def file_digest(path: Path) -> str:
    status = path.stat()
    if status.st_size < _LARGE:
        return _digest(path)
    # A copy can keep a file's size and its date of modification, but not that of its last change.
    version = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
    return _remembered(path.resolve(), version)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@lru_cache(maxsize=4096)
def _remembered(path: Path, _version: tuple[int, ...]) -> str:
    return _digest(path)
