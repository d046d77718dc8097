"""Saying each thing that the monitors found once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import replace

from ..decision.events import Event, Suspect

_TOGETHER = 3.0  # seconds
RANKS = {"note": 0, "review": 1, "anomalous": 2}
MOST_REPEATS = {"note": 1, "review": 5, "anomalous": 20}
_MOST_QUOTED = 12


def tidied(events: list[Event], texts: Collection[str]) -> list[Event]:
    """Events in time order, with no echoes and no floods. `texts` are the channels of text."""
    alike = _grouped(distinct(events), lambda event: topic(event, texts))
    return sorted((it for group in alike for it in _folded(group)), key=lambda event: event.start)


def topic(event: Event, texts: Collection[str]) -> Hashable:
    """Of one monitor's events that share it, only `MOST_REPEATS` are listed."""
    routine = event.level == "note" and any(name in texts for name in _names(event))
    return event.level, None if routine else event.summary


def distinct(events: list[Event]) -> list[Event]:
    """With no echoes, and each symptom once however many channels show it."""
    kept = [it for group in _grouped(events, _names) for it in group if not _echoes(it, group)]
    alike = _grouped(kept, lambda event: (event.level, event.summary))
    return [event for group in alike for event in _joined(group)]


def _names(event: Event) -> tuple[str, ...]:
    return tuple(suspect.name for suspect in event.channels)


def _grouped(events: Iterable[Event], key: Callable[[Event], Hashable]) -> list[list[Event]]:
    """By monitor and key, each in time order."""
    groups = defaultdict(list)
    for event in sorted(events, key=lambda event: event.start):
        groups[*event.detectors, key(event)].append(event)
    return list(groups.values())


def _echoes(event: Event, others: list[Event]) -> bool:
    """Whether a graver event on the same channels already covers it."""
    return any(
        RANKS[other.level] > RANKS[event.level]
        and other.start - _TOGETHER <= event.start <= other.end
        and (event.end <= other.end + _TOGETHER or event.summary == other.summary)
        for other in others
    )


def _joined(events: list[Event]) -> list[Event]:
    """The same symptom in several channels at once is one event."""
    joined = events[:1]
    for event in events[1:]:
        last = joined[-1]
        if event.start > last.end + _TOGETHER:
            joined.append(event)
        else:
            end, raised = max(last.end, event.end), min(last.raised, event.raised)
            joined[-1] = replace(_with_channels_of(last, [event]), end=end, raised=raised)
    return joined


def _folded(events: list[Event]) -> list[Event]:
    """The first few; the last of those stands for the rest."""
    most = MOST_REPEATS[events[0].level]
    if len(events) <= most:
        return events
    last, *rest = events[most - 1 :]
    rules = [*dict.fromkeys(event.rule for event in (last, *rest))][:_MOST_QUOTED]
    summary = f"{last.summary} (and {len(rest)} more, the last at {rest[-1].start:.0f} s)"
    folded = replace(_with_channels_of(last, rest), summary=summary, rule=" ".join(rules))
    return [*events[: most - 1], folded]


def _with_channels_of(event: Event, others: list[Event]) -> Event:
    suspects: dict[str, Suspect] = {}
    for suspect in (suspect for each in (event, *others) for suspect in each.channels):
        suspects.setdefault(suspect.name, suspect)
    channels = tuple(replace(it, share=1 / len(suspects)) for it in suspects.values())
    score = max(each.score for each in (event, *others))
    return replace(
        event, channels=channels, score=score, detectors=dict.fromkeys(event.detectors, score)
    )
