"""Dropping samples that are delivered twice."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..plugin.adapter import Batch

_MEMORY = 10.0  # seconds


class Repeats:
    """A repeat has the stamp and all the values of a recent sample of its stream."""

    def __init__(self) -> None:
        self.count = 0
        self._recent: dict[tuple[str, str], deque[tuple[float, Batch]]] = defaultdict(deque)

    def without(self, batch: Batch) -> Batch:
        recent, time = self._recent[batch.part, batch.stream], batch.time
        newest = recent[-1][0] if recent else -np.inf
        if (np.diff(time, prepend=newest) <= 0).any():
            earlier = [old for last, old in recent if last >= time.min()]
            stamps = np.concatenate([time, *(old.time for old in earlier)])
            stamps, counts = np.unique(stamps, return_counts=True)
            shared, kept = stamps[counts > 1], np.ones(len(time), bool)
            seen = {sample for old in earlier for _, sample in _samples(old, shared)}
            for row, sample in _samples(batch, shared):
                kept[row] = sample not in seen
                seen.add(sample)
            self.count += int((~kept).sum())
            batch = rows_of(batch, kept)
        if len(batch.time):
            recent.append((max(newest, batch.time.max()), batch))
        # The count bounds it too, because one stray stamp would keep everything recent.
        while recent and (recent[0][0] < recent[-1][0] - _MEMORY or len(recent) > 1000):
            recent.popleft()
        return batch


def rows_of(batch: Batch, rows: Any) -> Batch:
    columns = [replace(column, values=column.values[rows]) for column in batch.columns]
    return replace(batch, time=batch.time[rows], columns=columns)


def _samples(batch: Batch, stamps: Any) -> Iterator[tuple[int, str]]:
    """Those with these stamps, as text so that NaN equals NaN."""
    if len(rows := np.flatnonzero(np.isin(batch.time, stamps))):
        columns = [batch.time[rows].tolist(), *(c.values[rows].tolist() for c in batch.columns)]
        yield from zip(rows.tolist(), map(repr, zip(*columns, strict=True)), strict=True)
