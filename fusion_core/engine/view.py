"""A flight seen through a baseline's names, units and rate."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ..flight.flight import Flight
from ..flight.meaning import Channel
from ..flight.units import conversion
from ..plugin.block import NOMINAL, Block, Camera, Floats
from ..plugin.samples import Samples, Stamped
from ..store.aligned import all_steps
from ..store.contents import StoredChannel
from ..store.resample import grid, latest, max_age
from .matching import match_names

# Against the baseline's time between samples: what is not worth a mention, and what is too much.
_JITTER, _TOO_SLOW = 1.2, 12
_MOST_VALUES, _FEWEST_STEPS = 2**21, 500  # of a block


@dataclass(frozen=True)
class Schema:
    """What the flights of a baseline have in common."""

    rate: float
    channels: tuple[Channel, ...]
    cameras: tuple[str, ...]
    periods: dict[str, float]  # each channel's usual seconds between samples
    constants: dict[str, float]  # the measurements that had one value throughout the baseline
    signals: tuple[str, ...] = ()  # the channels that are signs of health
    left_out: dict[str, str] = field(default_factory=dict)  # why each of the others is not
    unplaced: tuple[str, ...] = ()  # the sources whose clock was mostly assumed


@dataclass(frozen=True)
class Inputs:
    """A part of a schema, to be read into a block."""

    channels: tuple[Channel, ...] = ()
    native: tuple[Channel, ...] = ()
    cameras: tuple[str, ...] = ()
    timed: bool = False
    lazy: bool = False  # native samples are too many to keep, and are read whenever asked for

    def __hash__(self) -> int:
        return hash((len(self.channels), len(self.native)))  # hashing each channel is slow


@dataclass(frozen=True)
class _Match:
    channel: StoredChannel
    scale: float
    offset: float
    slowness: float


class Viewable(Protocol):
    """A view, or what opens one. Keep this and not the view, where flights may be many."""

    @property
    def schema(self) -> Schema: ...

    def open(self) -> View: ...


class View:
    """`hidden` sources are treated as absent."""

    def __init__(
        self,
        flight: Flight,
        schema: Schema,
        renames: Mapping[str, str],
        hidden: Collection[str] = (),
    ) -> None:
        self.flight, self.schema = flight, schema
        self.unplaced = flight.unplaced
        self.adaptations: dict[str, str] = {}  # how a channel was made to fit
        self.absent: dict[str, str] = {}  # why a channel or camera cannot be read
        self._matches: dict[str, _Match] = {}
        offered = [
            name
            for name, channel in flight.channels.items()
            if channel.samples and name.split("/")[0] not in hidden
        ]
        found = match_names((c.name for c in schema.channels), offered, renames)
        for channel in schema.channels:
            self._match(channel, found.get(channel.name))
        filming = [n for n, source in flight.sources.items() if source.footage and n not in hidden]
        self.cameras = match_names(schema.cameras, filming, renames)
        if len(schema.cameras) == len(filming) == 1:
            self.cameras = {schema.cameras[0]: filming[0]}
        for camera in set(schema.cameras) - set(self.cameras):
            self.absent[camera] = "this flight does not have that camera"
        self.extra = sorted({*offered, *filming} - {*found.values(), *self.cameras.values()})

    def open(self) -> View:
        return self

    @property
    def steps(self) -> range:
        return all_steps(self.flight.duration, self.schema.rate)

    def own(self, name: str) -> StoredChannel:
        """The flight's channel for one of the schema's that is not absent."""
        return self._matches[name].channel

    def slowness(self, name: str) -> float:
        """How many times more slowly than in the baseline a channel is sampled, if at all."""
        return self._matches[name].slowness if name in self._matches else 1.0

    def own_name(self, name: str) -> str:
        """What the flight calls one of the schema's channels or cameras."""
        match = self._matches.get(name)
        return match.channel.name if match else self.cameras.get(name, name)

    def extremes(self, name: str) -> tuple[float, float]:
        """A channel's lowest and highest value in this flight, in the schema's unit."""
        match = self._matches[name]
        low, high = np.array([match.channel.min, match.channel.max]) * match.scale + match.offset
        return float(low), float(high)

    @cached_property
    def airborne(self) -> list[StoredChannel]:
        """The derived state, if the flight has it."""
        return [c for c in self.flight.channels.values() if c.states and c.tag == "airborne"][:1]

    def grounded(self, steps: range) -> NDArray[np.bool_]:
        """Where the aircraft is known to be on the ground."""
        values = self.flight.reader.aligned(self.airborne, steps, self.schema.rate)[0]
        return np.asarray((values == 0).any(axis=0))

    def read(self, inputs: Inputs, steps: range) -> Block:
        rate = self.schema.rate
        time = grid(steps, rate)
        values, spread, slowness = self._aligned(inputs, steps)
        native = {channel.name for channel in inputs.native if self._is_readable(channel, inputs)}

        def stamped(name: str) -> Stamped:
            return self._native(name, time) if name in native else (time[:0], time[:0])

        return Block(
            time,
            1 / rate,
            channels=inputs.channels,
            values=values,
            spread=spread,
            slowness=slowness,
            cameras={name: self._camera(name, time) for name in inputs.cameras},
            native=Samples(inputs.native, stamped if inputs.lazy else cache(stamped)),
            grounded=self.grounded(steps),
            unplaced=self.schema.unplaced,
            flight_names=(self.flight.name, self.flight.origin.name),
        )

    def _aligned(self, inputs: Inputs, steps: range) -> tuple[Floats, Floats, Floats]:
        """Values and spreads, (time, channel), and each channel's slowness."""
        columns = [i for i, c in enumerate(inputs.channels) if self._is_readable(c, inputs)]
        matches = [self._matches[inputs.channels[i].name] for i in columns]
        stored = self.flight.reader.aligned([it.channel for it in matches], steps, self.schema.rate)
        values, spread = (np.ascontiguousarray(table.T) for table in stored)
        if len(columns) < len(inputs.channels):
            values, spread = np.full((2, len(steps), len(inputs.channels)), np.nan)
            values[:, columns], spread[:, columns] = stored[0].T, stored[1].T
        slowness = np.ones(len(inputs.channels))
        slowness[columns] = [match.slowness for match in matches]
        for column, match in zip(columns, matches, strict=True):
            if (match.scale, match.offset) != (1.0, 0.0):
                values[:, column] = values[:, column] * match.scale + match.offset
                spread[:, column] *= abs(match.scale)
        return values, spread, slowness

    def _is_readable(self, channel: Channel, inputs: Inputs) -> bool:
        match = self._matches.get(channel.name)
        return match is not None and not (inputs.timed and match.channel.source in self.unplaced)

    def _match(self, wanted: Channel, name: str | None) -> None:
        own = self.flight.channels.get(name or "")
        if own is None or (own.kind == "text") != (wanted.kind == "text"):
            self.absent[wanted.name] = "this flight does not have it"
            return
        if own.source in self.unplaced and wanted.source not in self.schema.unplaced:
            self.absent[wanted.name] = f"the clock of {own.source} is assumed"
            return
        changes = [] if own.name == wanted.name else [f"read from {own.name}"]
        try:
            scale, offset = conversion(own.unit or wanted.unit, wanted.unit or own.unit)
        except ValueError:
            self.absent[wanted.name] = f"its unit {own.unit} cannot be converted to {wanted.unit}"
            return
        if (scale, offset) != (1.0, 0.0):
            changes.append(f"converted from {own.unit} to {wanted.unit}")
        elif bool(own.unit) != bool(wanted.unit):
            changes.append(f"taken to be in {own.unit or wanted.unit} here and in the baseline")
        usual = self.schema.periods[wanted.name]
        slowness = own.period / usual if usual else 1.0
        slower = f"sampled {slowness:.2g} times more slowly than in the baseline"
        if own.period > _TOO_SLOW * max(usual, 1 / self.schema.rate):
            self.absent[wanted.name] = f"it is {slower}"
            return
        if slowness > _JITTER:
            changes.append(f"{slower}, so judged less strictly")
        slowness = float(np.clip(slowness, 1, _TOO_SLOW))
        if changes:
            self.adaptations[wanted.name] = ", ".join(changes)
        self._matches[wanted.name] = _Match(own, scale, offset, slowness)

    def _camera(self, name: str, time: Floats) -> Camera:
        source = self.flight.sources.get(self.cameras.get(name, ""))
        if source is None or source.footage is None:
            return Camera(np.empty(0), np.empty((0, 1, 1, 3), np.uint8), np.full(len(time), -1))
        age = max_age(source.footage.period, self.schema.rate)
        stamps, images = self.flight.reader.frames(source, time[0] - age, time[-1])
        index, fresh = latest(stamps, time, age)
        return Camera(stamps, images, np.where(fresh, index, -1))

    def _native(self, name: str, time: Floats) -> tuple[Floats, NDArray[Any]]:
        match = self._matches[name]
        start = time[0] - 1 / self.schema.rate + 1e-9
        stamps, values = self.flight.reader.native(match.channel, start, time[-1])
        unchanged = (match.scale, match.offset) == (1.0, 0.0)
        return stamps, values if unchanged else values * match.scale + match.offset


@dataclass(frozen=True)
class Span:
    """A stretch of one flight."""

    source: Viewable
    steps: range
    floor: int = 0  # the earliest step that may serve as history
    label: str = NOMINAL
    recording: str = ""
    fault_ahead: float = np.inf  # as in a `Block`
    followed_until: float = np.inf
    extent: tuple[float, float] = (0.0, 0.0)
    lasting: bool = False

    @property
    def view(self) -> View:
        return self.source.open()

    def blocks(self, seconds: float) -> Sequence[Span]:
        """Shorter for a wide log, whose tables would otherwise fill the memory."""
        schema = self.source.schema
        most = max(_FEWEST_STEPS, _MOST_VALUES // max(1, len(schema.channels)))
        return self.pieces(max(1, min(round(seconds * schema.rate), most)))

    def pieces(self, length: int) -> Sequence[Span]:
        starts = range(0, len(self.steps), length)
        return [replace(self, steps=self.steps[at : at + length]) for at in starts]
