"""Running one source's adapter and storing all that it yields."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from .. import progress
from ..clock.sharing import FileClock, check_shared
from ..clock.span import recording_span
from ..errors import InputError, suggest
from ..plugin.adapter import Adapter, Batch, Frames, Notice, Reading, SourceFacts, SourceKind
from ..plugin.options import options_of, resolve_options
from ..store.arrays import Arrays
from ..store.contents import Clock, File, Source
from ..store.native import FootageWriter, StreamWriter
from .annotation import Annotator
from .discovery import SourcePlan
from .folders import stem
from .manifest import SourceEntry
from .motion import MotionMeter

T = TypeVar("T")

_TELEMETRY_LEAD = 1.0  # seconds by which a camera's sensors may start before its first frame


@dataclass(frozen=True, eq=False)
class Recorded:
    """A source that is in the store, but still counts time from its own first sample."""

    source: Source
    facts: SourceFacts
    began: float


def configured(plugin: type[T], source: str, entry: SourceEntry, manifest: Path) -> T:
    """An adapter or a live source, with the options that flight.toml gives it."""
    where = f"{manifest}, [sources.{source}]"
    known = {*SourceEntry.model_fields, *options_of(cast(type, plugin)).model_fields}
    for key in entry.options.keys() - known:
        raise InputError(where, f"unknown key {key!r}. {suggest(key, known)}")
    return plugin(**resolve_options(plugin, entry.options, where, manifest.parent))


class Intake:
    def __init__(self, arrays: Arrays, where: Path, annotator: Annotator) -> None:
        self.warnings: list[str] = []
        self._arrays, self._where, self._annotator = arrays, where, annotator
        self._groups: set[str] = set()

    def read(self, plan: SourcePlan) -> Iterator[Recorded]:
        adapter = configured(plan.adapter, plan.name, plan.entry, self._where)
        parts: dict[str, _Part] = {}
        for file in plan.files:
            try:
                self._read_file(adapter, file, plan, parts)
            except (InputError, OSError):
                raise
            except Exception as error:
                raise InputError(file, f"cannot be read as {adapter.name}: {error}") from error
        parts = {key: part for key, part in parts.items() if part.streams or part.footage}
        if not parts:
            raise InputError(plan.files[0], "holds no samples.")
        files = tuple(_provenance(file) for file in plan.files)
        for part in parts.values():
            yield self._finish(part, plan, files)

    def _read_file(
        self, adapter: Adapter, file: Path, plan: SourcePlan, parts: dict[str, _Part]
    ) -> None:
        # A lone file's name differs from flight to flight, so it never names a stream.
        unnamed = stem(file) if len(plan.files) > 1 else "data"
        with progress.task(f"Reading {file.name}") as advance:
            for reading in adapter.read(file):
                name = f"{plan.name}_{reading.part}" if reading.part else plan.name
                part = parts.setdefault(name, _Part(name, adapter.kind))
                self._take(reading, part, file, unnamed)
                if reading.progress is not None:
                    advance(reading.progress)

    def _take(self, reading: Reading, part: _Part, file: Path, unnamed: str) -> None:
        match reading:
            case Notice():
                self.warnings.append(f"{file.name}: {reading.text}")
            case SourceFacts():
                part.facts.append(reading)
                part.clock(file).learn(reading)
            case Batch() if len(reading.time):
                name = (reading.stream or unnamed).replace("/", ".")
                reading = self._annotator.annotated(reading, f"{part.name}/{name}")
                if name not in part.streams:
                    part.group = part.group or self._new_group("native", part.name)
                    group = self._new_group(part.group, name)
                    part.streams[name] = StreamWriter(self._arrays, part.name, name, group, reading)
                part.follow(name, file, reading.time)
                part.streams[name].append(reading)
            case Frames() if len(reading.time):
                part.footage = part.footage or FootageWriter(
                    self._arrays, self._new_group("frames", part.name), reading
                )
                part.follow("frames", file, reading.time)
                part.footage.append(reading)
                for motion in part.meter.found_in(reading):
                    self._take(motion, part, file, unnamed)

    def _new_group(self, parent: str, name: str) -> str:
        """Names come from users' files, so they are made safe and unique on any file system."""
        safe = f"{parent}/{re.sub(r'[^A-Za-z0-9-]+', '_', name)[:80]}"
        spellings = chain([safe], (f"{safe}-{copy}" for copy in count(2)))
        group = next(each for each in spellings if each.lower() not in self._groups)
        self._groups.add(group.lower())
        return group

    def _finish(self, part: _Part, plan: SourcePlan, files: tuple[File, ...]) -> Recorded:
        self.warnings += check_shared(list(part.clocks.values()))
        finished = [writer.finish() for writer in part.streams.values()]
        footage, frame_times = part.footage.finish() if part.footage else (None, np.empty(0))
        facts = part.merged_facts()
        stamps = [frame_times, *(time for _, time in finished)]
        try:
            span = recording_span(stamps, facts.began)
        except ValueError as error:
            raise InputError(plan.files[0], f"{error}.") from error
        stale = span.stale
        if stale and footage:
            stale = sum(int((time <= span.first - _TELEMETRY_LEAD).sum()) for time in stamps)
        for number, when in ((span.strays, "far outside"), (stale, "before the start of")):
            if number:
                self.warnings.append(
                    f"{part.name}: {number:,} sample{'s' * (number > 1)} stamped {when} the "
                    "recording: kept, but not counted in its span."
                )
        if (track := plan.entry.track) and track not in part.streams:
            self.warnings.append(
                f"{part.name}: it has no track {track!r}. {suggest(track, part.streams)}"
            )
        last = span.last if facts.ended is None or span.strays else max(span.last, facts.ended)
        source = Source(
            part.name,
            facts.kind or part.kind,
            plan.adapter.name,
            files,
            Clock("assumed", span.first),
            0.0,
            last - span.first,
            tuple(stream for stream, _ in finished),
            footage,
            plan.entry.model_dump(exclude_none=True),
            dict(facts.metadata),
        )
        began = span.first if facts.began is None else min(facts.began, span.first)
        return Recorded(source, facts, began)


