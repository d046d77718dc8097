"""Finding the installed plugins."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import pluggy

from .. import hooks
from ..errors import InputError

if TYPE_CHECKING:
    from .adapter import Adapter
    from .stage import Assessor, Deriver, Detector

log = logging.getLogger(__name__)


class Registry:
    """The installed plugins, and any `extra` modules or objects that implement the hooks."""

    def __init__(self, extra: Iterable[object] = ()) -> None:
        self.broken: dict[str, str] = {}
        self._manager = pluggy.PluginManager(hooks.PROJECT)
        self._manager.add_hookspecs(hooks)
        # One at a time, because pluggy's own loader stops at the first broken plugin.
        for entry in entry_points(group=hooks.PROJECT):
            self._attempt(entry.value, self._register, entry.value)
        for plugin in extra:
            self._manager.register(plugin)

    @cached_property
    def adapters(self) -> dict[str, type[Adapter]]:
        return self._by_name("adapters")

    @cached_property
    def derivers(self) -> dict[str, type[Deriver]]:
        return self._by_name("derivers")

    @cached_property
    def detectors(self) -> dict[str, type[Detector]]:
        return self._by_name("detectors")

    @cached_property
    def assessors(self) -> dict[str, type[Assessor]]:
        return self._by_name("assessors")

    @cached_property
    def commands(self) -> list[Callable[..., None]]:
        return self._offered("commands")

    def _by_name(self, kind: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for plugin in self._offered(kind):
            first = found.setdefault(plugin.name, plugin)
            if first is not plugin:
                raise InputError(
                    plugin.__module__,
                    f"has one of the {kind} named {plugin.name!r}, and so has {first.__module__}. "
                    "Rename or uninstall one.",
                )
        return dict(sorted(found.items()))

    def _offered(self, kind: str) -> list[Any]:
        offered = []
        for hook in getattr(self._manager.hook, f"{hooks.PROJECT}_{kind}").get_hookimpls():
            for item in self._attempt(hook.plugin_name, hook.function) or ():
                offered.append(
                    self._attempt(item, resolve_name, item) if isinstance(item, str) else item
                )
        return [item for item in offered if item is not None]

    def _register(self, reference: str) -> None:
        self._manager.register(resolve_name(reference), reference)

    def _attempt(self, name: str, action: Callable[..., Any], *arguments: str) -> Any:
        try:
            return action(*arguments)
        except Exception as error:
            self.broken[name] = f"{type(error).__name__}: {error}"
            log.warning("The plugin %s did not load: %s", name, self.broken[name])
            return None
