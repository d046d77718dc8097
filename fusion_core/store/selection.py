"""Reading part of an array from the chunks that hold it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cache import Cache
from .chunks import Layout, Position, chunk_name

_REQUESTS_AT_A_TIME = 8

Along = slice | Sequence[int]  # at most one axis of an index is a list
Index = Along | tuple[Along, ...]


@dataclass(frozen=True, eq=False)
class OpenArray:
    """The cache knows it by identity: a store that is opened again may have changed."""

    layout: Layout
    fetch: Callable[[str], bytes]  # a file of the array's folder
    cache: Cache
    is_remote: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.layout.shape

    def __getitem__(self, index: Index) -> NDArray[Any]:
        """A copy, so that no caller can alter what the next one reads."""
        parts = index if isinstance(index, tuple) else (index,)
        parts += (slice(None),) * (len(self.shape) - len(parts))
        wanted = [
            range(size)[part] if isinstance(part, slice) else part
            for size, part in zip(self.shape, parts, strict=True)
        ]
        result = np.empty([*map(len, wanted)], self.layout.dtype)

        def fill(piece: tuple[tuple[int, Any, Any], ...]) -> None:
            position, within, into = zip(*piece, strict=True)
            result[into] = self._chunk(position)[within]

        self._each(fill, product(*map(_pieces, wanted, self.layout.chunk)))
        return result

    def check(self) -> None:
        """Every chunk, of which none is kept."""
        self._each(lambda position: self._decoded(position).size, self.layout.positions())

    def _each(self, visit: Callable[[Any], object], chunks: Iterable[Any]) -> None:
        if self.is_remote:
            with ThreadPoolExecutor(_REQUESTS_AT_A_TIME) as pool:
                deque(pool.map(visit, chunks), 0)
        else:
            deque(map(visit, chunks), 0)

    def _chunk(self, position: Position) -> NDArray[Any]:
        return self.cache.get((self, position), lambda: self._decoded(position))

    def _decoded(self, position: Position) -> NDArray[Any]:
        return self.layout.decode(position, self.fetch(chunk_name(position)))


def _pieces(wanted: Sequence[int], step: int) -> Iterator[tuple[int, Any, Any]]:
    """Along one axis: each chunk's number, what is taken from it, and where that goes."""
    if isinstance(wanted, range) and wanted.step == 1:
        first, stop = wanted.start, wanted.stop
        for edge in range(first - first % step, stop, step) if wanted else ():
            low, high = max(first, edge), min(stop, edge + step)
            yield edge // step, slice(low - edge, high - edge), slice(low - first, high - first)
    else:
        numbers, within = np.divmod(np.asarray(wanted, int), step)
        for number in np.unique(numbers).tolist():
            yield number, within[numbers == number], np.flatnonzero(numbers == number)
