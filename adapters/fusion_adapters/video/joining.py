"""Putting a recording's files on one clock: that of the first."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

import fusion_core as fc

from ..continuation import FirstColumns
from .chapters import Clip, may_follow, measured_pause, probe
from .names import name_of
from .pictures import tick

_LOST = 0.5  # s
_WAY_OUT = "Give each its own source in flight.toml."


class Recording:
    def __init__(self, rate: float) -> None:
        self.latest: Path | None = None
        self._rate = rate
        self._began: float | None = None
        self._shown_until = 0.0  # on the latest file's own stamps
        self._shift = 0.0  # what is added to those
        self._start: float | None = None  # where the next frame belongs, if the stamps restart
        self._tick = -1
        self._frame_count = 0
        self._shape: tuple[int, ...] | None = None
        self._utc_from: str | None = None
        self._columns = FirstColumns()
        self._reached: dict[str, float] = {}

    def place(self, path: Path) -> tuple[float, list[fc.Notice]]:
        """Decide where the next file belongs, and say how far into the recording that is."""
        if self.latest is None:
            return 0.0, []
        before, clip = probe(self.latest), probe(path)
        # A stated length is an estimate, but it is all that tells of frames that were cut off.
        if before.size and before.end < self._shown_until + _LOST:
            before = replace(before, end=self._shown_until)
        pause, notices = _pause(before, clip)
        runs_on = clip.continues_stamps_of(before)
        start = (clip.first if runs_on else before.end + pause) + self._shift
        self._start = None if runs_on else start
        return start - (self._began or 0.0), notices

    def join(self, path: Path, readings: Iterable[fc.Reading]) -> Iterator[fc.Reading]:
        for reading in readings:
            if self._start is not None and isinstance(reading, fc.Frames | fc.Batch):
                first = float(reading.time[0]) if isinstance(reading, fc.Frames) else 0.0
                self._shift, self._start = self._start - first, None
            match reading:
                case fc.Frames():
                    yield self._frames(reading, path)
                case fc.Batch():
                    yield from self._batches(reading)
                case fc.SourceFacts():
                    yield self._facts(reading, path)
                case _:
                    yield reading

    def _frames(self, frames: fc.Frames, path: Path) -> fc.Frames:
        self._shape = self._shape or frames.images.shape[1:]
        if frames.images.shape[1:] != self._shape:
            raise fc.InputError(path, f"its pictures differ in shape from those before. {_WAY_OUT}")
        time = frames.time + self._shift
        self._began = float(time[0]) if self._began is None else self._began
        # A chapter's first frame may share its tick with the last of the chapter before.
        skip = int(tick(time[0] - self._began, self._rate) <= self._tick)
        self._tick = tick(time[-1] - self._began, self._rate)
        return replace(frames, time=time[skip:], images=frames.images[skip:])

    def _batches(self, batch: fc.Batch) -> Iterator[fc.Batch]:
        """A stream keeps its first columns, and never steps back where two files meet."""
        time = np.maximum(batch.time + self._shift, self._reached.get(batch.stream, -math.inf))
        self._reached[batch.stream] = float(time[-1])
        return self._columns.fitted(fc.Batch(batch.stream, time, batch.columns))

    def _facts(self, facts: fc.SourceFacts, path: Path) -> fc.SourceFacts:
        metadata = dict(facts.metadata)
        if facts.began is not None and facts.ended is not None:
            count = metadata["frame_count"]
            self._shown_until = facts.ended + (facts.ended - facts.began) / max(1, count - 1)
            self._frame_count = metadata["frame_count"] = self._frame_count + count
        utc_from = metadata.pop("utc_from", None)
        # Telemetry is passed on from every chapter, so that the engine checks the joins by it.
        if utc_from == "telemetry":
            stated = self._utc_from != "camera"
        else:
            stated = self._utc_from is None and not self._may_get_a_fix(path)
        if stated := stated and utc_from is not None:
            self._utc_from = metadata["utc_from"] = utc_from
        return fc.SourceFacts(
            began=self._began,
            ended=None if facts.ended is None else facts.ended + self._shift,
            utc=facts.utc - self._shift if stated and facts.utc is not None else None,
            metadata=metadata,
        )

    def _may_get_a_fix(self, path: Path) -> bool:
        """The first UTC given is final, so a camera's clock waits while GPS may yet replace it."""
        name = name_of(path)
        later = (name_of(file).follows(name) for file in path.parent.iterdir())
        return "gps" in self._columns and name.is_chapter and any(later)


def _pause(before: Clip, after: Clip) -> tuple[float, list[fc.Notice]]:
    pause, other = measured_pause(before, after), before.path.name
    if pause is None and may_follow(before, after):
        return 0.0, [
            fc.Notice(f"no clock says when it starts: it is taken to run on from {other}.")
        ]
    if pause is None:
        raise fc.InputError(
            after.path,
            f"neither its name nor a clock shows that it carries on from {other}. {_WAY_OUT}",
        )
    if pause < 0:
        raise fc.InputError(after.path, f"by their dates it overlaps {other}. {_WAY_OUT}")
    return pause, [fc.Notice(f"it starts {pause:,.1f} s after {other} ends.")] if pause else []
