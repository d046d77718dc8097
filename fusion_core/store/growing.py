"""An array that arrives in pieces along its time axis, and is written in whole chunks."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .arrays import Arrays, NewArray
from .chunks import stored_type


class GrowingArray:
    def __init__(
        self,
        arrays: Arrays,
        path: str,
        dimensions: Sequence[str],
        chunks: Sequence[int],
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        self.path = path
        self._arrays, self._dimensions, self._chunks = arrays, dimensions, chunks
        self._attributes = attributes
        self._axis = dimensions.index("time")
        self._pending: list[NDArray[Any]] = []
        self._waiting = self._written = 0  # steps of time
        self._stored: NewArray | None = None

    def append(self, piece: NDArray[Any]) -> None:
        self._pending.append(piece)
        self._waiting += piece.shape[self._axis]
        if whole := self._waiting - self._waiting % self._chunks[self._axis]:
            ready, rest = np.split(self._joined(), [whole], self._axis)
            self._pending, self._waiting = [rest.copy()], self._waiting - whole
            self._extend(ready)

    def finish(self) -> None:
        rest, self._pending = self._joined(), []
        if self._stored is not None:
            self._extend(rest)
            self._stored.finish(
                [self._written if axis == self._axis else n for axis, n in enumerate(rest.shape)]
            )
        else:
            # A short array is cheapest as one chunk of its own size.
            chunks = None if rest.size < 2**20 else self._chunks
            self._arrays.write(self.path, self._dimensions, rest, chunks, self._attributes)

    def _joined(self) -> NDArray[Any]:
        if len(self._pending) == 1:
            return self._pending[0]
        return np.concatenate(self._pending, self._axis)

    def _extend(self, values: NDArray[Any]) -> None:
        if self._stored is None:
            chunks = np.minimum(self._chunks, values.shape).tolist()
            self._stored = self._arrays.create(
                self.path, self._dimensions, stored_type(values), chunks, self._attributes
            )
        self._stored.put([self._written * (n == self._axis) for n in range(values.ndim)], values)
        self._written += values.shape[self._axis]