@dataclass
class _Part:
    """One source while its files are being read."""

    name: str
    kind: SourceKind
    group: str = ""
    streams: dict[str, StreamWriter] = field(default_factory=dict)
    footage: FootageWriter | None = None
    meter: MotionMeter = field(default_factory=MotionMeter)
    facts: list[SourceFacts] = field(default_factory=list)
    reached: dict[str, tuple[Path, float]] = field(default_factory=dict)
    clocks: dict[Path, FileClock] = field(default_factory=dict)

    def clock(self, file: Path) -> FileClock:
        return self.clocks.setdefault(file, FileClock(file))

    def follow(self, stream: str, file: Path, time: Any) -> None:
        """A later file may continue a stream, but two recordings must not be shuffled together."""
        earlier, end = self.reached.get(stream, (file, -np.inf))
        if earlier != file and time[0] < end:
            raise InputError(
                file,
                f"overlaps {earlier.name} in time, so the two cannot be one source. "
                "Give each its own source in flight.toml.",
            )
        self.reached[stream] = file, time[-1]
        self.clock(file).cover(time)

    def merged_facts(self) -> SourceFacts:
        merged = SourceFacts()
        for facts in self.facts:
            merged = replace(
                merged,
                kind=merged.kind or facts.kind,
                began=facts.began if merged.began is None else merged.began,
                ended=merged.ended if facts.ended is None else facts.ended,
                utc=facts.utc if merged.utc is None else merged.utc,
                time_of_day=merged.time_of_day or facts.time_of_day,
                metadata={**merged.metadata, **facts.metadata},
            )
        return merged


def _provenance(path: Path) -> File:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return File(str(path.resolve()), path.stat().st_size, digest)
