"""Where a watch keeps things: `OUT/<flight>/live.json`, and a journal in the flight's store."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    from filelock import BaseFileLock

SNAPSHOT = "live.json"
CONTENTS = "contents.json"


def journal_of(folder: Path) -> Path:
    return folder / f"{folder.resolve().name}.zarr" / "journal"


def journal_in(path: Path) -> Path | None:
    """The journal of a watch that has not finished, given its store or its flight's folder."""
    return next(
        (it for it in (path / "journal", journal_of(path)) if (it / CONTENTS).is_file()), None
    )


def held(journal: Path) -> BaseFileLock:
    """Its watch's lock, which a kill lets go of."""
    from filelock import FileLock

    (lock := FileLock(journal / "lock", thread_local=False)).acquire(blocking=False)
    return lock


def check_unwatched(folder: Path) -> None:
    """A result that took a journal's place would lose all that its watch went on to receive."""
    if (folder / SNAPSHOT).exists() and (journal := journal_in(folder)):
        try:
            held(journal).release()
        except TimeoutError:
            cause = "is being watched. End the watch with Ctrl-C, or write to another folder."
            raise InputError(folder, cause) from None


def watched(out: Path) -> list[str]:
    """The flights in OUT that are being watched, or were when their watch was killed."""
    return sorted(file.parent.name for file in out.glob(f"*/{SNAPSHOT}"))
