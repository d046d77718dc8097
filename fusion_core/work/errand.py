"""One task, as a Dask worker runs it."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from logging.handlers import BufferingHandler
from pathlib import Path

import cloudpickle
import distributed

from ..errors import InputError
from ..hooks import PROJECT
from .shelf import Shelf, close_flights

# One task at a time in a process: they share its working folder and torch's random state.
_TURN = threading.Lock()


@cache  # an upgrade does not change the code that a process has loaded
def installed() -> str:
    """Flightfuse and the packages of plugins, with their releases."""
    packages = (entry.dist for entry in entry_points(group=PROJECT) if entry.dist)
    return ", ".join(sorted({f"{package.name} {package.version}" for package in packages}))


@dataclass(frozen=True)
class Errand:
    work: bytes  # a function and its argument, which the scheduler has no need to open
    packages: str
    folder: Path  # the caller's working folder, so that paths mean what they do there
    shelf: Shelf

    def __call__(self) -> tuple[bytes, list[tuple[str, str]]]:
        """The result, and the warnings that the caller must be shown."""
        self._check(worker := distributed.get_worker())
        with _TURN, _warnings() as records:
            try:
                os.chdir(self.folder)
            except OSError:  # a relative path must then find nothing, rather than a namesake
                os.chdir(worker.local_directory)
            try:
                function, item = cloudpickle.loads(self.work)
            except ImportError as error:
                raise InputError(worker.address, f"lacks what a plugin needs ({error}).") from None
            try:
                result = cloudpickle.dumps(function(item))
            finally:
                close_flights()
            return result, [(record.name, record.getMessage()) for record in records]

    def _check(self, worker: distributed.Worker) -> None:
        if installed() != self.packages:
            raise InputError(
                worker.address,
                f"runs {installed()}. Install {self.packages}, as here, and restart it.",
            )
        if not self.shelf.is_visible:
            raise InputError(
                self.shelf.folder.parent,
                f"cannot be seen by the worker {worker.address}. Use a shared folder or a URL.",
            )


@contextmanager
def standing_aside() -> Iterator[None]:
    """Lets the worker take other tasks while this one waits for those that it handed out."""
    folder = Path.cwd()
    distributed.secede()  # type: ignore[no-untyped-call]
    _TURN.release()
    try:
        yield
    finally:
        distributed.rejoin()  # type: ignore[no-untyped-call]
        _TURN.acquire()
        os.chdir(folder)


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    handler, thread = BufferingHandler(10_000), threading.get_ident()
    handler.setLevel(logging.WARNING)
    handler.addFilter(lambda record: record.thread == thread)
    logging.getLogger().addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.getLogger().removeHandler(handler)
