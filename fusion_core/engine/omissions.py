"""What was not judged in a flight, and whether that rules out `nominal`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from ..config import Config
from ..decision.events import runs
from ..decision.verdict import Omission, listed
from ..plugin.block import Floats
from .ends import last_needed, unrecorded_test_points
from .scoring import Scored, coverage
from .standard import Standard, unvarying
from .survey import Survey
from .unjudged import unsettled
from .view import View

_LEAST_COVERAGE = 0.8
_MOST_SLOWNESS = 3


def omissions(
    view: View, scored: Sequence[Scored], standard: Standard, score: Floats, survey: Survey
) -> Iterator[Omission]:
    last = last_needed(view)
    shares = coverage(scored, last)
    failures = {k: v for part in scored for k, v in part.failures.items()} | survey.failures
    for plugin, error in failures.items():
        yield Omission(plugin, f"it failed ({error})", True, failed=True)
    yield from survey.omissions
    yield from _silences(view)
    yield from _gaps(score[: last + 1], view.schema.rate)
    short = defaultdict(list)
    for name, usual in sorted(standard.coverage.items(), key=lambda item: "/" not in item[0]):
        if (share := shares.get(name, 0.0)) < usual - _slack(name, view) or not share:
            partly = f"judged for {share:.0%} of the flight, against {usual:.0%} in the baseline"
            short[view.absent.get(name, partly)].append(name)
    for why, names in short.items():
        yield Omission(listed(names), why, True)
    for name in sorted(unvarying(scored).intersection(standard.varying)):
        yield Omission(name, "it gave one score throughout, as it never did in the baseline", True)
    yield from unrecorded_test_points(view.flight)
    yield from _unjudged_sources(view, shares, survey)
    yield from _slowed(view)
    yield from unsettled(view)
    for plugin, why in scored[0].chain.unused.items():
        yield Omission(plugin, f"not in use: {why}", False)


def switched_off(config: Config) -> Iterator[Omission]:
    """That is the user's choice, but whoever reads the verdict may not have made it."""
    tables = config.derivers, config.detectors, config.assessors, config.limits
    if names := [name for table in tables for name, entry in table.items() if not entry.enabled]:
        yield Omission(", ".join(names), "switched off in the configuration", False)


def _gaps(score: Floats, rate: float) -> Iterator[Omission]:
    if np.isnan(score).all():
        yield Omission("this flight", "no detector had anything to judge", True)
    elif gaps := runs(np.isnan(score)):
        longest = max(gaps, key=len)
        yield Omission(
            f"{np.isnan(score).sum() / rate:.1f} s of this flight",
            f"no detector had data, longest from {longest.start / rate:.1f} to "
            f"{longest.stop / rate:.1f} s",
            bool(np.isfinite(score).mean() < _LEAST_COVERAGE),
        )


def _slowed(view: View) -> Iterator[Omission]:
    """Detectors excuse a slow channel, so their silence about a slow recorder says little."""
    signals = view.schema.signals
    if slow := [name for name in signals if view.slowness(name) > _MOST_SLOWNESS]:
        why = (
            f"sampled over {_MOST_SLOWNESS} times more slowly than in the baseline, so judged "
            "far less strictly"
        )
        yield Omission(listed(slow), why, 2 * len(slow) > len(signals))


def _slack(name: str, view: View) -> float:
    """The share that may go unjudged beyond what is usual. Cameras are started by hand."""
    is_channel = name in view.schema.periods
    return min(0.1, (5.0 if is_channel else 30.0) / max(view.flight.duration, 1e-9))


def _unjudged_sources(view: View, shares: dict[str, float], survey: Survey) -> Iterator[Omission]:
    judged = {view.own_name(name).split("/")[0] for name in shares}
    watched = {name.split("/")[0] for name in survey.judged}
    recorders = sorted(name for name, it in view.flight.sources.items() if it.kind == "recorder")
    if recorders and not view.schema.signals:
        why = "the model judges none of its channels, for all were left out or excluded"
        yield Omission(listed(recorders), why, True)
    for name in sorted(view.flight.sources.keys() - judged - watched):
        yield Omission(name, "no detector judged this source", False)
    for name in sorted(view.unplaced):
        yield Omission(
            name, "its clock is assumed, so it was not held against other sources", False
        )
    radars = {name for name, source in view.flight.sources.items() if source.kind == "radar"}
    if extra := [name for name in view.extra if name.split("/")[0] in judged - radars]:
        yield Omission(listed(extra), "not in the baseline", False)


def _silences(view: View) -> Iterator[Omission]:
    """What a watch noted of the sources that it waited for in vain. Some stop after landing."""
    for source in view.flight.sources.values():
        for name, why in source.metadata.get("unread", {}).items():
            yield Omission(name, why, True)
        for name, times in source.metadata.get("silences", {}).items():
            more = f", and {len(times) - 1} more time(s)" * (len(times) > 1)
            since = view.steps[min(int(times[0] * view.schema.rate), len(view.steps) - 1) :]
            has_landed = times[0] > 0 and view.grounded(since).all()
            yield Omission(name, f"it fell silent at {times[0]:.1f} s{more}", not has_landed)
