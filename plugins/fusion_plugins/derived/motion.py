"""How the aircraft moves, from whichever of its sensors say so."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

import fusion_core as fc

from .past import Flags, at_last, earlier, extent, highest, lasted, lowest
from .readings import consensus, reading, readings

VERTICAL = ("altitude", "climb_rate", "sink_rate")
MOTION = (*VERTICAL, "airspeed", "ground_speed", "height", "roll", "pitch")
FIELD_MEMORY = 900.0  # seconds for which the altitude of the last stop is taken as the field's
_WINGBORNE = 25.0  # m/s: faster than anything taxis
_STEEPEST_RUNWAY = 0.02
_MOST_ABOARD = {"ground_speed": 4, "altitude": 16}


class Motion:
    """In metres, seconds and degrees. It needs the aligned channels of `MOTION`."""

    def __init__(self, block: fc.Block) -> None:
        self.source = _vehicle(block.channels)
        own = [i for i, channel in enumerate(block.channels) if channel.source == self.source]
        self.channels = [block.channels[i] for i in own]
        self._block = block = replace(block, channels=self.channels, values=block.values[:, own])
        self.airspeed = reading(block, "airspeed", "m/s")
        self.ground_speed = reading(block, "ground_speed", "m/s")
        self.speed = np.fmax(self.airspeed, self.ground_speed)
        self.height = reading(block, "height", "m")
        self.roll, self.pitch = (_first(block, tag) for tag in ("roll", "pitch"))
        self._altitudes = [*readings(block, "altitude", "m").values()]
        self._rates = [*readings(block, "climb_rate", "m/s").values()]
        self._rates += [-rate for rate in readings(block, "sink_rate", "m/s").values()]
        self._slope = _STEEPEST_RUNWAY * np.nan_to_num(self.speed)

    def climb(self, seconds: float) -> fc.Floats:
        """The mean rate over so long."""
        steps = self._block.steps(seconds)
        rises = [(it - earlier(it, steps)) / (steps * self._block.step) for it in self._altitudes]
        rates = [fc.trailing_mean(rate, steps) for rate in self._rates]
        return consensus(self._block, [*rises, *rates])

    def flies(self, margin: float = 1) -> Flags:
        """Where it does what nothing on the ground can."""
        # The altitude of a parked aircraft may wander, but its attitude does not.
        parked = (self._sway < 0.5) & ~(self.speed > 6)
        steep = (np.abs(self._climb) > 0.6 * margin + self._slope) & ~parked
        banked = (np.abs(self.roll) > 12 * margin) & (self.speed > 6)
        high = (self.height > 15 * margin) & (self.speed > 6)
        return lasted(steep | banked | high | (self.speed > 120), self._block.steps(2))

    def cruises(self) -> Flags:
        """Fast, and either steadily so or for longer than any runway allows."""
        fast, steps = self.speed > _WINGBORNE, self._block.steps
        return lasted(fast, steps(90)) | fast & (extent(self.speed, steps(4)) < 1.5)

    def grounded(self) -> Flags:
        steps, sway = self._block.steps, self._sway
        level = np.abs(self._climb) < 0.3 + self._slope
        stopped = level & ~(np.fmin(self.speed, self.ground_speed) > 1)
        lows = [lowest(altitude, steps(FIELD_MEMORY)) for altitude in self._altitudes]
        no_attitude = not any(channel.tag in ("roll", "pitch") for channel in self.channels)
        still = self.speed < 1 if no_attitude else sway < 0.5
        standing = stopped & (lasted(sway < 0.15, steps(6)) | still & (self._above(lows) < 2))
        # Only an aeroplane is known to be down because it is slow: others may hover.
        top = highest(self.airspeed, steps(120))
        rolling = (top > _WINGBORNE) & level & ~(extent(self.roll, steps(4)) > 3)
        field = [at_last(stopped, it, steps(FIELD_MEMORY)) for it in self._altitudes]
        touching = (self.height < 1) | (np.abs(self._above(field)) < 4) & (self.speed < 0.8 * top)
        taxiing = self.speed < np.maximum(17, 0.3 * top)
        return np.asarray(standing | rolling & (taxiing | touching) & ~(self.height > 15))

    def is_restless(self) -> Flags:
        """Carried about, or flying too low for its altitude to show it."""
        return lasted(self._sway > 3, self._block.steps(6)) & np.isnan(self.airspeed)

    @cached_property
    def _climb(self) -> fc.Floats:
        return self.climb(3)

    @cached_property
    def _sway(self) -> fc.Floats:
        return np.fmax(*(extent(it, self._block.steps(3)) for it in (self.roll, self.pitch)))

    def _above(self, levels: list[fc.Floats]) -> fc.Floats:
        return consensus(self._block, [*map(np.subtract, self._altitudes, levels)])


def _first(block: fc.Block, tag: str) -> fc.Floats:
    """Angles wrap, so they have no median."""
    angle = next(iter(readings(block, tag, "deg").values()), np.full(len(block.time), np.nan))
    return np.asarray(angle - 360 * np.floor(angle / 360 + 0.5))


def _vehicle(channels: Sequence[fc.Channel]) -> str | None:
    """The source that says most about the motion. One with too many is a radar's traffic."""
    count = Counter((channel.source, channel.tag) for channel in channels)
    traffic = {source for (source, tag), n in count.items() if n > _MOST_ABOARD.get(tag or "", n)}
    own = Counter(source for source, tag in count if tag in MOTION and source not in traffic)
    return max(own, key=own.__getitem__, default=None)
