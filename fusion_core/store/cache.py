"""Arrays that are dear to make again, kept within a number of bytes for all stores together."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from threading import Lock
from typing import Any

from cachetools import LRUCache
from numpy.typing import NDArray

_OVERHEAD = 1000  # bytes for an entry


class Cache:
    def __init__(self, size: int) -> None:
        self._kept = LRUCache[Hashable, NDArray[Any]](size, lambda it: it.nbytes + _OVERHEAD)
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
        """Read-only, because the next caller gets the same array."""
        with self._lock:
            values = self._kept.get(key)
        if values is None:
            values = make()
            values.flags.writeable = False
            with self._lock, suppress(ValueError):  # it is larger than the whole cache
                self._kept[key] = values
        return values


READING = Cache(2**28)  # each detector asks for the same chunks in turn, block after block
WRITING = Cache(2**25)  # a new store is read through once
