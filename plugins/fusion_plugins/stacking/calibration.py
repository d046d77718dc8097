"""What came within the horizon, and how well chances foretold it."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fusion_core import Floats

Flags = NDArray[np.bool_]

_BANDS = (0.0, 0.05, 0.2, 0.5, 0.8, 0.95, np.inf)


def outcomes(to_fault: Floats, to_end: Floats, horizon: float) -> tuple[Flags, Flags, float]:
    """Whether a fault came, whether that is known, and how often one comes.

    Rows whose data ends within the horizon are known only if a fault came first, so the known rows
    hold too many faults. The Kaplan-Meier estimate of the rate does not.
    """
    came, lasted = to_fault <= horizon, np.minimum(to_fault, to_end)
    order = np.lexsort([~came, lasted])
    rate = 1 - np.prod(1 - came[order] / np.arange(len(came), 0, -1))
    return came, came | (to_end >= horizon), float(min(rate, 1 - 1 / (len(came) + 1)))


def tempered(chances: Floats, learned_at: float, rate: float, faults: float) -> Floats:
    """For chances that were learned where faults were commoner than `rate`, and from only a few.

    Those cannot vouch for certainty: the next may be unlike them all.
    """
    learned_at, rate, faults = map(float, (learned_at, rate, faults))  # a model may hold anything
    fault, none = chances * rate / learned_at, (1 - chances) * (1 - rate) / (1 - learned_at)
    return (faults * fault / (fault + none) + rate) / (faults + 1)


def reliability(chances: Floats, came: Flags, rate: float) -> dict[str, Any]:
    """The Brier score, that of always saying `rate`, and what came in each band of chances."""
    weights = np.where(came, rate / came.sum(), (1 - rate) / (~came).sum())
    bands = [(chances >= low) & (chances < high) for low, high in pairwise(_BANDS)]
    return {
        "brier": float(weights @ (chances - came) ** 2),
        "brier_of_base_rate": rate * (1 - rate),
        "base_rate": rate,
        "reliability": [
            {
                "said": float(np.average(chances[band], weights=weights[band])),
                "came": float(np.average(came[band], weights=weights[band])),
                "rows": int(band.sum()),
            }
            for band in bands
            if band.any()
        ],
    }
