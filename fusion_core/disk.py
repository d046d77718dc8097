"""Putting a finished folder in the place of another, so that no crash leaves neither."""

import ctypes
import errno
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_HERE, _EXCHANGE = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS


def move(new: Path, target: Path, aside: Path) -> None:
    """In one step where the file system can. Elsewhere the old folder first goes `aside`."""
    try:
        new.rename(target)
    except OSError:  # a rename cannot replace a folder that holds files
        if not target.exists():
            raise
        if not _exchanged(os.fsencode(new), os.fsencode(target)):
            aside.parent.mkdir()
            target.rename(aside)
            new.rename(target)


def flush(*paths: Path) -> None:
    """From memory to the disk. Together, so that the disk commits them in few goes."""
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(_flush, paths))


def _flush(path: Path) -> None:
    with suppress(PermissionError):  # Windows opens no folder, and flushes nothing read-only
        descriptor = os.open(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno != errno.EINVAL:  # as from a network share, for a folder
                raise
        finally:
            os.close(descriptor)


def _exchanged(one: bytes, other: bytes) -> bool:
    """Python has no call for this, and neither have Windows and NFS."""
    with suppress(AttributeError):
        if sys.platform == "linux":
            return not ctypes.CDLL(None).renameat2(_HERE, one, _HERE, other, _EXCHANGE)
        if sys.platform == "darwin":
            return not ctypes.CDLL(None).renamex_np(one, other, _EXCHANGE)
    return False
