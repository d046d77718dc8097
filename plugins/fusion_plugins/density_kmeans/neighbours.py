"""Distances to near points, a few rows at a time, so that no n×n matrix is ever held."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

_DISTANCES_AT_A_TIME = 2**19


def nearest(points: Floats, centres: Floats) -> tuple[NDArray[np.intp], Floats]:
    """Each point's nearest centre, and its distance from it."""
    index = np.concatenate([part.argmin(axis=1) for _, part in _ranked(points, centres)])
    return index, np.linalg.norm(points - centres[index], axis=1)


def sparseness(points: Floats, reference: Floats, neighbours: int) -> Floats:
    """Each point's mean distance to its nearest reference points: the inverse of its density.

    A point that is itself in the reference is not its own neighbour.
    """
    means = []
    for lengths, part in _ranked(points, reference):
        part.partition(neighbours, axis=1)
        squares = np.sort(part[:, : neighbours + 1], axis=1) + lengths
        # The expansion of the square leaves rounding noise where the distance is really 0.
        distances = np.sqrt(np.where(squares > 1e-13 * lengths, squares, 0))
        others = np.where(distances[:, :1] == 0, distances[:, 1:], distances[:, :-1])
        means.append(others.mean(axis=1))
    return np.concatenate(means)


def _ranked(points: Floats, others: Floats) -> Iterator[tuple[Floats, Floats]]:
    """|p|² and |o|² − 2p·o. Their sum is the squared distance, and the second alone ranks it."""
    origin = others.mean(axis=0)
    others = others - origin
    table = np.vstack([-2 * others.T, (others**2).sum(axis=1)])
    rows = max(16, _DISTANCES_AT_A_TIME // len(others))
    for start in range(0, max(1, len(points)), rows):
        part = points[start : start + rows] - origin
        yield (
            (part**2).sum(axis=1, keepdims=True),
            np.column_stack([part, np.ones(len(part))]) @ table,
        )
