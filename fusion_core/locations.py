"""Places on this machine, or at an fsspec URL such as s3://bucket/key."""

from __future__ import annotations

import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, cast

from .errors import InputError

if TYPE_CHECKING:
    from upath import UPath

Location = str | PathLike[str]

# A Path made from a URL keeps only one of its two slashes. One letter is a Windows drive.
_URL = re.compile(r"([a-z][a-z0-9+]+):(?:[/\\]+|$)(.*)", re.DOTALL | re.IGNORECASE)
_ROOTED = ("file", "local")


def located(location: Location) -> Path:
    """For a URL, a UPath: it has Path's methods, but the operating system cannot open it."""
    if not isinstance(location, str | PathLike):
        return cast(Path, location)
    if not (url := _URL.fullmatch(str(location))):
        return Path(location)
    address = f"{url[1].lower()}://{url[2]}"
    if not url[2]:
        raise InputError(address, "names no place. Give the rest of the URL.")
    if url[1].lower() in _ROOTED:
        return Path("/", url[2])
    from upath import UPath

    with reaching(address):
        # Other machines write there too, so a remembered listing would mislead.
        path = UPath(address, use_listings_cache=False)
        path.exists()
    return cast(Path, path)


def local(location: Location) -> Path:
    """For what cannot lie at a URL."""
    if is_remote(path := located(location)):
        raise InputError(path, "must be on this machine. Copy it here first.")
    return path


@contextmanager
def reaching(place: object) -> Iterator[None]:
    """Each remote file system has errors of its own, for libraries, keys and networks."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not is_remote(place):
            raise
        raise InputError(place, f"cannot be reached: {error}") from error


def is_remote(path: object) -> bool:
    return not isinstance(path, Path)


def files_in(folder: Path) -> list[str]:
    """At any depth, relative to the folder."""
    if is_remote(folder):
        root = _remote(folder).path.rstrip("/") + "/"
        found = _remote(folder).fs.find(root)
        return [name.removeprefix(root) for name in found if not name.endswith("/")]
    return [file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()]


def copy_folder(source: Path, target: Path) -> None:
    """At most one of them may be remote."""
    if is_remote(source) or is_remote(target):
        copy_files(source, target, files_in(source))
    else:
        _copy_contents(source, target)


def copy_files(source: Path, target: Path, names: Collection[str]) -> None:
    """One of the folders is remote, or both are in the same remote file system."""
    for name in (name for name in names if ".." in Path(name).parts or Path(name).anchor):
        raise InputError(source, f"holds an entry named {name!r}, which leads out of it.")
    there = source if is_remote(source) else target
    system = _remote(there).fs
    copy = system.put if there is not source else system.copy if is_remote(target) else system.get
    with reaching(there):
        if names:
            copy(_paths(source, names), _paths(target, names))


def remove_files(folder: Path, names: Iterable[str]) -> None:
    """From a remote folder. One by one, because fsspec's `rm` takes names for globs."""
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(_remote(folder).fs.rm_file, _paths(folder, names)))


def remove_folder(folder: Path) -> None:
    """As much of it as can be removed."""
    if is_remote(folder):
        with suppress(InputError), reaching(folder):
            remove_files(folder, files_in(folder))
    else:
        shutil.rmtree(folder, ignore_errors=True)


def _copy_contents(source: Path, target: Path) -> None:
    """Unlike `copytree`, not the permissions: a copy of a write-protected store is added to."""
    entries = [*source.iterdir()]
    target.mkdir(parents=True, exist_ok=True)
    for entry in entries:
        if entry.is_symlink():  # it could put any file of this machine into the results
            cause = "is a link. Make a copy of the store without any, as cp -rL does."
            raise InputError(entry, cause)
        (_copy_contents if entry.is_dir() else shutil.copyfile)(entry, target / entry.name)


def _paths(folder: Path, names: Iterable[str]) -> list[str]:
    return [_remote(folder / n).path if is_remote(folder) else str(folder / n) for n in names]


def _remote(path: Path) -> UPath:
    return cast("UPath", path)
