"""Opening flights as the engine wants them: clocks corrected, and derived channels added."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..flight.flight import Flight
from ..flight.loading import open_flight
from ..plugin.registry import Registry
from ..review.corrections import Corrections
from ..work.shelf import Shelf, Shelved
from ..work.workers import Workers
from .deriving import Derivations

log = logging.getLogger(__name__)
T = TypeVar("T")

Listed = tuple[str, Flight | Path]  # with its name


@dataclass(frozen=True)
class Failure:
    """A flight that could not be judged."""

    name: str
    error: InputError

    @staticmethod
    def of(flight: Listed, error: InputError) -> Failure:
        return Failure(flight[0], InputError(origin(flight), error.cause))


@dataclass(frozen=True)
class Opener:
    registry: Registry
    derivations: Derivations
    clocks: Corrections

    def open(self, listed: Listed) -> Flight:
        name, flight = listed
        opened = open_flight(flight, plugins=self.registry, corrections=self.clocks.of(name))
        return self.derivations.added_to(opened)

    def shelve(
        self, flights: Mapping[str, Flight | Path], workers: Workers
    ) -> Iterator[Shelved | Failure]:
        listed = [(name, workers.handed(flight)) for name, flight in flights.items()]
        put = partial(or_failure, partial(self._put, workers.shelf))
        return workers.map(put, listed, "Reading flights", Failure.of)

    def _put(self, shelf: Shelf, listed: Listed) -> Shelved:
        return shelf.put(self.open(listed), moving=True)


def origin(listed: Listed) -> Path:
    return listed[1].origin if isinstance(listed[1], Flight) else listed[1]


def or_failure(work: Callable[[Listed], T], listed: Listed) -> T | Failure:
    """Whatever goes wrong with one flight must not stop the others."""
    try:
        return work(listed)
    except InputError as error:
        return Failure(listed[0], error)
    except Exception as error:
        log.debug("%s failed", listed[0], exc_info=True)
        failed = InputError(origin(listed), f"failed ({type(error).__name__}: {error}).")
        failed.__cause__ = error
        return Failure(listed[0], failed)
