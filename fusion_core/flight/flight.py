"""A flight: one sortie's sources on one clock, backed by a store."""

from __future__ import annotations

import shutil
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..digests import joint_digest
from ..errors import suggest
from ..locations import copy_folder
from ..store.contents import DERIVED, Contents, StoredChannel

if TYPE_CHECKING:
    import xarray

    from ..plugin.block import Derived
    from ..store.arrays import Arrays
    from ..store.reader import StoreReader
    from .extension import Extension


class Flight:
    def __init__(
        self, store: Path, name: str, origin: Path, extension: Extension | None = None
    ) -> None:
        self.store = store
        self.name = name
        self.origin = origin  # the path that the user gave
        self.contents = extension.contents if extension else Contents.read(store)
        self.failures: dict[str, str] = {}  # derivers that broke on it
        self.is_temporary = False  # its store goes when it does
        self._extension = extension
        self._basis: Flight | None = None  # whose temporary store must outlive this flight
        self.duration = self.contents.duration
        self.sources = {source.name: source for source in self.contents.sources}
        self.channels = {c.name: c for source in self.contents.sources for c in source.channels}

    def __repr__(self) -> str:
        return f"<Flight {self.name}: {self.duration:.1f} s of {', '.join(self.sources)}>"

    def _repr_html_(self) -> str:
        from ..notebook.views import flight_html

        return flight_html(self)

    @cached_property
    def arrays(self) -> Arrays:
        from ..store.arrays import Arrays

        in_memory = self._extension.arrays if self._extension else None
        return Arrays(self.store, self.contents.arrays, in_memory)

    @cached_property
    def reader(self) -> StoreReader:
        from ..store.reader import StoreReader

        return StoreReader(self.arrays, self.contents)

    def with_derived(self, more: Derived | None) -> Flight:
        """A flight with further derived channels or, given None, with none at all."""
        import numpy as np

        from ..plugin.block import Derived
        from .extension import Extension

        if more and self._extension and (earlier := self._extension.derived).channels:
            values = np.hstack([earlier.values, more.values])
            more = Derived([*earlier.channels, *more.channels], values)
        extension = Extension.of(self.contents, more or Derived((), np.empty((0, 0))))
        extended = Flight(self.store, self.name, self.origin, extension)
        extended._basis, extended.is_temporary = self._basis or self, self.is_temporary
        return extended

    def derived(self) -> Derived | None:
        """Its derived channels, as `with_derived` takes them."""
        from ..plugin.block import Derived
        from .meaning import Channel

        streams = [s for s in self.contents.reference.streams if s.group == DERIVED]
        if not (stored := [channel for stream in streams for channel in stream.channels]):
            return None
        prefix = f"{self.contents.reference.name}/{DERIVED}/"
        channels = [
            Channel(c.name.removeprefix(prefix), c.unit, c.kind, c.tag, c.states, c.limits)
            for c in stored
        ]
        return Derived(channels, self.arrays.read(stored[0].array).T)

    def check_store(self) -> None:
        """Read all of it. Otherwise damage is found only in what is asked for."""
        from ..store.reader import array_paths

        for path in array_paths(self.contents):
            self.arrays.check(path)

    def copy_store(self, target: Path) -> None:
        """With its derived channels, which then open like any others."""
        copy_folder(self.store, target)
        if self._extension:
            shutil.rmtree(target / DERIVED, ignore_errors=True)
            self.write_derived(target)

    def write_derived(self, store: Path) -> None:
        """The channels from `with_derived`, and contents that list them with the rest."""
        assert self._extension
        self._extension.write(store)

    def states(self) -> dict[str, list[dict[str, Any]]]:
        """For each derived state, such as `airborne`, its spans: `name`, `start` and `end`."""
        import numpy as np

        found = {}
        for channel in (c for c in self.channels.values() if c.states and c.samples):
            time, values = self.reader.native(channel)
            starts = np.flatnonzero(np.diff(values, prepend=-1))
            edges = pairwise([*time[starts].tolist(), float(time[-1])])
            found[channel.name.rpartition("/")[2]] = [
                {"name": channel.states[int(value)], "start": start, "end": end}
                for value, (start, end) in zip(values[starts], edges, strict=True)
            ]
        return found

    @property
    def unplaced(self) -> set[str]:
        """The sources whose clock is assumed."""
        return {name for name, source in self.sources.items() if source.clock.method == "assumed"}

    @property
    def fingerprint(self) -> str:
        """Equal for flights that were read from the same files, under whatever names."""
        return joint_digest(file.sha256 for it in self.sources.values() for file in it.files)

    def channel(self, name: str) -> xarray.DataArray:
        """A channel's valid samples at their native rate, over flight time."""
        import xarray

        if name not in self.channels:
            raise KeyError(f"{self.name} has no channel {name!r}. {suggest(name, self.channels)}")
        channel = self.channels[name]
        time, values = self.reader.native(channel)
        attributes = {"units": channel.unit, "kind": channel.kind, "tag": channel.tag or ""}
        return xarray.DataArray(values, {"time": time}, "time", name, attributes)

    def info(self) -> dict[str, Any]:
        """What the flight holds, as JSON values."""
        return {
            "flight": self.name,
            "duration": self.duration,
            "utc_start": self.contents.utc_start,
            "rate": self.contents.rate,
            "sources": [
                {
                    "name": source.name,
                    "kind": source.kind,
                    "format": source.format,
                    "start": source.start,
                    "end": source.end,
                    "clock": vars(source.clock),
                    "own_tracks": list(source.own_tracks),
                    "files": [vars(file) for file in source.files],
                    "frames": source.footage.frames if source.footage else 0,
                    "metadata": source.metadata,
                    "channels": [_summary(channel) for channel in source.channels],
                }
                for source in self.sources.values()
            ],
            "warnings": list(self.contents.warnings),
        }


def _summary(channel: StoredChannel) -> dict[str, Any]:
    keys = ("name", "unit", "kind", "tag", "samples", "min", "max", "period")
    return {key: getattr(channel, key) for key in keys}
