"""A watch's store may be the only copy of its flight, so it outlives the result that held it."""

from contextlib import suppress
from itertools import chain, count
from pathlib import Path

from ..digests import file_digest
from ..errors import InputError
from ..flight.flight import Flight
from ..live.places import journal_in
from ..locations import copy_folder, is_remote
from ..store.contents import Contents
from ..store.journal import holds_samples


def journals_of(store: Path) -> set[str]:
    """The digests of the journals that a store holds, or was made from."""
    if is_remote(store):  # no watch writes there
        return set()
    with suppress(InputError):
        return _journals(Contents.read(store))
    journals = journal.glob("*.journal") if (journal := journal_in(store)) else ()
    return {file_digest(file) for file in journals if holds_samples(file)}


def keep_received(store: Path, successor: Flight, draft: Path) -> None:
    """Copy a watch's store into the result that replaces it, unless that has its samples."""
    if not (received := journals_of(store)):
        return
    kept = {*store.parent.glob("received*.zarr")} - {store}
    if received <= _journals(successor.contents).union(*map(journals_of, kept)):
        return
    names = chain(["received.zarr"], (f"received-{number}.zarr" for number in count(2)))
    free = next(it for it in names if not ((store.parent / it).exists() or (draft / it).exists()))
    copy_folder(store, draft / free)


def _journals(contents: Contents) -> set[str]:
    files = (file for source in contents.sources for file in source.files)
    return {file.sha256 for file in files if file.path.endswith(".journal")}
