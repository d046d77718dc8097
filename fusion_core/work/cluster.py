"""Handing tasks to Dask workers, whether started here or found at a scheduler."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import dask
import distributed

from ..errors import InputError
from ..locations import is_remote
from ..progress import task
from .errand import Errand, standing_aside
from .shelf import Shelf
from .workers import Workers

log = logging.getLogger(__name__)
T = TypeVar("T")
R = TypeVar("R")

_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CONNECTING = 15  # seconds


class Cluster(Workers):
    are_several = True

    def __init__(self, shelf: Shelf, are_elsewhere: bool, client: Any = None) -> None:
        super().__init__(shelf)
        self.are_elsewhere, self._client = are_elsewhere, client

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
        release, folder = version("flightfuse"), Path.cwd()
        done = distributed.as_completed(loop=client.loop)
        with task(description) as advance:
            for turn in range(len(items)):
                while turn not in finished:
                    for at, item in islice(waiting, max(0, _size(client) - len(running))):
                        work = cloudpickle.dumps((function, item))
                        errand = Errand(work, release, folder, self.shelf)
                        # Part of a flight goes before the start of another.
                        urgency = 0 if self._client else 1
                        done.add(future := client.submit(errand, pure=False, priority=urgency))
                        running[future] = at
                    at = running.pop(future := next(done))
                    finished[at] = _collected(future, items[at], description, if_lost)
                    advance((turn + len(finished)) / len(items))
                yield finished.pop(turn)


@contextmanager
def connected(jobs: int, scheduler: str | None, shelf: Shelf) -> Iterator[Cluster]:
    settings = {
        "distributed.admin.large-graph-warning-threshold": "1 GB",  # each task carries the model
        "distributed.nanny.pre-spawn-environ": _environment(jobs),
        "distributed.scheduler.http.routes": [],
    }
    with dask.config.set(settings), ExitStack() as stack:
        address = scheduler or stack.enter_context(_started(jobs, shelf))
        try:
            client = distributed.Client(address, timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(scheduler, f"no Dask scheduler answers there ({error}).") from None
        stack.enter_context(client)
        if not client.nthreads():
            log.warning("%s has no workers yet. Waiting for one.", scheduler)
        yield Cluster(shelf, bool(scheduler), client)


def _started(jobs: int, shelf: Shelf) -> Any:
    return distributed.LocalCluster(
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


def _environment(jobs: int) -> dict[str, str]:
    share = str(max(1, (os.cpu_count() or 1) // jobs))
    return {name: os.environ.get(name, share) for name in _THREAD_COUNTS}


def _size(client: Any) -> int:
    return max(1, len(client.nthreads()))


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
