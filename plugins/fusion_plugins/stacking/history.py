"""What the rows before each one say: wear shows as a slow drift under the noise."""

import numpy as np

import fusion_core as fc

from .learner import Codes


def means(totals: fc.Floats, counts: fc.Floats, history: int) -> list[fc.Floats]:
    """Each column's mean over the last sixteenth, quarter and whole of `history` rows.

    A cell is the total of some samples. A gap has none, and the rows before it stand in.
    """

    def mean(window: int) -> fc.Floats:
        known = fc.sustained(counts, window)
        return fc.sustained(totals, window) / np.where(known > 0, known, np.nan)

    return [mean(-(-history // part)) for part in (16, 4, 1)]


def trends_by_group(rows: fc.Floats, groups: Codes, history: int) -> fc.Floats:
    """Means and their movement. A group's rows are in time order, but need not lie together."""
    order, found = np.argsort(groups, kind="stable"), []
    for part in np.split(rows[order], np.flatnonzero(np.diff(groups[order])) + 1):
        short, medium, long = means(np.nan_to_num(part), 1.0 - np.isnan(part), history)
        found.append(np.hstack([short, long, short - medium, medium - long]))
    return np.vstack(found)[np.argsort(order)]
