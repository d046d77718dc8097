"""The result of judging one flight."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ..decision.events import Event
from ..decision.network import ANOMALOUS
from ..decision.verdict import Omission, Verdict, decide
from ..flight.flight import Flight
from ..locations import Location, located
from ..plugin.block import Floats
from ..summary.configuration import configuration
from ..summary.overview import Overview
from .explanation import Trace
from .standard import Standard
from .view import View

if TYPE_CHECKING:
    import pandas as pd

Basis = Literal["model", "other flights", "itself"]
_SUMMARISED_EVENTS = 5
_ABOUT_SOURCES = ("name", "kind", "start", "end", "clock", "own_tracks", "files")


@dataclass(frozen=True)
class Result:
    view: View
    basis: Basis
    standard: Standard
    time: Floats
    scores: Floats  # fused, for each step; NaN where nothing was judged
    evidence: dict[str, Floats]  # by detector
    alone: dict[str, Floats]  # the score that each detector would give by itself
    events: list[Event]
    not_judged: list[Omission]
    traces: list[list[Trace]] = field(default_factory=list)  # for each event
    findings: dict[str, Any] = field(default_factory=dict)  # by assessor
    overview: Overview = field(default_factory=lambda: Overview({}, []))
    model_checksum: str | None = None
    purposes: dict[str, str] = field(default_factory=dict)  # each detector's, in a sentence

    def __repr__(self) -> str:
        return f"<Result {self.flight.name}: {self.verdict}. {self.reason}>"

    def _repr_html_(self) -> str:
        from ..notebook.views import result_html

        return result_html(self)

    @property
    def flight(self) -> Flight:
        return self.view.flight

    @property
    def name(self) -> str:
        return self.flight.name

    @property
    def verdict(self) -> Verdict:
        return decide(self.events, self.not_judged)[0]

    @property
    def reason(self) -> str:
        return decide(self.events, self.not_judged)[1]

    @property
    def score(self) -> float | None:
        """The highest score of any step or event, or None if nothing was judged."""
        highest = np.fmax.reduce(np.append(self.scores, [event.score for event in self.events]))
        return None if np.isnan(highest) else float(highest)

    @property
    def configuration(self) -> dict[str, Any]:
        """The aircraft's identity, its in-flight changes, and what differs from the baseline."""
        return configuration(self.flight, self.standard.setups)

    def summary(self) -> str:
        """A few lines for a terminal."""
        lines = [f"{self.name}: {self.verdict}", self.reason]
        strongest = sorted(self.events, key=lambda event: -event.score)[:_SUMMARISED_EVENTS]
        for event in sorted(strongest, key=lambda event: event.start):
            suspects = ", ".join(suspect.name for suspect in event.channels[:3])
            lines.append(f"{event.level:9} {event.start:7.1f} to {event.end:.1f} s  {suspects}")
        if unlisted := len(self.events) - len(strongest):
            lines.append(f"and {unlisted} more event(s)")
        lines += [it["remark"] for it in self.overview.summary.get("siblings", ()) if it["remark"]]
        figures = (
            figure for found in self.findings.values() for figure in found.get("figures", ())
        )
        lines += [figure["remark"] for figure in figures]
        if differences := self.configuration["differences"]:
            names = ", ".join(each["name"] for each in differences[:_SUMMARISED_EVENTS])
            lines.append(f"{len(differences)} setting(s) unlike the baseline's, such as {names}")
        return "\n  ".join(lines)

    def events_frame(self) -> pd.DataFrame:
        """One row an event, with its chief channel."""
        from ..notebook.frames import events_frame

        return events_frame(self)

    def scores_frame(self) -> pd.DataFrame:
        """Over flight time, the `fused` score and each detector's evidence."""
        from ..notebook.frames import scores_frame

        return scores_frame(self)

    def to_dict(self) -> dict[str, Any]:
        """The body of verdict.json."""
        flight, standard, schema = self.flight, self.standard, self.view.schema
        alone = self.basis == "itself"
        return {
            "flight": flight.name,
            "verdict": self.verdict,
            "score": self.score,
            "reason": self.reason,
            "events": [asdict(event) for event in self.events],
            "not_judged": [asdict(omission) for omission in self.not_judged],
            "compared_with": {"basis": self.basis, "flights": list(standard.flights)},
            "model_checksum": self.model_checksum,
            "false_alarms": None if alone else standard.false_alarms(flight.duration),
            "thresholds": None
            if alone
            else {"anomalous": ANOMALOUS, "review": standard.layer.review},
            "detectors": {
                name: {
                    "peak": None if np.isnan(values).all() else float(np.nanmax(values)),
                    "coverage": float(np.isfinite(values).mean()),
                }
                for name, values in self.evidence.items()
            },
            "rules": standard.layer.network.sentences(),
            "states": flight.states(),
            "summary": self.overview.summary,
            "test_points": self.overview.test_points,
            "configuration": self.configuration,
            "findings": self.findings,
            "origin": str(flight.origin.resolve()),
            "duration": flight.duration,
            "utc_start": flight.contents.utc_start,
            "sources": [
                {key: source[key] for key in _ABOUT_SOURCES} for source in flight.info()["sources"]
            ],
            "warnings": list(flight.contents.warnings),
            "channels": {
                "judged": [name for name in schema.signals if name not in self.view.absent],
                "adapted": self.view.adaptations,
                "left_out": schema.left_out,
            },
        }

    def save(self, out: Location) -> Path:
        """Write `out/<flight>/` and bring `out/index.html` up to date. Returns the report."""
        from ..report.folder import write_result
        from ..report.index import write_index

        report = write_result(self, out := located(out))
        write_index(out)
        return report
