"""Sums over spans of the past, for samples that come at uneven times."""

from dataclasses import dataclass

import numpy as np

import fusion_core as fc


@dataclass(frozen=True)
class Window:
    """For each sample, those from `oldest` up to `newest` seconds before it."""

    time: fc.Floats
    oldest: float
    newest: float = 0.0

    def sum(self, values: fc.Floats) -> fc.Floats:
        running = np.concatenate([np.zeros_like(values[:1]), values.cumsum(axis=0)])
        # A hair of slack, because evenly spaced samples would fall exactly on the edges.
        first, last = (
            np.searchsorted(self.time, self.time - age + 1e-4, "right")
            for age in (self.oldest, self.newest)
        )
        return np.asarray(running[last] - running[first])

    @property
    def count(self) -> fc.Floats:
        return self.sum(np.ones(len(self.time)))

    def mean(self, values: fc.Floats) -> fc.Floats:
        """0 where the window is empty."""
        return np.asarray((self.sum(values).T / self.count.clip(1)).T)


def known_when(moments: fc.Floats, other: fc.Series) -> fc.Floats:
    """When each moment can be compared with the other series: once its next sample is in."""
    return np.asarray(np.append(other.time, np.inf)[np.searchsorted(other.time, moments)])
