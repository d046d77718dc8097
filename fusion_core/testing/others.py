"""The checks for cues and exporters."""

from __future__ import annotations

import tempfile
from itertools import permutations
from pathlib import Path

import numpy as np

from ..clock.witnessing import witnessed
from ..flight.export import export
from ..flight.flight import Flight
from ..flight.loading import open_flight
from ..flight.roster import roster
from ..plugin.cue import Cue, Likeness, Witnessed
from ..plugin.exporter import Exporter
from ..plugin.registry import Registry
from ..plugin.samples import Samples
from .report import Flaw, Report
from .specimens import made_up_flight
from .supplies import Supplies


def check_cue(cue: type[Cue], supplies: Supplies, registry: Registry, report: Report) -> None:
    if supplies.samples:
        listed = roster(supplies.samples, registry).values()
        flights = [_witnesses(open_flight(each, plugins=registry)) for each in listed]
    else:
        sources = _witnesses(made_up_flight(0, camera=True, radar=True))
        flights = [[*sources, sources[0]]]  # with a second recorder
    pairs = [pair for sources in flights for pair in permutations(sources, 2)]

    def likenesses(pairs: list[tuple[Witnessed, Witnessed]]) -> list[Likeness]:
        return [likeness for pair in pairs for likeness in cue().likenesses(*pair)]

    def speaks() -> None:
        if not (found := likenesses(pairs)):
            raise Flaw(
                "It finds nothing in common between any two sources, so it went untried.",
                "Supply a flight with two sources that it applies to (--sample).",
            )
        for series in (series for each in found for series in (each.own, each.other)):
            is_table = series.values.ndim == 2 and len(series.values) == len(series.time)
            if not (is_table and (np.diff(series.time) >= 0).all()):
                raise Flaw(
                    f"A series has {len(series.time)} times and values of {series.values.shape}.",
                    "Give times in order, and values as (time, dimension), even for one dimension.",
                )

    def repeats() -> None:
        first, second = (
            [series.values.tobytes() for it in likenesses(pairs) for series in (it.own, it.other)]
            for _ in range(2)
        )
        if first != second:
            raise Flaw("Asked again, it gives other series.", "Seed whatever is random.")

    def survives_empty() -> None:
        for own, other in pairs:
            empty = Witnessed(own.kind, Samples())
            likenesses([(empty, other), (other, empty)])

    if report.attempt(
        "has something to say", speaks, "`tagged` gives None for a channel it lacks."
    ):
        report.attempt("repeats itself", repeats, "Keep nothing from one call to the next.")
        report.attempt("survives empty input", survives_empty, "Yield nothing for such a source.")


def check_exporter(exporter: type[Exporter], registry: Registry, report: Report) -> None:
    def written(seed: int) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, f"flight{exporter.suffixes[0]}")
            export(made_up_flight(seed), path, plugins=registry)
            return path.read_bytes()

    def writes() -> None:
        if written(0) == written(1):
            raise Flaw("Two flights give the same file.", "Write `table.collect()` to `path`.")

    report.attempt("writes the flight", writes, "Write one file, to `path`. A gap is null.")


def _witnesses(flight: Flight) -> list[Witnessed]:
    return [witnessed(source, flight.reader.native) for source in flight.sources.values()]
