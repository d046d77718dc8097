"""What has arrived so far, offered to the engine as a flight."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..engine.view import Schema
from ..flight.extension import derived_channels
from ..flight.flight import Flight
from ..plugin.adapter import Batch, Frames
from ..plugin.block import Derived, Floats
from ..plugin.samples import usual_period
from ..store.contents import DERIVED, Contents, Footage, Source, StoredChannel, Stream
from .streams import LearnedStream, LiveStream, has_drifted
from .window import Recent, Window


class Holdings:
    """`about` holds what is known of the flight beforehand. Its streams' descriptions stand."""

    def __init__(self, name: str, about: Contents, schema: Schema) -> None:
        self.name, self.rate, self.window = name, about.rate, Window()
        self.now = 0.0  # the flight time that is being judged
        self.sources: dict[str, Source] = {source.name: source for source in about.sources}
        self.is_changed = True  # so that the flights which it gave before are out of date
        self._about, self._schema = about, schema
        self._derived: dict[int, Recent] = {}  # by supplier
        self._streams = {
            (source.name, stream.name): LiveStream(self.window, stream.channels)
            for source in about.sources
            for stream in source.streams
        }

    def admit(self, source: Source) -> None:
        self.sources[source.name], self.is_changed = source, True

    def add(self, source: str, reading: Batch | Frames) -> None:
        """Its stamps are in flight time."""
        if isinstance(reading, Frames):
            return self._add_frames(self.sources[source], reading)
        if (key := (source, reading.stream)) not in self._streams:
            self._streams[key] = LearnedStream(self.window, source, reading, self._schema)
        self.is_changed |= self._streams[key].add(reading)

    def add_derived(self, supplier: int, time: Floats, derived: Derived) -> bool:
        """Whether the supplier's channels are other than they were."""
        table, array = self._derived.get(supplier), f"{DERIVED} {supplier}"
        held = [channel.name.split("/", 2)[2] for channel in table.channels] if table else []
        if is_other := table is None or held != derived.names:
            table = Recent((len(derived.channels),), float)
            home = next(s for s in self.sources.values() if s.clock.method == "reference")
            channels = derived_channels(home, derived, array, self.rate)
            table.describe([replace(channel, samples=1) for channel in channels])
            self._derived[supplier] = self.window.tables[array] = table
        self._derived[supplier].add(time, derived.values)
        return is_other

    def flight(self, suppliers: int) -> Flight:
        """With the channels of the first so many suppliers."""
        tables = [self._derived[number] for number in sorted(self._derived) if number < suppliers]
        derived: Sequence[StoredChannel] = [c for table in tables for c in table.channels]
        sources = []
        for source in self.sources.values():
            streams = [
                Stream(name, name, stream.channels)
                for (owner, name), stream in self._streams.items()
                if owner == source.name
            ]
            if source.clock.method == "reference":
                streams.append(Stream(DERIVED, DERIVED, tuple(derived)))
            sources.append(replace(source, streams=tuple(streams)))
        return _Present(self, replace(self._about, sources=tuple(sources)))

    def _add_frames(self, source: Source, frames: Frames) -> None:
        footage = source.footage or Footage(f"frames {source.name}", 0, 0.0)
        if footage.group not in self.window.tables:
            self.window.tables[footage.group] = Recent(frames.images.shape[1:], np.uint8, "C")
        (table := self.window.tables[footage.group]).add(frames.time, frames.images)
        if not footage.frames:  # so it was not described beforehand
            period = usual_period(table.time.rows[-100:])
            if source.footage is None or has_drifted(footage.period, period):
                self.admit(replace(source, footage=replace(footage, period=period)))


class _Present(Flight):
    """A flight with no store, which lasts until now."""

    def __init__(self, holdings: Holdings, contents: Contents) -> None:
        self.name, self.origin, self.contents = holdings.name, Path(holdings.name), contents
        self.sources = {source.name: source for source in contents.sources}
        self.channels = {c.name: c for source in contents.sources for c in source.channels}
        self.reader, self.failures, self._holdings = holdings.window, {}, holdings

    @property
    def duration(self) -> float:  # type: ignore[override]
        return self._holdings.now
