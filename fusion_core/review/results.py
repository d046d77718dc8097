"""The results in OUT, opened as they are asked for and again when a run replaces them."""

from __future__ import annotations

import os
from collections.abc import Hashable
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from ..digests import file_digest
from ..documents import RESULT
from ..errors import InputError, suggest
from ..flight.flight import Flight
from ..plugin.block import Floats
from ..plugin.samples import Stamped
from ..report.curves import Curve, channel_curve, curve
from ..report.figures import FILENAME, figures, timeline
from ..report.footage import Footage, as_jpeg
from ..report.parts import checked, read_verdict, saved_figures
from ..report.scores import read_timelines

_OPEN_FLIGHTS = 10
_KEPT_BYTES = 400e6  # of native samples, for all flights together
_VIDEO_SIDE = 960  # pixels


class Missing(InputError):
    """What was asked for is not in OUT."""


class Results:
    def __init__(self, out: Path) -> None:
        self.out = out.resolve()
        self._opened = lru_cache(_OPEN_FLIGHTS)(lambda folder, _: Opened(folder, self))
        # Whole channels are kept, so that a zoom reads nothing.
        kept = LRUCache[Hashable, Stamped](_KEPT_BYTES, _size)
        self.samples = cached(kept, lambda opened, name: (opened.result, name), Lock())(_samples)

    def inside(self, path: Path) -> Path:
        """A link may lead out of OUT."""
        if not (path.exists() and path.resolve().is_relative_to(self.out)):
            raise Missing(path.name, "is not among the results.")
        return path

    def folder(self, name: str) -> Path:
        """By listing, so that no name from a request is ever made into a path."""
        for entry in self.out.iterdir():
            if os.fsencode(entry.name).decode(errors="replace") == name and entry.is_dir():
                return self.inside(entry)
        raise Missing(name, "is not among the results.")

    def flight(self, name: str) -> Opened:
        folder = self.folder(name)
        if not (folder / RESULT.filename).exists():
            raise Missing(name, "has no current verdict.")
        return self._opened(folder, file_digest(self.inside(folder / RESULT.filename)))


def _samples(opened: Opened, name: str) -> Stamped:
    return opened.flight.reader.native(opened.flight.channels[name])


def _size(samples: Stamped) -> float:
    """A channel that is larger than the cache is kept too, alone."""
    return min(sum(array.nbytes for array in samples), _KEPT_BYTES)


class Opened:
    def __init__(self, folder: Path, results: Results) -> None:
        self.folder, self._results = folder, results
        self.verdict = read_verdict(folder)
        self.result = str(RESULT.seal(self.verdict)["checksum"])
        self._name = Path(self.verdict["flight"]).name
        self._cameras: dict[str, Footage] = {}
        self._decoding = Lock()

    @cached_property
    def flight(self) -> Flight:
        store = self._results.inside(self.folder / f"{self._name}.zarr")
        return Flight(store, self._name, Path(self.verdict["origin"]))

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Drawn again from the store, if they are missing or damaged."""
        if (self.folder / FILENAME).exists():
            self._results.inside(self.folder / FILENAME)
        saved = saved_figures(self.folder, self.verdict)
        return saved or figures(self.flight, self.verdict, self._with_scores)

    def curve(self, name: str, start: float, end: float, columns: int, unit: str) -> Curve:
        if (channel := self.flight.channels.get(name)) is None:
            raise Missing(name, f"is not in {self._name}. {suggest(name, self.flight.channels)}")
        time, values = self._results.samples(self, name)
        rows = _reaching(time, start, end)
        if channel.kind != "text":
            return channel_curve(channel, time[rows], values[rows], columns, unit)
        words, codes = np.unique(values[rows].astype(str), return_inverse=True)
        drawn = curve(time[rows], codes, np.inf, columns)
        shown, order = np.unique(drawn["v"], return_inverse=True)
        about = {"name": name, "channel": name, "unit": "", "held": True, "text": True}
        return drawn | about | {"v": order.tolist(), "states": words[shown.astype(int)].tolist()}

    def timelines(self, start: float, end: float, columns: int) -> dict[str, Curve]:
        time, series = self._timelines
        rows = _reaching(time, start, end)
        return {name: timeline(time[rows], v[rows], columns) for name, v in series.items()}

    def pictures(self, camera: str, second: int) -> dict[str, Any]:
        source = self.flight.sources.get(camera)
        if source is None or source.footage is None:
            raise Missing(camera, f"is no camera of {self._name}.")
        with self._decoding:
            footage = self._cameras.setdefault(camera, Footage(self.flight, source))
            filming = source.start - 1 <= second <= source.end + footage.age
            found = footage.between(second, second + 1, _VIDEO_SIDE) if filming else []
            return {
                "t": [time for time, _ in found],
                "jpegs": [as_jpeg(image) for _, image in found],
                "age": footage.age,
                "original": footage.is_original,
            }

    @property
    def _with_scores(self) -> Path:
        return self._results.inside(checked(self.folder, self.verdict, "scores")).parent

    @cached_property
    def _timelines(self) -> tuple[Floats, dict[str, Floats]]:
        return read_timelines(self._with_scores, self._name)


def _reaching(time: Floats, start: float, end: float) -> slice:
    """With a sample beyond each end, so that the line runs to the edge of the plot."""
    first, last = np.searchsorted(time, [start, end], "right")
    return slice(max(0, first - 1), last + 1)
