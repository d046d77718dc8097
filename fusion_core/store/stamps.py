"""Finding a stream's samples by flight time. The store keeps them in the file's order."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..plugin.samples import Floats
from .arrays import Arrays
from .cache import READING
from .contents import Clock

_PIECE = 2**19  # stamps that are in memory together


def pieces(count: int) -> Iterator[slice]:
    """The stretches in which a long stream is gone through."""
    return (slice(start, start + _PIECE) for start in range(0, max(count, 1), _PIECE))


class Stamps:
    def __init__(self, arrays: Arrays, group: str, clock: Clock) -> None:
        self._arrays, self._path, self._clock = arrays, f"{group}/time", clock
        self._key = object()  # by which the cache knows it, without keeping it alive
        self._pieces = [
            (rows, *_extent(self._time(rows))) for rows in pieces(arrays.shape(self._path)[0])
        ]

    def gather(
        self, start: float, end: float, read: Callable[[slice], NDArray[Any]], axis: int
    ) -> tuple[Floats, NDArray[Any]]:
        """The times in the span, in order, and what `read` gives for them along its `axis`."""
        times, parts = [], []
        for rows, first, last, is_ordered in self._pieces:
            if first > end or last < start:
                continue
            time = self._time(rows)
            order = None if is_ordered else self._order(rows)
            low, high = (
                time.searchsorted(start, sorter=order),
                time.searchsorted(end, "right", order),
            )
            if low < high and order is None:
                times.append(time[low:high])
                parts.append(read(slice(rows.start + low, rows.start + high)))
            elif low < high and order is not None:
                found = order[low:high]
                stretch = read(slice(rows.start + found.min(), rows.start + found.max() + 1))
                times.append(time[found])
                parts.append(stretch.take(found - found.min(), axis))
        if len(parts) < 2:
            return (times[0].copy(), parts[0]) if parts else (np.empty(0), read(slice(0)))
        time, values = np.concatenate(times), np.concatenate(parts, axis)
        if _is_ordered(time):
            return time, values
        order = np.argsort(time, kind="stable")
        return time[order], values.take(order, axis)

    def _time(self, rows: slice) -> Floats:
        return READING.get((self._key, "time", rows.start), partial(self._read, rows))

    def _read(self, rows: slice) -> Floats:
        return self._clock.to_flight_time(self._arrays.read(self._path, rows))

    def _order(self, rows: slice) -> NDArray[np.intp]:
        return READING.get(
            (self._key, "order", rows.start), lambda: np.argsort(self._time(rows), kind="stable")
        )


def _extent(time: Floats) -> tuple[float, float, bool]:
    first, last = np.fmin.reduce(time, initial=np.inf), np.fmax.reduce(time, initial=-np.inf)
    return first, last, _is_ordered(time)


def _is_ordered(time: Floats) -> bool:
    return bool((time[1:] >= time[:-1]).all())
