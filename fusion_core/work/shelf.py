"""Scratch space that every worker sees. Flights wait there, so that few are in memory at once."""

from __future__ import annotations

import shutil
import uuid
import weakref
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

from ..engine.view import Schema, View
from ..flight.flight import Flight
from ..locations import copy_folder, is_remote, remove_folder
from ..scratch import DRAFT, Scratch, writing_to

_OPEN_FLIGHTS = 48
_MARK = "shelf"


class Shelf:
    """A folder in `parent`, or else in the temporary one, which is made when it is first used."""

    def __init__(self, parent: Path | None = None) -> None:
        self._parent, self._clearing = parent, ExitStack()
        self.close = weakref.finalize(self, self._clearing.close)

    def __getstate__(self) -> dict[str, Path]:
        """Only its maker clears it."""
        return {"folder": self.folder}

    @cached_property
    def folder(self) -> Path:
        if self._parent and is_remote(self._parent):
            folder = self._parent / f".flightfuse-{uuid.uuid4().hex}"
            self._clearing.callback(remove_folder, folder)
        else:
            folder = self._clearing.enter_context(Scratch(self._parent))
        self._clearing.callback(close_flights)
        with writing_to(folder):
            (folder / _MARK).write_bytes(b"")
        return folder

    @property
    def is_visible(self) -> bool:
        return (self.folder / _MARK).exists()

    def add(self, write: Callable[[Path], object]) -> Path:
        """A new folder, which `write` makes. A task that is run again never meets its own."""
        place = self.folder / uuid.uuid4().hex
        if is_remote(place):
            with Scratch() as scratch, writing_to(scratch):
                write(scratch / DRAFT)
                copy_folder(scratch / DRAFT, place)
        else:
            with writing_to(self.folder):
                write(place)
        return place

    def lasting(self, flight: Flight) -> Flight:
        """Without its derived channels, and in a store that outlives this process's own."""
        store = (
            self.add(partial(copy_folder, flight.store)) if flight.is_temporary else flight.store
        )
        return Flight(store, flight.name, flight.origin)

    def put(self, flight: Flight, moving: bool = False) -> Shelved:
        """`moving` takes a temporary store from the flight, which can then be read no more."""
        store, derived = flight.store, self.add(flight.write_derived)
        if flight.is_temporary:
            store = self.add(partial(shutil.move if moving else copy_folder, store))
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
    """Opens a `View` when one is wanted. Only the last few stay open."""

    shelved: Shelved
    schema: Schema
    renames: Mapping[str, str]
    hidden: Collection[str] = ()

    def open(self) -> View:
        return _opened(self)


def close_flights() -> None:
    _opened.cache_clear()


@lru_cache(_OPEN_FLIGHTS)
def _opened(view: ShelvedView) -> View:
    return View(view.shelved.open(), view.schema, view.renames, view.hidden)
