"""Exact nearest neighbours, a few rows at a time, so that no n×n matrix is ever held.

A matrix product finds which they are. Their distances are then taken coordinate by coordinate, so
that the product's precision, and the device that it ran on, do not show in the result.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

Indices = NDArray[np.intp]

_VALUES_AT_A_TIME = 2**19
_GROUP = 8  # columns that are ruled out together, by the least of them
_WIDE = 32  # columns, from which the product is most of the work and 32 bits halve it
_RESOLVED = 1e-3  # of a point's squared length: 32 bits can rank the neighbours beyond it
_ROUNDING = 1e-13  # of it: what is nearer is the same point, worked out in another way
_OVERFLOWING = 1e36  # a squared length, in 32 bits
_LARGE = 10**10  # multiplications, which repay importing torch to look for a GPU


class Ruler:
    """Squared distances to some points, as |p|² + |o|² − 2p·o."""

    def __init__(self, others: fc.Floats, precision: type[np.floating] = np.float64) -> None:
        self.origin = _amid(others)  # or rounding would swamp small distances
        self.table = np.empty((len(others), others.shape[1] + 1), precision)
        offsets = np.subtract(self.origin, others, out=self.table[:, :-1])
        self.table[:, -1] = _squared(offsets)
        offsets *= 2

    def terms(self, points: fc.Floats) -> NDArray[Any]:
        """Their product with `table` lacks only |p|², which does not change a row's order."""
        terms = np.ones((len(points), self.table.shape[1]), self.table.dtype)
        np.subtract(points, self.origin, out=terms[:, :-1])
        return terms

    def squares(self, points: fc.Floats) -> fc.Floats:
        """(point, other). Where the distance is really 0, there is rounding noise of any sign."""
        terms = self.terms(points)
        squares: fc.Floats = terms @ self.table.T
        squares += _squared(terms[:, :-1])[:, None]
        return squares

    def pieces(self, rows: int, values: int = _VALUES_AT_A_TIME) -> Iterator[slice]:
        size = max(16, values // max(self.table.shape))
        return (slice(start, start + size) for start in range(0, rows, size))


def nearest(points: fc.Floats, centres: fc.Floats) -> tuple[Indices, fc.Floats]:
    """Each point's nearest centre, and its distance from it."""
    index, distance = _search(points, centres, 1, Ruler(centres))
    return index[:, 0], distance[:, 0]


def neighbours(points: fc.Floats, reference: fc.Floats, count: int) -> tuple[Indices, fc.Floats]:
    """(point, rank): its nearest reference points, and their distances.

    A point that is itself in the reference is not its own neighbour.
    """
    index, distance = _closest(points, reference, count + 1)
    distance[distance**2 <= _ROUNDING * _squared(points - _amid(reference))[:, None]] = 0
    order = distance.argsort(axis=1, stable=True)
    order = np.where(distance.min(axis=1, keepdims=True) == 0, order[:, 1:], order[:, :-1])
    return _taken(index, order), _taken(distance, order)


def _least(values: NDArray[Any], count: int) -> Indices:
    """The columns of each row's least values. The table is spoilt."""
    groups, left_over = divmod(values.shape[1], _GROUP)
    if groups > 4 * count > 4 and not left_over:
        # They all lie in the `count` groups whose least is least.
        best = _least(values.reshape(len(values), _GROUP, groups).min(axis=1), count)
        columns = np.hstack([best + groups * member for member in range(_GROUP)])
        return _taken(columns, _least(_taken(values, columns), count))
    # For a few, this is several times as fast as `argpartition`.
    rows, columns = np.arange(len(values)), np.empty((len(values), count), np.intp)
    for rank in range(count):
        columns[:, rank] = values.argmin(axis=1)
        values[rows, columns[:, rank]] = np.inf
    return columns


def _closest(points: fc.Floats, others: fc.Floats, count: int) -> tuple[Indices, fc.Floats]:
    if others.shape[1] < _WIDE:
        return _search(points, others, count, Ruler(others))
    device = fc.device(small=len(points) * others.size < _LARGE)
    with np.errstate(over="ignore", invalid="ignore"):
        rough = Ruler(others, np.float32)
        index, distance = _search(points, others, count, rough, None if device == "cpu" else device)
    lengths = _squared(points - rough.origin)
    doubtful = distance.max(axis=1) ** 2 < _RESOLVED * lengths
    doubtful |= np.maximum(lengths, rough.table[:, -1].max()) > _OVERFLOWING
    if doubtful.any():
        index[doubtful], distance[doubtful] = _search(
            points[doubtful], others, count, Ruler(others)
        )
    return index, distance


def _search(
    points: fc.Floats, others: fc.Floats, count: int, ruler: Ruler, device: str | None = None
) -> tuple[Indices, fc.Floats]:
    index, squares = np.empty((len(points), count), np.intp), np.empty((len(points), count))
    on_device = _ranker(device, ruler.table, count) if device else None
    for rows in ruler.pieces(len(points), _VALUES_AT_A_TIME * (16 if device else 1)):
        terms = ruler.terms(points[rows])
        index[rows] = on_device(terms) if on_device else _least(terms @ ruler.table.T, count)
        for rank in range(count):
            offsets = others[index[rows, rank]]
            offsets -= points[rows]
            squares[rows, rank] = _squared(offsets)
    return index, np.sqrt(squares)


def _ranker(device: str, table: NDArray[Any], count: int) -> Callable[[NDArray[Any]], Indices]:
    import torch

    there = torch.from_numpy(table).to(device)

    def ranked(terms: NDArray[Any]) -> Indices:
        products = torch.from_numpy(terms).to(device) @ there.T
        return products.topk(count, largest=False).indices.cpu().numpy()

    return ranked


def _amid(points: fc.Floats) -> fc.Floats:
    few = np.sort(points[:: 1 + len(points) // 32], axis=0)
    return np.asarray(few[len(few) // 2])


def _taken(table: NDArray[Any], columns: Indices) -> NDArray[Any]:
    """As `np.take_along_axis` on the rows, in half the time."""
    return np.asarray(table.take(columns + table.shape[1] * np.arange(len(table))[:, None]))


def _squared(rows: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
