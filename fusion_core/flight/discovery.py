"""Working out a flight's sources from a file, a folder or a flight.toml."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

from ..errors import InputError, suggest
from ..plugin.registry import Registry
from ..settings import read_settings
from .folders import flights_in, manifest_in, stem
from .manifest import FILENAME, Manifest
from .recognition import adapter_for
from .search import Search
from .search import SourcePlan as SourcePlan


@dataclass(frozen=True)
class FlightPlan:
    where: Path  # the file or folder to name in errors
    sources: list[SourcePlan]
    reference: str | None
    unread: list[str]
    guessed: bool  # no flight.toml vouches that these files are one flight
    described_by: Collection[Path] = ()  # files such as parameter tables


def plan_flight(path: Path, registry: Registry) -> FlightPlan:
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    if (several := flights_in(path, registry)) != [path]:
        raise InputError(
            path,
            f"is a folder of flights. Name one, such as {several[0]}, or add a {FILENAME} "
            "if it is one flight.",
        )
    toml = path if path.suffix.lower() == ".toml" else manifest_in(path)
    manifest = read_settings(toml, Manifest) if toml else Manifest()
    folder = toml.parent if toml else path
    listed = manifest.sources.items()
    for name in (name for name, entry in listed if entry.listen):
        raise InputError(
            toml, f"[sources.{name}] is a live feed. Use `flightfuse watch`, and then its store."
        )
    search = Search(registry, described_by := named_by_options(manifest, folder))
    declared = [search.declared(name, entry, toml) for name, entry in listed if toml and entry.path]
    if folder.is_dir():
        found = search.others(folder, declared)
    else:
        found = [search.source(stem(path), adapter_for(path, registry), [path])]
    sources = named_sources(declared, found, manifest.sources)
    for name, entry in listed:
        is_read = any(folder / name in source.files[0].parents for source in sources.values())
        if toml and name not in sources and (folder / name).is_dir() and not is_read:
            # Pictures with no times are not taken for a camera until they are given a rate.
            sources[name] = search.declared(name, entry.model_copy(update={"path": name}), toml)
        if name not in sources:
            typos = get_close_matches("path", entry.options, n=1)
            hint = f"Is {typos[0]!r} meant to be 'path'?" if typos else suggest(name, sources)
            raise InputError(toml, f"[sources.{name}] has no path. {hint}")
        adapter = search.chosen(entry, toml) or sources[name].adapter
        sources[name] = replace(sources[name], entry=entry, adapter=adapter)
    if not sources:
        raise InputError(path, " ".join(["holds no flight data.", *search.unread()[:3]]))
    unread, planned = search.unread(sources.values()), search.with_unread(sources.values())
    return FlightPlan(toml or path, planned, manifest.reference, unread, not toml, described_by)


def named_by_options(manifest: Manifest, folder: Path) -> set[Path]:
    """Files such as parameter tables, which describe a source and are not one."""
    values = (value for entry in manifest.sources.values() for value in entry.options.values())
    paths = (folder / value.replace("\\", "/") for value in values if isinstance(value, str))
    return {path.resolve() for path in paths if os.path.isfile(path)}  # noqa: PTH113 (any text)


def named_sources(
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
