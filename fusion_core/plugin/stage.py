"""Derivers, detectors and assessors: the plugins that work on a flight's blocks.

As in scikit-learn, options are the parameters of `__init__`, and what `fit` learns goes into
attributes whose names end in an underscore. The engine saves those in the model, so they must be
arrays, numbers, text, or lists and dictionaries of them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from .adapter import SourceKind
from .block import Block, Derived, Floats, Scores

if TYPE_CHECKING:
    from ..decision.diagnosis import Opinion
    from ..decision.events import Case, Event, EventLevel


@dataclass(frozen=True)
class Needs:
    """What a plugin wants in its blocks. It is left out when the baseline has none of it."""

    signals: bool = False  # the channels that were chosen as signs of health
    channels: tuple[str, ...] = ()  # further aligned channels, by glob or tag
    native: tuple[str, ...] = ()  # channels at their own rate, by glob or tag
    frames: bool = False
    derivers: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # further derivers, which it can do without
    timed: bool = False  # it compares sources, so those whose clock is assumed are withheld
    or_signals: bool = False  # the signals instead, where the baseline has none of `channels`
    native_signals: bool = False  # the signals at their own rate, read only when they are asked for

    @property
    def all_derivers(self) -> tuple[str, ...]:
        return (*self.derivers, *self.optional)


class Baseline(Protocol):
    """What `fit` learns from: a capped sample of blocks, which can be iterated many times."""

    def __iter__(self) -> Iterator[Block]:
        """Healthy blocks. Their history is healthy too."""

    @property
    def faults(self) -> Iterable[Block]:
        """Blocks from labelled faults, each with its `label`. Their history may be healthy."""

    @property
    def unabridged(self) -> Iterable[Block]:
        """Every healthy block, for what a sample would miss. They may not all fit in memory."""


class NothingToLearn(Exception):
    """Raised by `fit` to leave the plugin out of the model. The message says why."""


class Stage:
    name: ClassVar[str]
    version: ClassVar[int] = 1  # of what it saves
    needs: Needs = Needs(signals=True)
    history: float = 0.0  # the seconds before a step that its result may depend on
    history_steps: int = 0  # and further steps, for a plugin whose windows scale with the rate

    def fit(self, baseline: Baseline) -> None:
        """Learn from the baseline. A plugin with nothing to learn leaves this out."""


class Deriver(Stage, ABC):
    """Gives new channels to the plugins that name it in their `Needs`.

    One that `labels_flights` is in the model even if no plugin needs it, and is then fitted once
    instead of once a fold. Those of its channels that have `states` join each flight that is
    judged, as `SOURCE/derived/NAME`: the verdict and the report show them, and a limit's condition
    can name them. Without a model it is fitted on all the flights of the run.
    """

    labels_flights: bool = False  # `__init__` may turn it off, where its options give it no work
    # A published deriver is not fitted. It reads each flight under that flight's own names, and its
    # channels join the flight as `SOURCE/derived/NAME`, for limits, detectors, plots and exports.
    # It comes after the published derivers that it names in `after`, and sees their channels.
    published: ClassVar[bool] = False
    after: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def derive(self, block: Block) -> Derived:
        """New channels for every step, each from that step and its history alone."""


class Detector(Stage, ABC):
    source: ClassVar[SourceKind] = "recorder"  # detectors of different sources corroborate
    # Extra standard deviations that it must reach. A detector whose faults stand far out can
    # afford some, and so leave more of the false-alarm allowance to the others.
    caution: ClassVar[float] = 0.0

    @abstractmethod
    def score(self, block: Block) -> Scores:
        """A score for every step, each from that step and its history alone."""

    def locate(self, block: Block) -> Mapping[str, Floats]:
        """By camera, where it looked at the block's last step: a (row, column) map of the frame,
        higher where it is more to blame. It is asked only about events."""
        return {}

    def recall(self, block: Block) -> Sequence[Case]:
        """The labelled events that it remembers, each with its likeness to the block. It is asked
        only about events, and its `Scores.diagnoses` count only where a case bears them out."""
        return ()


@dataclass(frozen=True)
class Breach:
    """One thing that a monitor checks, over one block."""

    what: str  # what is wrong when it fails, as a sentence with no full stop
    channels: Sequence[str]  # the chief one first
    severity: Floats  # for each step: 1 or more is a breach, and NaN is "cannot tell"
    level: EventLevel = "anomalous"
    duration: float = 0.0  # the seconds that it must last, unbroken
    seen: Floats | None = None  # in the chief channel
    expected: Floats | float | None = None
    throughout: str = ""  # if given, a breach that lasts the whole flight is one note that says so


class Monitor(Stage, ABC):
    """A detector that needs no baseline, and is offered through the same hook.

    It reads each flight under that flight's own names, and is not fitted. A class may be both
    kinds: it then serves as a monitor wherever no baseline has calibrated it.
    """

    @abstractmethod
    def check(self, block: Block) -> Iterable[Breach]:
        """Its checks for every step, each from that step and its history alone."""


@dataclass(frozen=True)
class Assessment:
    diagnoses: Mapping[int, str] = field(default_factory=dict)  # by the event's place in the list
    events: Sequence[Event] = ()  # further events, which count towards the verdict
    # JSON values for verdict.json. Under "figures" goes a list of {name, value, unit, remark},
    # which the report shows and the index page follows from flight to flight.
    findings: Mapping[str, Any] = field(default_factory=dict)
    # By place too. These are pooled with the detectors' opinions, which `diagnoses` overrule.
    opinions: Mapping[int, Opinion] = field(default_factory=dict)


class Assessor(Stage, ABC):
    # Its events rest on the last few seconds of blocks alone, so `watch` asks it during a flight.
    live: ClassVar[bool] = False

    @abstractmethod
    def assess(self, blocks: Iterable[Block], events: Sequence[Event]) -> Assessment:
        """Judge the whole flight, once its events are known."""
