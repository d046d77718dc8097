"""The adapter: each channel goes to the reader for its type."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fusion_core as fc

from ...recorder.records import groups
from ..decoder import RAW_HINT, Decoder, listed
from ..parameter_table import read_parameters
from ..parameters import Parameter
from . import buses, measurements, pcm, sampled
from .channel import Channel
from .clock import TIME_TYPES, Clock, read_clock
from .packets import Recording, begins_a_recording, scan
from .tmats import Attributes, Setup, Unreadable
from .video import read_camera


class _Reader(NamedTuple):
    name: str
    definitions: Callable[[Setup, Attributes], Iterable[measurements.Definition]]
    read: Callable[[Channel, Decoder], Iterator[fc.Batch]]


_READERS = {
    0x09: _Reader("pcm", measurements.in_pcm, pcm.read_pcm),
    0x19: _Reader("1553", measurements.on_buses, buses.read_1553),
    0x21: _Reader("analog", measurements.in_analog, sampled.read_analog),
    0x29: _Reader("discrete", measurements.in_discretes, sampled.read_discretes),
    0x38: _Reader("429", measurements.on_buses, buses.read_429),
}
_SETUP, _INDEX = 0x01, 0x03
_WORDS = (0x09, 0x19, 0x38)  # the types that mean little without definitions
_VIDEO_TYPES = (0x40, 0x41, 0x42)
_FAMILIES = (
    *("computer-generated", "PCM", "time", "MIL-STD-1553", "analog", "discrete", "message"),
    *("ARINC 429", "video", "image", "UART", "IEEE 1394", "parallel", "Ethernet", "TSPI"),
    "CAN or Fibre Channel",
)


class Chapter10(fc.Adapter):
    """IRIG 106 Chapter 10: PCM, analog, discretes, MIL-STD-1553, ARINC 429 and video."""

    name = "chapter10"
    kind = "recorder"
    suffixes = (".c10", ".ch10", ".ch11")

    def __init__(
        self,
        parameters: Path | None = None,
        tmats: Path | None = None,
        year: int | None = None,
        channels: list[int] | None = None,
        raw_words: bool = False,
        frame_rate: float = 5.0,
    ) -> None:
        self.parameters = parameters
        self.tmats = tmats
        self.year = year
        self.channels = channels
        self.raw_words = raw_words
        self.frame_rate = frame_rate

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return begins_a_recording(head)

    def read(self, path: Path) -> Iterator[fc.Reading]:
        if self.year is not None and not 1990 <= self.year <= 2200:
            raise fc.InputError(path, f"year must be from 1990 to 2200, not {self.year}.")
        table, notices = read_parameters(self.parameters) if self.parameters else ([], [])
        yield from map(fc.Notice, notices)
        with path.open("rb") as file:
            if not len((recording := scan(file)).offsets):
                raise fc.InputError(path, "it holds no whole Chapter 10 packet.")
            yield from self._read_channels(path, recording, table)

    def _read_channels(
        self, path: Path, recording: Recording, table: list[Parameter]
    ) -> Iterator[fc.Reading]:
        setup = self._setup(recording)
        clock = read_clock(recording, self.year, setup.dated())
        yield replace(clock.facts, metadata=_identity(setup))
        yield from recording.losses.notices("packet")
        yield from map(fc.Notice, clock.notices)
        stated = fc.Column("time_of_day", clock.stated, "s", tag="clock")
        yield fc.Batch("time", clock.time[clock.marks], [stated])

        headers, unread, done = recording.headers, Counter[int](), 0
        found = dict(groups(headers["channel"].astype(np.int32) << 8 | headers["type"]))
        assigned = self._assigned(table, {key >> 8 for key in found if key & 0xFF in _READERS})
        for key, indices in found.items():
            number, kind = divmod(key, 256)
            if kind in (_SETUP, _INDEX, *TIME_TYPES) or number not in (self.channels or [number]):
                continue
            if kind not in (*_READERS, *_VIDEO_TYPES):
                unread[kind] += len(indices)
                continue
            name = f"{_READERS[kind].name if kind in _READERS else 'video'}_{number}"
            channel = Channel(name, number, setup, recording, indices, clock.time)
            if kind in _READERS:
                readings = self._decode(channel, _READERS[kind], assigned.pop(number, []))
            else:
                readings = self._film(channel, path, clock)
            yield from _reported(channel, readings, done)
            done += channel.bytes_read
        if not table and not setup.has_conversions and any(k & 0xFF in _WORDS for k in found):
            yield fc.Notice(f"its setup record gives no units, so its words are raw. {RAW_HINT}")
        if unread:
            kinds = (f"{n:,} {_family(kind)} (0x{kind:02X})" for kind, n in sorted(unread.items()))
            yield fc.Notice(f"packets of these types were not read: {', '.join(kinds)}.")
        if absent := sorted({*assigned, *(self.channels or [])} - {key >> 8 for key in found}):
            yield fc.Notice(f"it has no channel {listed([str(number) for number in absent])}.")

    def _setup(self, recording: Recording) -> Setup:
        """A file of the user's replaces the recording's own, attribute by attribute."""
        records = recording.bodies(np.flatnonzero(recording.headers["type"] == _SETUP))
        own = b"".join(body[4:] for _, body, _ in records)
        try:
            given = self.tmats.read_bytes() if self.tmats else b""
        except OSError as error:
            raise fc.InputError(self.tmats, f"cannot be read: {error.strerror}.") from error
        if self.tmats and not re.search(rb"\\[\w-]+ *:", given):
            raise fc.InputError(self.tmats, "it is not ASCII TMATS, such as  G\\PN:name;")
        return Setup((given + b";" + own).decode(errors="replace"))

    def _assigned(self, table: list[Parameter], present: set[int]) -> dict[int, list[Parameter]]:
        assigned = defaultdict(list)
        present &= set(self.channels or present)
        for parameter in table:
            if parameter.channel is None and len(present) != 1:
                raise fc.InputError(
                    self.parameters,
                    f"{parameter.name}: give its channel ID in a column called channel. "
                    f"The recording has {listed([str(n) for n in sorted(present)]) or 'none'}.",
                )
            assigned[min(present) if parameter.channel is None else parameter.channel].append(
                parameter
            )
        return assigned

    def _decode(
        self, channel: Channel, reader: _Reader, table: list[Parameter]
    ) -> Iterator[fc.Reading]:
        definitions = reader.definitions(channel.setup, channel.attributes)
        parameters, notices = measurements.merged(channel.setup, definitions, table)
        decoder = Decoder(parameters, self.raw_words)
        yield from reader.read(channel, decoder)
        yield from (fc.Notice(f"{channel.name}: {it}") for it in [*notices, *decoder.absences()])

    def _film(self, channel: Channel, path: Path, clock: Clock) -> Iterator[fc.Reading]:
        for reading in read_camera(channel, path, self.frame_rate):
            yield replace(reading, part=channel.name)
        yield replace(clock.facts, part=channel.name)


def _reported(channel: Channel, readings: Iterable[fc.Reading], done: int) -> Iterator[fc.Reading]:
    """A channel's readings, with the progress through the file and what was lost."""
    shown = 0
    try:
        for reading in readings:
            if channel.bytes_read > shown:
                shown = channel.bytes_read
                reading = replace(reading, progress=(done + shown) / channel.recording.size)
            yield reading
    except Unreadable as error:
        yield fc.Notice(f"{channel.name} was not read: {error}.", lost="records" if shown else None)
    if lost := [f"{count:,} {cause}" for cause, count in channel.lost.items() if count]:
        yield fc.Notice(f"{channel.name} lost data to {', '.join(lost)}.", lost="records")


def _identity(setup: Setup) -> dict[str, object]:
    names = {"PN": "program", "TA": "test_item", "TN": "test_number", "106": "irig_106_edition"}
    info = {name: text for code, name in names.items() if (text := setup.general.text(code))}
    sources = (it for group in setup.recorders for it in group.each("TK1"))
    return {"info": info, "channels": {it.text("TK1"): it.text("DSI") for it in sources}}


def _family(kind: int) -> str:
    return _FAMILIES[kind >> 3] if kind >> 3 < len(_FAMILIES) else "unknown"
