"""Outputs appear whole or not at all: each is built beside its place, then renamed into it."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .documents import Format
from .errors import InputError
from .locations import copy_files, files_in, is_remote, reaching, remove_files

_UNFINISHED = ".flightfuse-unfinished"


@contextmanager
def new_file(target: Path) -> Iterator[Path]:
    if target.is_dir():
        raise InputError(target, "is a folder. Name a file to write.")
    with _workshop(target) as draft:
        yield draft
        if is_remote(target):
            copy_files(draft.parent, target.parent, [target.name])
        else:
            draft.replace(target)


@contextmanager
def new_folder(target: Path, holds: Format) -> Iterator[Path]:
    """A folder to fill. It replaces an earlier output of its kind, and never anything else."""
    check_replaceable(target, holds)
    target = target.resolve()
    with _workshop(target) as draft:
        draft.mkdir()
        yield draft
        if is_remote(target):
            with reaching(target):
                _upload(draft, target, holds)
        elif target.exists():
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
    if not is_remote(target) and Path.cwd().is_relative_to(target.resolve()):
        raise InputError(target, "is the working folder, or holds it. Name a folder of its own.")
    if not target.exists() or holds.is_in(target) or (target / _UNFINISHED).exists():
        return
    if target.is_file() or any(target.iterdir()):
        raise InputError(
            target, f"exists and is not a Flightfuse {holds.noun}. Choose another place to write."
        )


def check_reachable(folder: Path) -> None:
    """Before long work. Only writing tells a new place from a missing or forbidden bucket."""
    if is_remote(folder):
        with reaching(folder):
            (folder / (trial := f".flightfuse-{uuid.uuid4().hex}")).write_bytes(b"")
            remove_files(folder, [trial])


def _upload(draft: Path, target: Path, holds: Format) -> None:
    """An object store cannot rename, so the document that vouches for the rest goes up last."""
    new, old = {*files_in(draft)} - {holds.filename}, {*files_in(target)}
    ours = {name.partition("/")[0] for name in new} | {*holds.optional_parts}
    (target / _UNFINISHED).write_bytes(b"")
    remove_files(target, old & {holds.filename})
    remove_files(target, [name for name in old - new if name.partition("/")[0] in ours])
    copy_files(draft, target, new)
    copy_files(draft, target, [holds.filename])
    remove_files(target, [_UNFINISHED])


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
    beside = Path(tempfile.gettempdir()) if is_remote(target) else target.parent
    made = [folder for folder in (beside, *beside.parents) if not folder.exists()]
    beside.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".flightfuse-", dir=beside) as scratch:
            yield Path(scratch) / target.name
    except BaseException:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()
        raise
