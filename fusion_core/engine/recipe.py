"""Which plugins a model uses, with which options, and in what order."""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from ..config import Config, PluginEntry
from ..errors import InputError, suggest
from ..plugin.block import Block
from ..plugin.offers import is_built_in
from ..plugin.options import resolve_options
from ..plugin.registry import Registry
from ..plugin.stage import Assessor, Breach, Deriver, Detector, Monitor, Stage

log = logging.getLogger(__name__)

KINDS = ("derivers", "detectors", "assessors")


@dataclass(frozen=True)
class Ingredient:
    kind: str
    plugin: type[Stage]
    options: dict[str, Any]

    def make(self) -> Stage:
        try:
            return self.plugin(**self.options)
        except InputError:
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(
                self.plugin.name,
                f"failed in __init__ ({cause}). Check its options, or disable it in fusion.toml.",
            ) from error


def recipe(config: Config, registry: Registry) -> list[Ingredient]:
    """The enabled plugins that learn from a baseline, after the derivers that they need."""
    weighed = [name for name, plugin in registry.detectors.items() if issubclass(plugin, Detector)]
    for name in {name for rule in config.decision.rules for name in rule.when} - {*weighed}:
        hint = suggest(name, weighed)
        raise InputError(config.where, f"a rule names {name!r}, which gives no evidence. {hint}")
    return _ordered(_enabled(config, registry), lambda stage: _judges(stage) or _labels(stage))


def judging_part(recipe: Sequence[Ingredient]) -> list[Ingredient]:
    """The detectors and assessors, after the derivers that they need."""
    return _ordered(recipe, _judges)


def labelling_part(recipe: Sequence[Ingredient]) -> list[Ingredient]:
    """The derivers that label flights, and those that they need."""
    return _ordered(recipe, _labels)


def supporting(ingredient: Ingredient, config: Config, registry: Registry) -> list[Ingredient]:
    """The derivers that one plugin needs, in order."""
    derivers = [each for each in _enabled(config, registry) if each.kind == "derivers"]
    return _ordered([*derivers, ingredient], lambda it: type(it) is ingredient.plugin)[:-1]


def survey_recipe(
    config: Config, registry: Registry, built_in: Collection[str] = ()
) -> list[Ingredient]:
    """Those that need no baseline. The plugins `built_in` to a model need not be installed."""
    enabled = _enabled(config, registry, built_in)
    for plugin in (each.plugin for each in enabled if built_in):
        is_fitted = issubclass(plugin, Detector | Assessor) and not issubclass(plugin, Monitor)
        if is_fitted and plugin.name not in built_in and not is_built_in(plugin):
            log.warning(
                "%s is not in the model, so it is not used. Fit again with it.", plugin.name
            )
    enabled += [_stand_in(*broken) for broken in registry.broken_files.items()]
    return _ordered(enabled, lambda it: isinstance(it, Monitor))


def published_recipe(
    config: Config, registry: Registry, built_in: Collection[str] = ()
) -> list[Ingredient]:
    """The derivers whose channels join every flight."""
    found = {
        each.plugin.name: (each, each.plugin.after)
        for each in _enabled(config, registry, built_in)
        if issubclass(each.plugin, Deriver) and each.plugin.published
    }
    return [found[name][0] for name in _sorted({name: it[1] for name, it in found.items()})]


def _stand_in(file: str, error: str) -> Ingredient:
    """For a plugin that the user named and that did not load. It fails, so the verdict names it."""

    class StandIn(Monitor):
        name = Path(file).name

        def check(self, block: Block) -> Iterable[Breach]:
            raise ImportError(error)

    return Ingredient("detectors", StandIn, {})


def _sorted(graph: dict[str, tuple[str, ...]]) -> list[str]:
    try:
        return [name for name in TopologicalSorter(graph).static_order() if name in graph]
    except CycleError as error:
        raise InputError(" → ".join(error.args[1]), "these derivers need each other.") from None


def _judges(stage: Stage) -> bool:
    return isinstance(stage, Detector | Assessor)


def _labels(stage: Stage) -> bool:
    return isinstance(stage, Deriver) and stage.labels_flights


def _ordered(enabled: Sequence[Ingredient], is_wanted: Callable[[Stage], bool]) -> list[Ingredient]:
    derivers = {each.plugin.name: each for each in enabled if each.kind == "derivers"}
    users = [each for each in enabled if each.kind != "derivers" and is_wanted(each.make())]
    graph: dict[str, tuple[str, ...]] = {}
    wanted = [name for name, each in derivers.items() if is_wanted(each.make())]
    wanted += [name for user in users for name in user.make().needs.all_derivers]
    while wanted:
        if (name := wanted.pop()) in derivers and name not in graph:
            graph[name] = derivers[name].make().needs.all_derivers
            wanted += graph[name]
    return [*(derivers[name] for name in _sorted(graph)), *users]


def _enabled(config: Config, registry: Registry, excused: Collection[str] = ()) -> list[Ingredient]:
    enabled = []
    for kind in KINDS:
        installed, entries = getattr(registry, kind), getattr(config, kind)
        for name in entries.keys() - {*installed, *excused}:
            hint = suggest(name, installed)
            raise InputError(config.where, f"unknown key '{kind}.{name}'. {hint}")
        for name, plugin in installed.items():
            entry, where = entries.get(name, PluginEntry()), f"{config.where}, [{kind}.{name}]"
            if entry.enabled or entry.model_extra:
                options = resolve_options(plugin, entry.model_extra or {}, where, config.folder)
                enabled += [Ingredient(kind, plugin, options)] * entry.enabled
    return enabled
