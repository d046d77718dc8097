"""A native channel's entry in the table of contents: what is declared, and what samples show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..flight.meaning import infer_kind, infer_tag
from ..plugin.adapter import Column
from ..plugin.samples import Floats, usual_period
from .chunks import is_text
from .contents import StoredChannel

_MOST_STATES = 16  # whole numbers without a unit that span no more than this are taken as states


def declared(source: str, stream: str, column: Column, array: str, row: int) -> StoredChannel:
    """A channel as far as it is known without its samples."""
    text = is_text(column.values)
    tag = infer_tag(stream, column.name, column.unit) if column.tag is None else column.tag or None
    # Receivers report a position of exactly 0 until their first fix.
    codes = () if text else (*column.invalid, *[0] * (tag in ("latitude", "longitude")))
    return StoredChannel(
        f"{source}/{stream}/{column.name}",
        column.unit,
        "text" if text else column.kind or infer_kind(column.unit, tag, False),
        tag,
        limits=column.limits,
        array=array,
        row=row,
        dtype="text" if text else _name(column.values.dtype),
        invalid=tuple(np.asarray(code).item() for code in codes if np.isfinite(code)),
        samples=0,
        min=None,
        max=None,
        period=0.0,
    )


def measured(
    channel: StoredChannel, column: Column, time: Floats, values: NDArray[Any], period: float
) -> StoredChannel:
    """A declared channel with what all its samples show. `period` is the stream's."""
    tally = Tally([channel])
    tally.add(0, values[None])
    if tally.samples[0] < len(values):
        period = usual_period(time[is_sample(values, channel.invalid)])
    return tally.described(0, column, period)


class Tally:
    """What the samples of an array's channels have shown so far."""

    def __init__(self, channels: Sequence[StoredChannel]) -> None:
        self.channels, count = channels, len(channels)
        self.samples = [0] * count
        self._low, self._high = [math.inf] * count, [-math.inf] * count
        self._may_be_states = [True] * count

    def add(self, top: int, table: NDArray[Any]) -> None:
        """Further samples, (channel, time), of the channels from row `top` on."""
        if is_text(table) or not table.size:
            for row, count in enumerate(np.count_nonzero(table != "", axis=1).tolist(), top):
                self.samples[row] += count
            return
        extremes = zip(table, table.min(axis=1).tolist(), table.max(axis=1).tolist(), strict=True)
        for row, (seen, low, high) in enumerate(extremes, top):
            if (codes := self.channels[row].invalid) or not math.isfinite(high - low):
                if not len(seen := seen[is_sample(seen, codes)]):
                    continue
                low, high = float(seen.min()), float(seen.max())
            self.samples[row] += len(seen)
            self._low[row], self._high[row] = min(self._low[row], low), max(self._high[row], high)
            self._may_be_states[row] = (
                self._may_be_states[row]
                and self._high[row] - self._low[row] <= _MOST_STATES
                and not low % 1
                and (low == high or seen.dtype.kind != "f" or bool((np.rint(seen) == seen).all()))
            )

    def described(self, row: int, column: Column, period: float) -> StoredChannel:
        channel, low, high = self.channels[row], float(self._low[row]), float(self._high[row])
        if low > high:
            return replace(channel, samples=self.samples[row], period=period)
        kind = column.kind or infer_kind(column.unit, channel.tag, self._may_be_states[row])
        return replace(
            channel, kind=kind, samples=self.samples[row], min=low, max=high, period=period
        )


def is_sample(values: NDArray[Any], invalid: Sequence[float]) -> NDArray[np.bool_]:
    valid: NDArray[np.bool_] = values != "" if is_text(values) else np.isfinite(values)
    for code in invalid:
        valid &= values != code
    return valid


@cache
def _name(dtype: np.dtype[Any]) -> str:
    return dtype.name  # which numpy works out slowly, each time
