"""Sequences too large to hold at once."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


class Lazily(Sequence[T]):
    """`make` of each item, worked out again whenever it is asked for."""

    def __init__(self, make: Callable[[Any], T], items: Sequence[Any]) -> None:
        self._make, self._items = make, items

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return map(self._make, self._items)

    def __getitem__(self, index: int) -> T:  # type: ignore[override]
        return self._make(self._items[index])
