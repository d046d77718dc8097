"""Handing tasks to Dask workers, whether started here or found at a scheduler."""

from __future__ import annotations

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import cloudpickle
import dask
import distributed
from dask.system import CPU_COUNT
from distributed.client import ClosedClientError
from distributed.comm.core import CommClosedError

from ..devices import THREAD_COUNTS
from ..errors import InputError
from ..locations import is_remote
from ..progress import task
from .errand import Errand, installed, standing_aside
from .shelf import Shelf
from .workers import Workers

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")

_CONNECTING = 15  # seconds
_RECOUNTING = 2  # seconds, after which workers that have joined are given tasks


class Cluster(Workers):
    are_several = True

    def __init__(self, shelf: Shelf, are_elsewhere: bool, client: Any = None) -> None:
        super().__init__(shelf)
        self.are_elsewhere, self._client, self._has_some = are_elsewhere, client, True

    def __reduce__(self) -> tuple[Any, ...]:
        return Cluster, (self.shelf, self.are_elsewhere)

    def map(
        self,
        function: Callable[[T], R],
        items: Sequence[T],
        description: str,
        if_lost: Callable[[T, InputError], R] | None = None,
    ) -> Iterator[R]:
        if self._client:
            return self._handed_out(self._client, function, items, description, if_lost)
        errands = self._handed_out(distributed.get_client(), function, items, description, if_lost)
        with standing_aside():
            return iter([*errands])

    def _handed_out(
        self,
        client: Any,
        function: Callable[[T], R],
        items: Sequence[T],
        description: str,
        if_lost: Callable[[T, InputError], R] | None,
    ) -> Iterator[R]:
        """One task a worker at a time: none queues behind a slow one, and few are in memory."""
        waiting, running, finished = iter(enumerate(items)), dict[Any, int](), dict[int, R]()
        folder, done = Path.cwd(), SimpleQueue[Any]()
        with task(description) as advance:
            for turn in range(len(items)):
                while turn not in finished:
                    for at, item in islice(waiting, max(0, self._size(client) - len(running))):
                        work = cloudpickle.dumps((function, item))
                        errand = Errand(work, installed(), folder, self.shelf)
                        # Part of a flight goes before the start of another.
                        urgency = 0 if self._client else 1
                        running[future := client.submit(errand, pure=False, priority=urgency)] = at
                        future.add_done_callback(done.put)
                    try:
                        at = running.pop(future := done.get(timeout=_RECOUNTING))
                    except Empty:
                        continue
                    finished[at] = _collected(future, items[at], description, if_lost)
                    advance((turn + len(finished)) / len(items))
                yield finished.pop(turn)

    def _size(self, client: Any) -> int:
        try:
            size = len(client.nthreads())
        except (OSError, AttributeError) as error:  # a client that has given up has no `scheduler`
            raise ClosedClientError from error
        had_some, self._has_some = self._has_some, bool(size)
        if had_some and not size and self.are_elsewhere:
            log.warning("%s has no workers. Waiting for one.", client.scheduler.address)
        return max(1, size)


@contextmanager
def connected(jobs: int, scheduler: str | None, shelf: Shelf) -> Iterator[Cluster]:
    settings: dict[str, Any] = {
        "distributed.admin.large-graph-warning-threshold": "1 GB",  # each task carries the model
        "distributed.scheduler.http.routes": [],
        "temporary-directory": None if is_remote(shelf.folder) else str(shelf.folder),
    }
    with dask.config.set(settings), _sharing_cores(jobs), _quiet(), ExitStack() as stack:
        address = scheduler or stack.enter_context(_started(jobs, shelf))
        try:
            client = distributed.Client(  # type: ignore[no-untyped-call]
                address, timeout=_CONNECTING, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise InputError(scheduler, f"no Dask scheduler answers there ({error}).") from None
        stack.enter_context(client)
        try:
            yield Cluster(shelf, bool(scheduler), client)
        except (distributed.CancelledError, ClosedClientError, CommClosedError):
            raise InputError(
                scheduler or "--jobs", "the Dask scheduler has gone. Run the command again."
            ) from None


@contextmanager
def _quiet() -> Iterator[None]:
    """Dask, and Python after it, would report each worker that is stopped in mid-task."""
    logger, nowhere = logging.getLogger("distributed"), logging.NullHandler()
    sys.warnoptions.append(leaks := "ignore:resource_tracker")  # for the processes started here
    logger.addHandler(nowhere)
    propagated, logger.propagate = logger.propagate, False
    try:
        yield
    finally:
        logger.propagate = propagated
        logger.removeHandler(nowhere)
        sys.warnoptions.remove(leaks)


def _started(jobs: int, shelf: Shelf) -> Any:
    return distributed.LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=jobs,
        threads_per_worker=1,
        memory_limit=0,  # Dask would pause a worker over memory that it cannot free
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        host="127.0.0.1",
        security=True,  # or anyone else on this machine could run code through the scheduler
        silence_logs=logging.CRITICAL,
        # What a killed worker leaves behind is then cleared with the shelf.
        env={} if is_remote(shelf.folder) else {"TMPDIR": str(shelf.folder)},
    )


@contextmanager
def _sharing_cores(jobs: int) -> Iterator[None]:
    """Dask gives workers their thread counts through our own environment, and leaves them there."""
    share = str(max(1, CPU_COUNT // jobs))  # which heeds a container's limit
    unset = [name for name in THREAD_COUNTS if name not in os.environ]
    counts = {name: os.environ.get(name, share) for name in THREAD_COUNTS}
    try:
        with dask.config.set({"distributed.nanny.pre-spawn-environ": counts}):
            yield
    finally:
        for name in unset:
            os.environ.pop(name, None)


def _collected(
    future: Any, item: T, description: str, if_lost: Callable[[T, InputError], R] | None
) -> R:
    try:
        packed, warnings = future.result()
    except distributed.KilledWorker:
        error = InputError(description, "stopped every worker that tried it. Is memory short?")
        if if_lost is None:
            raise error from None
        return if_lost(item, error)
    for logger, text in warnings:
        logging.getLogger(logger).warning("%s", text)
    result: R = cloudpickle.loads(packed)
    return result
