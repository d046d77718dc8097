"""Whoever does the work: this process, or a Dask cluster."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from ..errors import InputError
from ..flight.flight import Flight
from ..locations import Location, located
from ..progress import track
from .shelf import Shelf

T = TypeVar("T")
R = TypeVar("R")


class Workers:
    """Does each task here and now. A task gets its arrays from the shelf, and leaves them there.

    It may be run twice, if a worker dies, and may hand out tasks of its own.
    """

    are_several = False
    are_elsewhere = False  # they may not see this machine's temporary files

    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf

    def map(
        self,
        function: Callable[[T], R],
        items: Sequence[T],
        description: str,
        if_lost: Callable[[T, InputError], R] | None = None,
    ) -> Iterator[R]:
        """In order. `if_lost` stands in for an item that keeps killing its worker."""
        return map(function, track(items, description))

    def call(self, function: Callable[[], R], description: str) -> R:
        (result,) = self.map(operator.call, [function], description)
        return result

    def handed(self, flight: Flight | Path) -> Flight | Path:
        """As a task can take it: where it lies, and none of its samples. Keep the original."""
        if not isinstance(flight, Flight):
            return flight
        if self.are_elsewhere:
            return self.shelf.lasting(flight)
        return Flight(flight.store, flight.name, flight.origin)


@contextmanager
def hired(
    jobs: int = 1, scheduler: str | None = None, scratch: Location | None = None
) -> Iterator[Workers]:
    """`jobs` processes on this machine, or the workers of a Dask `scheduler`."""
    if jobs < 1 or (scheduler and jobs > 1):
        raise InputError("--jobs", "must be 1 or more, and cannot go with --scheduler.")
    with closing(Shelf(None if scratch is None else located(scratch))) as shelf:
        if jobs == 1 and not scheduler:
            yield Workers(shelf)
            return
        try:
            from .cluster import connected
        except ModuleNotFoundError:
            raise InputError(
                scheduler or "--jobs", 'needs Dask. Install "flightfuse[cluster]".'
            ) from None
        with connected(jobs, scheduler, shelf) as cluster:
            yield cluster
