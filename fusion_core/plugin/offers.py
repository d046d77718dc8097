"""What a user may hand over as a plugin: a class, an instance, a module or a file."""

from __future__ import annotations

import inspect
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import fusion_core as fc

from ..errors import InputError
from ..hooks import PROJECT

# By hook, the public classes that its plugins derive from. They are imported only when needed.
BASES = {
    "adapters": ("Adapter",),
    "live_sources": ("LiveSource",),
    "cues": ("Cue",),
    "derivers": ("Deriver",),
    "detectors": ("Detector", "Monitor"),
    "assessors": ("Assessor",),
    "exporters": ("Exporter",),
}
_FILE_MODULE = "flightfuse_file_"


@dataclass(frozen=True)
class PluginFile:
    """A one-file plugin. It holds its code, and so travels to machines that lack the file."""

    path: Path
    code: bytes

    @staticmethod
    def read(path: Path) -> PluginFile:
        if path.suffix != ".py" or not path.is_file():
            raise InputError(path, "is not a Python file. A one-file plugin's name ends in .py.")
        return PluginFile(path.resolve(), path.read_bytes())


@cache
def module_of(file: PluginFile) -> ModuleType:
    """It stays out of `sys.modules`: it shadows nothing, and its classes pickle with their code."""
    module = ModuleType(_FILE_MODULE + file.path.stem)
    module.__file__ = str(file.path)
    sys.modules[module.__name__] = module  # where dataclasses look while they are being defined
    try:
        exec(compile(file.code, file.path, "exec", dont_inherit=True), vars(module))
    finally:
        del sys.modules[module.__name__]
    return module


def class_of(plugin: object) -> type:
    return plugin if isinstance(plugin, type) else type(plugin)


def is_one_of(kind: str, plugin: object) -> bool:
    if kind == "commands":
        return inspect.isfunction(plugin)
    return issubclass(class_of(plugin), tuple(getattr(fc, base) for base in BASES[kind]))


def defined_in(module: object, kind: str) -> list[Any]:
    """A module's own public plugins. An instance stands for its class."""
    if kind not in BASES or not isinstance(module, ModuleType):
        return []
    public = (value for name, value in vars(module).items() if not name.startswith("_"))
    found = [each for each in public if is_one_of(kind, each)]
    instances = [each for each in found if not isinstance(each, type)]
    # A class with no name, that others derive from, is only their common part.
    passed_over = {*map(type, instances)} | {
        base for each in found for base in class_of(each).__mro__[1:] if not hasattr(base, "name")
    }
    classes = (each for each in found if isinstance(each, type) and each not in passed_over)
    return [*(each for each in classes if not _is_imported(each, module)), *instances]


def origin(plugin: Any) -> str:
    """Where a plugin comes from, in words for the user."""
    module: str = plugin.__module__
    if module.startswith(_FILE_MODULE):
        return f"{module.removeprefix(_FILE_MODULE)}.py"
    return _distributions().get(module.partition(".")[0], module)


def is_built_in(plugin: object) -> bool:
    return origin(plugin).startswith(f"{PROJECT} ")


def summary(plugin: object) -> str:
    return (plugin.__doc__ or "").strip().partition("\n")[0]


def _is_imported(plugin: type, into: ModuleType) -> bool:
    home = sys.modules.get(plugin.__module__)
    return home is not into and getattr(home, plugin.__name__, None) is plugin


@cache
def _distributions() -> dict[str, str]:
    return {
        entry.module.partition(".")[0]: f"{entry.dist.name} {entry.dist.version}"
        for entry in entry_points(group=PROJECT)
        if entry.dist
    }
