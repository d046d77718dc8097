"""Whether a recording covers its whole flight, going by how the baseline's begin and end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ..decision.verdict import Omission
from ..flight.flight import Flight
from ..flight.meaning import Channel
from ..plugin.block import Floats
from .view import Inputs, View

Side = Literal["start", "end"]

_STEPS = 20  # over which a state is measured
_SETTLING = 30.0  # seconds at either end within which it may first be known to fly, or not to
_MIDDLES = 12  # states of each flight between its ends
_FEWEST_FLIGHTS = 4
_SLACK = 10.0  # seconds by which a radar or a test card may outlast the recording
_LEFT_RUNNING = 60.0  # seconds, or a quarter of the recording: too short to hold another flight


class Glance(NamedTuple):
    """One end of one recording."""

    state: Floats  # each channel's level, and then each one's unrest
    flying: bool | None
    tracked: float  # the seconds for which a radar follows the aircraft beyond it

    @staticmethod
    def at(side: Side, view: View, channels: tuple[Channel, ...]) -> Glance:
        flight, rate = view.flight, view.schema.rate
        # A camera may be switched on sooner and run for longer, and some loggers are slow to start.
        names = {view.own_name(channel.name).partition("/")[0] for channel in channels}
        judged = [it for name, it in flight.sources.items() if name in names]
        sources = judged or [flight.contents.reference]
        start, end = max(0.0, min(it.start for it in sources)), max(it.end for it in sources)
        steps = view.steps[int(start * rate) : int(end * rate) + 1] or view.steps
        outermost, inward = (slice(_STEPS), 1) if side == "start" else (slice(-_STEPS, None), -1)
        near = steps[::inward][: max(1, int(_SETTLING * rate))][::inward]
        flags = flight.reader.aligned(view.airborne, near, rate)[0].ravel()[::inward]
        known = flags[~np.isnan(flags)]
        first, last = _tracked(flight) or (start, end)
        return Glance(
            _state(view, channels, steps[outermost]),
            bool(known[0]) if len(known) else None,
            start - first if side == "start" else last - end,
        )


@dataclass(frozen=True)
class End:
    """What the baseline's flights have in common at their start, or at their end."""

    side: Side
    in_the_air: bool  # as clips are, of a longer flight
    tracked: float  # as in a `Glance`: the most that is usual
    # By place in a `Glance`'s state, the bounds of what sets this end apart from mid-flight.
    marks: dict[int, tuple[float, float]]

    @staticmethod
    def of(side: Side, glances: Sequence[Glance], middles: Floats) -> End:
        flying = [glance.flying for glance in glances]
        return End(
            side,
            flying.count(True) >= len(flying) / 2,
            float(np.quantile([glance.tracked for glance in glances], 0.8, method="higher")),
            _marks(np.array([glance.state for glance in glances]), middles),
        )

    def doubts(self, glance: Glance, channels: Sequence[Channel]) -> Iterator[Omission]:
        what = f"the {self.side} of this flight"
        verb, beyond = ("begins", "before") if self.side == "start" else ("stops", "after")
        if glance.flying:
            usual = "as the baseline's do" if self.in_the_air else "unlike the baseline's"
            yield Omission(what, f"its recording {verb} in the air, {usual}", not self.in_the_air)
        if glance.flying is not False and glance.tracked > _SLACK + 2 * max(0.0, self.tracked):
            why = f"a radar tracks it for {glance.tracked:.0f} s {beyond} its recording {verb}"
            yield Omission(what, why, True)
        state = glance.state
        unmet = [at for at, (low, high) in self.marks.items() if not low <= state[at] <= high]
        unmet = [at for at in unmet if not np.isnan(state[at])]
        if len(unmet) > max(1, len(self.marks) / 3):
            example = channels[unmet[0] % len(channels)].name
            why = (
                f"its recording {verb} in a state unlike any in which the baseline's do, as "
                f"{example} shows, so it may be only part of a flight"
            )
            yield Omission(what, why, True)


def middles(view: View, channels: tuple[Channel, ...]) -> Floats:
    """States from all over a flight."""
    firsts = np.linspace(0, len(view.steps), _MIDDLES + 2)[1:-1].astype(int)
    return np.array([_state(view, channels, view.steps[at : at + _STEPS]) for at in firsts])


def last_needed(view: View) -> int:
    """The last step that the recorder should cover. A camera may run on a while after landing."""
    flight = view.flight
    end = max((it.end for it in flight.sources.values() if it.kind == "recorder"), default=0.0)
    if 0 < flight.duration - end <= max(_LEFT_RUNNING, end / 4):
        spans = [it for it in flight.states().get("airborne", ()) if it["start"] <= end]
        has_landed = [it["name"] for it in spans[-2:]] == ["airborne", "ground"]
        if has_landed and spans[-1]["end"] >= end - _SLACK:
            return int(end * view.schema.rate)
    return view.steps[-1]


def unrecorded_test_points(flight: Flight) -> Iterator[Omission]:
    if missed := [
        point.name
        for point in flight.contents.test_points
        if point.start < -_SLACK or point.end > flight.duration + _SLACK
    ]:
        yield Omission(f"test point {missed[0]}", "it was flown outside the recording", True)


def _state(view: View, channels: tuple[Channel, ...], steps: range) -> Floats:
    values = np.ma.masked_invalid(view.read(Inputs(channels), steps).values.clip(-1e30, 1e30))
    return np.concatenate([values.mean(axis=0).filled(np.nan), values.std(axis=0).filled(np.nan)])


def _tracked(flight: Flight) -> tuple[float, float] | None:
    """The first and last moments at which a radar with a known clock sees the aircraft."""
    tracks = (
        stream
        for source in flight.sources.values()
        for stream in source.streams
        if stream.name in source.own_tracks and source.name not in flight.unplaced
    )
    fullest = (max(stream.channels, key=lambda channel: channel.samples) for stream in tracks)
    stamps = np.concatenate([[], *(flight.reader.native(channel)[0] for channel in fullest)])
    return (float(stamps.min()), float(stamps.max())) if len(stamps) else None


def _marks(states: Floats, middles: Floats) -> dict[int, tuple[float, float]]:
    marks = {}
    for at, columns in enumerate(zip(states.T, middles.T, strict=True)):
        ends, elsewhere = (np.sort(column[~np.isnan(column)]) for column in columns)
        if len(ends) >= _FEWEST_FLIGHTS and len(elsewhere):
            # A few of the baseline's may themselves be cut, but under five agree by chance.
            odd = len(ends) // 7
            low, high = ends[odd], ends[-1 - odd]
            margin = high - low + np.ptp(np.quantile(elsewhere, [0.1, 0.9])) / 10
            if np.mean((elsewhere < low - margin) | (elsewhere > high + margin)) >= 0.5:
                marks[at] = float(low - margin), float(high + margin)
    # Among many channels, a few look alike at the ends by chance.
    return marks if len(marks) >= max(2, states.shape[1] / 10) else {}
