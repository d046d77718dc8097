"""Checksums of all that a result was made from, by which a re-run knows what it may skip."""

from __future__ import annotations

import hashlib
import json
import sys
import uuid
from collections.abc import Iterator
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Any

from ..config import Config
from ..documents import STORE
from ..engine.model import Model
from ..engine.opening import Listed, origin
from ..engine.recipe import KINDS
from ..flight.discovery import FlightPlan, plan_flight
from ..flight.flight import Flight
from ..flight.folders import is_store
from ..hooks import PROJECT
from ..live.places import journal_in
from ..plugin.offers import PluginFile
from ..plugin.registry import Registry
from ..review.corrections import Corrections


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def of_setup(model: Model | None, config: Config, registry: Registry) -> str:
    """The model, the settings with the files that they name, and the code."""
    options = (
        value
        for kind in KINDS
        for entry in getattr(config, kind).values()
        for value in (entry.model_extra or {}).values()
    )
    named = [config.folder / value for value in options if isinstance(value, str | Path)]
    files = [_of_file(path) for path in named if path.is_file()]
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
        contents: Any = STORE.read(path)
    else:
        plan = plan_flight(path, registry)
        contents = plan.unread, {str(file.resolve()): _of_file(file) for file in _inputs(plan)}
    return digest(name, origin(listed).resolve(), contents, clocks.of(name))


def _inputs(plan: FlightPlan) -> set[Path]:
    """With the test card, and files that are named after others, such as a video's subtitles."""
    files = {*plan.described_by, *(file for source in plan.sources for file in source.files)}
    top = plan.where if plan.guessed else plan.where.parent
    stems = {(file.parent, file.stem.lower()) for file in files} | {(top, "test_points")}
    folders = filter(Path.is_dir, {folder for folder, _ in stems})
    beside = (e for f in folders for e in f.iterdir() if (f, e.stem.lower()) in stems)
    return {*filter(Path.is_file, (plan.where, *files, *beside))}


def _code(registry: Registry) -> Iterator[object]:
    """Version numbers stand still while a plugin is being written, so its source counts too."""
    yield version("flightfuse")
    packages = {entry.module.partition(".")[0] for entry in entry_points(group=PROJECT)}
    for name in sorted({"fusion_core", *packages} & sys.modules.keys()):
        module = sys.modules[name]
        folders = map(Path, getattr(module, "__path__", ()))
        files = sorted(file for folder in folders for file in folder.rglob("*.py"))
        yield [*map(_of_file, files or [Path(str(module.__file__))])]
    # An object that was made in Python leaves nothing to tell by.
    yield [each.code if isinstance(each, PluginFile) else _unique() for each in registry.extra]


def _of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unique() -> str:
    return uuid.uuid4().hex
