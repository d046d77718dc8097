"""Applying the clock corrections that were made by hand."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..store.aligned import write_aligned
from ..store.arrays import Arrays
from ..store.contents import Clock, Source
from ..store.limits import checked_duration
from ..store.sealing import seal
from .discovery import FlightPlan, SourcePlan

if TYPE_CHECKING:
    from ..review.corrections import Correction
    from .flight import Flight


def with_starts(plan: FlightPlan, corrections: Sequence[Correction]) -> FlightPlan:
    """As if flight.toml declared them, so that other sources and our track follow suit."""
    starts = {
        each.source.source: each.start
        for each in corrections
        if plan.reference in (None, each.reference.source)
        and not each.reference.source.startswith(each.source.source)  # parts of one file
    }

    def declared(source: SourcePlan) -> SourcePlan:
        entry = source.entry.model_copy(update={"start": starts[source.name]})
        return replace(source, entry=entry)

    return replace(plan, sources=[declared(s) if s.name in starts else s for s in plan.sources])


def fitting(corrections: Sequence[Correction], flight: Flight) -> list[Correction]:
    """Those that were made for these very files, and not for others of the same name."""
    sources = flight.info()["sources"]
    return [
        each
        for each in corrections
        if (now := each.source.among(sources))
        and now.files == each.source.files
        and each.reference.among(sources)
    ]


def retime(flight: Flight, corrections: Sequence[Correction]) -> None:
    """Rewrite the clocks and the aligned view of a store that is ours to change."""
    sources, described = dict(flight.sources), flight.info()["sources"]
    warnings = list(flight.contents.warnings)
    for each in corrections:
        own, base = each.source.among(described), each.reference.among(described)
        assert own and base
        source, start = sources[own.source], each.reference.move(each.start, base)
        drift = each.source.drift_ppm + base.drift_ppm - each.reference.drift_ppm
        if source.clock.method == "reference":  # it has become that since, so the other moves
            source, error = sources[base.source], start - source.start
            start, drift = source.start - error, source.clock.drift_ppm
        sources[source.name] = _started_at(source, start, drift)
        about = [w for w in warnings if w.startswith(f"{source.name}: ") and " start " in w]
        about = [w for w in about if "flight.toml" in w or "by hand" in w]
        doubt = "".join(re.findall(r", but the signals put it at \S+ s", "".join(about))[:1])
        warnings = [warning for warning in warnings if warning not in about]
        warnings.append(f"{source.name}: its start was set by hand to {start:.3f} s{doubt}.")
    placed, arrays = tuple(sources.values()), Arrays(flight.store)
    duration = checked_duration(placed, flight.contents.rate)
    contents = replace(flight.contents, sources=placed, duration=duration, warnings=tuple(warnings))
    if moved := [source for source in placed if _has_moved(source, flight.sources[source.name])]:
        shutil.rmtree(flight.store / "aligned", ignore_errors=True)
        write_aligned(arrays, contents)
    seal(arrays, contents, moved)


def _started_at(source: Source, start: float, drift_ppm: float) -> Source:
    was, pace = 1 + source.clock.drift_ppm * 1e-6, 1 + drift_ppm * 1e-6
    first, length = source.clock.origin + source.start / was, (source.end - source.start) / was
    clock = Clock("declared", first - start / pace, None, drift_ppm)
    return replace(source, clock=clock, start=start, end=start + length * pace)


def _has_moved(source: Source, before: Source) -> bool:
    return max(abs(source.start - before.start), abs(source.end - before.end)) > 1e-6
