"""Gives each aircraft its own stream, though radars hand out a track number again and again."""

import cmath
import math
from collections import Counter
from dataclasses import dataclass

from .cat048 import Plot

UNTRACKED = "untracked"

_LONGEST_COAST = 60.0  # s; radars drop a track after a few missed scans
_FASTEST = 1500.0  # m/s
_POSITION_SLACK = 5000.0  # m; azimuth is coarse at long range


@dataclass
class _Target:
    stream: str
    latest: Plot
    address: str = ""

    def could_have_made(self, plot: Plot) -> bool:
        if self.latest.ends_track or (plot.address and self.address):
            return False
        elapsed = abs(plot.time - self.latest.time)
        jumped = (
            abs(_position(plot) - _position(self.latest)) > _POSITION_SLACK + _FASTEST * elapsed
        )
        return elapsed <= _LONGEST_COAST and not jumped


class Targets:
    """Names streams `412`, `412-2` for that number's next aircraft, `412@25-12` for a further
    sensor's, and by the address where there is no track number."""

    def __init__(self) -> None:
        self._first_sensor: str | None = None
        self._holders: dict[str, _Target] = {}
        self._by_address: dict[tuple[str, str], _Target] = {}
        self._uses: Counter[str] = Counter()

    def stream_of(self, plot: Plot) -> str:
        label = self._label(plot)
        if plot.track is None:
            return label
        target = self._by_address.get((label, plot.address))
        if target is None:
            holder = self._holders.get(label)
            target = holder if holder and holder.could_have_made(plot) else self._new(label, plot)
        if plot.address:
            target.address = plot.address
            self._by_address[label, plot.address] = target
        target.latest = plot
        self._holders[label] = target
        return target.stream

    def _label(self, plot: Plot) -> str:
        if self._first_sensor is None:
            self._first_sensor = plot.sensor
        label = (plot.address or UNTRACKED) if plot.track is None else str(plot.track)
        if plot.sensor == self._first_sensor:
            return label
        return f"{label}@{plot.sensor.replace('/', '-') or 'unknown'}"

    def _new(self, label: str, plot: Plot) -> _Target:
        self._uses[label] += 1
        use = self._uses[label]
        return _Target(label if use == 1 else f"{label}-{use}", plot)


def _position(plot: Plot) -> complex:
    return cmath.rect(plot.range, math.radians(plot.azimuth))
