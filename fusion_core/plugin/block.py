"""A block of time, as derivers and detectors see it, and what they give back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..flight.meaning import Channel
from .samples import Floats as Floats
from .samples import Samples

NOMINAL = "nominal"


@dataclass(frozen=True)
class Derived:
    """A deriver's channels over one block."""

    channels: Sequence[Channel]
    values: Floats  # (time, channel)

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    def tagged(self, tag: str) -> Derived:
        columns = [i for i, channel in enumerate(self.channels) if channel.tag == tag]
        together = columns and columns[-1] - columns[0] == len(columns) - 1
        index = slice(columns[0], columns[-1] + 1) if together else columns  # a slice is no copy
        return Derived([self.channels[i] for i in columns], self.values[:, index])


@dataclass(frozen=True)
class Camera:
    """One camera's frames over a block."""

    time: Floats
    images: NDArray[np.uint8]  # RGB, (frame, height, width, 3)
    showing: NDArray[np.intp]  # for each step of the block, its latest frame, or -1 in a gap

    def on_grid(self, per_frame: NDArray[Any]) -> Floats:
        """A value for each frame, as a value for each step."""
        return np.append(per_frame, np.nan)[self.showing]


@dataclass(frozen=True)
class Block:
    """What a plugin asked for in its `Needs`, over a stretch of evenly spaced flight time.

    The channels, their order and their units are the same in every block, from fitting onwards.
    Whatever a flight lacks is NaN.
    """

    time: Floats
    step: float  # seconds
    lead: int = 0  # the first `lead` steps are history; it is short at a flight's start
    channels: Sequence[Channel] = ()
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))  # (time, channel)
    spread: Floats = field(default_factory=lambda: np.empty((0, 0)))  # within a step: vibration
    # For each channel, how many times more slowly it is sampled than in the baseline.
    slowness: Floats = field(default_factory=lambda: np.empty(0))
    derived: Mapping[str, Derived] = field(default_factory=dict)  # by deriver
    cameras: Mapping[str, Camera] = field(default_factory=dict)  # by source
    native: Samples = field(default_factory=Samples)
    grounded: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))  # if known to be
    # Sources whose clocks were assumed in the baseline: nothing may be learned across them.
    unplaced: Sequence[str] = ()
    recording: str = ""  # blocks of one recording must stay on one side of any split
    label: str = NOMINAL
    # While fitting, the flight times at which the recording's next labelled fault begins and its
    # data ends. They count on through its later flights, in order of UTC or else of name.
    fault_ahead: float = np.inf
    followed_until: float = np.inf
    extent: tuple[float, float] = (0.0, 0.0)  # of the whole labelled fault that it is a part of
    lasting: bool = False  # that fault was there for most of the time in the air
    flight_names: Sequence[str] = ()  # what labels may call its flight, for `Labels.named`

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    def steps(self, seconds: float) -> int:
        """A duration in steps, at least one."""
        return max(1, round(seconds / self.step))


@dataclass(frozen=True)
class Scores:
    """A score for each step of a block: higher is more unusual, and NaN is "cannot tell".

    Any scale will do, because the engine calibrates it.
    """

    total: Floats
    names: Sequence[str] = ()  # the channels or cameras that were judged
    parts: Floats | None = None  # (time, name): how far each is to blame; NaN where not judged
    expected: Floats | None = None  # (time, name): what each channel should have read
    diagnoses: Mapping[str, Floats] = field(default_factory=dict)  # the support for named faults

    @staticmethod
    def per_channel(block: Block, scores: Floats, expected: Floats | None = None) -> Scores:
        """From a (time, channel) table of scores. The worst channel sets the total."""
        return Scores(np.fmax.reduce(scores, axis=1), block.names, scores, expected)
