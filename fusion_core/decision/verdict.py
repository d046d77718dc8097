"""The verdict, and what stands in the way of calling a flight nominal."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .events import Event

Verdict = Literal["anomalous", "review", "inconclusive", "nominal"]
WORST_FIRST: tuple[Verdict, ...] = ("anomalous", "review", "inconclusive", "nominal")


@dataclass(frozen=True)
class Omission:
    """Something that was not judged."""

    what: str
    why: str
    decisive: bool  # whether it rules out `nominal`
    failed: bool = False  # a plugin broke, and may not on another try


def listed(names: Sequence[str]) -> str:
    """Several things as the subject of one omission."""
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def decide(events: Sequence[Event], omissions: Sequence[Omission]) -> tuple[Verdict, str]:
    """The first verdict that applies, and its reason in a sentence."""
    for level in WORST_FIRST[:2]:
        if flagged := [event for event in events if event.level == level]:
            return level, _describe(flagged)
    if doubts := [omission for omission in omissions if omission.decisive]:
        more = f" (the first of {len(doubts)} reasons)" if len(doubts) > 1 else ""
        return "inconclusive", f"Cannot vouch for {doubts[0].what}: {doubts[0].why}{more}."
    return "nominal", "Nothing stood out from the baseline."


def _describe(events: Sequence[Event]) -> str:
    # A stated cause, such as going beyond the baseline, explains what else asks for a review.
    first = next(
        (e for e in events if e.summary and (e.level == "review" or e.known_fault)), events[0]
    )
    culprit = first.channels[0].name if first.channels else "The flight"
    diagnosis = f", as in a known fault: {first.known_fault}" if first.known_fault else ""
    others = f" ({len(events)} such events in all)" if len(events) > 1 else ""
    what = first.summary or f"{culprit} departs from the baseline"
    when = f"from {first.start:.1f} to" if first.end > first.start else "at"
    return f"{what}{',' * bool(first.summary)} {when} {first.end:.1f} s{diagnosis}{others}."
