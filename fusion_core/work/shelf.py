"""Scratch space that every worker sees. Flights wait there, so that few are in memory at once."""

from __future__ import annotations

import tempfile
import uuid
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from ..engine.view import Schema, View
from ..flight.flight import Flight
from ..locations import copy_folder, is_remote, remove_folder

_OPEN_FLIGHTS = 48
_MARK = "shelf"


class Shelf:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.close: Callable[[], object] = lambda: None  # only its maker clears it

    def __reduce__(self) -> tuple[Any, ...]:
        return Shelf, (self.folder,)

    @staticmethod
    def within(parent: Path | None) -> Shelf:
        """A new one, in the temporary folder unless another is given."""
        if parent is None:
            shelf = Shelf(Path(tempfile.mkdtemp(prefix="flightfuse-")))
        else:
            shelf = Shelf(parent.absolute() / f".flightfuse-{uuid.uuid4().hex}")
            if not is_remote(parent):
                shelf.folder.mkdir(parents=True)
        (shelf.folder / _MARK).write_bytes(b"")
        shelf.close = weakref.finalize(shelf, _clear, shelf.folder)
        return shelf

    @property
    def is_visible(self) -> bool:
        return (self.folder / _MARK).exists()

    def add(self, write: Callable[[Path], object]) -> Path:
        """A new folder, which `write` makes. A task that is run again never meets its own."""
        place = self.folder / uuid.uuid4().hex
        if not is_remote(place):
            write(place)
            return place
        with tempfile.TemporaryDirectory(prefix="flightfuse-") as scratch:
            write(draft := Path(scratch, "draft"))
            copy_folder(draft, place)
        return place

    def lasting(self, flight: Flight) -> Flight:
        """Without its derived channels, and in a store that outlives this process's own."""
        store = (
            self.add(partial(copy_folder, flight.store)) if flight.is_temporary else flight.store
        )
        return Flight(store, flight.name, flight.origin)

    def put(self, flight: Flight) -> Shelved:
        store, derived = self.lasting(flight).store, self.add(flight.write_derived)
        return Shelved(flight.name, flight.origin, store, derived, flight.failures)

    @contextmanager
    def lent(self, flight: Flight) -> Iterator[Shelved]:
        """Put there for a while only."""
        shelved = self.put(flight)
        try:
            yield shelved
        finally:
            for copy in {shelved.store, shelved.derived} - {flight.store}:
                remove_folder(copy)


@dataclass(frozen=True, eq=False)
class Shelved:
    """Where a flight lies."""

    name: str
    origin: Path
    store: Path
    derived: Path  # a store of the derived channels alone, with the contents of the whole
    failures: dict[str, str]

    def outline(self) -> Flight:
        """Quick to open, but only its contents can be read."""
        return Flight(self.derived, self.name, self.origin)

    def open(self) -> Flight:
        flight = Flight(self.store, self.name, self.origin).with_derived(self.outline().derived())
        flight.failures = dict(self.failures)
        return flight


@dataclass(frozen=True, eq=False)
class ShelvedView:
    """Stands in for a `View`, which is opened when it is used. Only the last few stay open."""

    shelved: Shelved
    schema: Schema
    renames: Mapping[str, str]
    hidden: Collection[str] = ()

    def open(self) -> View:
        return _opened(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # pickle looks for its hooks before the fields are there
            raise AttributeError(name)
        return getattr(self.open(), name)


def close_flights() -> None:
    _opened.cache_clear()


@lru_cache(_OPEN_FLIGHTS)
def _opened(view: ShelvedView) -> View:
    return View(view.shelved.open(), view.schema, view.renames, view.hidden)


def _clear(folder: Path) -> None:
    close_flights()
    remove_folder(folder)
