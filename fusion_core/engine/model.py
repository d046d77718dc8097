"""A model, kept as JSON and plain arrays so that opening one runs no code.

The one exception is a wrapped estimator, which loads only when the user trusts the model.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import PydanticSerializationError

from ..config import FASTEST, Config
from ..documents import MODEL, well_formed
from ..errors import InputError
from ..locations import Location, located
from ..outputs import last_whole, new_folder
from ..plugin.options import described, resolve_options
from ..plugin.outliers import OutlierDetector, named_wrapper
from ..plugin.registry import Plugins, Registry
from ..plugin.stage import Stage
from ..plugin.state import ARRAYS, arrays_file, learned, pack, read_arrays, restore, unpack
from .chain import Chain
from .precedents import Precedent
from .recipe import Ingredient
from .requirements import Requirement
from .standard import Standard
from .view import Schema


@dataclass(frozen=True)
class Model:
    chain: Chain
    standard: Standard
    config: Config
    bands: dict[str, float] = field(default_factory=dict)  # by channel: seen against expected
    precedents: tuple[Precedent, ...] = ()
    unfitted: tuple[Requirement, ...] = ()

    def __repr__(self) -> str:
        detectors = ", ".join(self.standard.layer.detectors)
        return f"<Model of {len(self.standard.flights)} flights: {detectors}>"

    def _repr_html_(self) -> str:
        from ..notebook.views import model_html

        return model_html(self)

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
        with new_folder(located(path), MODEL) as draft:
            (draft / ARRAYS).write_bytes(arrays)
            MODEL.write(draft, document)

    def _packed(self) -> tuple[dict[str, Any], bytes]:
        arrays: dict[str, Any] = {}
        plugins = [
            _SavedPlugin(
                **vars(Requirement.of(ingredient)),
                options=_as_json(ingredient),
                state=pack(learned(stage), arrays, stage.name),
                pickled=isinstance(stage, OutlierDetector),
            )
            for ingredient, stage in self.chain.members
        ]
        (packed, digest), chain = arrays_file(arrays), self.chain
        parts = self.config, chain.schema, self.standard, plugins, chain.unused, digest
        saved = _Saved(*parts, self.bands, self.precedents, self.unfitted)
        return _JSON.dump_python(saved, mode="json"), packed


def load_model(
    path: Location | Model,
    *,
    trust: bool = False,
    plugins: Plugins = (),
) -> Model:
    """Only with `trust` does a model load that holds a wrapped estimator, which can run code."""
    registry = Registry.of(plugins)
    if isinstance(path, Model):
        for requirement in path.unfitted:
            requirement.met_by(registry, "the model")
        return path
    document = MODEL.read(folder := last_whole(located(path), MODEL))
    with well_formed(folder / MODEL.filename):
        saved = _JSON.validate_python(document)
        if not 0 < saved.schema.rate <= FASTEST:  # it sets the length of every grid
            raise ValueError(f"its rate is {saved.schema.rate:g} Hz")
        arrays, trust = read_arrays(folder, saved.arrays_sha256), trust or registry.trust
        for requirement in saved.unfitted:
            requirement.met_by(registry, folder)
        members = [_revived(entry, arrays, registry, trust, folder) for entry in saved.plugins]
    chain = Chain(saved.schema, members, saved.unused)
    model = Model(
        chain, saved.standard, saved.config, saved.bands, saved.precedents, saved.unfitted
    )
    vars(model)["checksum"] = MODEL.seal(document)["checksum"]
    return model


def _revived(
    entry: _SavedPlugin, arrays: Any, registry: Registry, trust: bool, folder: Path
) -> tuple[Ingredient, Stage]:
    plugin = named_wrapper(entry.name) if entry.pickled else entry.met_by(registry, folder)
    if issubclass(plugin, OutlierDetector) and not trust:
        raise InputError(
            folder,
            f"holds the estimator {entry.name} as a pickle, which can run any code when it is "
            "loaded. If you trust whoever made this model, add --trust-model, or in Python "
            "call fc.load_model(path, trust=True).",
        )
    # A default need not survive JSON, or fit its own annotation, as infinity and None may not.
    defaults = {each["name"]: each["default"] for each in described(plugin) if not each["required"]}
    given = {key: it for key, it in entry.options.items() if it != defaults.get(key, ...)}
    ingredient = Ingredient(entry.kind, plugin, resolve_options(plugin, given, folder))
    restore(stage := ingredient.make(), unpack(entry.state, arrays))
    if isinstance(stage, OutlierDetector):
        stage.check_versions(folder)
    return ingredient, stage


def _as_json(ingredient: Ingredient) -> dict[str, Any]:
    try:
        return dict(_OPTIONS.dump_python(ingredient.options, mode="json"))
    except PydanticSerializationError as error:
        raise InputError(
            ingredient.plugin.name, f"has an option that a model cannot hold ({error})."
        ) from None


@dataclass(frozen=True, kw_only=True)
class _SavedPlugin(Requirement):
    options: dict[str, Any]
    state: dict[str, Any]
    pickled: bool = False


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
    unfitted: tuple[Requirement, ...] = ()


_JSON, _OPTIONS = TypeAdapter(_Saved), TypeAdapter(dict[str, Any])
