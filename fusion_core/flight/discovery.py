"""Working out a flight's sources from a file, a folder or a flight.toml."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from glob import glob
from pathlib import Path

from ..errors import InputError, suggest
from ..plugin.adapter import Adapter
from ..plugin.registry import Registry
from ..settings import read_settings
from .folders import entries, flights_in, is_output, manifest_in, stem, without_companions
from .manifest import FILENAME, Manifest, SourceEntry
from .recognition import adapter_for, is_export, looks_like_flight_data, read_head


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
    guessed: bool  # no flight.toml vouches that these files are one flight


def plan_flight(path: Path, registry: Registry) -> FlightPlan:
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    if (several := flights_in(path, registry)) != [path]:
        raise InputError(
            path,
            f"is a folder of flights. Name one, such as {several[0]}, or add a {FILENAME} "
            "if it is one flight.",
        )
    search = _Search(registry)
    toml = path if path.suffix.lower() == ".toml" else manifest_in(path)
    manifest = read_settings(toml, Manifest) if toml else Manifest()
    folder = toml.parent if toml else path
    listed = manifest.sources.items()
    declared = [search.declared(name, entry, toml) for name, entry in listed if toml and entry.path]
    if folder.is_dir():
        found = search.others(folder, declared)
    else:
        found = [SourcePlan(stem(path), adapter_for(path, registry), (path,))]
    sources = _named(declared, found, manifest.sources)
    for name, entry in listed:
        if name not in sources:
            typos = get_close_matches("path", entry.options, n=1)
            hint = f"Is {typos[0]!r} meant to be 'path'?" if typos else suggest(name, sources)
            raise InputError(toml, f"[sources.{name}] has no path. {hint}")
        adapter = search.chosen(entry, toml) or sources[name].adapter
        sources[name] = replace(sources[name], entry=entry, adapter=adapter)
    if not sources:
        raise InputError(path, " ".join(["holds no flight data.", *search.unread[:3]]))
    return FlightPlan(
        toml or path, list(sources.values()), manifest.reference, search.unread, toml is None
    )


def _named(
    declared: list[SourcePlan], found: list[SourcePlan], listed: Collection[str]
) -> dict[str, SourcePlan]:
    """The only source of a kind takes the kind's name, so that channels match across flights."""
    kinds = Counter(source.adapter.kind for source in found)
    sources = {source.name: source for source in declared}
    for source in found:
        keeps_name = kinds[source.adapter.kind] > 1 or source.name in set(listed) - set(sources)
        name = source.name if keeps_name else source.adapter.kind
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
        self._picked: set[str] = set()  # the kinds whose files flight.toml has named

    def chosen(self, entry: SourceEntry, toml: Path | None) -> type[Adapter] | None:
        adapters = self._registry.adapters
        if entry.format and entry.format not in adapters:
            raise InputError(
                toml, f"unknown format {entry.format!r}. {suggest(entry.format, adapters)}"
            )
        return adapters.get(entry.format or "")

    def declared(self, name: str, entry: SourceEntry, toml: Path) -> SourcePlan:
        if not name or "/" in name:
            raise InputError(toml, f"the source name {name!r} may not be empty or hold a slash.")
        pattern = str(entry.path).replace("\\", "/")
        path = toml.parent / pattern
        if path.is_dir():
            files = [file for file in entries(path) if not file.is_dir()]
        elif path.exists():
            files = [path]
        else:
            matches = glob(pattern, root_dir=toml.parent, recursive=True)  # noqa: PTH207
            files = without_companions(toml.parent / match for match in matches)
            files = [file for file in files if not file.is_dir()]
        if not files:
            raise InputError(path, f"there is no such file, for [sources.{name}] in {toml}.")
        if adapter := self.chosen(entry, toml):
            for file in files:
                read_head(file)
            return SourcePlan(name, adapter, tuple(files))
        if files == [path]:
            return SourcePlan(name, adapter_for(path, self._registry), (path,))
        read = self._recognise(files)
        if len(formats := {adapter.name: adapter for adapter in read.values()}) != 1:
            holds = " and ".join(formats) or "no flight data"
            raise InputError(path, f"holds {holds}, and [sources.{name}] needs one format.")
        return SourcePlan(name, formats.popitem()[1], tuple(read))

    def others(self, folder: Path, declared: list[SourcePlan]) -> list[SourcePlan]:
        """Once flight.toml has picked the files of a kind, the rest of that kind are not read."""
        self._picked = {source.adapter.kind for source in declared}
        taken = {file.resolve() for source in declared for file in source.files}
        found = list(self._folder(folder, taken))
        for file in (f for s in found if s.adapter.kind in self._picked for f in s.files):
            self.unread.append(f"{file.name} was not read: no source in {FILENAME} names it.")
        return [source for source in found if source.adapter.kind not in self._picked]

    def _folder(self, folder: Path, taken: set[Path], name: str = "") -> Iterator[SourcePlan]:
        """Each file or subfolder is a source, but tables that lie side by side are one."""
        inside = entries(folder)
        files = self._recognise(e for e in inside if not e.is_dir() and e.resolve() not in taken)
        groups: dict[object, list[Path]] = {}
        for file, adapter in files.items():
            groups.setdefault(adapter if adapter.generic or name else file, []).append(file)
        for group in groups.values():
            adapter = files[group[0]]
            own = adapter.kind if adapter.generic else stem(group[0])
            yield SourcePlan(name if name and len(groups) == 1 else own, adapter, tuple(group))
        for subfolder in inside:
            if subfolder.is_dir() and not is_output(subfolder):
                if not name:
                    yield from self._folder(subfolder, taken, subfolder.name)
                elif not any(file.is_relative_to(subfolder.resolve()) for file in taken):
                    self.unread.append(f"{name}/{subfolder.name} was not read: it lies too deep.")

    def _recognise(self, files: Iterable[Path]) -> dict[Path, type[Adapter]]:
        wanted = [a for a in self._registry.adapters.values() if a.kind not in self._picked]
        adapters = {}
        for file in files:
            try:
                if is_export(file):
                    self.unread.append(f"{file.name} was not read: it was exported from a flight.")
                else:
                    adapters[file] = adapter_for(file, self._registry)
            except InputError as error:
                if looks_like_flight_data(file, wanted):
                    raise
                self.unread.append(f"{file.name} was not read: it {error.cause}")
        return adapters
