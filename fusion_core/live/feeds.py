"""A feed is one growing file or one address. Each has a thread, so none can hold up another."""

from __future__ import annotations

import logging
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from queue import SimpleQueue
from threading import Event, Thread

import numpy as np

from ..errors import InputError
from ..flight.annotation import Annotator
from ..flight.manifest import SourceEntry
from ..flight.motion import MotionMeter
from ..plugin.adapter import Batch, Frames, Notice, Pause, Reading, SourceFacts, SourceKind
from ..plugin.samples import Floats, usual_period
from ..store.contents import LONGEST_DAYS
from .recording import Recording, part_name
from .repeats import Repeats, rows_of

log = logging.getLogger(__name__)

_QUICKEST, _SLOWEST = 0.005, 0.1  # seconds between looks for more
_LEAP = 10.0  # seconds, beyond which a stamp counts only when the next ones bear it out
_LONGEST = LONGEST_DAYS * 86400.0


@dataclass(frozen=True)
class FeedPlan:
    source: str
    kind: SourceKind
    format: str
    entry: SourceEntry
    where: str  # its file or address
    readings: Callable[[Pause], Iterator[Reading]]
    unnamed: str = "data"  # what a stream with no name is called


class CaughtUp(Reading):
    """The feed has given all that there is for now."""


class Ended(Reading):
    """The feed will give nothing more."""


class Feed:
    """Its thread stores each reading and passes it on. The rest is for whoever takes them."""

    def __init__(
        self, plan: FeedPlan, recording: Recording, annotator: Annotator, inbox: Inbox, stop: Event
    ) -> None:
        self.plan, self.repeats = plan, Repeats()
        self.error: InputError | None = None
        self.reached = -np.inf  # on its own clock
        self.heard = time.monotonic()  # when samples last came
        self.is_caught_up = self.has_ended = False
        self.has_grown = False  # beyond what was there at first
        self._recording, self._annotator = recording, annotator
        self._inbox, self._stop = inbox, stop
        self._meters: dict[str, MotionMeter] = defaultdict(MotionMeter)
        self._noticed: set[str] = set()
        self._stamps, self._last_plausible, self._has_paused = np.empty(0), np.inf, False
        self.period = self.soonest = 0.0  # between its samples: as a rule, and at the least
        self.beat: tuple[float, float] | None = None  # a stamp that completes a step, and the step
        self._latest: float | None = None  # stamp since the last pause
        self._woke = 0.0
        Thread(target=self._run, name=plan.where, daemon=True).start()

    def note(self, stamps: Floats, arrived: float) -> None:
        """How far it has got, stray stamps aside."""
        self.has_grown |= self.is_caught_up
        recent = np.concatenate([self._stamps[-2:], stamps])
        self._stamps = np.concatenate([self._stamps, stamps])[-64:]
        self.period, self.heard, self.is_caught_up = usual_period(self._stamps), arrived, False
        self.soonest = float(np.diff(np.unique(self._stamps)).min(initial=self.period))
        is_near = np.abs(np.diff(recent)) <= max(_LEAP, 3 * self.period)
        steady = recent[2:][is_near[1:] & is_near[:-1]]
        if len(steady := steady[steady < self._last_plausible]):
            self._last_plausible = min(self._last_plausible, steady[0] + _LONGEST)
            self.reached = max(self.reached, steady[steady < self._last_plausible].max())

    def _run(self) -> None:
        try:
            for reading in self.plan.readings(self._pause):
                self._take(reading)
        except InputError as error:
            self.error = error
        except Exception as error:
            log.debug("%s failed", self.plan.where, exc_info=True)
            cause = getattr(error, "strerror", None) or f"{type(error).__name__}: {error}"
            self.error = InputError(self.plan.where, f"it cannot be followed ({cause}).")
        self._pass_on(Ended())

    def _pause(self) -> bool:
        if not self._has_paused:
            self._pass_on(CaughtUp())
        if self._stop.is_set():
            return False
        rest = 0.0
        if self.beat and self._latest is not None:  # a wide table is not to be parsed row by row
            phase, step = self.beat
            ahead = step - (self._latest - phase + 1e-6) % step  # a whole step if on the beat
            rest = min(ahead, _SLOWEST) - (time.monotonic() - self._woke)
        self._stop.wait(max(_QUICKEST, rest))  # and then it looks once more
        self._latest, self._woke = None, time.monotonic()
        return True

    def _take(self, reading: Reading) -> None:
        if isinstance(reading, Batch):
            stream = (reading.stream or self.plan.unnamed).replace("/", ".")
            reading = replace(reading, stream=stream, time=np.asarray(reading.time, float))
            if not (known := np.isfinite(reading.time)).all():
                reading = rows_of(reading, known)
            reading = self.repeats.without(reading) if len(reading.time) else reading
        match reading:
            case Batch() if len(reading.time):
                self._recording.write(self.plan.source, reading)
                self._latest = reading.time[-1]
                name = f"{part_name(self.plan.source, reading)}/{reading.stream}"
                self._pass_on(self._annotator.annotated(reading, name))
            case Frames() if len(reading.time):
                self._recording.write(self.plan.source, reading)
                for each in (*self._meters[reading.part].found_in(reading), reading):
                    self._pass_on(each)
            case SourceFacts():
                self._recording.write(self.plan.source, reading)
                self._pass_on(reading)
            case Notice() if (gist := re.sub(r"[\d,.]+", "", reading.text)) not in self._noticed:
                self._noticed.add(gist)
                self._recording.write(self.plan.source, reading)
                log.warning("%s: %s", self.plan.where, reading.text)

    def _pass_on(self, reading: Reading) -> None:
        self._has_paused = isinstance(reading, CaughtUp)
        self._inbox.put((self, reading, time.monotonic()))


Inbox = SimpleQueue[tuple[Feed, Reading, float]]  # each reading with the moment when it came
