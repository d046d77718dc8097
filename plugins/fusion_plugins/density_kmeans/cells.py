"""Near neighbours among many points, at a cost for each point that hardly grows with their number.

Space is cut into cells. A point is compared only with the reference points that lie in its cell or
just beyond the cell's borders. One that is further off is sometimes missed, for the next nearest.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fusion_core import Floats

from .clustering import even_sample, lloyd
from .neighbours import Indices, Ruler, nearest, neighbours

_PER_CELL, _COMPARED = 128, 256  # points
_SHAPING, _STEPS = 16, 3  # the points for each cell, and Lloyd's steps, that even the cells out


@dataclass(frozen=True)
class Cells:
    reference: Floats
    pivots: Floats  # a cell is what lies nearest to its pivot
    members: Indices  # (cell, point): the reference points that are compared in it
    count: int  # of neighbours

    @staticmethod
    def of(reference: Floats, count: int, exact_up_to: int) -> Cells:
        size, compared = len(reference), max(_COMPARED, 8 * count)
        if size <= max(exact_up_to, compared):
            return Cells(reference, reference[:1], np.arange(size)[None], count)
        some = reference[even_sample(size, _SHAPING * size // _PER_CELL)]
        pivots = lloyd(some, some[even_sample(len(some), size // _PER_CELL)], _STEPS)[-1][0]
        # By how much a pivot is further than the point's own. Just short of the whole of that,
        # so that a cell which holds too many keeps those in its middle.
        ruler, own = Ruler(reference), 0.999 * nearest(reference, pivots)[1] ** 2
        margins = (ruler.squares(pivots[cells]) - own for cells in ruler.pieces(len(pivots)))
        members = [each.argpartition(compared)[:, :compared].copy() for each in margins]
        return Cells(reference, pivots, np.vstack(members), count)

    def neighbours(self, points: Floats) -> tuple[Indices, Floats]:
        """(point, rank): its nearest reference points, and their distances."""
        shape, cell_of = (len(points), self.count), nearest(points, self.pivots)[0]
        index, distance = np.empty(shape, np.intp), np.empty(shape)
        for cell in np.unique(cell_of):
            rows, members = np.flatnonzero(cell_of == cell), self.members[cell]
            found, distance[rows] = neighbours(points[rows], self.reference[members], self.count)
            index[rows] = members[found]
        return index, distance
