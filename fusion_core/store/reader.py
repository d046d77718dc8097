"""Reading samples, frames and the aligned view from a store."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import compress, groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..plugin.adapter import Batch, Column
from ..plugin.samples import Floats
from .arrays import Arrays
from .contents import DERIVED, Clock, Contents, Source, StoredChannel, Stream
from .native import is_sample
from .resample import Resampler, grid, max_age, treatment
from .stamps import Stamps
from .writers import CHANNELS_PER_CHUNK

_MOST_SAMPLES = 2**14  # of one channel at a time, so that resampling stays in the processor's cache


class StoreReader:
    def __init__(self, arrays: Arrays, contents: Contents) -> None:
        self._arrays, self._contents = arrays, contents
        self._homes = {
            channel.name: (stream.group, source.clock)
            for source in contents.sources
            for stream in source.streams
            for channel in stream.channels
        }
        self._aligned_rows = {c.name: row for row, c in enumerate(aligned_channels(contents))}
        self._stamps: dict[str, Stamps] = {}

    def native(
        self, channel: StoredChannel, start: float = -np.inf, end: float = np.inf
    ) -> tuple[Floats, NDArray[Any]]:
        """The channel's valid samples from `start` to `end`, in time order."""
        time, table = self._samples(channel, slice(channel.row, channel.row + 1), start, end)
        valid = is_sample(table[0], channel.invalid)
        kept = slice(None) if valid.all() else valid
        return time[kept], _as_given(table[0][kept], channel)

    def sweep(
        self, channels: Iterable[StoredChannel], start: float, end: float
    ) -> Iterator[tuple[StoredChannel, tuple[Floats, Floats]]]:
        """Many numeric channels' valid samples. Those that share a chunk share a read."""
        ordered = sorted(channels, key=lambda channel: (channel.array, channel.row))
        for _, sharing in groupby(ordered, lambda c: (c.array, c.row // CHANNELS_PER_CHUNK)):
            group = list(sharing)
            rows = slice(group[0].row, group[-1].row + 1)
            time, table = self._samples(group[0], rows, start, end)
            for channel in group:
                values = table[channel.row - rows.start]
                valid = is_sample(values, channel.invalid)
                kept = slice(None) if valid.all() else valid
                yield channel, (time[kept], np.asarray(values[kept], float))

    def batch(self, stream: Stream, start: float, end: float) -> Batch:
        """A stream's samples much as its adapter gave them, but in the order of flight time."""
        tables = {}
        for channel in stream.channels:
            if channel.array not in tables:
                time, tables[channel.array] = self._samples(channel, slice(None), start, end)
        columns = [
            Column(
                c.name.split("/", 2)[2],
                _as_given(tables[c.array][c.row], c),
                c.unit,
                c.kind,
                c.tag or "",
                c.invalid,
                c.limits,
            )
            for c in stream.channels
        ]
        return Batch(stream.name, time, columns)

    def frames(self, source: Source, start: float, end: float) -> tuple[Floats, NDArray[np.uint8]]:
        assert source.footage is not None
        read = partial(self._arrays.read, f"{source.footage.group}/image")
        return self._timed(source.footage.group, source.clock).gather(start, end, read, 0)

    def aligned(
        self, channels: Sequence[StoredChannel], steps: range, rate: float
    ) -> tuple[Floats, Floats]:
        """Values and spreads, (channel, time): as stored if the rate is the store's own."""
        rows = self._aligned_rows if rate == self._contents.rate else {}
        stored = np.array([channel.name in rows for channel in channels], bool)
        if not stored.any():
            return self.resampled(channels, steps, rate)
        index = [rows[c.name] for c in compress(channels, stored)], slice(steps.start, steps.stop)
        value, spread = (
            self._arrays.read(f"aligned/{name}", index) for name in ("value", "spread")
        )
        if stored.all():
            return value, spread
        both = np.empty((2, len(channels), len(steps)))
        both[:, stored] = value, spread
        both[:, ~stored] = self.resampled([*compress(channels, ~stored)], steps, rate)
        return both[0], both[1]

    def resampled(
        self, channels: Sequence[StoredChannel], steps: range, rate: float
    ) -> tuple[Floats, Floats]:
        result = np.empty((2, len(channels), len(steps)))
        neighbours = defaultdict(list)  # channels that are read together
        for position, channel in enumerate(channels):
            neighbours[channel.array, channel.row // CHANNELS_PER_CHUNK].append(position)
        for positions in neighbours.values():
            group = [channels[position] for position in positions]
            many = (c.period for c in group if c.period and c.samples > _MOST_SAMPLES)
            stride = max(1, int(min(_MOST_SAMPLES * min(many, default=np.inf) * rate, len(steps))))
            for at in range(0, len(steps), stride):
                piece = self._resample(group, steps[at : at + stride], rate)
                result[:, positions, at : at + stride] = piece
        return result[0], result[1]

    def _resample(self, group: Sequence[StoredChannel], steps: range, rate: float) -> Floats:
        first, last = min(c.row for c in group), max(c.row for c in group)
        start, end = (grid(range(at, at + 1), rate)[0] for at in (steps[0], steps[-1]))
        reach = max(max_age(c.period, rate) for c in group) + 1 / rate
        time, table = self._samples(group[0], slice(first, last + 1), start - reach, end)
        if not len(time):
            return np.full((2, len(group), len(steps)), np.nan)
        table = _rows(table, [channel.row - first for channel in group])
        valid = np.isfinite(table)
        alike = defaultdict(list)  # channels that are resampled together
        for at, channel in enumerate(group):
            if channel.invalid:
                valid[at] = is_sample(table[at], channel.invalid)
            alike[treatment(channel), valid[at].tobytes()].append(at)
        result = np.empty((2, len(group), len(steps)))
        for rows in alike.values():
            kept = slice(None) if valid[rows[0]].all() else valid[rows[0]]
            values = np.asarray(_rows(table, rows)[:, kept], np.float64)
            resampler = Resampler(time[kept], steps, rate)
            result[0, rows], result[1, rows] = resampler(values, group[rows[0]])
        return result

    def _samples(
        self, channel: StoredChannel, rows: slice, start: float, end: float
    ) -> tuple[Floats, NDArray[Any]]:
        return self._timed(*self._homes[channel.name]).gather(
            start, end, lambda columns: self._arrays.read(channel.array, (rows, columns)), 1
        )

    def _timed(self, group: str, clock: Clock) -> Stamps:
        if group not in self._stamps:
            self._stamps[group] = Stamps(self._arrays, group, clock)
        return self._stamps[group]


def _rows(table: NDArray[Any], rows: list[int]) -> NDArray[Any]:
    return table if rows == [*range(len(table))] else table[rows]


def _as_given(values: NDArray[Any], channel: StoredChannel) -> NDArray[Any]:
    return values.astype(object if channel.dtype == "text" else channel.dtype, copy=False)


def array_paths(contents: Contents) -> Iterator[str]:
    """Of every array in a store."""
    yield from (f"aligned/{name}" for name in ("time", "channel", "unit", "value", "spread"))
    for source in contents.sources:
        yield from (f"{stream.group}/time" for stream in source.streams)
        yield from dict.fromkeys(channel.array for channel in source.channels)
        if source.footage:
            yield from (f"{source.footage.group}/{name}" for name in ("time", "image"))


def aligned_channels(contents: Contents) -> list[StoredChannel]:
    """The rows of the aligned view, in order."""
    streams = [s for source in contents.sources for s in source.streams if s.group != DERIVED]
    return [channel for stream in streams for channel in stream.channels if channel.kind != "text"]
