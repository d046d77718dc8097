"""Inertial sensors at the end of their range, where they misreport the motion."""

from collections.abc import Iterator

import numpy as np

import fusion_core as fc

from ..derived.past import by_step, highest, lately
from ..derived.readings import scale
from .situation import INERTIAL, FlightMonitor, Situation, natives, since_before

_WHAT = "A sensor clips at the end of its range"
_SMALLEST_RANGES = {"g": 1.95, "deg/s": 120.0}


class Clipping(FlightMonitor):
    """Flags clipping that the recorder counted, or that shows as flat peaks.

    A touchdown may clip for an instant, which is a note. Clipping that goes on is vibration.
    """

    name = "clipping"

    def check(self, block: fc.Block) -> Iterator[fc.Breach]:
        now = Situation(block)
        for channel in natives(block, *INERTIAL, "clip_count", "clip_flag"):
            if channel.kind == "text":
                continue
            clipped = _clipped(block, channel)
            lasting = lately(clipped >= 1, block.steps(1)).astype(float)
            share = fc.sustained(lasting, block.steps(10)) / 0.499
            yield fc.Breach(_WHAT, [channel.name], clipped * now.aloft, "note")
            yield fc.Breach(_WHAT, [channel.name], share * lasting * now.aloft, "review")


def _clipped(block: fc.Block, channel: fc.Channel) -> fc.Floats:
    """For each step: 1 if a sample in it clipped, 0 if none did, and NaN if there was none."""
    time, values = since_before(block, channel, 75.0)
    if channel.tag == "clip_flag":
        return by_step(block, time, values != 0)
    if channel.tag == "clip_count":
        return by_step(block, time[1:], (values[1:] > values[:-1]) & (np.diff(time) < 10))
    if channel.limits:
        return by_step(block, time, (values <= channel.limits[0]) | (values >= channel.limits[1]))
    ranges = (it / by for unit, it in _SMALLEST_RANGES.items() if (by := scale(channel, unit)))
    size = np.abs(values)
    # Three equal samples in a row, as large as any of late.
    flat = (values[2:] == values[1:-1]) & (values[2:] == values[:-2]) & (time[2:] - time[:-2] < 1)
    flat &= size[2:] >= next(ranges, np.inf)
    plateau = by_step(block, time[2:], size[2:] * flat)
    if not flat.any():
        return plateau
    peak = highest(by_step(block, time, size), block.steps(60))
    return np.asarray(((plateau > 0) & (plateau >= peak)) + 0 * plateau)
