"""What a folder holds: one flight, a set of flights, or Flightfuse's own output."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

from ..documents import MODEL, RESULT, STORE
from ..live.places import journal_in
from ..locations import is_remote
from ..plugin.adapter import SourceKind
from ..plugin.registry import Registry
from .manifest import FILENAME
from .recognition import looks_like_flight_data

_COMPANIONS = {"labels.csv", "test_points.csv", "index.html", "thumbs.db", "desktop.ini"}
_COMPANIONS |= {"labels.xlsx", "test_points.xlsx", "metadata.yaml", ".toml", ".md"}
# What `run` and `review` leave beside index.html, which a user may have put in a flight's folder.
BESIDE_RESULTS = {"junit.xml", "events.csv", "failures.csv", "notes.csv", "signatures.csv"}
BESIDE_RESULTS |= {"clock_corrections.csv"}


def flight_name(path: Path) -> str:
    """The folder's name or the file's stem."""
    if is_remote(path):
        return path.name.removesuffix(".zarr")
    path = Path(os.path.abspath(path))  # noqa: PTH100 (a link keeps its own name)
    if path.name.lower() == FILENAME:
        return path.parent.name
    return path.name if path.is_dir() and path.suffix != ".zarr" else stem(path)


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def store_if_result(path: Path) -> Path:
    """A flight's folder in OUT stands for the store in it."""
    store = path / f"{path.resolve().name}.zarr"
    return store if store.is_dir() and RESULT.is_in(path) else path


def flights_in(path: Path, registry: Registry) -> list[Path]:
    """The flights in a folder of flights; any other path is one flight."""
    if not path.is_dir() or is_store(path) or manifest_in(path) or journal_in(path):
        return [path]
    data = [] if is_remote(path) else _data_in(path, registry)
    folders = [entry for entry in data if entry.is_dir()]
    stores = [entry for entry in entries(path) if is_store(entry)]
    if not data:
        return stores or [path]
    if any(map(manifest_in, folders)) or (folders == data and _are_alike(folders, registry)):
        names = {flight_name(entry) for entry in data}
        return folders + [store for store in stores if flight_name(store) not in names]
    return [path]


def _are_alike(folders: list[Path], registry: Registry) -> bool:
    """Flights repeat their files' names but for the digits. The sources of one flight do not."""
    if any(folder.name.lower() in get_args(SourceKind) for folder in folders):
        return False
    layouts = [
        {re.sub(r"\d+", "", entry.name.lower()) for entry in data}
        for folder in folders
        if (data := _data_in(folder, registry))
    ]
    uses = Counter(name for layout in layouts for name in layout)
    usual = {name for name, count in uses.items() if count > max(1, len(layouts) / 2)}
    return bool(usual) and all(layout & usual for layout in layouts)


def _data_in(folder: Path, registry: Registry) -> list[Path]:
    return [
        entry
        for entry in entries(folder)
        if (
            not is_output(entry)
            if entry.is_dir()
            else looks_like_flight_data(entry, registry.adapters.values())
        )
    ]


def entries(folder: Path) -> list[Path]:
    return without_companions(folder.iterdir())


def without_companions(paths: Iterable[Path]) -> list[Path]:
    return sorted(
        path
        for path in paths
        if not path.name.startswith((".", "~$", "__MACOSX"))
        and not {path.name.lower(), path.suffix.lower()} & _COMPANIONS
        and not (path.name in BESIDE_RESULTS and path.with_name("junit.xml").exists())
    )


def manifest_in(folder: Path) -> Path | None:
    found = folder.iterdir() if folder.is_dir() else ()
    return next((entry for entry in found if entry.name.lower() == FILENAME), None)


def is_store(path: Path) -> bool:
    return (path / STORE.filename).is_file() or (path.suffix == ".zarr" and path.is_dir())


def is_output(folder: Path) -> bool:
    """Whether Flightfuse wrote this folder, as it does when told to write beside its input."""
    if is_store(folder) or MODEL.is_in(folder) or RESULT.is_in(folder):
        return True
    # A result that is named for this very folder was written into a flight.
    return any(RESULT.is_in(entry) and entry.name != folder.name for entry in entries(folder))
