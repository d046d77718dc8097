"""What the aircraft was doing, which decides how much a symptom matters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

import fusion_core as fc

from ..derived.acceleration import AXES
from ..derived.motion import MOTION, Motion
from ..derived.past import Flags, lasted, lately
from ..derived.readings import flag
from ..derived.tracking import LOOP_TAGS
from ..kinematics import ATTITUDE, GYRO

INERTIAL = (*GYRO, *AXES)
_NAVIGATION = (*ATTITUDE, "airspeed", "altitude", "latitude", "longitude")
SENSED = (*INERTIAL, *_NAVIGATION, "angle_of_attack", "redundant", "response", "sensor")
_FLAGS = ("gps_fix", "fault_flag", "clip_count", "clip_flag")
_WORDS = ("logged_messages/text", "logged_messages/level", "message")


class FlightMonitor(fc.Monitor):
    """They all ask for the same channels, which are then read only once."""

    needs = fc.Needs(
        channels=(*MOTION, *SENSED, *LOOP_TAGS, "actuator", "airborne", "armed"),
        native=(*INERTIAL, *_FLAGS, *_WORDS),
    )
    history = 130.0


class Situation(Motion):
    def __init__(self, block: fc.Block) -> None:
        super().__init__(block)
        state = flag(block, "airborne")
        # Where nothing tells the state, as on a test rig, everything matters.
        unknown = lasted(np.isnan(state), block.steps(5))
        self.aloft: Flags = (state == 1) | unknown | self.flies(margin=2)
        self.disarmed: Flags = flag(block, "armed") == 0
        self.fast: Flags = self.speed > 10  # enough for a wing to carry it
        self.tilt = tilt_between(self.roll, self.pitch, 0.0, 0.0)

    def graded(self, breach: fc.Breach, grace: float = 0.0) -> Iterator[fc.Breach]:
        """At its level in flight and for `grace` seconds after, and otherwise as a note."""
        yield replace(breach, level="note")
        if breach.level != "note":
            flying = lately(self.aloft, self._block.steps(grace))
            yield replace(breach, severity=where(flying, breach.severity))


def tilt_between(
    roll: fc.Floats, pitch: fc.Floats, other_roll: fc.Floats | float, other_pitch: fc.Floats | float
) -> fc.Floats:
    """The degrees between two attitudes' verticals, which stay true where Euler angles jump."""
    one, other = np.radians(pitch), np.radians(other_pitch)
    level = np.cos(one) * np.cos(other) * np.cos(np.radians(roll - other_roll))
    return np.asarray(np.degrees(np.arccos((level + np.sin(one) * np.sin(other)).clip(-1, 1))))


def where(condition: Flags, severity: fc.Floats) -> fc.Floats:
    """The severity where the condition holds, and no breach elsewhere."""
    return np.asarray(severity * condition)


def sensors(block: fc.Block) -> dict[fc.Channel, fc.Floats]:
    """What is measured aboard: not a bare track, which may be a radar's, nor a derived channel."""
    tracks = {channel.source for channel in block.channels if channel.tag == "latitude"}
    tracks -= {c.source for c in block.channels if c.tag in (*INERTIAL, "pitch", "sensor")}
    return {
        channel: values
        for channel, values in zip(block.channels, block.values.T, strict=True)
        if channel.tag in SENSED
        and channel.source not in tracks
        and not channel.stream.endswith("/derived")
    }


def natives(block: fc.Block, *tags: str) -> list[fc.Channel]:
    return [channel for channel in block.native.channels if channel.tag in tags]


def since_before(
    block: fc.Block, channel: fc.Channel, seconds: float
) -> tuple[fc.Floats, fc.Floats]:
    """A channel's native samples from so long before the block's own steps."""
    time, values = block.native[channel.name]
    first = np.searchsorted(time, block.time[block.lead] - seconds - block.step)
    return time[first:], values[first:]


def names(channels: Sequence[fc.Channel]) -> list[str]:
    return [channel.name for channel in channels]
