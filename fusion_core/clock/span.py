"""When a source was really recording, whatever stray stamps it carries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_STRAY_SHARE = 0.02  # more samples than this beyond a gap are data, not strays


@dataclass(frozen=True)
class Span:
    first: float
    last: float
    strays: int  # samples stamped far outside it
    stale: int  # samples stamped before recording began


def recording_span(stamps: Sequence[NDArray[np.float64]], began: float | None) -> Span:
    time = np.sort(np.concatenate(stamps), kind="stable")
    time = time[np.isfinite(time)]
    if not len(time):
        raise ValueError("no sample has a time stamp")
    stale = 0 if began is None or began > time[-1] else int(np.searchsorted(time, began))
    time = time[stale:]
    edge = min(max(1, int(len(time) * _STRAY_SHARE)), (len(time) - 2) // 2)
    if edge < 1:
        return Span(float(time[0]), float(time[-1]), 0, stale)
    gaps = np.diff(time)
    body = time[-1 - edge] - time[edge]
    far = np.flatnonzero(gaps > max(np.clip(body, 10, 600), 50 * np.median(gaps)))
    first = max((gap + 1 for gap in far if gap < edge), default=0)
    last = min((gap for gap in far if gap >= len(gaps) - edge), default=len(gaps))
    return Span(float(time[first]), float(time[last]), int(first + len(gaps) - last), stale)
