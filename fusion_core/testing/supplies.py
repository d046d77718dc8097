"""What a plugin's author supplies to check it on: files or flights, labels and options."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from ..errors import InputError
from ..flight.flight import Flight
from ..flight.folders import entries
from ..labels import LabelSource
from ..locations import Location
from ..plugin.options import resolve_options
from ..settings import Settings, read_settings

Samples = Location | Flight | Iterable[Location | Flight]
Options = Mapping[str, Any] | Location | None


class _Table(Settings):
    model_config = ConfigDict(extra="allow")


@dataclass(frozen=True)
class Supplies:
    samples: list[Any]  # paths, or for a plugin that reads blocks also flights
    labels: LabelSource
    options: dict[str, Any]

    @staticmethod
    def of(plugin: Any, samples: Samples, labels: LabelSource, options: Options) -> Supplies:
        """What is not given comes from the plugin's own samples folder, if it has one."""
        folder = samples_folder(plugin)
        if options is None and folder and (folder / "options.toml").exists():
            options = folder / "options.toml"
        if options is None or isinstance(options, Mapping):
            settled = resolve_options(plugin, options or {}, f"options of {plugin.name}")
        else:
            table = read_settings(file := Path(options), _Table).model_dump()
            settled = resolve_options(plugin, table, file, file.parent)
        given = [samples] if isinstance(samples, str | PathLike | Flight) else list(samples)
        given = [it if isinstance(it, Flight) else Path(it) for it in given]
        for path in (it for it in given if isinstance(it, Path) and not it.exists()):
            raise InputError(path, "there is no such file or folder.")
        if folder and not given:
            given = [path for path in entries(folder) if path not in settled.values()]
            labels = labels or next(folder.glob("labels.csv"), None)
        return Supplies(given, labels, settled)


def samples_folder(plugin: Any) -> Path | None:
    """`samples/NAME`, beside the plugin's module or in any package above it."""
    methods = (it for base in plugin.__mro__[:2] for it in vars(base).values())
    files = (Path(it.__code__.co_filename) for it in methods if inspect.isfunction(it))
    for file in (file for file in files if file.is_file()):
        for folder in file.parents:
            is_package = (folder / "__init__.py").exists()
            if (is_package or folder == file.parent) and (
                folder / "samples" / plugin.name
            ).is_dir():
                return Path(folder / "samples" / plugin.name)
            if not is_package:
                break
    return None
