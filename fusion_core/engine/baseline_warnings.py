"""What a user should know about a baseline. A model has no report to show it in."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..documents import RESULT
from ..errors import InputError
from ..flight.flight import Flight
from ..labels import Labels
from ..plugin.block import NOMINAL
from ..review.standing import Review

log = logging.getLogger(__name__)


def warn_about_baseline(flights: Sequence[Flight], labels: Labels) -> None:
    _repeat_warnings(flights)
    if labels:
        _warn_about_labels(flights, labels)
    if absent := Labels(label for label in labels if label.anchor).besides(flights):
        log.warning("%s: reviewed, but not among the flights to learn from.", ", ".join(absent))


def undecided_from(flights: Sequence[Flight], out: Path | None) -> dict[str, float]:
    """By flight, the start of the first event in the results at `out` that nobody has decided.

    A fault may outlast its event, so nothing after it counts as healthy.
    """
    if out is None:
        return {}
    review, doubted = Review(out), {}
    for name in (flight.name for flight in flights):
        with suppress(InputError):  # it has no result there
            verdict = RESULT.read(out / name)
            decided = review.of(verdict).decisions
            events = (event for at, event in enumerate(verdict["events"]) if at not in decided)
            if starts := [event["start"] for event in events if event["level"] != "note"]:
                doubted[name] = min(starts)
                log.warning(
                    "%s: %d undecided event(s), so it is not learned as healthy from %.1f s on.",
                    *(name, len(starts), min(starts)),
                )
    return doubted


def _repeat_warnings(flights: Sequence[Flight]) -> None:
    alike = defaultdict(list)
    for flight in flights:
        for warning in flight.contents.warnings:
            alike[re.sub(r"[\d.,]+", "", warning)].append((flight.name, warning))
    for (name, warning), *others in alike.values():
        log.warning("%s%s: %s", name, f" and {len(others)} more" if others else "", warning)


def _warn_about_labels(flights: Sequence[Flight], labels: Labels) -> None:
    if not any(labels.of(flight) for flight in flights):
        # A review's labels name their flights rightly. Others may have the wrong names.
        for fault in (label for label in labels if label.label != NOMINAL and not label.anchor):
            raise InputError(
                labels.where,
                f"names none of these flights, so its faults would be learned as healthy. It has "
                f"{fault.flight!r} where they have {flights[0].name!r}. Mend it, or leave it out.",
            )
        log.warning("%s names none of these flights, so all count as healthy.", labels.where)
    guessed = {name for f in flights if labels.faults(f) for name in f.unplaced}
    if guessed:
        log.warning(
            "%s: not learned from in flights with a labelled fault, because an assumed clock "
            "cannot place the label. Declare each  start  in flight.toml.",
            ", ".join(sorted(guessed)),
        )
