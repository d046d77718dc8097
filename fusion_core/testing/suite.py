"""Finding a plugin, and running the checks for its kind."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from ..engine.recipe import KINDS, Ingredient
from ..errors import InputError, suggest
from ..labels import LabelSource
from ..plugin.adapter import Adapter
from ..plugin.cue import Cue
from ..plugin.exporter import Exporter
from ..plugin.offers import BASES, summary
from ..plugin.options import options_of
from ..plugin.registry import Plugins, Registry
from ..plugin.stage import Assessor, Deriver, Detector, Monitor, Needs, Stage
from .adapters import check_adapter
from .bench import Bench
from .others import check_cue, check_exporter
from .report import Flaw, Report
from .stages import check_stage
from .supplies import Options, Samples, Supplies


def check(
    plugin: object,
    samples: Samples = (),
    labels: LabelSource = None,
    options: Options = None,
    *,
    plugins: Plugins = (),
) -> Report:
    """Check a plugin, given as its name, its class or an instance.

    `samples` are an adapter's files, or flights to use in place of the made-up ones: the plugin is
    fitted on all but the last, and tried on that. `options` are a dictionary or a TOML file.
    `plugins` are others that it needs.
    """
    registry = Registry.of(plugins)
    if not isinstance(plugin, str):
        registry = registry.including(plugin)
    offered = [(kind, it) for kind in BASES for it in getattr(registry, kind).values()]
    name = plugin if isinstance(plugin, str) else getattr(plugin, "name", "")
    found = [(kind, it) for kind, it in offered if _spelled(it.name) == _spelled(name)]
    if not found:
        hint = suggest(name, {it.name for _, it in offered})
        broken = "".join(f"\n{it} is broken: {why}" for it, why in registry.broken.items())
        raise InputError(
            plugin, f"is not installed, nor in a file named by --plugin. {hint}{broken}"
        )
    report = Report(" and ".join(f"{kind.removesuffix('s')} {it.name}" for kind, it in found))
    for kind, each in found:
        _check(kind, each, Supplies.of(each, samples, labels, options), registry, report)
    return report


def assert_conforms(plugin: object, *supplies: Any, **more: Any) -> None:
    """`check` for a test: it raises an AssertionError that holds the report."""
    __tracebackhide__ = True
    if not (report := check(plugin, *supplies, **more)).passed:
        raise AssertionError(str(report))


def _spelled(name: str) -> str:
    """As `plugins new` makes a plugin's name from its package's."""
    return name.lower().replace("-", "_")


def _check(kind: str, plugin: Any, supplies: Supplies, registry: Registry, report: Report) -> None:
    declaration = partial(_declares_itself, plugin, supplies.options)
    if not report.attempt("declares itself", declaration, "Let __init__ only keep its options."):
        return
    if issubclass(plugin, Adapter):
        check_adapter(plugin, supplies, registry, report)
    elif issubclass(plugin, Cue):
        check_cue(plugin, supplies, registry, report)
    elif issubclass(plugin, Exporter):
        check_exporter(plugin, registry, report)
    elif kind in KINDS:
        roles = [it for it in (Deriver, Detector, Monitor, Assessor) if issubclass(plugin, it)]
        for role in roles:
            is_fitted = role is not Monitor and not (role is Deriver and plugin.published)
            bench = Bench(Ingredient(kind, plugin, supplies.options), supplies, registry, is_fitted)
            check_stage(bench, role, report, "as a monitor, " * (role is not roles[0]))


def _declares_itself(plugin: Any, options: dict[str, Any]) -> str | None:
    if not re.fullmatch(r"[\w-]+", plugin.name):
        raise Flaw(f"Its name {plugin.name!r} is no key in TOML.", "Use letters, digits and _.")
    if not summary(plugin):
        raise Flaw("It has no docstring.", "Say in one line what it does, for lists and reports.")
    for attribute in ("kind", "source"):
        if getattr(plugin, attribute, "radar") not in ("recorder", "video", "radar"):
            raise Flaw(f"Its `{attribute}` is unknown.", 'Use "recorder", "video" or "radar".')
    instance = plugin(**options)
    needs = instance.needs if isinstance(instance, Stage) else Needs()
    lists = {key: getattr(needs, key) for key in ("channels", "native", "derivers", "optional")}
    lists |= {key: getattr(plugin, key, ()) for key in ("suffixes", "replaces", "after")}
    for key, value in lists.items():
        if not isinstance(value, tuple):
            raise Flaw(f"Its `{key}` is no tuple.", 'Write ("one",), with the comma.')
    if "enabled" in options_of(plugin).model_fields:
        raise Flaw("Its option `enabled` is taken by the engine.", "Give it another name.")
    is_live = hasattr(plugin, "listen")
    return "A live source's feed is not tried: run `flightfuse watch` on it." if is_live else None
