"""Playing a recorded flight as if it were arriving.

What `run` knows beforehand is known here too: the clocks, the radar's own track, and the channels
with their kinds and rates. No sample is passed on before its time.
"""

from __future__ import annotations

import csv
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..engine.view import Schema
from ..flight.flight import Flight
from ..flight.manifest import ChannelEntry, Manifest, SourceEntry
from ..flight.motion import STREAM, MotionMeter
from ..plugin.adapter import Batch, Frames, SourceFacts
from ..store.aligned import all_steps
from ..store.contents import Source
from .attendance import Attendance, longest_pause
from .holdings import Holdings
from .recording import Recording
from .repeats import rows_of
from .window import LONGEST_STRIDE

_READ_AHEAD = 30.0  # seconds


class Replay:
    def __init__(
        self,
        flight: Flight,
        speed: float,
        schema: Schema,
        recording: Recording,
        attendance: Attendance,
    ) -> None:
        self.holdings = Holdings(flight.name, flight.contents, schema)
        self._flight, self._speed = flight, speed
        self._recording, self._attendance = recording, attendance
        self._now = self._read_to = -np.inf  # flight times
        self._began: float | None = None
        self._ahead: dict[str, list[Batch | Frames]] = {}
        self._meters = {name: MotionMeter() for name in flight.sources}
        self._last = dict.fromkeys(flight.sources, 0.0)  # each source's latest sample
        _describe(flight, recording)

    @property
    def is_over(self) -> bool:
        return self._now >= self._flight.duration

    def advance(self, longest_wait: float) -> float:
        """The flight time that has been played, as soon as that is a step further."""
        until, rate = 0.0, self.holdings.rate
        if self._now >= 0:  # the clock starts after the first step, for which much is loaded
            self._began = began = self._began or time.monotonic()
            step = all_steps(self._now, rate).stop / rate
            time.sleep(np.clip(began + step / self._speed - time.monotonic(), 0, longest_wait))
            until = min((time.monotonic() - began) * self._speed, self._now + LONGEST_STRIDE)
        # A hair short of a step would count as that step, without its last samples.
        until = min(round(until, 6), self._flight.duration)
        self._play(min(until, self._read_to))
        if until > self._read_to:
            self._read(until + _READ_AHEAD)
            self._play(until)
        return until

    def close(self, is_airborne: bool) -> float:
        if not self.is_over:
            why = f"the replay stopped at {self._now:.1f} s of {self._flight.duration:.1f} s"
            self._recording.leave_unread("this flight", why)
        return self._now

    def _read(self, end: float) -> None:
        reader, start, self._read_to = self._flight.reader, np.nextafter(self._read_to, end), end
        for name, source in self._flight.sources.items():
            # A camera's motion is measured from its frames as they come.
            streams = (it for it in source.streams if not (source.footage and it.name == STREAM))
            self._ahead[name] = [reader.batch(stream, start, end) for stream in streams]
            if source.footage:
                self._ahead[name].append(Frames(*reader.frames(source, start, end)))

    def _play(self, until: float) -> None:
        for name, ahead in self._ahead.items():
            due = [*_between(ahead, self._now, until)]
            for reading in due:
                self._recording.write(name, reading)
                self.holdings.add(name, reading)
                if isinstance(reading, Frames):
                    for motion in self._meters[name].found_in(reading):
                        self.holdings.add(name, motion)
            self._call_roll(self._flight.sources[name], due, until)
        self._now = until

    def _call_roll(self, source: Source, due: list[Batch | Frames], until: float) -> None:
        name, periods = source.name, (it.period for it in (*source.channels, source.footage) if it)
        stamps = np.sort(np.concatenate([[self._last[name]], *(it.time for it in due)]))
        stamps = stamps[stamps >= self._last[name]]
        longest = longest_pause(source.kind, min(filter(None, periods), default=0.0))
        for gap in np.flatnonzero(np.diff(stamps, append=until) > longest):
            self._attendance.fall_silent(name, stamps[gap])
            if gap + 1 < len(stamps):
                self._attendance.resume(name, stamps[gap + 1])
        self._last[name] = stamps[-1]


def _between(ahead: list[Batch | Frames], after: float, until: float) -> Iterator[Batch | Frames]:
    for reading in ahead:
        first, last = np.searchsorted(reading.time, [after, until], "right")
        if first < last and isinstance(reading, Frames):
            yield replace(reading, time=reading.time[first:last], images=reading.images[first:last])
        elif first < last and isinstance(reading, Batch):
            yield rows_of(reading, slice(first, last))


def _describe(flight: Flight, recording: Recording) -> None:
    """So that the journal of a replay that is cut short has the flight's clocks and settings."""
    contents, reference = flight.contents, flight.contents.reference
    siblings = {
        name: ChannelEntry(siblings=label)
        for label, names in contents.siblings.items()
        for name in names
    }
    recording.describe(
        Manifest(reference=reference.name, channels=siblings, aircraft=contents.aircraft)
    )
    for name, source in flight.sources.items():
        start = None if source.clock.method in ("reference", "assumed") else source.start
        entry = SourceEntry.model_validate(source.settings | {"start": start})
        recording.add_source(name, source.format, source.kind, entry)
        began = 0.0 if source is reference else source.start
        recording.write(name, SourceFacts(began=began, metadata=source.metadata))
    if contents.test_points:
        with (recording.journal / "test_points.csv").open(
            "w", encoding="utf-8", newline=""
        ) as file:
            rows = ((point.name, point.start, point.end) for point in contents.test_points)
            csv.writer(file).writerows([("name", "start (s)", "end (s)"), *rows])
