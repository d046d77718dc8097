"""Progress of long work. The engine reports it; whoever calls the engine chooses how to show it."""

from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Advance = Callable[[float], None]  # takes the share that is done
Display = Callable[[str], AbstractContextManager[Advance]]

_display: ContextVar[Display] = ContextVar("display", default=lambda _: nullcontext(lambda _: None))


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def task(description: str) -> AbstractContextManager[Advance]:
    return _display.get()(description)


def track(items: Collection[T], description: str) -> Iterator[T]:
    """Iterate, with a progress bar when the command line is in use."""
    with task(description) as advance:
        for done, item in enumerate(items, 1):
            yield item
            advance(done / len(items))
