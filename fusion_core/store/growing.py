"""An array that arrives in pieces along its time axis, and is written in whole chunks."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Arrays, NewArray
from .chunks import stored_type

_SHORT = 2**20  # values, below which an array is cheapest as one chunk of its own size
_WORTH_A_THREAD = 2**22  # bytes


class GrowingArray:
    """Time is its first axis or its second. If the second, `watch` sees each block of rows.

    With a `helper`, chunks are packed there while the next pieces arrive.
    """

    def __init__(
        self,
        arrays: Arrays,
        path: str,
        dimensions: Sequence[str],
        chunks: Sequence[int],
        attributes: Mapping[str, Any] | None = None,
        helper: Executor | None = None,
        watch: Callable[[int, NDArray[Any]], None] = lambda top, chunk: None,
    ) -> None:
        self.path, self.length = path, 0
        self._arrays, self._dimensions, self._chunks = arrays, dimensions, chunks
        self._attributes, self._helper, self._watch = attributes, helper, watch
        self._axis = dimensions.index("time")
        self._pending: list[NDArray[Any]] = []
        self._written = 0  # steps of time
        self._stored: NewArray | None = None
        self._writing: Future[None] | None = None

    def append(self, piece: NDArray[Any]) -> None:
        """The piece is the array's own from now on."""
        self._pending.append(piece)
        self.length += piece.shape[self._axis]
        waiting = self.length - self._written
        if waiting >= self._chunks[self._axis]:
            end = piece.shape[self._axis] - waiting % self._chunks[self._axis]
            self._pending[-1], rest = np.split(piece, [end], self._axis)
            self._flush(self._chunks)
            self._pending = [rest.copy()]

    def finish(self) -> None:
        shape = list(self._pending[0].shape)
        shape[self._axis] = self.length
        self._flush(
            shape if math.prod(shape) < _SHORT else np.minimum(shape, self._chunks).tolist()
        )
        self._wait()
        assert self._stored
        self._stored.finish(shape)

    def _flush(self, chunks: Sequence[int]) -> None:
        """The first call settles the shape of the chunks."""
        pieces, start, self._pending = self._pending, self._written, []
        self._written += sum(piece.shape[self._axis] for piece in pieces)
        if not self._stored:
            chunks = [min(chunks[0], len(pieces[0])), chunks[1]] if self._axis else chunks
            dtype = stored_type(pieces[0])
            self._stored = self._arrays.create(
                self.path, self._dimensions, dtype, chunks, self._attributes
            )
        self._wait()
        if self._helper and sum(piece.nbytes for piece in pieces) > _WORTH_A_THREAD:
            self._writing = self._helper.submit(self._write, self._stored, start, pieces)
        else:
            self._write(self._stored, start, pieces)

    def _write(self, stored: NewArray, start: int, pieces: list[NDArray[Any]]) -> None:
        if not self._axis:
            stored.put([start] + [0] * (pieces[0].ndim - 1), np.concatenate(pieces))
            return
        # A few rows at a time stay in the processor's cache while they are measured and packed.
        for top in range(0, len(pieces[0]), height := stored.chunk[0]):
            rows = np.concatenate([piece[top : top + height] for piece in pieces], axis=1)
            self._watch(top, rows)
            stored.put((top, start), rows)

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()
