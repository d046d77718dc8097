"""All that an adapter yields for one file, checked for its form."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..flight.meaning import infer_tag
from ..flight.units import canonical, convert
from ..plugin.adapter import Batch, Column, Frames, Notice, Reading, SourceFacts
from ..store.chunks import is_text
from .report import Flaw

# By tag: a unit of its kind, and the most that it can read in that.
_PHYSICAL = {"latitude": ("deg", 90.0), "longitude": ("deg", 360.0), "altitude": ("m", 1e6)}
_PHYSICAL |= {"roll": ("deg", 720.0), "pitch": ("deg", 360.0), "airspeed": ("m/s", 1e4)}


@dataclass
class Yielded:
    times: dict[str, NDArray[Any]] = field(default_factory=dict)  # by stream
    values: dict[tuple[str, str], NDArray[Any]] = field(default_factory=dict)  # and by column
    columns: dict[tuple[str, str], Column] = field(default_factory=dict)
    tells_of_loss: bool = False
    facts: list[SourceFacts] = field(default_factory=list)

    @staticmethod
    def of(readings: Iterable[Reading]) -> Yielded:
        found, layouts = Yielded(), dict[str, list[tuple[str, bool]]]()
        times, values = defaultdict(list), defaultdict(list)
        for reading in readings:
            match reading:
                case Notice():
                    found.tells_of_loss |= bool(reading.lost)
                case SourceFacts():
                    json.dumps(dict(reading.metadata))
                    found.facts.append(reading)
                case Frames():
                    _check_frames(reading)
                    times[f"{reading.part} frames".strip()].append(reading.time)
                case Batch():
                    stream = f"{reading.part} {reading.stream}".strip() or "data"
                    layout = _layout(reading, stream)
                    if len(reading.time) and layouts.setdefault(stream, layout) != layout:
                        raise Flaw(
                            f"The columns of the stream {stream} change from batch to batch.",
                            "Give each batch the same columns and types, with NaN for no sample.",
                        )
                    times[stream].append(reading.time.copy())
                    for column in reading.columns:
                        found.columns[stream, column.name] = column
                        values[stream, column.name].append(column.values.copy())
                case Reading():
                    pass  # it only tells the progress
                case _:
                    raise Flaw(
                        f"`read` yields a {type(reading).__name__}.",
                        "Yield only fc.Batch, fc.Frames, fc.Notice and fc.SourceFacts.",
                    )
        found.times = {stream: np.concatenate(parts) for stream, parts in times.items()}
        found.values = {key: np.concatenate(parts) for key, parts in values.items()}
        return found

    @property
    def size(self) -> int:
        return sum(map(len, self.times.values()))

    def samples(self, key: tuple[str, str]) -> NDArray[Any]:
        values = self.values[key]
        if is_text(values):
            return np.array([text for text in values.tolist() if text], str)
        return np.asarray(values[np.isfinite(values) & ~np.isin(values, self.columns[key].invalid)])


def check_unit(whole: Yielded, key: tuple[str, str]) -> str | None:
    (stream, name), column, seen = key, whole.columns[key], whole.samples(key)
    written = re.search(r"[(\[]([^\d\s][^)\]]*)[)\]]\s*$", name)
    if not column.unit and written and canonical(written[1]) != written[1]:
        raise Flaw(f"{name!r} has its unit in its name.", "Move it to Column.unit.")
    tag = infer_tag(stream, name, "") if column.tag is None else column.tag
    if not (tag in _PHYSICAL and column.unit and len(seen) and seen.dtype.kind != "U"):
        return None
    unit, most = _PHYSICAL[tag]
    try:
        usual = float(np.median(np.abs(convert(seen.astype(float), column.unit, unit))))
    except ValueError:
        problem = f"{name} is in {column.unit!r}, which does not convert to {unit}."
        if column.tag:
            raise Flaw(problem, "Spell the unit in the usual way, or correct the tag.") from None
        return f"{problem} It will not be taken for the {tag}."
    if usual > most:
        raise Flaw(
            f"{name} would read {usual:.4g} {unit} if it were in {column.unit}.",
            "Apply the format's scale, or correct the unit.",
        )
    return None


def invented(part: Yielded, whole: Yielded, of_lines: bool) -> Iterator[str]:
    for key in (key for key in part.values if key in whole.values):
        own, true = part.samples(key), whole.samples(key)
        # A text's last line needs no line end, so a cut in its last cell cannot always be seen.
        if of_lines and key == [*part.values][-1]:
            own = own[:-1]
        is_alike = (own.dtype.kind == "U") == (true.dtype.kind == "U")
        if len(own) > len(true) or (is_alike and not np.isin(own, true).all()):
            yield key[1]


def _layout(batch: Batch, stream: str) -> list[tuple[str, bool]]:
    if not (_is_vector(batch.time) and batch.time.dtype.kind in "fiu"):
        raise Flaw(
            f"The time of the stream {stream} is no flat array of numbers.",
            "Give seconds in a numpy array. Put a date into fc.SourceFacts(utc=...).",
        )
    for column in batch.columns:
        if not (_is_vector(column.values) and len(column.values) == len(batch.time)):
            raise Flaw(
                f"{column.name} has the shape {np.shape(column.values)} for {len(batch.time)} "
                "times, or is no numpy array.",
                "Give a flat array with a value for each time. Another rate needs another stream.",
            )
    if len({column.name for column in batch.columns}) < len(batch.columns):
        raise Flaw(f"The stream {stream} has two columns of one name.", "Number them.")
    return sorted((column.name, is_text(column.values)) for column in batch.columns)


def _check_frames(frames: Frames) -> None:
    shape = frames.images.shape
    if frames.images.dtype != np.uint8 or (shape[:1], shape[3:]) != (frames.time.shape, (3,)):
        raise Flaw(
            f"Its frames are {frames.images.dtype} of shape {shape}, for {len(frames.time)} times.",
            "Give uint8 RGB of shape (n, height, width, 3).",
        )


def _is_vector(values: object) -> bool:
    return isinstance(values, np.ndarray) and values.ndim == 1
