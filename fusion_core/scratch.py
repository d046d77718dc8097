"""Folders for work in progress. Those of a process that was killed are cleared by the next."""

from __future__ import annotations

import errno
import os
import platform
import shutil
import tempfile
import uuid
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import DiskFull
from .locations import is_remote

if TYPE_CHECKING:
    from filelock import BaseFileLock

# A lock proves nothing about another machine's work, so each user and machine has its own names.
_USER = uuid.uuid5(uuid.NAMESPACE_URL, f"{platform.node()} {os.path.expanduser('~')}")  # noqa: PTH111
_PREFIX = f".flightfuse-{_USER.hex[:8]}"
_NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)))
DRAFT, DISPLACED = "draft", "displaced"  # in a scratch folder: a new output, and the one before it


class Scratch:
    """A new folder in `parent`, or else in the temporary one. It goes when closed or dropped."""

    def __init__(self, parent: Path | None = None) -> None:
        place = os.getpid(), (parent or Path(tempfile.gettempdir())).absolute()
        with writing_to(place[1]):
            # Shared, because each holds a file open and a program may open thousands of flights.
            claim = _claims[place] = _claims.get(place) or _Claim(place[1], is_private=not parent)
            self.folder = claim.folder / uuid.uuid4().hex[:12]
            self.close = weakref.finalize(self, _remove, self.folder, claim)
            self.folder.mkdir(parents=True)

    def __enter__(self) -> Path:
        return self.folder

    def __exit__(self, *_: object) -> None:
        self.close()


class _Claim:
    """A folder whose lock file is made before it and removed after it. A kill frees the lock."""

    def __init__(self, parent: Path, is_private: bool) -> None:
        from filelock import FileLock

        sweep(parent)
        self.folder = parent / f"{_PREFIX}-{uuid.uuid4().hex[:12]}"
        (lock := FileLock(f"{self.folder}.lock", thread_local=False)).acquire()
        weakref.finalize(self, _give_up, self.folder, lock, os.getpid())
        self.folder.mkdir(0o700 if is_private else 0o777)


_claims = weakref.WeakValueDictionary[tuple[int, Path], _Claim]()


def sweep(parent: Path) -> None:
    """Clear away what killed processes left, and put back any output that one had moved aside."""
    for file in parent.glob(f"{_PREFIX}-*.lock"):
        from filelock import FileLock

        with suppress(OSError):
            if not (folder := file.with_suffix("")).is_symlink():
                (lock := FileLock(file)).acquire(blocking=False)  # fails while its owner lives
                _give_up(folder, lock, os.getpid())


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Held against other threads and processes. Whoever holds it may take it again.

    A URL can be held only against this user's on this machine, and all URLs share one lock.
    """
    from filelock import FileLock

    file = (
        Path(tempfile.gettempdir(), f"{_PREFIX}.lock")
        if is_remote(out)
        else out.resolve() / ".flightfuse.lock"
    )
    with writing_to(out), FileLock(file, is_singleton=True):
        yield


@contextmanager
def writing_to(place: object) -> Iterator[None]:
    """Names the place when there is no room. Polars and others give only the system's words."""
    try:
        yield
    except DiskFull:
        raise
    except Exception as error:
        cause: BaseException | None = error
        while cause:
            for words in (words for words in _NO_ROOM if words in str(cause)):
                raise DiskFull(
                    place, f"cannot be written: {words}. Make room, and run the command again."
                ) from error
            cause = cause.__cause__
        raise


def _remove(folder: Path, _claim: _Claim | None = None) -> None:
    """An output that was moved aside for a draft which never took its place goes back."""
    with suppress(OSError):
        for old in folder.glob(f"{DISPLACED}/*"):
            if (folder / DRAFT / old.name).exists() and not (folder.parents[1] / old.name).exists():
                old.rename(folder.parents[1] / old.name)
        shutil.rmtree(folder, ignore_errors=True)


def _give_up(folder: Path, lock: BaseFileLock, owner: int) -> None:
    if os.getpid() == owner:  # and not a fork of it
        for scratch in [*folder.glob("*")]:
            _remove(scratch)
        with suppress(OSError):
            folder.rmdir()
        lock.release(force=True)
        with suppress(OSError):
            if not folder.exists():
                Path(lock.lock_file).unlink()
