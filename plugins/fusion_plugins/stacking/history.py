"""What the rows before each one say: wear shows as a slow drift under the noise."""

import numpy as np

import fusion_core as fc

from .learner import Codes


def trends(totals: fc.Floats, counts: fc.Floats, history: int) -> fc.Floats:
    """Each column's mean lately and over the last `history` rows, and how it has been moving.

    A cell is the total of some samples. A gap has none, and the rows before it stand in.
    """

    def mean(window: int) -> fc.Floats:
        known = fc.sustained(counts, window)
        return fc.sustained(totals, window) / np.where(known > 0, known, np.nan)

    short, medium, long = (mean(-(-history // part)) for part in (16, 4, 1))
    return np.hstack([short, long, short - medium, medium - long])


def trends_by_group(rows: fc.Floats, groups: Codes, history: int) -> fc.Floats:
    """The same within each group, whose rows are in time order but need not lie together."""
    order = np.argsort(groups, kind="stable")
    parts = np.split(rows[order], np.flatnonzero(np.diff(groups[order])) + 1)
    found = [trends(np.nan_to_num(part), 1.0 - np.isnan(part), history) for part in parts]
    return np.vstack(found)[np.argsort(order)]
