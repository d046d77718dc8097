"""Finding the plugins: those that are installed, and those that the user hands over."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pluggy

from .. import hooks
from ..errors import InputError
from .offers import BASES, PluginFile, defined_in, is_one_of, module_of, origin

if TYPE_CHECKING:
    from .adapter import Adapter, LiveSource
    from .cue import Cue
    from .exporter import Exporter
    from .stage import Assessor, Deriver, Detector, Monitor

log = logging.getLogger(__name__)

# One or several of: a class, an instance, a command's function, a module or the path of a file.
# Or a whole `Registry`.
Plugins = Iterable[object] | object
_DECLARED = {"adapters": "kind", "live_sources": "kind", "exporters": "suffixes"}  # beside a name


class Registry:
    """The installed plugins and the `extra` ones. `trust` lets models unpickle their estimators."""

    def __init__(self, extra: Plugins = (), *, trust: bool = False) -> None:
        self.extra, self.trust = _as_offers(extra), trust
        self.broken: dict[str, str] = {}
        self._handed: list[object] = []
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        # One at a time, because pluggy's own loader stops at the first broken plugin.
        for entry in entry_points(group=hooks.PROJECT):
            self.attempt(entry.value, self._install, entry.value)
        for offer in self.extra:
            if isinstance(offer, PluginFile):
                self.attempt(str(offer.path), self._add_file, offer)
            else:
                self._add(offer)

    @staticmethod
    def of(plugins: Plugins) -> Registry:
        return plugins if isinstance(plugins, Registry) else Registry(plugins)

    def including(self, plugin: object) -> Registry:
        return Registry([*self.extra, plugin], trust=self.trust)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another machine finds its own installed plugins, and is sent the extra ones."""
        return partial(Registry, trust=self.trust), (self.extra,)

    @cached_property
    def adapters(self) -> dict[str, type[Adapter]]:
        return self._by_name("adapters")

    @cached_property
    def live_sources(self) -> dict[str, type[LiveSource]]:
        return self._by_name("live_sources")

    @cached_property
    def cues(self) -> dict[str, type[Cue]]:
        return self._by_name("cues")

    @cached_property
    def derivers(self) -> dict[str, type[Deriver]]:
        return self._by_name("derivers")

    @cached_property
    def detectors(self) -> dict[str, type[Detector | Monitor]]:
        return self._by_name("detectors")

    @cached_property
    def assessors(self) -> dict[str, type[Assessor]]:
        return self._by_name("assessors")

    @cached_property
    def exporters(self) -> dict[str, type[Exporter]]:
        return self._by_name("exporters")

    @cached_property
    def commands(self) -> list[Callable[..., None]]:
        return self._offered("commands")

    @property
    def broken_files(self) -> dict[str, str]:
        """What is broken among the files that the user named, and so counts on."""
        named = tuple(str(offer.path) for offer in self.extra if isinstance(offer, PluginFile))
        return {name: error for name, error in self.broken.items() if name.startswith(named)}

    def attempt(self, name: str, action: Callable[..., Any], *arguments: Any) -> Any:
        """Call a plugin's code. If it fails, warn and return None, so that the rest still work."""
        try:
            return action(*arguments)
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", at line {frame.lineno}" for frame in frames if frame.filename == name]
            self.broken[name] = f"{type(error).__name__}: {error}{''.join(lines[-1:])}"
            _warn_once(name, self.broken[name])
            return None

    def _by_name(self, kind: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for plugin in self._offered(kind):
            first = found.setdefault(plugin.name, plugin)
            if vars(plugin).get("_preset_of") is first:  # an instance gives its class new defaults
                found[plugin.name] = plugin
            elif first is not plugin:
                raise InputError(
                    plugin.name,
                    f"is the name of two {kind}: {first.__name__} from {origin(first)}, and "
                    f"{plugin.__name__} from {origin(plugin)}. Rename, leave out or uninstall one.",
                )
        return dict(sorted(found.items()))

    def _offered(self, kind: str) -> list[Any]:
        hook = getattr(self._manager.hook, f"{hooks.PROJECT}_{kind}")
        functions = {each.plugin_name: each.function for each in hook.get_hookimpls()}
        offered = []
        for holder, plugin in self._manager.list_name_plugin():
            listing = functions.get(holder, partial(defined_in, plugin, kind))
            for item in self.attempt(holder, _listed, listing) or ():
                shown = getattr(item, "__name__", type(item).__name__)
                name = item if isinstance(item, str) else f"{holder} ({shown})"
                offered.append(self.attempt(name, _loaded, item, kind))
        offered += [_loaded(each, kind) for each in self._handed if is_one_of(kind, each)]
        return [item for item in offered if item is not None]

    def _install(self, reference: str) -> None:
        self._register(resolve_name(reference), reference)

    def _add_file(self, file: PluginFile) -> None:
        self._add(module_of(file), str(file.path))

    def _add(self, offer: object, name: str | None = None) -> None:
        if isinstance(offer, ModuleType) or any(it.startswith(hooks.PROJECT) for it in dir(offer)):
            if not self._manager.is_registered(offer):
                self._register(offer, name or f"{getattr(offer, '__name__', '')}@{id(offer)}")
            if self._manager.get_hookcallers(offer):
                return
        if any(is_one_of(kind, offer) for kind in ("commands", *BASES)):
            self._handed.append(offer)
        elif not any(defined_in(offer, kind) for kind in BASES):
            wrap = " Wrap an estimator with fc.outlier_detector." * hasattr(offer, "get_params")
            raise InputError(
                Path(name).name if name else repr(offer),
                "offers no plugin. It needs a class that derives from fc.Detector, fc.Adapter or "
                f"the like, or a hook that is marked with @fc.hookimpl.{wrap}",
            )

    def _register(self, plugin: object, name: str) -> None:
        try:
            self._manager.register(plugin, name)
            self._manager.check_pending()  # a misspelt hook would never be called
        except pluggy.PluginValidationError:
            self._manager.unregister(plugin)
            raise


def _as_offers(plugins: Plugins) -> list[object]:
    given = plugins if isinstance(plugins, Iterable) and not _is_one(plugins) else [plugins]
    offers = [PluginFile.read(Path(it)) if isinstance(it, str | PathLike) else it for it in given]
    return [offer for at, offer in enumerate(offers) if offer not in offers[:at]]


def _is_one(plugin: object) -> bool:
    return isinstance(plugin, str) or hasattr(plugin, "get_params")  # an ensemble is iterable


def _listed(hook: Callable[[], Iterable[Any]]) -> list[Any]:
    return list(hook())


def _loaded(item: Any, kind: str) -> Any:
    plugin = resolve_name(item) if isinstance(item, str) else item
    if kind == "commands":
        return plugin
    from .options import options_of, preset

    if not is_one_of(kind, plugin):
        raise InputError(repr(plugin), f"must derive from fc.{' or fc.'.join(BASES[kind])}.")
    plugin = plugin if isinstance(plugin, type) else preset(plugin)
    lacking = [
        each for each in sorted({"name", _DECLARED.get(kind, "name")}) if not hasattr(plugin, each)
    ]
    lacking += sorted(getattr(plugin, "__abstractmethods__", ()))
    if lacking:
        raise InputError(plugin.__name__, f"must define {' and '.join(lacking)}.")
    if hasattr(plugin, "needs"):  # its options are read in every run, which they must not stop
        options_of(plugin)
    return plugin


@cache
def _warn_once(name: str, error: str) -> None:
    log.warning("The plugin %s is broken and was passed over: %s", name, error)
