"""Telling of each event as it is raised and as it ends.

After each step, every judge lists the events that `run` would find in the recent past. Here each
list is held against the one before.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass, replace
from itertools import count
from typing import Any

from ..decision.events import LULL, Event
from ..engine.tidying import RANKS

Message = dict[str, Any]

_EXPLAINING = 20.0  # seconds after it is raised for which an event's reasons may still change


@dataclass(frozen=True)
class Finding:
    event: Event
    settles: float  # the flight time from which nothing can prolong it
    subject: Hashable = None  # only findings that share it can be the same event
    since: float = -float("inf")  # the flight time before which its judge has not looked
    topic: Hashable = None
    most: float = float("inf")  # of its topic's events that `run` lists


@dataclass
class Alarm:
    id: int
    finding: Finding
    shown: Event
    status: str = ""  # the type of the last message about it
    reasons: Event | None = None  # as it was last explained
    explained: float = 0.0  # and when


class Alarms:
    """`in_context` gives an event its last touches, given how it was shown before."""

    def __init__(
        self, tell: Callable[[Message], None], in_context: Callable[[Event, Event | None], Event]
    ) -> None:
        self.told: dict[int, Alarm] = {}
        self._tell, self._in_context = tell, in_context
        self._listed: dict[str, list[Alarm]] = defaultdict(list)  # by judge
        self._topics: Counter[Hashable] = Counter()
        self._ids = count(1)
        self._before = self._now = -float("inf")

    def move_to(self, now: float) -> None:
        self._before, self._now = self._now, now

    def events(self, besides: str) -> list[Event]:
        """What the other judges list at present."""
        return [it.shown for judge, own in self._listed.items() if judge != besides for it in own]

    def update(
        self,
        judge: str,
        findings: Iterable[Finding],
        explain: Callable[[Event], Event] | None = None,
    ) -> None:
        known, listed = list(self._listed[judge]), []
        pending = sorted(findings, key=lambda finding: finding.event.start)
        same = [_take(known, finding, is_graver=False) for finding in pending]
        for finding, alarm in zip(pending, same, strict=True):
            alarm = alarm or _take(known, finding, is_graver=True)
            if alarm is None and not (_is_cut(finding) and finding.event.raised <= self._before):
                alarm = Alarm(next(self._ids), finding, finding.event)
            if alarm is not None:
                listed.append(alarm)
                if alarm.status != "ended":
                    self._follow(alarm, finding, explain)
        self._listed[judge] = listed
        for alarm in (alarm for alarm in known if alarm.status == "raised"):
            self._topics[alarm.finding.topic] -= 1
            self._say("withdrawn", alarm)

    def close(self) -> None:
        for alarm in (alarm for alarm in self.told.values() if alarm.status == "raised"):
            self._say("ended", alarm)

    def add_afterwards(self, events: Iterable[Event]) -> None:
        """Of the verdict's events, those that only the whole flight showed."""
        ended = [alarm.shown for alarm in self.told.values() if alarm.status == "ended"]
        for event in events:
            if not any(_are_alike(event, other) for other in ended):
                alarm = Alarm(next(self._ids), Finding(event, event.end), event)
                for status in ("raised", "ended"):
                    self._say(status, alarm, afterwards=True)

    def _follow(
        self, alarm: Alarm, finding: Finding, explain: Callable[[Event], Event] | None
    ) -> None:
        earlier, level = alarm.finding, alarm.shown.level
        event = _continued(earlier.event, finding.event) if _is_cut(finding) else finding.event
        alarm.finding = replace(finding, event=event)
        if explain:
            old = alarm.reasons
            is_stale = alarm.explained < min(self._now - 1, event.raised + _EXPLAINING)
            if old is None or old.level != event.level or is_stale:
                alarm.reasons, alarm.explained = (old := explain(event)), self._now
            event = replace(old, end=event.end, score=event.score, peak=event.peak)
        is_same = alarm.status and alarm.shown.start == event.start
        alarm.shown = self._in_context(event, alarm.shown if is_same else None)
        if not alarm.status or RANKS[alarm.shown.level] > RANKS[level]:
            self._topics[earlier.topic] -= alarm.status == "raised"
            is_listed = self._topics[finding.topic] < finding.most
            self._topics[finding.topic] += is_listed
            self._say("raised" if is_listed else "repeated", alarm)
        if alarm.status == "raised" and self._now >= finding.settles - 1e-6:
            self._say("ended", alarm)

    def _say(self, status: str, alarm: Alarm, **more: bool) -> None:
        alarm.status = status
        if status != "repeated":
            self.told[alarm.id] = alarm
        event = asdict(alarm.shown) | ({"end": None} if status in ("raised", "repeated") else {})
        del event["sequence"]  # it depends on events that are still to come
        self._tell({"type": status, "id": alarm.id, "time": self._now, **event, **more})


def _take(known: list[Alarm], finding: Finding, *, is_graver: bool) -> Alarm | None:
    """The alarm that this finding carries on: at its own level, or else from a lower one."""
    new = finding.event

    def fits(alarm: Alarm) -> bool:
        old = alarm.finding.event
        if alarm.finding.subject != finding.subject or not _overlap(old, new):
            return False
        if is_graver:
            return _is_cut(finding) or (
                alarm.status != "ended" and RANKS[old.level] < RANKS[new.level]
            )
        return old.level == new.level

    fitting = [at for at, alarm in enumerate(known) if fits(alarm)]
    return known.pop(fitting[0]) if fitting else None


def _overlap(one: Event, other: Event) -> bool:
    return one.start <= other.end and other.start <= one.end


def _is_cut(finding: Finding) -> bool:
    """Whether the event may have begun before its judge's memory does."""
    return finding.since > 0 and finding.event.start <= finding.since + LULL + 1


def _continued(old: Event, new: Event) -> Event:
    graver = RANKS[new.level] > RANKS[old.level]
    worst = max(old, new, key=lambda event: (event.score, _departure(event)))
    level, raised = (new.level, new.raised) if graver else (old.level, old.raised)
    return replace(worst, start=old.start, end=new.end, level=level, raised=raised)


def _departure(event: Event) -> float:
    return max((abs((it.seen or 0) - (it.expected or 0)) for it in event.channels[:1]), default=0)


def _are_alike(one: Event, other: Event) -> bool:
    same_judge = (bool(one.summary), *one.detectors) == (bool(other.summary), *other.detectors)
    return same_judge and one.level == other.level and _overlap(one, other)
