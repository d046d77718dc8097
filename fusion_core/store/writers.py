"""Writing streams and frames whole, at their own rate, precision and time stamps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from ..plugin.adapter import Batch, Column, Frames
from ..plugin.samples import Floats, usual_period
from .arrays import Arrays
from .chunks import is_text
from .contents import Footage, StoredChannel, Stream
from .growing import GrowingArray
from .native import Tally, declared, is_sample
from .stamps import pieces

CHANNELS_PER_CHUNK = 8
_FRAMES_PER_CHUNK = 64
_LENGTHS = 2**10, 2**16  # of the shortest and the longest chunks of a long stream
_HELD = 2**27  # bytes. The nth stream holds back an nth of this, so all hold a few times as much.


class Timed:
    """The time stamps of a stream or of frames."""

    def __init__(self, arrays: Arrays, group: str, length: int) -> None:
        self._arrays, self._group = arrays, group
        self._time = GrowingArray(arrays, f"{group}/time", ["time"], [length], {"units": "s"})

    def stamps(self) -> Iterator[Floats]:
        """Once it is finished, a piece at a time."""
        return (self._arrays.read(self._time.path, rows) for rows in pieces(self._time.length))

    def _period(self) -> float:
        period = _Period()
        for time in self.stamps():
            period.add(time)
        return period.usual()


class StreamWriter(Timed):
    """Keeps a stream as one (channel, time) array for each type: many small arrays are slow.

    `rank` is its place among the streams that are written side by side, from 1.
    """

    def __init__(
        self,
        arrays: Arrays,
        source: str,
        name: str,
        group: str,
        first: Batch,
        rank: int = 1,
        helper: Executor | None = None,
    ) -> None:
        self._name, self._types = name, {it.name: it.values.dtype for it in first.columns}
        if len(self._types) < len(first.columns):
            raise ValueError(f"the stream {name!r} has two columns of one name")
        families = _families(first.columns)
        width = 8 + sum(dtype.itemsize * len(members) for dtype, members in families.items())
        length = min(max(_HELD // max(rank, 2) // width, _LENGTHS[0]), _LENGTHS[1])
        super().__init__(arrays, group, length)
        self._retyped: set[str] = set()  # as by a later file. They are read as they are stored
        self._tables = []
        for dtype, members in families.items():
            family = "text" if dtype.kind == "O" else dtype.name
            path, axes = f"{group}/{family}", [f"{family}_channel", "time"]
            tally = Tally([declared(source, name, c, path, row) for row, c in enumerate(members)])
            about = {
                "channels": [column.name for column in members],
                "channel_units": [column.unit for column in members],
            }
            chunks = [CHANNELS_PER_CHUNK, length]
            table = GrowingArray(arrays, path, axes, chunks, about, helper, tally.add)
            self._tables.append((dtype, members, table, tally))

    def append(self, batch: Batch) -> None:
        given = {column.name: column.values for column in batch.columns}
        if given.keys() != self._types.keys():
            raise ValueError(f"the columns of the stream {self._name!r} change part-way")
        if {values.shape for values in given.values()} - {batch.time.shape}:
            raise ValueError(f"the columns of the stream {self._name!r} differ in length")
        self._retyped |= {name for name, it in given.items() if it.dtype != self._types[name]}
        self._time.append(np.array(batch.time, np.float64))
        for dtype, members, table, _ in self._tables:
            rows = np.concatenate([given[c.name] for c in members], dtype=dtype, casting="safe")
            table.append(rows.reshape(len(members), len(batch.time)))

    def finish(self) -> Stream:
        self._time.finish()
        period, described = self._period(), dict[str, StoredChannel]()
        for dtype, members, table, tally in self._tables:
            table.finish()
            own = self._own_periods(tally)
            for row, column in enumerate(members):
                channel = tally.described(row, column, own.get(row, period))
                if column.name in self._retyped and channel.dtype != "text":
                    channel = replace(channel, dtype=dtype.name)
                described[column.name] = channel
        return Stream(self._name, self._group, tuple(described[name] for name in self._types))

    def _own_periods(self, tally: Tally) -> dict[int, float]:
        """By row, those of the channels that have no sample at some of the stream's stamps."""
        length = self._time.length
        periods = {row: _Period() for row, count in enumerate(tally.samples) if count < length}
        gappy = [tally.channels[row] for row in periods if tally.samples[row] > 1]
        for columns, time in zip(pieces(length), self.stamps(), strict=True) if gappy else ():
            for at in range(0, len(gappy), CHANNELS_PER_CHUNK):
                some = gappy[at : at + CHANNELS_PER_CHUNK]
                table = self._arrays.read(some[0].array, ([c.row for c in some], columns))
                for channel, values in zip(some, table, strict=True):
                    periods[channel.row].add(time[is_sample(values, channel.invalid)])
        return {row: period.usual() for row, period in periods.items()}


class FootageWriter(Timed):
    def __init__(self, arrays: Arrays, group: str, first: Frames) -> None:
        super().__init__(arrays, group, _LENGTHS[1])
        chunks = [_FRAMES_PER_CHUNK, *first.images.shape[1:]]
        self._images = GrowingArray(arrays, f"{group}/image", ["time", "y", "x", "rgb"], chunks)

    def append(self, frames: Frames) -> None:
        self._time.append(np.array(frames.time, np.float64))
        self._images.append(frames.images.copy())  # the adapter may fill its array again

    def finish(self) -> Footage:
        self._time.finish()
        self._images.finish()
        return Footage(self._group, self._time.length, self._period())


class _Period:
    """`usual_period` of stamps that come in pieces: the upper quartile of the pieces' own."""

    def __init__(self) -> None:
        self._last: list[float] = []
        self._found: list[tuple[float, int]] = []  # each piece's period, and its intervals

    def add(self, time: Floats) -> None:
        time = np.concatenate([self._last, time]) if self._last else time
        self._last = time[-1:].tolist()
        if len(time) > 1:
            self._found.append((usual_period(time), len(time) - 1))

    def usual(self) -> float:
        above = sum(count for _, count in self._found) / 4
        for period, count in sorted(self._found, reverse=True):
            if (above := above - count) < 0:
                return period
        return 0.0


def _families(columns: Sequence[Column]) -> dict[np.dtype[Any], list[Column]]:
    """The columns, without their samples, by the type of the array that is to hold them."""
    alike = defaultdict(list)
    for column in columns:
        dtype = column.values.dtype
        if is_text(column.values):
            widest = "O"
        elif dtype.kind == "f":
            widest = "f4" if dtype.itemsize <= 4 else "f8"
        else:
            widest = "u8" if dtype.kind == "u" and dtype.itemsize == 8 else "i8"
        alike[widest].append(replace(column, values=np.empty(0, dtype)))
    families = {np.dtype(widest): members for widest, members in alike.items()}
    if integers := families.pop(np.dtype("i8"), None):
        types = {column.values.dtype for column in integers}
        narrowest = np.result_type(
            np.int8 if "i" in {it.kind for it in types} else np.uint8, *types
        )
        families[narrowest if narrowest.kind in "iu" else np.dtype("i8")] = integers
    return families
