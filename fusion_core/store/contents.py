"""A store's table of contents, which is kept in the attributes of its root group."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, TypeAdapter

from ..documents import STORE, well_formed
from ..flight.meaning import Channel
from ..plugin.adapter import SourceKind

DERIVED = "derived"  # the stream, and the group, of channels that were computed from the others
LONGEST_DAYS = 7

# Someone else's store is held to these, so that it names no place outside it and no endless size.
Inside = Annotated[str, Field(pattern=r"^[\w-][\w.-]*(/[\w-][\w.-]*)*$")]
TypeName = Annotated[str, Field(pattern=r"^(text|bool|(float|u?int)(8|16|32|64))$")]


@dataclass(frozen=True, kw_only=True)
class StoredChannel(Channel):
    array: Inside  # the path of the (channel, time) array that holds it
    row: Annotated[int, Field(ge=0)]
    dtype: TypeName  # the type that the adapter gave
    invalid: tuple[int | float, ...]
    samples: int
    min: float | None
    max: float | None
    period: float  # the usual seconds between samples; 0 when there is only one


@dataclass(frozen=True)
class Stream:
    name: str
    group: Inside
    channels: tuple[StoredChannel, ...]


@dataclass(frozen=True)
class Footage:
    group: Inside
    frames: int
    period: float


@dataclass(frozen=True)
class File:
    path: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Clock:
    """The mapping from a source's own time to flight time."""

    method: str
    origin: float  # the source's time at flight time 0
    uncertainty: float | None = None
    drift_ppm: float = 0.0

    def to_flight_time(self, time: NDArray[Any]) -> NDArray[np.float64]:
        # Unix times carry rounding noise below a microsecond, which must not cross grid points.
        decimals = 9 if abs(self.origin) < 1e6 else 6
        elapsed = (time - self.origin) * (1 + self.drift_ppm * 1e-6)
        return np.asarray(elapsed.round(decimals), np.float64)


@dataclass(frozen=True)
class Source:
    name: str
    kind: SourceKind
    format: str
    files: tuple[File, ...]
    clock: Clock
    start: float  # the flight time of its first and last samples, strays aside
    end: float
    streams: tuple[Stream, ...] = ()
    footage: Footage | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # from flight.toml
    metadata: dict[str, Any] = field(default_factory=dict)  # from the file
    own_tracks: tuple[str, ...] = ()  # of a radar: the streams that are our aircraft
    # By what was lost ("end", "records" or "files"), the first notice of it.
    losses: dict[str, str] = field(default_factory=dict)

    @property
    def channels(self) -> list[StoredChannel]:
        return [channel for stream in self.streams for channel in stream.channels]


@dataclass(frozen=True)
class TestPoint:
    name: str
    start: float  # in flight time
    end: float

    def rows(self, time: NDArray[Any]) -> slice:
        """Of stamps in order, those from its start to its end."""
        return slice(np.searchsorted(time, self.start), np.searchsorted(time, self.end, "right"))


@dataclass(frozen=True)
class Contents:
    written_by: str
    duration: Annotated[float, Field(le=LONGEST_DAYS * 86400)]
    utc_start: str | None
    rate: Annotated[float, Field(gt=0, le=10)]  # of the aligned view, in Hz
    sources: tuple[Source, ...]
    warnings: tuple[str, ...]
    arrays: dict[str, int] = field(default_factory=dict)  # by path, each zarr.json's CRC-32
    test_points: tuple[TestPoint, ...] = ()
    aircraft: dict[str, Any] = field(default_factory=dict)  # from flight.toml
    # As declared there, by quantity. The channels under "" are declared to have none.
    siblings: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def reference(self) -> Source:
        return next(source for source in self.sources if source.clock.method == "reference")

    @staticmethod
    def read(store: Path) -> Contents:
        with well_formed(store / STORE.filename):
            contents = _JSON.validate_python(STORE.read(store))
            if not any(source.clock.method == "reference" for source in contents.sources):
                raise ValueError("no source is the reference")
            return contents

    def sealed(self) -> dict[str, Any]:
        return STORE.seal(_JSON.dump_python(self, mode="json"))


_JSON = TypeAdapter(Contents)
