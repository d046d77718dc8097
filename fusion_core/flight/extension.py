"""Derived channels, kept beside a flight's own as the reference's stream `derived`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..plugin.block import Derived, Floats
from ..store.aligned import ALIGNED_CHUNK
from ..store.arrays import Arrays
from ..store.contents import DERIVED, Contents, Source, StoredChannel, Stream
from ..store.resample import grid
from ..store.sealing import seal

_TIME, _TABLE = f"{DERIVED}/time", f"{DERIVED}/float64"


@dataclass(frozen=True)
class Extension:
    """They lie on the aligned view's steps, and stay in memory until a result is saved."""

    derived: Derived
    contents: Contents  # the store's, with the stream added
    arrays: dict[str, Floats]

    @staticmethod
    def of(stored: Contents, derived: Derived) -> Extension:
        home = stored.reference
        channels = derived_channels(home, derived, _TABLE, stored.rate)
        streams = [stream for stream in home.streams if stream.group != DERIVED]
        streams += [Stream(DERIVED, DERIVED, tuple(channels))] * bool(channels)
        sources = [replace(s, streams=tuple(streams)) if s is home else s for s in stored.sources]
        time = home.clock.origin + grid(range(len(derived.values)), stored.rate)
        arrays = {_TIME: time, _TABLE: np.ascontiguousarray(derived.values.T)}
        return Extension(derived, replace(stored, sources=tuple(sources)), arrays)

    def write(self, store: Path) -> None:
        """Add the stream to a copy of the store."""
        arrays, channels = Arrays(store), self.derived.channels
        about = {
            "channels": [c.name for c in channels],
            "channel_units": [c.unit for c in channels],
        }
        if channels:
            arrays.write(_TIME, ["time"], self.arrays[_TIME], attributes={"units": "s"})
            dimensions = ["float64_channel", "time"]
            arrays.write(_TABLE, dimensions, self.arrays[_TABLE], ALIGNED_CHUNK, about)
        seal(arrays, self.contents)


def derived_channels(
    home: Source, derived: Derived, array: str, rate: float
) -> list[StoredChannel]:
    channels = []
    for row, (channel, values) in enumerate(zip(derived.channels, derived.values.T, strict=True)):
        known = values[np.isfinite(values)]
        channels.append(
            StoredChannel(
                **vars(replace(channel, name=f"{home.name}/{DERIVED}/{channel.name}")),
                array=array,
                row=row,
                dtype="float64",
                invalid=(),
                samples=len(known),
                min=float(known.min()) if len(known) else None,
                max=float(known.max()) if len(known) else None,
                period=1 / rate,
            )
        )
    return channels
