"""The recent past in memory, read as a store is. It keeps as much as its readers look back."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..plugin.samples import Floats
from ..store.contents import Source, StoredChannel
from ..store.reader import StoreReader
from ..store.resample import max_age
from .rolling import Rolling

MARGIN = 60.0  # seconds kept beyond what has been asked for, from which events are explained
LONGEST_STRIDE = 10.0  # seconds of flight that are judged at once


class Recent:
    """A stream's numbers, its text or a camera's frames, in time order."""

    def __init__(self, row: tuple[int, ...], dtype: Any, order: Literal["C", "F"] = "F") -> None:
        self.time, self.values = Rolling(), Rolling(row, dtype, order=order)
        self.channels: Sequence[StoredChannel] = ()
        self.aligned: dict[float, tuple[Rolling, Rolling]] = {}  # by rate: values and spreads
        self.reach = self.aligned_reach = 0.0  # the most seconds that a reader has looked back

    def add(self, time: Floats, values: NDArray[Any]) -> None:
        """A late sample takes its place among the others."""
        after = int(np.searchsorted(self.time.rows, time.min(), "right"))
        self.time.extend(time)
        self.values.extend(values)
        if (np.diff(stamps := self.time.rows[after:]) < 0).any():
            order = np.argsort(stamps, kind="stable")
            stamps[:], self.values.rows[after:] = stamps[order], self.values.rows[after:][order]

    def describe(self, channels: Sequence[StoredChannel]) -> None:
        self.channels = channels
        if not self.time.start:  # nothing is forgotten yet, so all of it can be aligned afresh
            self.aligned.clear()

    def forget(self, now: float) -> None:
        first = self.time.start + int(np.searchsorted(self.time.rows, now - self.reach - MARGIN))
        self.time.forget(first)
        self.values.forget(first)
        for rate, tables in self.aligned.items():
            for table in tables:
                table.forget(int((now - self.aligned_reach - MARGIN) * rate))


class Window(StoreReader):
    """Each step is aligned once: a sample that comes after that serves only at its own rate."""

    def __init__(self) -> None:
        self.tables: dict[str, Recent] = {}  # by the `array` of their channels
        self.judged = 0.0  # the flight time

    def move_on(self, judged: float) -> None:
        if int(judged) > int(self.judged):
            for table in self.tables.values():
                table.forget(judged)
        self.judged = judged

    def frames(self, source: Source, start: float, end: float) -> tuple[Floats, NDArray[np.uint8]]:
        assert source.footage is not None
        if source.footage.group not in self.tables:
            return np.empty(0), np.empty((0, 1, 1, 3), np.uint8)
        return self._between(self.tables[source.footage.group], start, end)

    def aligned(
        self, channels: Sequence[StoredChannel], steps: range, rate: float
    ) -> tuple[Floats, Floats]:
        neighbours = defaultdict(list)
        for position, channel in enumerate(channels):
            neighbours[channel.array].append(position)
        result = np.empty((2, len(steps), len(channels)))
        for array, positions in neighbours.items():
            rows = [channels[position].row for position in positions]
            for whole, table in zip(result, self._aligned(array, steps, rate), strict=True):
                if len(neighbours) == 1:
                    table.over(steps).take(rows, axis=1, out=whole, mode="clip")
                else:
                    whole[:, positions] = table.over(steps)[:, rows]
        return result[0].T, result[1].T

    def _aligned(self, array: str, steps: range, rate: float) -> tuple[Rolling, Rolling]:
        table = self.tables[array]
        table.aligned_reach = max(table.aligned_reach, self.judged - steps.start / rate)
        if rate not in table.aligned:
            first = int(np.clip(np.append(table.time.rows[:1], np.inf)[0] * rate, 0, steps.start))
            width = (len(table.channels),)
            table.aligned[rate] = Rolling(width, start=first), Rolling(width, start=first)
        value, spread = table.aligned[rate]
        if fresh := range(value.stop, steps.stop):
            reach, both = table.reach, self._resample(table.channels, fresh, rate)
            # Catching up is no reason to keep more, but a slow channel's last sample is.
            table.reach = max(reach, max_age(max(c.period for c in table.channels), rate))
            value.extend(both[0].T)
            spread.extend(both[1].T)
        return value, spread

    def _samples(
        self, channel: StoredChannel, rows: slice, start: float, end: float
    ) -> tuple[Floats, NDArray[Any]]:
        time, values = self._between(self.tables[channel.array], start, end)
        return time, values.T[rows]

    def _between(self, table: Recent, start: float, end: float) -> tuple[Floats, NDArray[Any]]:
        table.reach, time = max(table.reach, self.judged - start), table.time.rows
        rows = slice(time.searchsorted(start), time.searchsorted(end, "right"))
        return time[rows], table.values.rows[rows]
