"""When a source was really recording, whatever stray stamps it carries."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_STRAY_SHARE = 0.02  # more samples than this beyond a gap are data, not strays
_GAPS = 10.0, 600.0  # seconds: a shorter gap never sets strays apart, and a longer one always may
_USUAL_STEPS = 50  # nor does a gap of fewer steps than this
_AT_A_TIME = 2**20  # stamps

# Stamps too close together to matter are kept as a run: the first, the last and their number.
Runs = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[Any]]


@dataclass(frozen=True)
class Span:
    first: float
    last: float
    strays: int  # samples stamped far outside it
    stale: int  # samples stamped before recording began


def recording_span(stamps: Iterable[NDArray[np.float64]], began: float | None) -> Span:
    """Memory grows with the time that the stamps cover, and not with their number."""
    firsts, lasts, counts = _all_runs(stamps, began or 0.0)
    if not len(counts):
        raise ValueError("no sample has a time stamp")
    early = 0 if began is None or began > lasts[-1] else int(np.searchsorted(firsts, began))
    stale, firsts, lasts = int(counts[:early].sum()), firsts[early:], lasts[early:]
    so_far = counts[early:].cumsum()
    total = int(so_far[-1])
    edge = min(max(1, int(total * _STRAY_SHARE)), (total - 2) // 2)
    if edge < 1:
        return Span(float(firsts[0]), float(lasts[-1]), 0, stale)
    gaps = firsts[1:] - lasts[:-1]
    inner = np.searchsorted(so_far, [edge, total - 1 - edge], "right")
    body = lasts[inner[1]] - firsts[inner[0]]
    within = total - 1 - len(gaps)  # steps inside runs, which count as none
    usual = np.median(np.r_[np.zeros(within), gaps]) if within <= len(gaps) else 0.0
    far = np.flatnonzero(gaps > max(np.clip(body, *_GAPS), _USUAL_STEPS * usual))
    first = max((gap + 1 for gap in far if so_far[gap] <= edge), default=0)
    last = min((gap for gap in far if total - so_far[gap] <= edge), default=len(gaps))
    strays = (so_far[first - 1] if first else 0) + total - so_far[last]
    return Span(float(firsts[first]), float(lasts[last]), int(strays), stale)


def _all_runs(stamps: Iterable[NDArray[np.float64]], zero: float) -> Runs:
    runs: Runs = np.empty(0), np.empty(0), np.empty(0, int)
    waiting, count = [], 0
    for time in stamps:
        waiting.append(time)
        if (count := count + len(time)) > max(_AT_A_TIME, len(runs[0])):
            runs, waiting, count = _joined(runs, waiting, zero), [], 0
    return _joined(runs, waiting, zero)


def _joined(runs: Runs, more: list[NDArray[np.float64]], zero: float) -> Runs:
    """No run reaches across `zero`."""
    time = np.sort(np.concatenate([np.empty(0), *more]), kind="stable")
    time = time[np.isfinite(time)]
    new = _merged(time, time, np.ones(len(time), int), zero)
    firsts, lasts, counts = map(np.concatenate, zip(runs, new, strict=True))
    order = np.argsort(firsts, kind="stable")
    return _merged(firsts[order], lasts[order], counts[order], zero)


def _merged(firsts: Any, lasts: Any, counts: Any, zero: float) -> Runs:
    with np.errstate(over="ignore"):
        cell = np.floor((firsts - zero) * (_USUAL_STEPS / _GAPS[0]))
    starts = np.flatnonzero(np.r_[len(cell) > 0, cell[1:] != cell[:-1]])
    return firsts[starts], np.maximum.reduceat(lasts, starts), np.add.reduceat(counts, starts)
