"""Running one source's adapter and storing all that it yields."""

from __future__ import annotations

import re
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from typing import TypeVar, cast

from .. import progress
from ..clock.sharing import check_shared
from ..clock.span import recording_span
from ..digests import file_digest
from ..errors import InputError, suggest
from ..plugin.adapter import Adapter, Batch, Frames, Notice, Reading, SourceFacts
from ..plugin.options import options_of, resolve_options
from ..store.arrays import Arrays
from ..store.contents import Clock, File, Source
from ..store.limits import check_counts
from ..store.writers import FootageWriter, StreamWriter
from .annotation import Annotator
from .discovery import SourcePlan
from .folders import stem
from .manifest import SourceEntry
from .part import Part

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
        self._streams = self._channels = 0
        self._helper: Executor | None = None

    def read(self, plan: SourcePlan) -> list[Recorded]:
        adapter = configured(plan.adapter, plan.name, plan.entry, self._where)
        parts: dict[str, Part] = {}
        # Hashing and packing go on beside the reading. Nothing waits for a hash after an error.
        hasher = ThreadPoolExecutor(1)
        with ExitStack() as stack:
            stack.callback(hasher.shutdown, wait=False, cancel_futures=True)
            self._helper = stack.enter_context(ThreadPoolExecutor(1))
            hashed = hasher.map(_provenance, plan.files)
            for file in plan.files:
                try:
                    self._read_file(adapter, file, plan, parts)
                except (InputError, OSError):
                    raise
                except MemoryError as error:
                    cause = "needs more memory than is free. Close other programs, or split it."
                    raise InputError(file, cause) from error
                except Exception as error:
                    raise InputError(file, f"cannot be read as {adapter.name}: {error}") from error
            filled = [part for part in parts.values() if part.streams or part.footage]
            if not filled:
                raise InputError(plan.files[0], "holds no samples.")
            losses = parts[plan.name].losses if plan.name in parts else {}
            if plan.unread:
                losses["files"] = f"{plan.unread[0]} lies beside it and was not read."
            files = tuple(hashed)
            return [self._finish(part, plan, files, losses | part.losses) for part in filled]

    def _read_file(
        self, adapter: Adapter, file: Path, plan: SourcePlan, parts: dict[str, Part]
    ) -> None:
        # A lone file's name differs from flight to flight, so it never names a stream.
        unnamed = stem(file) if len(plan.files) > 1 else "data"
        with progress.task(f"Reading {file.name}") as advance:
            for reading in adapter.read(file):
                name = f"{plan.name}_{reading.part}" if reading.part else plan.name
                if name not in parts:
                    parts[name] = Part(name, adapter.kind)
                self._take(reading, parts[name], file, unnamed)
                if reading.progress is not None:
                    advance(reading.progress)

    def _take(self, reading: Reading, part: Part, file: Path, unnamed: str) -> None:
        match reading:
            case Notice():
                self.warnings.append(f"{file.name}: {reading.text}")
                if reading.lost:
                    part.losses.setdefault(reading.lost, self.warnings[-1])
            case SourceFacts():
                part.facts.append(reading)
                part.clock(file).learn(reading)
            case Batch() if len(reading.time):
                name = (reading.stream or unnamed).replace("/", ".")
                reading = self._annotator.annotated(reading, f"{part.name}/{name}")
                if name not in part.streams:
                    part.streams[name] = self._new_stream(part, name, reading, file)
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

    def _new_stream(self, part: Part, name: str, first: Batch, file: Path) -> StreamWriter:
        self._streams, self._channels = self._streams + 1, self._channels + len(first.columns)
        check_counts(self._streams, self._channels, file)
        part.group = part.group or self._new_group("native", part.name)
        group = self._new_group(part.group, name)
        return StreamWriter(
            self._arrays, part.name, name, group, first, self._streams, self._helper
        )

    def _new_group(self, parent: str, name: str) -> str:
        """Names come from users' files, so they are made safe and unique on any file system."""
        safe = f"{parent}/{re.sub(r'[^A-Za-z0-9-]+', '_', name)[:80]}"
        spellings = chain([safe], (f"{safe}-{copy}" for copy in count(2)))
        group = next(each for each in spellings if each.lower() not in self._groups)
        self._groups.add(group.lower())
        return group

    def _finish(
        self, part: Part, plan: SourcePlan, files: tuple[File, ...], losses: dict[str, str]
    ) -> Recorded:
        self.warnings += check_shared(list(part.clocks.values()))
        streams = tuple(writer.finish() for writer in part.streams.values())
        footage, facts = part.footage.finish() if part.footage else None, part.merged_facts()
        try:
            span = recording_span(part.stamps(), facts.began)
        except ValueError as error:
            raise InputError(plan.files[0], f"{error}.") from error
        stale = span.stale
        if stale and footage:
            stale = sum(int((it <= span.first - _TELEMETRY_LEAD).sum()) for it in part.stamps())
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
            name=part.name,
            kind=facts.kind or part.kind,
            format=plan.adapter.name,
            files=files,
            clock=Clock("assumed", span.first),
            start=0.0,
            end=last - span.first,
            streams=streams,
            footage=footage,
            settings=plan.entry.model_dump(exclude_none=True),
            metadata=dict(facts.metadata),
            losses=losses,
        )
        began = span.first if facts.began is None else min(facts.began, span.first)
        return Recorded(source, facts, began)


def _provenance(path: Path) -> File:
    return File(str(path.resolve()), path.stat().st_size, file_digest(path))
