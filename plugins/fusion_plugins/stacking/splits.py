"""The folds whose held-out chances train the final model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .learner import Codes

FOLDS = 3
_FEWEST_ROWS = 10
_STRETCHES = 15


def check_enough(labels: NDArray[Any], classes: Codes, groups: Codes | None) -> None:
    counts = np.bincount(classes)
    names = [repr(label) for label in labels.tolist()]
    if len(counts) < 2:
        raise ValueError(
            f"Every row is of one class, {names[0]}. It takes examples of at least two, such as "
            "faulty and healthy."
        )
    if len(classes) < _FEWEST_ROWS:
        raise ValueError(f"Too few examples: {len(classes)} rows, and it takes {_FEWEST_ROWS}.")
    noun, fewest = "row", 2
    if groups is not None:
        pairs = np.unique([classes, groups], axis=1)
        noun, fewest, counts = "group", FOLDS, np.bincount(pairs[0])
    if counts.min() < fewest:
        raise ValueError(
            f"Too few examples: the class {names[counts.argmin()]} is in {counts.min()} {noun}(s), "
            f"and each must be in {fewest}. Add examples, or merge it with another class."
        )


def deal(classes: Codes, groups: Codes | None) -> Codes:
    """Each row's fold. No group is divided, and no fold holds the whole of a class."""
    if groups is not None:
        return _deal_groups(classes, groups)[groups]
    folds = np.empty(len(classes), np.intp)
    # In stretches, because neighbouring rows are often near copies of each other.
    for each, count in enumerate(np.bincount(classes)):
        folds[classes == each] = (np.arange(count) * min(count, _STRETCHES) // count + each) % FOLDS
    return folds


def _deal_groups(classes: Codes, groups: Codes) -> Codes:
    """The rarest class first, each group goes to the fold that has least of that class."""
    held = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(held, (groups, classes), 1)
    folds, totals = np.full(len(held), -1), np.zeros((FOLDS, held.shape[1]))
    for each in np.argsort(np.count_nonzero(held, axis=0), kind="stable"):
        for group in np.argsort(-held[:, each], kind="stable"):
            if held[group, each] and folds[group] < 0:
                folds[group] = np.lexsort([totals.sum(axis=1), totals[:, each]])[0]
                totals[folds[group]] += held[group]
    if (np.count_nonzero(totals, axis=0) < 2).any():
        raise ValueError("Too few examples: a class is in too few groups to hold any of them out.")
    return folds
