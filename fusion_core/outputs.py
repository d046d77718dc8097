"""Outputs appear whole or not at all: each is built beside its place, then renamed into it."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .documents import Format
from .errors import InputError


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    if target.is_dir():
        raise InputError(target, "is a folder. Name a file to write.")
    with _workshop(target) as draft:
        yield draft
        draft.replace(target)


@contextmanager
def new_folder(target: Path, holds: Format) -> Iterator[Path]:
    """A folder to fill. It replaces an earlier output of its kind, and never anything else."""
    check_replaceable(target, holds)
    target = target.resolve()
    with _workshop(target) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            _keep_additions(target, draft, holds)
            # A rename cannot replace a folder that holds files.
            old = target.rename(draft.with_name(f"{draft.name}.old"))
            try:
                draft.rename(target)
            except BaseException:
                old.rename(target)
                raise
        else:
            draft.rename(target)


def check_replaceable(target: Path, holds: Format) -> None:
    if Path.cwd().is_relative_to(target.resolve()):
        raise InputError(target, "is the working folder, or holds it. Name a folder of its own.")
    if not target.exists() or holds.is_in(target):
        return
    if target.is_file() or any(target.iterdir()):
        raise InputError(
            target, f"exists and is not a Flightfuse {holds.noun}. Choose another place to write."
        )


def _keep_additions(old: Path, new: Path, holds: Format) -> None:
    """Carry over whatever the user has put in an earlier output."""
    for entry in old.iterdir():
        if entry.name in holds.optional_parts or (new / entry.name).exists():
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, new / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, new / entry.name, follow_symlinks=False)


@contextmanager
def _workshop(target: Path) -> Iterator[Path]:
    made = [folder for folder in target.parents if not folder.exists()]
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".flightfuse-", dir=target.parent) as scratch:
            yield Path(scratch) / target.name
    except BaseException:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()
        raise
