"""Working out a flight's sources from a file, a folder or a flight.toml."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from glob import glob
from pathlib import Path

from ..documents import MODEL, RESULT
from ..errors import InputError, suggest
from ..plugin.adapter import Adapter
from ..plugin.registry import Registry
from ..settings import read_settings
from .manifest import FILENAME, Manifest, SourceEntry
from .recognition import adapter_for, looks_like_flight_data, read_head

_COMPANIONS = ("labels.csv", "test_points.csv", "thumbs.db", "desktop.ini", ".toml", ".md")


@dataclass(frozen=True)
class SourcePlan:
    name: str
    adapter: type[Adapter]
    files: tuple[Path, ...]
    entry: SourceEntry = field(default_factory=SourceEntry)


@dataclass(frozen=True)
class FlightPlan:
    where: Path  # the file or folder to name in errors
    sources: list[SourcePlan]
    reference: str | None
    unread: list[str]


def flight_name(path: Path) -> str:
    """The folder's name or the file's stem."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
    if path.name.lower() == FILENAME:
        return path.parent.name
    return path.name if path.is_dir() and path.suffix != ".zarr" else stem(path)


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def flights_in(path: Path) -> list[Path]:
    """The flights in a folder of flights; any other path is one flight."""
    entries = _entries(path) if path.is_dir() and not _manifest_in(path) else []
    folders = [entry for entry in entries if entry.is_dir()]
    if len(folders) < 2 or len(folders) < len(entries) / 2:
        return [path]
    layouts = Counter(frozenset(e.name for e in _entries(folder)) for folder in folders)
    alike = len(folders) == len(entries) and max(layouts.values()) > len(folders) / 2
    marked = any(_manifest_in(folder) or folder.suffix == ".zarr" for folder in folders)
    return folders if alike or marked else [path]


def plan_flight(path: Path, registry: Registry) -> FlightPlan:
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    search = _Search(registry)
    toml = path if path.suffix.lower() == ".toml" else _manifest_in(path)
    manifest = read_settings(toml, Manifest) if toml else Manifest()
    folder = toml.parent if toml else path
    entries = manifest.sources.items()
    declared = [
        search.declared(name, entry, toml) for name, entry in entries if toml and entry.path
    ]
    if folder.is_dir():
        taken = {file.resolve() for source in declared for file in source.files}
        found = list(search.folder(folder, taken))
    else:
        found = [SourcePlan(stem(path), adapter_for(path, registry), (path,))]
    # Once flight.toml has picked the files of a kind, others of that kind are not this flight's.
    picked = {source.adapter.kind for source in declared}
    for file in (f for source in found if source.adapter.kind in picked for f in source.files):
        search.unread.append(f"{file.name} was not read: no source in {FILENAME} names it.")
    sources = _named(declared, [s for s in found if s.adapter.kind not in picked])
    for name, entry in entries:
        if name not in sources:
            raise InputError(toml, f"[sources.{name}] has no path. {suggest(name, sources)}")
        adapter = search.chosen(entry, toml) or sources[name].adapter
        sources[name] = replace(sources[name], entry=entry, adapter=adapter)
    if not sources:
        raise InputError(path, " ".join(["holds no flight data.", *search.unread[:3]]))
    return FlightPlan(toml or path, list(sources.values()), manifest.reference, search.unread)


def _named(declared: list[SourcePlan], found: list[SourcePlan]) -> dict[str, SourcePlan]:
    """The only source of a kind takes the kind's name, so that channels match across flights."""
    kinds = Counter(source.adapter.kind for source in found)
    sources = {source.name: source for source in declared}
    for source in found:
        name = source.adapter.kind if kinds[source.adapter.kind] == 1 else source.name
        if name in sources:
            raise InputError(
                source.files[0],
                f"would be a second source called {name!r}. Name both in {FILENAME}.",
            )
        sources[name] = replace(source, name=name)
    return sources


class _Search:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.unread: list[str] = []

    def chosen(self, entry: SourceEntry, toml: Path | None) -> type[Adapter] | None:
        adapters = self._registry.adapters
        if entry.format and entry.format not in adapters:
            raise InputError(
                toml, f"unknown format {entry.format!r}. {suggest(entry.format, adapters)}"
            )
        return adapters.get(entry.format or "")

    def declared(self, name: str, entry: SourceEntry, toml: Path) -> SourcePlan:
        if "/" in name:
            raise InputError(toml, f"the source name {name!r} may not hold a slash.")
        pattern = str(entry.path).replace("\\", "/")
        path = toml.parent / pattern
        if path.is_dir():
            files = [file for file in _entries(path) if file.is_file()]
        else:
            matches = (toml.parent / match for match in glob(pattern, root_dir=toml.parent))  # noqa: PTH207
            files = [path] if path.is_file() else _without_companions(matches)
        if not files:
            raise InputError(path, f"there is no such file, for [sources.{name}] in {toml}.")
        if adapter := self.chosen(entry, toml):
            for file in files:
                read_head(file)
            return SourcePlan(name, adapter, tuple(files))
        read = (
            {path: adapter_for(path, self._registry)} if path.is_file() else self._recognise(files)
        )
        if len(formats := {adapter.name: adapter for adapter in read.values()}) != 1:
            holds = " and ".join(formats) or "no flight data"
            raise InputError(path, f"holds {holds}, and [sources.{name}] needs one format.")
        return SourcePlan(name, formats.popitem()[1], tuple(read))

    def folder(self, folder: Path, taken: set[Path], name: str = "") -> Iterator[SourcePlan]:
        """Each file or subfolder is a source, but tables that lie side by side are one."""
        entries = _entries(folder)
        files = self._recognise(e for e in entries if e.is_file() and e.resolve() not in taken)
        groups: dict[object, list[Path]] = {}
        for file, adapter in files.items():
            groups.setdefault(adapter if adapter.generic or name else file, []).append(file)
        for group in groups.values():
            adapter = files[group[0]]
            own = adapter.kind if adapter.generic else stem(group[0])
            yield SourcePlan(name if name and len(groups) == 1 else own, adapter, tuple(group))
        for subfolder in entries:
            if subfolder.is_dir() and not _is_output(subfolder):
                if name:
                    self.unread.append(f"{name}/{subfolder.name} was not read: it lies too deep.")
                else:
                    yield from self.folder(subfolder, taken, subfolder.name)

    def _recognise(self, files: Iterable[Path]) -> dict[Path, type[Adapter]]:
        adapters = {}
        for file in files:
            try:
                adapters[file] = adapter_for(file, self._registry)
            except InputError as error:
                if looks_like_flight_data(file, self._registry):
                    raise
                self.unread.append(f"{file.name} was not read: it {error.cause}")
        return adapters


def _entries(folder: Path) -> list[Path]:
    return _without_companions(folder.iterdir())


def _without_companions(paths: Iterable[Path]) -> list[Path]:
    return sorted(
        path
        for path in paths
        if not path.name.startswith((".", "~$", "__MACOSX"))
        and not {path.name.lower(), path.suffix.lower()} & set(_COMPANIONS)
    )


def _manifest_in(folder: Path) -> Path | None:
    entries = folder.iterdir() if folder.is_dir() else ()
    return next((entry for entry in entries if entry.name.lower() == FILENAME), None)


def _is_output(folder: Path) -> bool:
    """Whether Flightfuse wrote this folder, as it does when told to write inside a flight."""
    results = (RESULT.is_in(entry) for entry in (folder, *folder.iterdir()))
    return (folder / "zarr.json").exists() or MODEL.is_in(folder) or any(results)
