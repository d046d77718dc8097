"""Reading a result, checked: its verdict, and the figures and scores that it vouches for."""

import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from ..decision.events import EventLevel
from ..decision.verdict import Omission, Verdict
from ..documents import RESULT, well_formed
from ..errors import InputError
from ..locations import files_in
from ..review.anchors import reference_of
from ..store.contents import Clock, File
from .figures import FILENAME

log = logging.getLogger(__name__)

Json = Mapping[str, Any]


# What every verdict has had, and what the pages and exports cannot do without.
class _Event(BaseModel):
    start: float
    end: float
    level: EventLevel
    score: float
    channels: list[dict[str, Any]]
    diagnosis: str | None


class _Source(BaseModel):
    name: str
    start: float
    end: float
    clock: Clock
    files: list[File]


class _Verdict(BaseModel):
    flight: str
    verdict: Verdict
    score: float | None
    reason: str
    origin: str
    duration: float
    events: list[_Event]
    not_judged: list[Omission]
    sources: list[_Source]
    warnings: list[str]
    parts: dict[str, str] = {}


def read_verdict(folder: Path) -> dict[str, Any]:
    verdict = RESULT.read(folder)
    with well_formed(folder / RESULT.filename):
        reference_of(verdict["sources"])
        _Verdict.model_validate(verdict)
    return verdict


def checksums(folder: Path, verdict: Json) -> dict[str, str]:
    return {part: _checksum(path) for part, path in _paths(folder, verdict).items()}


def checked(folder: Path, verdict: Json, part: str) -> Path:
    """Where the `figures` or the `scores` lie. The first verdicts had no checksums of them."""
    path, expected = _paths(folder, verdict)[part], verdict.get("parts", {}).get(part)
    if not path.exists() or (expected and expected != _checksum(path)):
        raise InputError(path, "is missing or damaged. Run its flight again.")
    return path


def saved_figures(folder: Path, verdict: Json) -> dict[str, Any] | None:
    try:
        return dict(json.loads(checked(folder, verdict, "figures").read_bytes()))
    except (ValueError, TypeError, RecursionError):
        log.warning("%s: is missing or damaged. Run its flight again.", folder / FILENAME)
        return None


def _paths(folder: Path, verdict: Json) -> dict[str, Path]:
    name = Path(verdict["flight"]).name
    return {"figures": folder / FILENAME, "scores": folder / f"{name}.scores.zarr"}


def _checksum(path: Path) -> str:
    names = sorted(files_in(path)) if path.is_dir() else []
    # Finder and its like leave hidden files in whatever they show.
    files = [path / name for name in names if not Path(name).name.startswith(".")]
    digest = hashlib.sha256()
    for file in [path] if path.is_file() else files:
        digest.update(file.read_bytes())
    return digest.hexdigest()
