"""Checksums of all that a result was made from, by which a re-run knows what it may skip."""

from __future__ import annotations

import os
import re
import sys
import uuid
from collections.abc import Iterable, Iterator
from importlib.metadata import entry_points, version
from itertools import islice
from pathlib import Path
from typing import Any

from ..config import Config
from ..digests import file_digest, json_digest
from ..documents import STORE
from ..engine.model import Model
from ..engine.opening import Listed, origin
from ..engine.recipe import KINDS
from ..flight.discovery import FlightPlan, plan_flight
from ..flight.flight import Flight
from ..flight.folders import is_store
from ..hooks import PROJECT
from ..live.places import journal_in
from ..locations import is_remote
from ..outputs import last_whole
from ..plugin.offers import PluginFile
from ..plugin.options import resolve_options
from ..plugin.registry import Registry
from ..review.corrections import Corrections

_CACHE = "__pycache__"
_MOST_ENTRIES, _MOST_BYTES = 10_000, 2**32  # past which a folder is taken to have changed


def digest(*parts: object) -> str:
    return json_digest(parts)


def of_setup(model: Model | None, config: Config, registry: Registry) -> str:
    """The model, the settings with the files and folders that they name, and the code."""
    named = _named_in(model.config.overlaid_with(config) if model else config, registry)
    files = [*map(_of_tree, named)]
    checksum = model and (model.checksum or _unique())
    return digest(checksum, config.model_dump(exclude_unset=True), files, *_code(registry))


def of_flight(registry: Registry, clocks: Corrections, listed: Listed) -> str:
    """Its files' contents, where they lie, and its clock corrections.

    Sizes and dates would be quicker, but a copy can keep both and would then keep a stale verdict.
    """
    name, flight = listed
    path = flight.store if isinstance(flight, Flight) else flight
    if journal_in(path):  # a watch that was cut short, and whose result replaces it
        return _unique()
    if is_store(path):
        contents: Any = STORE.read(last_whole(path, STORE))
    elif is_remote(path):  # opening it says why it is no flight
        return _unique()
    else:
        plan = plan_flight(path, registry)
        # A link's own name counts, since it can name a stream.
        files = {(it.name, str(it.resolve()), file_digest(it)) for it in _inputs(plan)}
        contents = plan.unread, sorted(files)
    return digest(name, origin(listed).resolve(), contents, clocks.of(name))


def _named_in(config: Config, registry: Registry) -> Iterator[Path]:
    for kind in KINDS:
        for name, entry in getattr(config, kind).items():
            if (given := entry.model_extra) and (plugin := getattr(registry, kind).get(name)):
                where = f"{config.where}, [{kind}.{name}]"
                options = resolve_options(plugin, given, where, config.folder)
                yield from (it for it in options.values() if isinstance(it, Path))


def _inputs(plan: FlightPlan) -> set[Path]:
    """With the test card, and files that are named after others, such as a video's subtitles."""
    files = {*_with_includes(plan.described_by), *(f for it in plan.sources for f in it.files)}
    top = plan.where if plan.guessed else plan.where.parent
    stems = {(file.parent, file.stem.lower()) for file in files} | {(top, "test_points")}
    folders = filter(Path.is_dir, {folder for folder, _ in stems})
    beside = (e for f in folders for e in f.iterdir() if (f, e.stem.lower()) in stems)
    return {*filter(Path.is_file, (plan.where, *files, *beside))}


def _with_includes(files: Iterable[Path]) -> set[Path]:
    """And the files of their own kind that they name, as one MAVLink dialect does another."""
    waiting, found = [*files], set[Path]()
    while waiting:
        if (file := waiting.pop().resolve()) not in found:
            found.add(file)
            words = re.findall(r'[^<>"\r\n]+', file.read_text("utf-8", "replace"))
            alike = (file.parent / it for it in map(str.strip, words) if it.endswith(file.suffix))
            waiting += filter(os.path.isfile, alike)  # which takes any text
    return found


def _code(registry: Registry) -> Iterator[object]:
    """Version numbers stand still while a plugin is being written, so its source counts too."""
    entries = entry_points(group=PROJECT)
    yield version("flightfuse"), sorted(entry.dist.version for entry in entries if entry.dist)
    packages = {entry.module.partition(".")[0] for entry in entries}
    for name in sorted({"fusion_core", *packages} & sys.modules.keys()):
        module = sys.modules[name]
        places = getattr(module, "__path__", None) or [module.__file__]
        yield [_of_tree(Path(str(it))) for it in places]
    # An object that was made in Python leaves nothing to tell by.
    yield [each.code if isinstance(each, PluginFile) else _unique() for each in registry.extra]


def _of_tree(path: Path) -> dict[str, str] | str:
    """A file, or those in a folder. Someone else's model might name the whole disk."""
    if len(found := [path, *islice(path.rglob("*"), _MOST_ENTRIES)]) > _MOST_ENTRIES:
        return _unique()
    files = [it for it in found if it.is_file() and _CACHE not in it.parts]
    if sum(file.stat().st_size for file in files) > _MOST_BYTES:
        return _unique()
    return {str(file.relative_to(path)): file_digest(file) for file in files}


def _unique() -> str:
    return uuid.uuid4().hex
