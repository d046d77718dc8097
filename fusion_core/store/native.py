"""Writing streams and frames whole, at their own rate, precision and time stamps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..flight.meaning import infer_kind, infer_tag
from ..plugin.adapter import Batch, Column, Frames
from ..plugin.samples import Floats, usual_period
from .arrays import Arrays
from .contents import Footage, StoredChannel, Stream
from .growing import GrowingArray

CHANNELS_PER_CHUNK = 8
_MOST_STATES = 16  # whole numbers without a unit that span no more than this are taken as states


class StreamWriter:
    """Keeps a stream as one (channel, time) array for each type: many small arrays are slow."""

    def __init__(self, arrays: Arrays, source: str, name: str, group: str, first: Batch) -> None:
        self._arrays, self._source, self._name, self._group = arrays, source, name, group
        self._columns = [
            replace(column, values=column.values[:0].copy()) for column in first.columns
        ]
        if len({column.name for column in self._columns}) < len(self._columns):
            raise ValueError(f"the stream {name!r} has two columns of one name")
        length = min(2**16, max(2**10, 2**23 // max(1, len(self._columns))))
        self._time = GrowingArray(arrays, f"{group}/time", ["time"], [length], {"units": "s"})
        self._members: dict[str, list[Column]] = {}
        for column in self._columns:
            self._members.setdefault(_family(column.values), []).append(column)
        self._tables = {
            family: GrowingArray(
                arrays,
                f"{group}/{family}",
                [f"{family}_channel", "time"],
                [CHANNELS_PER_CHUNK, length],
                {"channels": [c.name for c in members], "channel_units": [c.unit for c in members]},
            )
            for family, members in self._members.items()
        }

    def append(self, batch: Batch) -> None:
        given = {column.name: column.values for column in batch.columns}
        if given.keys() != {column.name for column in self._columns}:
            raise ValueError(f"the columns of the stream {self._name!r} change part-way")
        if any(values.shape != batch.time.shape for values in given.values()):
            raise ValueError(f"the columns of the stream {self._name!r} differ in length")
        self._time.append(np.asarray(batch.time, np.float64))
        for family, members in self._members.items():
            rows = [given[column.name] for column in members]
            dtype = object if family == "text" else family
            self._tables[family].append(np.stack(rows, dtype=dtype, casting="safe"))

    def finish(self) -> tuple[Stream, NDArray[np.float64]]:
        """The stream's entry in the table of contents, and its time stamps."""
        for array in (self._time, *self._tables.values()):
            array.finish()
        time = self._arrays.read(self._time.path)
        described = {channel.name: channel for channel in self._describe(time)}
        channels = tuple(described[self._full_name(column)] for column in self._columns)
        return Stream(self._name, self._group, channels), time

    def _full_name(self, column: Column) -> str:
        return f"{self._source}/{self._name}/{column.name}"

    def _describe(self, time: NDArray[np.float64]) -> Iterator[StoredChannel]:
        period = usual_period(time)
        for family, members in self._members.items():
            path = self._tables[family].path
            for row, column in enumerate(members):
                if row % CHANNELS_PER_CHUNK == 0:
                    chunk = self._arrays.read(path, slice(row, row + CHANNELS_PER_CHUNK))
                channel = declared(self._source, self._name, column, path, row)
                yield measured(channel, column, time, chunk[row % CHANNELS_PER_CHUNK], period)


def declared(source: str, stream: str, column: Column, array: str, row: int) -> StoredChannel:
    """A channel as far as it is known without its samples."""
    text = _family(column.values) == "text"
    tag = infer_tag(stream, column.name, column.unit) if column.tag is None else column.tag or None
    # Receivers report a position of exactly 0 until their first fix.
    codes = () if text else (*column.invalid, *[0] * (tag in ("latitude", "longitude")))
    return StoredChannel(
        f"{source}/{stream}/{column.name}",
        column.unit,
        "text" if text else column.kind or infer_kind(column.unit, tag, False),
        tag,
        limits=column.limits,
        array=array,
        row=row,
        dtype="text" if text else column.values.dtype.name,
        invalid=tuple(np.asarray(code).item() for code in codes if np.isfinite(code)),
        samples=0,
        min=None,
        max=None,
        period=0.0,
    )


def measured(
    channel: StoredChannel, column: Column, time: Floats, values: NDArray[Any], period: float
) -> StoredChannel:
    """A declared channel with what its samples show. `period` is the stream's."""
    text = channel.dtype == "text"
    valid = values != "" if text else is_sample(values, channel.invalid)
    seen = values if (complete := valid.all()) else values[valid]
    period = period if complete else usual_period(time[valid])
    if text or not len(seen):
        return replace(channel, samples=len(seen), period=period)
    low, high = float(seen.min()), float(seen.max())
    states = high - low <= _MOST_STATES and not (seen % 1).any()
    kind = column.kind or infer_kind(column.unit, channel.tag, states)
    return replace(channel, kind=kind, samples=len(seen), min=low, max=high, period=period)


class FootageWriter:
    def __init__(self, arrays: Arrays, group: str, first: Frames) -> None:
        self._arrays, self._group = arrays, group
        self._time = GrowingArray(arrays, f"{group}/time", ["time"], [2**16], {"units": "s"})
        self._images = GrowingArray(
            arrays, f"{group}/image", ["time", "y", "x", "rgb"], [64, *first.images.shape[1:]]
        )

    def append(self, frames: Frames) -> None:
        self._time.append(np.asarray(frames.time, np.float64))
        self._images.append(frames.images)

    def finish(self) -> tuple[Footage, NDArray[np.float64]]:
        self._time.finish()
        self._images.finish()
        time = self._arrays.read(self._time.path)
        return Footage(self._group, len(time), usual_period(time)), time


def is_sample(values: NDArray[Any], invalid: Sequence[float]) -> NDArray[np.bool_]:
    valid: NDArray[np.bool_] = np.isfinite(values)
    for code in invalid:
        valid &= values != code
    return valid


def _family(values: NDArray[Any]) -> str:
    if values.dtype.kind in "OUT":
        return "text"
    if values.dtype.kind == "f":
        return "float32" if values.dtype.itemsize <= 4 else "float64"
    return "uint64" if values.dtype == np.uint64 else "int64"
