"""A stream's recent samples, and what they show of its channels."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..engine.view import Schema
from ..plugin.adapter import Batch
from ..plugin.samples import usual_period
from ..store.contents import StoredChannel
from ..store.native import declared, is_sample, measured
from ..store.resample import treatment
from .window import Recent, Window

_FEW = 8  # samples, which do not yet tell a channel's rate better than the baseline does
_STUDIED = 500  # of a stream's latest samples
_RESTUDY = 20.0  # seconds
_DRIFT = 0.15  # of a period


class LiveStream:
    def __init__(self, window: Window, channels: Sequence[StoredChannel]) -> None:
        self._tables: list[tuple[Recent, list[int]]] = []  # each with the columns that it holds
        homes = {}
        for is_text in (False, True):
            if columns := [at for at, c in enumerate(channels) if (c.dtype == "text") == is_text]:
                array = f"{channels[0].stream} {'text' if is_text else 'numbers'}"
                window.tables[array] = Recent((len(columns),), object if is_text else float)
                self._tables.append((window.tables[array], columns))
                for row, at in enumerate(columns):
                    homes[at] = replace(channels[at], array=array, row=row)
        self._describe([homes[at] for at in sorted(homes)])

    def add(self, batch: Batch) -> bool:
        """Whether its channels are now described otherwise."""
        for table, columns in self._tables:
            values = np.array([batch.columns[at].values for at in columns], table.values.rows.dtype)
            table.add(batch.time, values.T)
        return False

    def _describe(self, channels: Sequence[StoredChannel]) -> None:
        self.channels = tuple(channels)
        for table, columns in self._tables:
            table.describe([channels[at] for at in columns])


class LearnedStream(LiveStream):
    """`run` infers a channel's rate and kind from the whole flight, and this from its past."""

    def __init__(self, window: Window, source: str, first: Batch, schema: Schema) -> None:
        channels = [declared(source, first.stream, column, "", 0) for column in first.columns]
        super().__init__(window, channels)
        self._periods = schema.periods
        self._measurements = {c.name for c in schema.channels if c.kind == "continuous"}
        self._count, self._studied = 0, (0, -np.inf)  # at which count and flight time

    def add(self, batch: Batch) -> bool:
        super().add(batch)
        self._count += len(batch.time)
        count, time = self._studied
        is_due = 2 * count <= min(self._count, _STUDIED) or batch.time[-1] - time > _RESTUDY
        if not (is_due or self._has_news(batch)):
            return False
        self._studied = self._count, batch.time[-1]
        studied = self._study(batch)
        if is_other := any(map(_differs, self.channels, studied)):
            self._describe(studied)
        return is_other

    def _has_news(self, batch: Batch) -> bool:
        """A channel's first sample, as when a receiver gets its fix."""
        return any(
            (new.values != "" if c.kind == "text" else is_sample(new.values, c.invalid)).any()
            for c, new in zip(self.channels, batch.columns, strict=True)
            if not c.samples
        )

    def _study(self, batch: Batch) -> list[StoredChannel]:
        channels, latest = list(self.channels), slice(-max(_STUDIED, len(batch.time)), None)
        for table, columns in self._tables:
            time, values = table.time.rows[latest], table.values.rows[latest]
            period = usual_period(time)
            for row, at in enumerate(columns):
                old = channels[at]
                new = measured(old, batch.columns[at], time, values[:, row], period)
                if new.samples < _FEW:
                    new = replace(new, period=old.period or self._periods.get(new.name, new.period))
                # A measurement may rest on whole numbers for a while.
                was_measured = old.kind == "continuous" if old.samples else False
                if not batch.columns[at].kind and (was_measured or new.name in self._measurements):
                    new = replace(new, kind="continuous" if new.kind == "discrete" else new.kind)
                if old.min is not None and old.max is not None:
                    new = replace(
                        new, min=min(old.min, new.min or 0), max=max(old.max, new.max or 0)
                    )
                channels[at] = new if new.samples else old
        return channels


def has_drifted(period: float, now: float) -> bool:
    return abs(now - period) > _DRIFT * period


def _differs(old: StoredChannel, new: StoredChannel) -> bool:
    is_first = bool(new.samples) and not old.samples
    return (
        is_first or has_drifted(old.period, new.period) or treatment(old)[1:] != treatment(new)[1:]
    )
