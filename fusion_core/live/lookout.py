"""Finding a live flight's feeds: addresses, and files that may only appear later."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..errors import InputError, suggest
from ..flight.discovery import named_by_options, named_sources
from ..flight.folders import entries, flight_name, is_store, manifest_in, stem, store_if_result
from ..flight.intake import configured
from ..flight.manifest import Manifest, SourceEntry
from ..flight.recognition import adapter_for, read_head
from ..flight.search import Search, SourcePlan
from ..plugin.adapter import Pause, Reading
from ..plugin.registry import Registry
from ..settings import read_settings
from .feeds import FeedPlan
from .places import journal_in

log = logging.getLogger(__name__)

_ADDRESS = re.compile(r"(\w[\w+-]+)://(.*)")
_TELLING = 2**16  # bytes, from which more of a file says no more about its format


class Lookout:
    """`streams` are the model's, which tell whether a table will have others beside it."""

    def __init__(self, flight: str, registry: Registry, streams: Collection[str]) -> None:
        self.registry, self._streams, self._path = registry, streams, Path(flight)
        self._followed: dict[Path, str] = {}  # each file's source
        self._heads: dict[int, bytes] = {}  # of those files, by inode
        self._seen: object = None
        self._toml: Path | None = None
        self._addresses: list[FeedPlan] = []
        if _ADDRESS.fullmatch(flight):
            self.name, self.manifest = re.sub(r"\W+", "-", flight).strip("-"), Manifest()
            self.folder, self._addresses = None, [self._listening(None, SourceEntry(listen=flight))]
            return
        if not (path := self._path).exists():
            raise InputError(
                path, "there is no such file or folder. If it is still to come, watch its folder."
            )
        if is_store(store_if_result(path)) or journal_in(path):
            raise InputError(path, "is a store, which does not grow. Add --replay 1.")
        self._toml = path if path.suffix.lower() == ".toml" else manifest_in(path)
        self.name, self.folder = flight_name(path), self._toml.parent if self._toml else path
        self.manifest = read_settings(self._toml, Manifest) if self._toml else Manifest()
        listed = self.manifest.sources.items()
        self._addresses = [self._listening(name, entry) for name, entry in listed if entry.listen]

    @property
    def where(self) -> Path:
        return self._toml or self._path

    def new_feeds(self) -> list[FeedPlan]:
        feeds, self._addresses = self._addresses, []
        files = [file for file in self._files() if file not in self._followed]
        if (sizes := {file: min(file.stat().st_size, _TELLING) for file in files}) != self._seen:
            self._seen = sizes
            unready = {file.resolve() for file in self._files() if not self._has_begun(file)}
            unready |= {file.resolve() for file in files if self._is_renamed(file)}
            for source in self._sources(unready):
                feeds += self._following(source)
        for file in self._followed:
            with suppress(InputError, OSError):
                self._heads[file.stat().st_ino] = read_head(file)
        return feeds

    def _is_renamed(self, file: Path) -> bool:
        """As by a logger that rotates its files. Its samples have been read already."""
        head = self._heads.get(file.stat().st_ino)
        return head is not None and self._has_begun(file) and read_head(file).startswith(head)

    def _files(self) -> list[Path]:
        if self.folder is None or not self.folder.is_dir():
            return [self._path] if self._path.is_file() else []
        found = entries(self.folder)
        found += [file for entry in found if entry.is_dir() for file in entries(entry)]
        for entry in self.manifest.sources.values():
            if entry.path:
                path = self.folder / entry.path.replace("\\", "/")
                found += entries(path) if path.is_dir() else path.parent.glob(path.name)
        return [file for file in found if file.is_file()]

    def _has_begun(self, file: Path) -> bool:
        """Whether enough of it is written to tell its format."""
        with suppress(InputError):
            if b"\0" not in (head := read_head(file)) and len(head) < _TELLING:
                return len(head.split(b"\n")) > 2
            return len(head) > 4096 or bool(adapter_for(file, self.registry))
        return False

    def _sources(self, unready: set[Path]) -> list[SourcePlan]:
        if self.folder is None or self._path.resolve() in unready:
            return []
        if not self.folder.is_dir():
            adapter = adapter_for(self._path, self.registry)
            return [SourcePlan(adapter.kind, adapter, (self._path,))]
        search = Search(self.registry, unready | named_by_options(self.manifest, self.folder))
        listed, declared = self.manifest.sources, []
        for name, entry in listed.items():
            search.chosen(entry, self._toml)
            with suppress(InputError):  # its files are still to come
                if entry.path and (self.folder / entry.path).resolve() not in unready:
                    declared.append(search.declared(name, entry, self.where))
        found = named_sources(declared, search.others(self.folder, declared), listed)
        return [
            replace(source, entry=entry, adapter=search.chosen(entry, self._toml) or source.adapter)
            for name, source in found.items()
            if not (entry := listed.get(name, SourceEntry())).listen
        ]

    def _following(self, source: SourcePlan) -> Iterator[FeedPlan]:
        name = next((self._followed[f] for f in source.files if f in self._followed), source.name)
        for file in (file for file in source.files if file not in self._followed):
            earlier = {it.suffix for it, owner in self._followed.items() if owner == name}
            self._followed[file], is_extra = name, bool(earlier) and not source.adapter.generic
            if is_extra and file.suffix not in earlier:
                log.warning("%s is not followed: %s already has a file.", file, name)
                continue
            adapter = configured(source.adapter, name, source.entry, self.where)
            is_alone = len(source.files) == 1 and f"{name}/{stem(file)}" not in self._streams
            unnamed = "data" if is_alone else stem(file)
            follow = partial(_refused if is_extra else adapter.follow, file)
            yield FeedPlan(
                name, adapter.kind, adapter.name, source.entry, str(file), follow, unnamed
            )

    def _listening(self, name: str | None, entry: SourceEntry) -> FeedPlan:
        known, found = (
            self.registry.live_sources,
            _ADDRESS.fullmatch(address := entry.listen or ""),
        )
        if not found or entry.path:
            cause = 'takes no path, and an address such as  listen = "mavlink://:14550".'
            raise InputError(self.where, f"[sources.{name}] listens, so it {cause}")
        if found[1] not in known:
            raise InputError(
                address, f"there is no live source {found[1]!r}. {suggest(found[1], known)}"
            )
        name = name or known[found[1]].kind
        source = configured(known[found[1]], name, entry, self.where)
        return FeedPlan(
            name, source.kind, source.name, entry, address, partial(source.listen, found[2])
        )


def _refused(file: Path, _: Pause) -> Iterator[Reading]:
    raise InputError(file, "a source's second file cannot be followed. Use `run` afterwards.")
