"""What a user should know about a baseline. A model has no report to show it in."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..flight.flight import Flight
from ..labels import Labels
from ..review.standing import undecided

log = logging.getLogger(__name__)


def warn_about_baseline(flights: Sequence[Flight], labels: Labels, out: Path | None) -> None:
    """`out` is where the labels lie, beside the results of a review if they came from one."""
    _repeat_warnings(flights)
    if labels:
        _warn_about_labels(flights, labels)
    if reviewed := Labels(label for label in labels if label.anchor):
        _warn_about_review(flights, reviewed, out)


def _repeat_warnings(flights: Sequence[Flight]) -> None:
    alike = defaultdict(list)
    for flight in flights:
        for warning in flight.contents.warnings:
            alike[re.sub(r"[\d.,]+", "", warning)].append((flight.name, warning))
    for (name, warning), *others in alike.values():
        log.warning("%s%s: %s", name, f" and {len(others)} more" if others else "", warning)


def _warn_about_review(flights: Sequence[Flight], reviewed: Labels, out: Path | None) -> None:
    if absent := reviewed.besides(flights):
        log.warning("%s: reviewed, but not among the flights to learn from.", ", ".join(absent))
    for flight in flights:
        if out and (count := undecided(out, flight.name)):
            log.warning("%s: %d undecided event(s) are learned as healthy.", flight.name, count)


def _warn_about_labels(flights: Sequence[Flight], labels: Labels) -> None:
    if not any(labels.of(flight) for flight in flights):
        log.warning("%s names none of these flights, so all count as healthy.", labels.where)
    guessed = {name for f in flights if labels.faults(f) for name in f.unplaced}
    if guessed:
        log.warning(
            "%s: not learned from in flights with a labelled fault, because an assumed clock "
            "cannot place the label. Declare each  start  in flight.toml.",
            ", ".join(sorted(guessed)),
        )
