"""A model, kept as JSON and plain arrays so that opening one runs no code."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ..config import Config
from ..documents import MODEL
from ..errors import InputError
from ..flight.flight import Location
from ..outputs import new_folder
from ..plugin.options import resolve_options
from ..plugin.registry import Registry
from ..plugin.state import ARRAYS, arrays_file, learned, pack, read_arrays, restore, unpack
from .chain import Chain
from .precedents import Precedent
from .recipe import KINDS, Ingredient
from .standard import Standard
from .view import Schema


@dataclass(frozen=True)
class Model:
    chain: Chain
    standard: Standard
    config: Config
    bands: dict[str, float] = field(default_factory=dict)  # by channel: seen against expected
    precedents: tuple[Precedent, ...] = ()

    def __repr__(self) -> str:
        detectors = ", ".join(self.standard.layer.detectors)
        return f"<Model of {len(self.standard.flights)} flights: {detectors}>"

    @property
    def rules(self) -> list[str]:
        """The decision layer's rules, as sentences."""
        return self.standard.layer.network.sentences()

    @cached_property
    def checksum(self) -> str | None:
        """The one in model.json, which covers the arrays too. None if it cannot be saved."""
        try:
            return str(MODEL.seal(self._packed()[0])["checksum"])
        except InputError:
            return None

    def save(self, path: Location) -> None:
        document, arrays = self._packed()
        with new_folder(Path(path), MODEL) as draft:
            (draft / ARRAYS).write_bytes(arrays)
            MODEL.write(draft, document)

    def _packed(self) -> tuple[dict[str, Any], bytes]:
        arrays: dict[str, Any] = {}
        plugins = [
            _SavedPlugin(
                ingredient.kind,
                stage.name,
                stage.version,
                ingredient.options,
                pack(learned(stage), arrays, stage.name),
            )
            for ingredient, stage in self.chain.members
        ]
        (packed, digest), chain = arrays_file(arrays), self.chain
        parts = self.config, chain.schema, self.standard, plugins, chain.unused, digest
        saved = _Saved(*parts, self.bands, self.precedents)
        return _JSON.dump_python(saved, mode="json"), packed


def load_model(path: Location | Model, *, registry: Registry | None = None) -> Model:
    if isinstance(path, Model):
        return path
    folder, registry = Path(path), registry or Registry()
    saved = _JSON.validate_python(MODEL.read(folder))
    arrays = read_arrays(folder, saved.arrays_sha256)
    chain = Chain(saved.schema, unused=saved.unused)
    for entry in saved.plugins:
        plugin = getattr(registry, entry.kind).get(entry.name) if entry.kind in KINDS else None
        if plugin is None or plugin.version < entry.version:
            raise InputError(
                folder, f"needs the plugin {entry.name}, version {entry.version}. Install it."
            )
        ingredient = Ingredient(entry.kind, plugin, resolve_options(plugin, entry.options, folder))
        stage = ingredient.make()
        restore(stage, unpack(entry.state, arrays))
        chain.members.append((ingredient, stage))
    model = Model(chain, saved.standard, saved.config, saved.bands, saved.precedents)
    vars(model)["checksum"] = json.loads((folder / MODEL.filename).read_bytes())["checksum"]
    return model


@dataclass(frozen=True)
class _SavedPlugin:
    kind: str
    name: str
    version: int
    options: dict[str, Any]
    state: dict[str, Any]


@dataclass(frozen=True)
class _Saved:
    config: Config
    schema: Schema
    standard: Standard
    plugins: list[_SavedPlugin]
    unused: dict[str, str]
    arrays_sha256: str
    bands: dict[str, float] = field(default_factory=dict)
    precedents: tuple[Precedent, ...] = ()


_JSON = TypeAdapter(_Saved)
