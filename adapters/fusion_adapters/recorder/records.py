"""Binary logs as arrays: choosing, gathering and grouping their records with no loop over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from .glossary import as_text

Offsets = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_BLOCK = 2**18
_MOST_INSTANCES = 64  # more values than this do not number sensors


def offsets_of(raw: Bytes, marks: bytes) -> Offsets:
    """Where any of these bytes lies. By blocks, which stay in the cache and take no memory."""
    found = [np.empty(0, np.int64)]
    for at in range(0, len(raw), _BLOCK):
        hits = [raw[at : at + _BLOCK] == mark for mark in marks]
        found.append(at + np.flatnonzero(reduce(np.logical_or, hits)))
    return np.concatenate(found)


def outermost(starts: Offsets, ends: Offsets) -> NDArray[np.bool_]:
    """Which of these candidates are records: the rest are lookalikes that start inside one."""
    kept = np.ones(len(starts), bool)
    for at in np.flatnonzero(ends[:-1] > starts[1:]).tolist():
        if kept[at]:
            kept[at + 1 : np.searchsorted(starts, ends[at])] = False
    return kept


def gather(raw: Bytes, starts: Offsets, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The value of this type that lies at each offset."""
    size = dtype.itemsize
    windows = np.ndarray(max(len(raw) - size + 1, 0), f"V{size}", raw, strides=(1,))
    return windows[starts].view(dtype)


def groups(keys: NDArray[Any]) -> Iterator[tuple[Any, Offsets]]:
    """Each distinct key, with the rows that have it in their first order."""
    order = np.argsort(keys, kind="stable")
    ranked = keys[order]
    edges = [0, *(np.flatnonzero(ranked[1:] != ranked[:-1]) + 1).tolist(), len(keys)]
    for start, stop in pairwise(edges) if len(keys) else ():
        yield ranked.item(start), order[start:stop]


def instances(stream: str, keys: NDArray[Any] | None) -> list[tuple[str, Offsets | slice]]:
    """A stream's name and rows for each sensor: `IMU`, `IMU.1` and so on."""
    found = [] if keys is None else list(groups(as_text(keys)))
    if not 0 < len(found) <= _MOST_INSTANCES:
        return [(stream, slice(None))]
    return [(f"{stream}.{key}" if key else stream, rows) for key, rows in found]


@dataclass
class Losses:
    """The bytes of a file that hold no whole record."""

    cut_bytes: int = 0
    damaged_places: int = 0
    damaged_bytes: int = 0

    @classmethod
    def around(cls, starts: Offsets, ends: Offsets, size: int) -> "Losses":
        """What lies between and after the records that were kept."""
        gaps = starts - np.r_[0, ends[:-1]]
        return cls(int(size - ends[-1]), int(np.count_nonzero(gaps)), int(gaps.sum()))

    def skip(self, size: int) -> None:
        self.damaged_places += 1
        self.damaged_bytes += size

    def notices(self, record: str = "message") -> Iterator[fc.Notice]:
        if self.cut_bytes:
            yield fc.Notice(
                f"the file is cut short: its last {self.cut_bytes:,} bytes hold no whole {record}.",
                lost="end",
            )
        if self.damaged_places:
            yield fc.Notice(
                f"the file is damaged in {self.damaged_places:,} place(s): "
                f"{self.damaged_bytes:,} bytes were skipped.",
                lost="records",
            )
