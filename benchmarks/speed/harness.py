"""Timing a piece of work in a process of its own, and printing it as a row beside its peer.

Work is a function of a module, or a `partial` of one, that imports what it needs itself: each side
then pays in memory only for its own libraries.
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

Work = Callable[[], Any]

_BYTES = 1 if sys.platform == "darwin" else 1024  # in a unit of ru_maxrss


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak
    result: Any

    def __str__(self) -> str:
        return (
            f"{_rounded(self.seconds)} s ({_rounded(self.cpu_seconds)}), {self.megabytes:,.0f} MB"
        )


def apart(work: Work) -> Any:
    """Do it in a new process. Inputs are made so too, since a child inherits its parent's peak."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work).result()


def cost(work: Work, runs: int = 3) -> Cost:
    """The best of some runs. With more than one, imports are left out."""
    return apart(partial(_best, work, runs))


def command(*words: object) -> Work:
    """A run of the `flightfuse` command."""
    return partial(program, Path(sys.executable).with_name("flightfuse"), *words)


def program(*words: object) -> str:
    done = subprocess.run([*map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{words} failed:\n{done.stderr}")
    return done.stdout


def compare(
    title: str,
    ours: Cost,
    peer: str,
    theirs: Cost,
    *,
    same: bool,
    target: float | None = None,
    note: str = "",
) -> None:
    """`same` says that both did the same job. A target of 0.5 means within twice the time."""
    ratio = theirs.seconds / ours.seconds
    aim = f"{target:.3g}: {'met' if ratio >= target else '**missed**'}" if target else ""
    _row(title, ours, f"{peer}: {theirs}", _rounded(ratio), aim, note)
    if not same:
        raise AssertionError(f"{title}: Flightfuse and {peer} did not do the same job")


def growth(title: str, usual: Cost, larger: Cost, times: int = 10, within: float = 1.5) -> None:
    """Work beside itself on a larger input, where each unit may take `within` times as long."""
    each = larger.seconds / times / usual.seconds
    aim = f"{within}: {'met' if each <= within else '**missed**'}"
    _row(title, usual, f"{times} times the input: {larger}", f"{each:.2f} a unit", aim, "")


def bounded(title: str, ours: Cost, seconds: float = 0, megabytes: float = 0) -> None:
    """Work that has a limit in place of a peer."""
    limits = [(seconds, ours.seconds, "s"), (megabytes, ours.megabytes, "MB")]
    aims = [
        f"{limit:,g} {unit}: {'met' if spent < limit else '**missed**'}"
        for limit, spent, unit in limits
        if limit
    ]
    _row(title, ours, "", "", "; ".join(aims), "")


def heading() -> None:
    _row("Work", "Flightfuse: time (CPU time), peak", "Beside", "Ratio", "Target", "Note")
    _row(*["---"] * 6)


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def _best(work: Work, runs: int) -> Cost:
    return min((_once(work) for _ in range(runs)), key=lambda run: run.seconds)


def _once(work: Work) -> Cost:
    start, (cpu, _) = time.perf_counter(), _used()
    result = work()
    seconds, (later, peak) = time.perf_counter() - start, _used()
    return Cost(seconds, later - cpu, peak, result)


def _used() -> tuple[float, float]:
    both = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    peak = max(usage.ru_maxrss for usage in both) * _BYTES / 1e6
    return sum(usage.ru_utime + usage.ru_stime for usage in both), peak
