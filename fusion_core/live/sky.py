"""Picking our aircraft among a live radar's tracks, by the last minute of each."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..clock.fitting import Line
from ..clock.geometry import locate_tracks
from ..clock.relation import Relation
from ..clock.tracks import own_stream
from ..flight.flight import Flight
from ..flight.manifest import Site
from ..plugin.adapter import Batch
from ..plugin.cue import Witnessed
from ..plugin.registry import Registry
from ..plugin.samples import Samples, Series
from ..store.native import declared, is_sample
from .repeats import rows_of

_MEMORY = 60.0  # seconds
_LOST = 10.0  # without a plot of ours, and between searches
_PLACE = ("latitude", "longitude", "altitude")


class Sky:
    """`track` is ours if it is given. `flight` gives what has arrived so far."""

    def __init__(self, track: str | None, flight: Callable[[], Flight], registry: Registry) -> None:
        self._is_declared, self._ours = track is not None, {track}
        self._flight, self._registry = flight, registry
        self._others: dict[str, deque[Batch]] = defaultdict(deque)
        self._seen = self._searched = -np.inf  # flight times

    def own_plots(self, batch: Batch, site: Site | None) -> Iterator[Batch]:
        """What a target's plots add to the stream `own`, which every flight's radar has."""
        if batch.stream in self._ours:
            yield from self._own(_located([batch], site))
        elif not self._is_declared:
            self._others[batch.stream].append(batch)
            if (now := batch.time[-1]) > max(self._seen, self._searched) + _LOST:
                yield from self._search(now, site)
            elif self._others[batch.stream][0].time[-1] < now - 2 * _MEMORY:
                self._forget(now)

    def _search(self, now: float, site: Site | None) -> Iterator[Batch]:
        self._searched, flight = now, self._flight()
        self._forget(now)
        aboard = [c for c in flight.contents.reference.channels if c.tag in _PLACE and c.samples]
        path = Samples(
            aboard, lambda name: flight.reader.native(flight.channels[name], now - _MEMORY)
        )
        tracks = cache(lambda: _located([*map(_joined, self._others.values())], site))
        pair = Witnessed("radar", Samples(), tracks), Witnessed("recorder", path)
        if ours := Relation.between(*pair, self._registry).tracks(Line(0.0)):
            self._ours = {*ours}
            yield from self._own({name: tracks()[name] for name in ours})

    def _own(self, tracks: dict[str, Series]) -> Iterator[Batch]:
        if (own := own_stream(tracks, tracks, 0.0)) and own.time[-1] > self._seen:
            own, self._seen = rows_of(own, own.time > self._seen), own.time[-1]
            yield own

    def _forget(self, now: float) -> None:
        for name, batches in [*self._others.items()]:
            while batches and batches[0].time[-1] < now - _MEMORY:
                batches.popleft()
            if not batches:
                del self._others[name]


def _joined(batches: Sequence[Batch]) -> Batch:
    alike = zip(*(batch.columns for batch in batches), strict=True)
    columns = [replace(it[0], values=np.concatenate([c.values for c in it])) for it in alike]
    return Batch(batches[0].stream, np.concatenate([batch.time for batch in batches]), columns)


def _located(batches: Sequence[Batch], site: Site | None) -> dict[str, Series]:
    channels, stamped = [], {}
    for batch in batches:
        order = np.argsort(batch.time, kind="stable")
        for column in batch.columns:
            channel = declared("radar", batch.stream, column, "", 0)
            if channel.kind == "text":
                continue
            if len(valid := order[is_sample(column.values[order], channel.invalid)]):
                channels.append(channel)
                stamped[channel.name] = batch.time[valid], column.values[valid]
    return locate_tracks(Samples(channels, stamped.__getitem__), site)
