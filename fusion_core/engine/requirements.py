"""The plugins that a model needs. They come only from the registry: no name is ever imported."""

from __future__ import annotations

from dataclasses import dataclass

from ..config import Config
from ..errors import InputError
from ..plugin.offers import is_built_in, origin
from ..plugin.registry import Registry
from ..plugin.stage import Stage
from .recipe import KINDS, Ingredient, published_recipe, survey_recipe


@dataclass(frozen=True, kw_only=True)
class Requirement:
    kind: str
    name: str
    version: int
    origin: str = ""  # its package and that one's release, or its file

    @staticmethod
    def of(ingredient: Ingredient) -> Requirement:
        plugin = ingredient.plugin
        return Requirement(
            kind=ingredient.kind, name=plugin.name, version=plugin.version, origin=origin(plugin)
        )

    def met_by(self, registry: Registry, model: object) -> type[Stage]:
        offered: dict[str, type[Stage]] = getattr(registry, self.kind) if self.kind in KINDS else {}
        if (plugin := offered.get(self.name)) and plugin.version >= self.version:
            return plugin
        source = f", from {self.origin}" * bool(self.origin)
        way_out = (
            f"{origin(plugin)} has only version {plugin.version}. Upgrade it, or fit again."
            if plugin
            else "Install it, or hand it over with --plugin FILE.py or plugins=[...]."
        )
        raise InputError(
            model, f"needs the plugin {self.name}, version {self.version}{source}. {way_out}"
        )


def unfitted(config: Config, registry: Registry) -> tuple[Requirement, ...]:
    """Third parties' monitors and published derivers, which a run must not lose in silence."""
    used = *published_recipe(config, registry), *survey_recipe(config, registry)
    return tuple(Requirement.of(each) for each in used if not is_built_in(each.plugin))
