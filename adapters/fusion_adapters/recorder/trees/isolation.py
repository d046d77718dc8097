"""A second process, for a C library that damage can crash or send round a loop for ever.

Not one of multiprocessing's: those run the user's script again, and a Dask worker may have none.
"""

import atexit
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, TextIO, TypeVar

T = TypeVar("T")

_turn = Lock()


def isolated(work: Callable[[], T]) -> T:
    """Raises ChildProcessError if the work crashes, or misses a `deadline`."""
    with _turn:
        # It may have been killed while idle. A forked copy of this process sees it as ended too,
        # and so never shares its pipes.
        if _child().poll() is not None:
            _child.cache_clear()
        child = _child()
        try:
            pickle.dump(work, child.stdin)
            child.stdin.flush()
            outcome: T | Exception = pickle.load(child.stdout)
        except BaseException as error:
            _child.cache_clear()
            _end(child)
            if isinstance(error, EOFError | BrokenPipeError | pickle.UnpicklingError):
                raise ChildProcessError from error
            raise
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def deadline(seconds: float) -> None:
    """Ends the process unless the work is done by then, or has set another."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=_nowhere())


@cache
def _child() -> Any:
    """It stays for the next file, since starting it takes longer than reading most."""
    command = [sys.executable, "-P", "-c", f"import {__name__} as it; it._serve()"]
    same_modules = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    child = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=same_modules
    )
    atexit.register(_end, child)
    return child


def _end(child: Any) -> None:
    child.kill()
    child.wait()


@cache
def _nowhere() -> TextIO:
    return Path(os.devnull).open("w")


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        pickle.dump(_outcome(pickle.load(sys.stdin.buffer)), sys.stdout.buffer, protocol=5)
        sys.stdout.buffer.flush()


def _outcome(work: Callable[[], object]) -> object:
    try:
        return work()
    except Exception as error:
        return error
    finally:
        faulthandler.cancel_dump_traceback_later()
