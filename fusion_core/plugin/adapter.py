"""Adapters and live sources: plugins that turn a file or a feed into samples and frames."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

from numpy.typing import NDArray

from ..errors import InputError

SourceKind = Literal["recorder", "video", "radar"]
ChannelKind = Literal["continuous", "angle", "discrete", "text"]
# Side by side in a flight's folder, in a subfolder of it, or named as one source by the user.
Found = Literal["loose", "folder", "named"]
# Called whenever nothing new has come. It waits a moment, and gives False once the watch is over.
Pause = Callable[[], bool]


@dataclass(frozen=True)
class Column:
    """One channel's values in a batch. NaN, or "" in text, is no sample."""

    name: str
    values: NDArray[Any]
    unit: str = ""
    kind: ChannelKind | None = None  # left out: inferred from the name, unit and values
    tag: str | None = None  # left out: inferred from the name and unit; "" for none
    invalid: tuple[float, ...] = ()  # codes that mean "no value": stored, but masked when read
    limits: tuple[float, float] | None = None  # of an actuator's travel or a sensor's range


@dataclass(frozen=True)
class Reading:
    """Anything that an adapter yields."""

    _: KW_ONLY
    part: str = ""  # names a further source in the same file, such as embedded video
    progress: float | None = None  # the share of the file read so far


@dataclass(frozen=True)
class Batch(Reading):
    """Samples of one stream. Its later batches bring the same columns, of the same types."""

    stream: str  # "" for a file's only stream, which the engine then names
    time: NDArray[Any]  # seconds on the source's own clock; may repeat or be out of order
    columns: Sequence[Column]


@dataclass(frozen=True)
class Frames(Reading):
    """Small upright pictures from one camera, all of one size, in time order."""

    time: NDArray[Any]
    images: NDArray[Any]  # uint8 RGB, (n, height, width, 3)


@dataclass(frozen=True)
class Notice(Reading):
    """Something the user should know about the file, such as a record that was cut short."""

    text: str  # the engine puts the file's name in front
    # What was recorded and cannot be read: the file's "end", or damaged "records" within it.
    # Either rules out `nominal`, unless it is usual in the baseline.
    lost: Literal["end", "records"] | None = None


@dataclass(frozen=True)
class SourceFacts(Reading):
    """What the file says about its source. Yield it at any point, or not at all."""

    kind: SourceKind | None = None  # left out: the adapter's kind
    began: float | None = None  # when recording began; samples stamped earlier are stale
    ended: float | None = None  # when it ended, if that is after the last sample yielded
    utc: float | None = None  # Unix time at which the source's clock read 0
    time_of_day: bool = False  # the clock counts from midnight UTC of an unknown day
    metadata: Mapping[str, Any] = field(default_factory=dict)  # JSON values


class Adapter(ABC):
    """Reads one file format. The parameters of `__init__` are its keys in flight.toml."""

    name: ClassVar[str]
    kind: ClassVar[SourceKind]
    # A file with one of these endings is flight data: failing to read it is an error.
    suffixes: ClassVar[tuple[str, ...]] = ()
    # A generic adapter gets only the files that no other claims, and its files that lie side by
    # side are the streams of one source.
    generic: ClassVar[bool] = False
    # The adapters that it takes precedence over, where both recognise a file.
    replaces: ClassVar[tuple[str, ...]] = ()

    @classmethod
    @abstractmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        """Whether the file is in this format. `head` is its first 64 KiB."""

    @classmethod
    def group(cls, files: Sequence[Path], found: Found) -> list[list[Path]]:
        """Sort its files into sources. One instance reads each source's files, in this order.

        It may add a file that belongs with another, and leave out one that is no flight data.
        Files that the user named are one source, whatever groups they are put in.
        """
        return [list(files)] if cls.generic or found != "loose" else [[file] for file in files]

    @abstractmethod
    def read(self, path: Path) -> Iterator[Reading]:
        """Yield the file's contents, or raise `InputError`."""

    def follow(self, path: Path, pause: Pause) -> Iterator[Reading]:
        """The same from a file that is still being written, until `pause()` gives False."""
        raise InputError(
            path, f"a growing {self.name} file cannot be followed. If it is whole, add --replay 1."
        )


class LiveSource(ABC):
    """Receives one kind of feed for `watch`, whose address is written `NAME://ADDRESS`.

    It has a thread to itself. The parameters of `__init__` are its keys in flight.toml.
    """

    name: ClassVar[str]
    kind: ClassVar[SourceKind]

    @abstractmethod
    def listen(self, address: str, pause: Pause) -> Iterator[Reading]:
        """Yield what arrives, as an adapter would, until it ends or `pause()` gives False.

        `SourceFacts` that tell its clock must come before its first samples.
        """
