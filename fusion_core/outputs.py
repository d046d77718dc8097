"""Outputs appear whole or not at all: each is built beside its place, then renamed into it."""

import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .disk import flush, move
from .documents import Format
from .errors import InputError
from .locations import copy_files, files_in, is_remote, reaching, remove_files
from .scratch import DISPLACED, DRAFT, Scratch, sweep, writing_to

_UNFINISHED, _EARLIER = ".flightfuse-unfinished", ".flightfuse-earlier"  # at a URL


@contextmanager
def new_file(target: Path, ours: Callable[[Path], bool] = lambda _: True) -> Iterator[Path]:
    """A path to write, which then becomes `target`. It replaces only a file that is `ours`."""
    if target.is_dir():
        raise InputError(target, "is a folder. Name a file to write.")
    if target.exists() and not (target.is_file() and (not target.stat().st_size or ours(target))):
        raise InputError(
            target, "exists, and is not known for an earlier output. Delete it, or name another."
        )
    with _workshop(target) as draft:
        yield draft
        if is_remote(target):
            copy_files(draft.parent, target.parent, [target.name])
        else:
            flush(draft)
            draft.replace(target)


@contextmanager
def new_folder(target: Path, holds: Format | None = None, flushed: bool = True) -> Iterator[Path]:
    """A folder to fill. It replaces an earlier output of its kind, and never anything else.

    Being `flushed` lets it outlast a power cut too, at the cost of waiting for the disk.
    """
    check_replaceable(target, holds)
    target = target.resolve()
    with _workshop(target) as draft:
        draft.mkdir()
        yield draft
        if holds and is_remote(target):
            with reaching(target):
                _upload(draft, target, holds)
            return
        if target.exists():
            check_replaceable(target, holds)  # again, as the work may have taken hours
            _keep_additions(target, draft, holds.optional_parts if holds else ())
        if flushed:
            flush(draft, *(entry for entry in draft.rglob("*") if not entry.is_symlink()))
        move(draft, target, draft.parent.with_name(DISPLACED) / target.name)


def last_whole(output: Path, holds: Format) -> Path:
    """Where to read an output, whose replacement may have been cut short."""
    if not is_remote(output):
        if not output.exists():
            sweep(output.parent)
    elif not (output / holds.filename).exists() and (output / _EARLIER / holds.filename).exists():
        return output / _EARLIER
    return output


def check_replaceable(target: Path, holds: Format | None) -> None:
    if not is_remote(target) and Path.cwd().is_relative_to(target.resolve()):
        raise InputError(target, "is the working folder, or holds it. Name a folder of its own.")
    if not target.exists() or (holds and (holds.is_in(target) or (target / _UNFINISHED).exists())):
        return
    if not target.is_dir() or any(target.iterdir()):
        what = f" and is not a Flightfuse {holds.noun}, or is a damaged one" if holds else ""
        raise InputError(target, f"exists{what}. Move it away, or choose another place to write.")


def check_reachable(folder: Path) -> None:
    """Before long work. Only writing tells a new place from a missing or forbidden bucket."""
    if is_remote(folder):
        with reaching(folder):
            (folder / (trial := f".flightfuse-{uuid.uuid4().hex}")).write_bytes(b"")
            remove_files(folder, [trial])


def _upload(draft: Path, target: Path, holds: Format) -> None:
    """An object store cannot rename, so the old output is copied aside until the new is whole."""
    head, earlier = holds.filename, target / _EARLIER
    new, old = {*files_in(draft)} - {head}, {*files_in(target)}
    ours = {name.partition("/")[0] for name in new} | {*holds.optional_parts}
    parts = {name for name in old if name.partition("/")[0] in ours}
    (target / _UNFINISHED).write_bytes(b"")
    if head in old:
        _remove_output(earlier, head)
        copy_files(target, earlier, parts)
        copy_files(target, earlier, [head])
        remove_files(target, [head])
    remove_files(target, parts - new)
    copy_files(draft, target, new)
    copy_files(draft, target, [head])  # last, because it vouches for the rest
    _remove_output(earlier, head)
    remove_files(target, [_UNFINISHED])


def _remove_output(folder: Path, head: str) -> None:
    names = {*files_in(folder)}
    remove_files(folder, names & {head})
    remove_files(folder, names - {head})


def _keep_additions(old: Path, new: Path, optional_parts: tuple[str, ...]) -> None:
    """Carry over whatever the user has put in an earlier output."""
    for entry in old.iterdir():
        is_ours = entry.name in optional_parts or entry.name.startswith(".flightfuse-")
        if is_ours or (new / entry.name).exists():
            continue
        if entry.is_dir() and not entry.is_symlink():
            shutil.copytree(entry, new / entry.name, symlinks=True)
        else:
            shutil.copy2(entry, new / entry.name, follow_symlinks=False)


@contextmanager
def _workshop(target: Path) -> Iterator[Path]:
    beside = None if is_remote(target) else target.parent
    made = [folder for folder in target.parents if not folder.exists()] if beside else []
    try:
        with Scratch(beside) as scratch, writing_to(target if beside else scratch):
            (scratch / DRAFT).mkdir()
            yield scratch / DRAFT / target.name
    except BaseException:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()
        raise
