"""Binary logs as arrays: choosing, gathering and grouping their records with no loop over them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

import fusion_core as fc

from .glossary import as_text

Offsets = NDArray[np.int64]
Bytes = NDArray[np.uint8]

_MOST_INSTANCES = 64  # more values than this do not number sensors


def outermost(starts: Offsets, ends: Offsets) -> NDArray[np.bool_]:
    """Which of these candidates are records: the rest are lookalikes that start inside one."""
    kept = np.ones(len(starts), bool)
    for at in np.flatnonzero(ends[:-1] > starts[1:]).tolist():
        if kept[at]:
            kept[at + 1 : np.searchsorted(starts, ends[at])] = False
    return kept


def gather(raw: Bytes, starts: Offsets, dtype: np.dtype[Any]) -> NDArray[Any]:
    """The value of this type that lies at each offset."""
    return sliding_window_view(raw, dtype.itemsize)[starts].view(dtype)[:, 0]


def groups(keys: NDArray[Any]) -> Iterator[tuple[Any, Offsets]]:
    """Each distinct key, with the rows that have it in their first order."""
    order = np.argsort(keys, kind="stable")
    ranked = keys[order]
    for rows in np.split(order, np.flatnonzero(ranked[1:] != ranked[:-1]) + 1):
        if len(rows):
            yield keys[rows[0]].item(), rows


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
                f"the file is cut short: its last {self.cut_bytes:,} bytes hold no whole {record}."
            )
        if self.damaged_places:
            yield fc.Notice(
                f"the file is damaged in {self.damaged_places:,} place(s): "
                f"{self.damaged_bytes:,} bytes were skipped."
            )
