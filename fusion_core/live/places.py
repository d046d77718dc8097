"""Where a watch keeps things: `OUT/<flight>/live.json`, and a journal in the flight's store."""

from pathlib import Path

SNAPSHOT = "live.json"
CONTENTS = "contents.json"


def journal_of(folder: Path) -> Path:
    return folder / f"{folder.resolve().name}.zarr" / "journal"


def journal_in(path: Path) -> Path | None:
    """The journal of a watch that has not finished, given its store or its flight's folder."""
    return next(
        (it for it in (path / "journal", journal_of(path)) if (it / CONTENTS).is_file()), None
    )


def watched(out: Path) -> list[str]:
    """The flights in OUT that are being watched, or were when their watch was killed."""
    return sorted(file.parent.name for file in out.glob(f"*/{SNAPSHOT}"))
