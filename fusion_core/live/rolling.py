"""A table whose rows are added at one end and forgotten at the other."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

_SPARE = 1.25


class Rolling:
    """Rows keep their numbers. In the order "F", each column lies together in memory."""

    def __init__(
        self,
        row: tuple[int, ...] = (),
        dtype: Any = float,
        start: int = 0,
        order: Literal["C", "F"] = "C",
    ) -> None:
        self.start = self.stop = self._base = start
        self._order = order
        self._room: NDArray[Any] = np.empty((0, *row), dtype, order)

    @property
    def rows(self) -> NDArray[Any]:
        return self._room[self.start - self._base : self.stop - self._base]

    def extend(self, rows: NDArray[Any]) -> None:
        if self.stop - self._base + len(rows) > len(self._room):
            kept, length = self.rows, int(_SPARE * (self.stop - self.start + len(rows))) + 64
            self._room = np.empty((length, *kept.shape[1:]), kept.dtype, self._order)
            self._room[: len(kept)], self._base = kept, self.start
        self._room[self.stop - self._base :][: len(rows)] = rows
        self.stop += len(rows)

    def forget(self, before: int) -> None:
        self.start = min(max(self.start, before), self.stop)

    def over(self, numbers: range) -> NDArray[Any]:
        """These rows, with NaN for those that were forgotten."""
        held = self.rows[max(0, numbers.start - self.start) : max(0, numbers.stop - self.start)]
        if len(held) == len(numbers):
            return held
        return np.concatenate([np.full((len(numbers) - len(held), *held.shape[1:]), np.nan), held])
