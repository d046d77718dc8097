"""Storing what a watch receives, as it comes."""

from __future__ import annotations

import re
from pathlib import Path
from threading import RLock

from ..documents import write_text
from ..flight.manifest import Manifest, SourceEntry
from ..flight.meaning import matches
from ..outputs import new_file
from ..plugin.adapter import Batch, Reading, SourceKind
from ..store.journal import JournalWriter
from .places import CONTENTS, held, journal_of
from .recovery import JournalContents, JournalSource

_EMPTY_GROUP = '{"zarr_format": 3, "node_type": "group"}'


class Recording:
    """A journal for each source, in the folder of the flight's store. Threads may share it."""

    def __init__(self, folder: Path) -> None:
        self.journal = journal_of(folder)
        self.journal.mkdir(parents=True)
        write_text(self.journal.parent / "zarr.json", _EMPTY_GROUP)
        self.has_samples, self._hold = False, held(self.journal)
        self._contents, self._given = JournalContents(), Manifest()
        self._writers: dict[str, JournalWriter] = {}
        self._streams: set[str] = set()
        self._lock, self._is_open = RLock(), True
        self.amend()

    @property
    def reference(self) -> str | None:
        return self._contents.manifest.reference

    def describe(self, manifest: Manifest) -> None:
        self._given = manifest
        self._amend_manifest(reference=manifest.reference, aircraft=manifest.aircraft)

    def choose_reference(self, source: str) -> None:
        self._amend_manifest(reference=source)

    def add_source(self, name: str, format_: str, kind: SourceKind, entry: SourceEntry) -> None:
        with self._lock:
            file = re.sub(r"[^A-Za-z0-9-]+", "_", name)[:80]
            file += f"-{len(self._writers)}" * (self.journal / f"{file}.journal").exists()
            self._writers[name] = JournalWriter(self.journal / f"{file}.journal")
            source = JournalSource(file=f"{file}.journal", format=format_, kind=kind)
            self._contents.sources[name] = source
            # The adapter's own options have done their work.
            kept = SourceEntry(start=entry.start, site=entry.site, track=entry.track)
            self._amend_manifest(sources=self._contents.manifest.sources | {name: kept})

    def write(self, source: str, reading: Reading) -> None:
        with self._lock:
            if self._is_open:
                self._writers[source].write(reading)
                self.has_samples |= hasattr(reading, "time")
                if isinstance(reading, Batch):
                    self._note_channels(part_name(source, reading), reading)

    def warn(self, text: str) -> None:
        self.amend(warnings=[*self._contents.warnings, text])

    def leave_unread(self, source: str, why: str) -> None:
        """Some of its data is known not to be stored, which rules out `nominal`."""
        self.amend(unread={source: why} | self._contents.unread)

    def amend(self, **changes: object) -> None:
        with self._lock, new_file(self.journal / CONTENTS) as draft:
            self._contents = self._contents.model_copy(update=changes)
            write_text(draft, self._contents.model_dump_json(indent=1))

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            for writer in self._writers.values():
                writer.close()
            self._hold.release()

    def _amend_manifest(self, **changes: object) -> None:
        with self._lock:
            self.amend(manifest=self._contents.manifest.model_copy(update=changes))

    def _note_channels(self, source: str, batch: Batch) -> None:
        """What flight.toml says of a channel that never came must not keep the store shut."""
        if (stream := f"{source}/{batch.stream}") in self._streams:
            return
        self._streams.add(stream)
        names, used = (
            [f"{stream}/{c.name}" for c in batch.columns],
            self._contents.manifest.channels,
        )
        entries = {
            glob: entry
            for glob, entry in self._given.channels.items()
            if glob in used or any(matches(name, [glob]) for name in names)
        }
        if entries != used:
            self._amend_manifest(channels=entries)


def part_name(source: str, reading: Reading) -> str:
    return f"{source}_{reading.part}" if reading.part else source
