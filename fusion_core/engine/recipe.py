"""Which plugins a model uses, with which options, and in what order."""

from __future__ import annotations

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from ..config import Config, PluginEntry
from ..errors import InputError, suggest
from ..plugin.options import resolve_options
from ..plugin.registry import Registry
from ..plugin.stage import Stage

KINDS = ("derivers", "detectors", "assessors")


@dataclass(frozen=True)
class Ingredient:
    kind: str
    plugin: type[Stage]
    options: dict[str, Any]

    def make(self) -> Stage:
        return self.plugin(**self.options)


def recipe(config: Config, registry: Registry) -> list[Ingredient]:
    """Every enabled detector and assessor, after the derivers that they need."""
    derivers, detectors, assessors = (_enabled(kind, config, registry) for kind in KINDS)
    users = [*detectors.values(), *assessors.values()]
    graph: dict[str, tuple[str, ...]] = {}
    wanted = [name for user in users for name in user.make().needs.derivers]
    while wanted:
        if (name := wanted.pop()) in derivers and name not in graph:
            graph[name] = derivers[name].make().needs.derivers
            wanted += graph[name]
    try:
        order = [name for name in TopologicalSorter(graph).static_order() if name in graph]
    except CycleError as error:
        raise InputError(" → ".join(error.args[1]), "these derivers need each other.") from None
    return [*(derivers[name] for name in order), *users]


def _enabled(kind: str, config: Config, registry: Registry) -> dict[str, Ingredient]:
    installed, entries = getattr(registry, kind), getattr(config, kind)
    for name in entries.keys() - installed.keys():
        raise InputError(config.where, f"unknown key '{kind}.{name}'. {suggest(name, installed)}")
    enabled = {}
    for name, plugin in installed.items():
        entry = entries.get(name, PluginEntry())
        where = f"{config.where}, [{kind}.{name}]"
        options = resolve_options(plugin, entry.model_extra or {}, where)
        if entry.enabled:
            enabled[name] = Ingredient(kind, plugin, options)
    return enabled
