"""What the models of a stack have in common."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

State = dict[str, Any]  # arrays, numbers and text, which can be saved
Codes = NDArray[np.intp]  # for each row, its class or group, counted from 0

_VALUES_AT_A_TIME = 2**21


class Learner(NamedTuple):
    fit: Callable[[Floats, Codes, int], State]  # from rows, their classes and a seed
    chances: Callable[[State, Floats], Floats]  # (row, class)


def in_pieces(compute: Callable[[Floats], Floats], rows: Floats, width: int = 4096) -> Floats:
    """For work that takes `width` values of memory for each row."""
    size = max(1, _VALUES_AT_A_TIME // width)
    return np.concatenate([compute(rows[at : at + size]) for at in range(0, len(rows), size)])


def some_of_each(classes: Codes, most: int, seed: int) -> Codes:
    """At most about `most` rows. The commonest classes are thinned, and the rare kept whole."""
    order, counts = np.random.default_rng(seed).permutation(len(classes)), np.bincount(classes)
    ranked = np.sort(counts)
    quota = np.max((most - np.cumsum(ranked) + ranked) // np.arange(len(ranked), 0, -1))
    kept = [order[classes[order] == each][: max(quota, 3)] for each in range(len(counts))]
    return np.sort(np.concatenate(kept))


def moments(rows: Floats, flat: float = 1.0) -> tuple[Floats, Floats]:
    """Each column's mean and deviation, gaps aside. One that never moves deviates by `flat`."""
    known = np.ma.masked_invalid(rows)
    mean, deviation = known.mean(axis=0).filled(0.0), known.std(axis=0).filled(0.0)
    return mean, np.where(deviation > 1e-10 * np.abs(mean), deviation, flat)
