"""False alarms that a review dismissed, which a model remembers so as not to raise them again.

Learning such a span as healthy is not enough: thresholds are made to withstand one odd recording,
or an incident that nobody labelled would blind them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..decision.events import LULL, Event, Suspect
from ..labels import Labels, subject
from .judging import judge
from .result import Result
from .scoring import Scored, score_span
from .standard import Standard
from .survey import Surveyor
from .view import Span

_LARGER = 1.5  # times the departure that was dismissed
_LONGER = 2.0  # times its length, and a lull more
_STRONGER = 0.05  # in a detector's evidence
_ORDINARY = 0.5  # evidence that healthy flights reach
_MAJOR = 0.2  # a share of the blame


@dataclass(frozen=True)
class Precedent:
    flight: str
    event: Event  # as a chain that was not fitted on the flight raises it

    def excuses(self, event: Event) -> bool:
        """Whether the event is of the same kind, and in no way worse."""
        old = self.event
        if not _may_be_excused(event) or (event.summary, event.state) != (old.summary, old.state):
            return False
        blamed = {suspect.name for suspect in old.channels}
        return (
            _is_within(event.channels[0], old.channels[0])
            and all(each.name in blamed for each in event.channels if each.share >= _MAJOR)
            and event.end - event.start <= _LONGER * (old.end - old.start) + LULL
            and all(
                (evidence or 0) <= max(old.detectors.get(name) or 0, _ORDINARY) + _STRONGER
                for name, evidence in event.detectors.items()
            )
        )


def precedents(
    held_out: Sequence[Scored], labels: Labels, standard: Standard, surveyor: Surveyor
) -> Iterator[Precedent]:
    """The dismissed events that the new standard would still raise."""
    for view, chain in {part.span.view: part.chain for part in held_out}.items():
        spans = [label for label in labels.of(view.flight) if label.dismisses]
        if not spans:
            continue
        scored = score_span(chain, Span(view, view.steps), surveyor.config.block_seconds)
        faults = labels.faults(view.flight)
        for event in filter(_may_be_excused, judge([scored], standard, "model", surveyor).events):
            dismissed = any(
                span.start - LULL <= event.start
                and event.end <= span.end + LULL
                and span.dismisses == subject(event.channels[0].name, event.summary)
                for span in spans
            )
            if dismissed and not any(f.start <= event.end and event.start <= f.end for f in faults):
                yield Precedent(view.flight.name, event)


def with_excuses(result: Result, known: Sequence[Precedent]) -> Result:
    """An excused event stays in the report, as a note."""

    def excused(event: Event) -> Event:
        like = next((precedent for precedent in known if precedent.excuses(event)), None)
        if like is None:
            return event
        where = f"in {like.flight} at {like.event.start:.1f} s"
        return replace(event, level="note", rule=f"Like a false alarm that was dismissed {where}.")

    return replace(result, events=[*map(excused, result.events)])


def _may_be_excused(event: Event) -> bool:
    """Never a known fault, a monitor's alarm, or a picture: glare must not excuse smoke."""
    if event.level == "note" or event.known_fault or not event.channels:
        return False
    # An assessor has learned the span and needs no precedent, and a limit is the user's own word.
    if event.detectors.keys() <= {"limits"}:
        return False
    return event.level == "review" if event.summary else event.channels[0].seen is not None


def _is_within(new: Suspect, old: Suspect) -> bool:
    if new.name != old.name or new.unit != old.unit:
        return False
    if new.seen is None or old.seen is None:
        return new.seen is old.seen
    departure, dismissed = new.seen - (new.expected or 0), old.seen - (old.expected or 0)
    return departure * dismissed >= 0 and abs(departure) <= _LARGER * abs(dismissed)
