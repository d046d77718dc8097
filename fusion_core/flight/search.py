"""Finding the files of each source, and keeping account of those that are not read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from glob import glob
from itertools import chain
from pathlib import Path

from ..errors import InputError, suggest
from ..plugin.adapter import Adapter, Found
from ..plugin.registry import Registry
from .folders import entries, is_output, stem, without_companions
from .manifest import FILENAME, SourceEntry
from .recognition import adapter_for, is_export, looks_like_flight_data, read_head

_EXPORTED = "it was exported from a flight."
_MOST_LISTED = 5


@dataclass(frozen=True)
class SourcePlan:
    name: str
    adapter: type[Adapter]
    files: tuple[Path, ...]
    entry: SourceEntry = field(default_factory=SourceEntry)
    unread: tuple[str, ...] = ()  # files beside its own, and like them, which may hold more of it


class Search:
    def __init__(self, registry: Registry, described: set[Path]) -> None:
        self._registry, self._described = registry, described
        self._passed_over: dict[Path, tuple[str, str]] = {}  # each file's shown name, and why
        self._picked: set[str] = set()  # the kinds whose files flight.toml has named

    def unread(self, sources: Iterable[SourcePlan] = ()) -> list[str]:
        """A warning for each file that no source took, or one for a folder's worth."""
        read = {file for source in sources for file in source.files}
        alike: dict[tuple[Path, str], list[str]] = {}
        for file, (name, why) in self._passed_over.items():
            if file not in read:
                alike.setdefault((file.parent, why), []).append(name)
        warnings = []
        for (_, why), names in alike.items():
            if len(names) > _MOST_LISTED:
                names = [f"{names[0]} (like {len(names) - 1:,} more)"]
            warnings += [f"{name} was not read: {why}" for name in names]
        return warnings

    def with_unread(self, sources: Collection[SourcePlan]) -> list[SourcePlan]:
        """Each is told of the files that no source took, with its own folder and ending."""
        read = {file for source in sources for file in source.files}
        left = [f for f in sorted(self._passed_over.keys() - read) if f.is_file()]

        def beside(source: SourcePlan) -> tuple[str, ...]:
            own = {(file.parent, file.suffix.lower()) for file in source.files}
            alike = (file for file in left if (file.parent, file.suffix.lower()) in own)
            return tuple(file.name for file in alike if self._passed_over[file][1] != _EXPORTED)

        return [replace(source, unread=beside(source)) for source in sources]

    def _pass_over(self, files: Iterable[Path], why: str) -> None:
        self._passed_over |= {file: (file.name, why) for file in files}

    def source(self, name: str, adapter: type[Adapter], files: list[Path]) -> SourcePlan:
        groups = self._group(adapter, files, "named")
        return SourcePlan(name, adapter, tuple(chain.from_iterable(groups)) or tuple(files))

    def _group(self, adapter: type[Adapter], files: list[Path], found: Found) -> list[list[Path]]:
        groups = adapter.group(files, found)
        grouped = set(chain.from_iterable(groups))
        self._pass_over(
            (file for file in files if file not in grouped),
            f"it is no recording by itself. If it is part of one, give its path in {FILENAME}.",
        )
        return groups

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
        if files != [path]:
            files = [file for file in files if file.resolve() not in self._described]
        if not files:
            raise InputError(path, f"there is no such file, for [sources.{name}] in {toml}.")
        if adapter := self.chosen(entry, toml):
            for file in files:
                read_head(file)
            return self.source(name, adapter, files)
        if files == [path]:
            return self.source(name, adapter_for(path, self._registry), files)
        formats = self._recognise(files)
        if len(formats) > 1:  # a stray photograph does not count
            formats = {a: own for a, own in formats.items() if self._group(a, own, "folder")}
        if len(formats) != 1:
            holds = " and ".join(adapter.name for adapter in formats) or "no flight data"
            raise InputError(path, f"holds {holds}, and [sources.{name}] needs one format.")
        return self.source(name, *formats.popitem())

    def others(self, folder: Path, declared: list[SourcePlan]) -> list[SourcePlan]:
        """Once flight.toml has picked the files of a kind, the rest of that kind are not read."""
        self._picked = {source.adapter.kind for source in declared}
        taken = {file.resolve() for source in declared for file in source.files}
        found = list(self._folder(folder, taken | self._described))
        rest = (f for s in found if s.adapter.kind in self._picked for f in s.files)
        self._pass_over(rest, f"no source in {FILENAME} names it.")
        return [source for source in found if source.adapter.kind not in self._picked]

    def _folder(self, folder: Path, taken: set[Path], name: str = "") -> Iterator[SourcePlan]:
        """Each file or subfolder is a source, unless its adapter groups them otherwise."""
        inside = entries(folder)
        formats = self._recognise(e for e in inside if not e.is_dir() and e.resolve() not in taken)
        groups = [
            (group, adapter)
            for adapter, files in formats.items()
            for group in self._group(adapter, files, "folder" if name else "loose")
        ]
        for group, adapter in sorted(groups, key=lambda pair: pair[0]):
            own = adapter.kind if adapter.generic else stem(group[0])
            yield SourcePlan(name if name and len(groups) == 1 else own, adapter, tuple(group))
        for subfolder in inside:
            if subfolder.is_dir() and not is_output(subfolder):
                if not name:
                    yield from self._folder(subfolder, taken, subfolder.name)
                elif not any(file.is_relative_to(subfolder.resolve()) for file in taken):
                    self._passed_over[subfolder] = f"{name}/{subfolder.name}", "it lies too deep."

    def _recognise(self, files: Iterable[Path]) -> dict[type[Adapter], list[Path]]:
        wanted = [a for a in self._registry.adapters.values() if a.kind not in self._picked]
        formats: dict[type[Adapter], list[Path]] = {}
        for file in files:
            try:
                if is_export(file):
                    self._pass_over([file], _EXPORTED)
                else:
                    formats.setdefault(adapter_for(file, self._registry), []).append(file)
            except InputError as error:
                if looks_like_flight_data(file, wanted):
                    raise
                self._pass_over([file], f"it {error.cause}")
        return formats
