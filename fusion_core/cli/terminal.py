"""What the commands show. Results go to stdout; progress, warnings and errors to stderr."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import typer

from ..progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress

SOME_FAILED, BAD_INPUT, GATE_MET = 1, 2, 3
_COLOURS = {"anomalous": "red", "review": "yellow", "inconclusive": "cyan", "nominal": "green"}


def say(text: str, *, verdict: str | None = None, err: bool = False) -> None:
    # Names come from users' files, and must not carry terminal commands.
    plain = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text)
    styled = typer.style(plain, fg=_COLOURS[verdict], bold=True) if verdict else plain
    bars = _bars() if sys.stderr.isatty() else None
    if bars and bars.tasks:
        bars.stop()
    typer.echo(styled, err=err)
    if bars and bars.tasks:
        bars.start()


def complain(text: str) -> None:
    say(f"error: {text}", err=True)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"warning: {warning}", err=True)


def table(rows: Sequence[Sequence[str]], indent: str = "  ") -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress_bar(description: str) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    bars = _bars()
    task = bars.add_task(description, total=None)
    bars.start()
    try:
        yield lambda share: bars.update(task, total=1, completed=share)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@cache
def _bars() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
