"""A flight as a table: one row at each tick, from what came before that tick alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from .history import means

_TICKS_A_HORIZON, _LONGEST_TICK = 20, 60.0  # seconds
_HISTORY = 80  # ticks
_MOST_ROWS, _MOST_VALUES = 20_000, 2_000_000


@dataclass(frozen=True)
class Symptoms:
    """Of an unbroken stretch of one flight."""

    block: fc.Block  # its last
    time: fc.Floats
    rows: fc.Floats  # (tick, symptom)
    recorded: NDArray[np.bool_]  # (tick, channel): whether it has a value


@dataclass(frozen=True)
class Examples:
    """Evenly spread ticks of a whole baseline, as many as a stack can be fitted on in a minute."""

    recordings: NDArray[np.str_]
    to_fault: fc.Floats  # seconds
    to_end: fc.Floats  # of the recording
    rows: fc.Floats
    coverage: fc.Floats  # for each channel, the share of ticks in which it has a value

    @staticmethod
    def of(stretches: Iterable[Symptoms]) -> "Examples":
        names, present, tables = list[str](), [], list[fc.Floats]()
        ticks, stride = 0, 1
        for it in stretches:
            numbers = ticks + np.arange(len(it.time))
            ahead = it.block.fault_ahead - it.time, it.block.followed_until - it.time
            table = np.column_stack([numbers, np.full(len(numbers), len(names)), *ahead, it.rows])
            ticks += len(numbers)
            names.append(it.block.recording)
            present.append(it.recorded.sum(axis=0))
            tables.append(table[numbers % stride == 0])
            while ticks > stride * min(_MOST_ROWS, _MOST_VALUES // table.shape[1]):
                stride *= 2
                tables = [each[each[:, 0] % stride == 0] for each in tables]
        table, coverage = np.vstack(tables), np.sum(present, axis=0) / ticks
        recordings = np.array(names)[table[:, 1].astype(int)]
        return Examples(recordings, table[:, 2], table[:, 3], table[:, 4:], coverage)


def symptoms(blocks: Iterable[fc.Block], horizon: float) -> Iterator[Symptoms]:
    """`blocks` are in order, and one without history begins a new stretch."""
    parts: list[fc.Floats] = []
    last = None
    for block in blocks:
        if last and not block.lead:
            yield _joined(last, parts)
            parts = []
        parts.append(_sums(block, horizon))
        last = block
    if last:
        yield _joined(last, parts)


def _sums(block: fc.Block, horizon: float) -> fc.Floats:
    """For each tick: its number, its last step, and each measure's count and total."""
    values = block.values.clip(-1e15, 1e15)
    jitter = np.abs(np.diff(values, axis=0, prepend=np.nan))
    shaking = np.where(np.isnan(block.spread), jitter, block.spread)
    residuals = block.derived["residuals"].tagged("residual").values
    measures = np.hstack([values, residuals, shaking])[block.lead :]
    length = block.steps(min(horizon / _TICKS_A_HORIZON, _LONGEST_TICK))
    steps = np.rint(block.time[block.lead :] / block.step)
    starts = np.unique(steps // length, return_index=True)[1]
    parts = np.hstack([np.isfinite(measures), np.nan_to_num(measures)])
    ends = np.append(starts[1:], len(steps)) - 1
    return np.column_stack([steps[ends] // length, steps[ends], np.add.reduceat(parts, starts)])


def _joined(block: fc.Block, parts: list[fc.Floats]) -> Symptoms:
    table = np.vstack(parts)
    starts = np.unique(table[:, 0], return_index=True)[1]  # a tick may lie across two blocks
    counts, totals = np.hsplit(np.add.reduceat(table[:, 2:], starts), 2)
    time = np.maximum.reduceat(table[:, 1], starts) * block.step
    # Not their differences: those are exactly 0 early in a flight, and so tell the time.
    rows = np.hstack(means(totals, counts, _HISTORY))
    return Symptoms(block, time, rows, counts[:, : len(block.channels)] > 0)
