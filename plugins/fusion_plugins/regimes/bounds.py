"""How far each regime reaches. What lies outside them all is a condition that was never seen."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

MOST_REGIMES = 15
_OWN, _WHOLE = 1.0, 0.05  # margins: of the regime's own range, and of the whole table's


def ends(table: Floats) -> Floats:
    """(2, column): the lowest and highest values, strays aside."""
    return np.asarray(np.quantile(table, [0.002, 0.998], axis=0))


def scaled(table: Floats, ends: Floats) -> Floats:
    """From 0 to 1 between the ends. A deviation would inflate a channel of rare excursions."""
    low, high = ends
    varies = high - low > 1e-12 * np.abs(high)
    return np.asarray((table.clip(low, high) - low) / np.where(varies, high - low, np.inf))


def bounds(table: Floats, labels: NDArray[Any], extent: Floats, bias: float = 0.0) -> Floats:
    """(2, regime, column): the lowest and highest values, allowing for a relative `bias`."""
    members = [table[labels == label] for label in np.unique(labels)]
    ranked = [np.nanquantile(rows, [0, 0.01, 0.99, 1], axis=0) for rows in members]
    low, nearly_low, nearly_high, high = np.stack(ranked, axis=1)
    margin = _OWN * (nearly_high - nearly_low) + _WHOLE * extent
    return np.array([low - margin - bias * np.abs(low), high + margin + bias * np.abs(high)])


def is_unseen(table: Floats, bounds: Floats) -> NDArray[np.bool_]:
    """A value that is missing is within any bounds."""
    outside = [
        ((table < low) | (table > high)).any(axis=1) for low, high in zip(*bounds, strict=True)
    ]
    return np.asarray(np.all(outside, axis=0))
