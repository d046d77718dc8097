"""The pages. Mailed or served, they come from the same templates and scripts."""

from __future__ import annotations

import base64
import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Any
from urllib.parse import quote

import jinja2

from ..decision.verdict import WORST_FIRST
from ..review.standing import Standing
from .trends import trends

Json = Mapping[str, Any]

INDEX_MARK = '<meta name="generator" content="Flightfuse">'

# Each page's scripts, in order. They share one scope.
_DRAWING = ("drawing", "stage", "plot", "timeline", "track", "tables", "report")
_SCRIPTS = {
    "report.html": _DRAWING,
    "review.html": (*_DRAWING, "server", "explorer", "video", "review"),
    "index.html": ("drawing", "tables", "index"),
    "live.html": ("drawing", "live"),
}
# What verdicts and events that were written earlier may lack.
_VERDICT: dict[str, Any] = {"states": {}, "summary": None, "test_points": [], "configuration": None}
_VERDICT |= {"model_checksum": None, "findings": {}}
_EVENT: dict[str, Any] = {
    "summary": "",
    "state": None,
    "sequence": None,
    "test_point": None,
    "assumed_clocks": [],
}
_FOR_SCRIPTS = ("start", "end", "raised", "level", "score", "channels", "diagnosis")
_FOR_SCRIPTS_TOO = ("direct", "leader")  # which `_context` adds


def report_page(verdict: Json, figures: Json, standing: Standing, live: Json | None = None) -> str:
    """`live` is what the served page knows besides."""
    context = _context(verdict, standing, live is not None)
    left_out = defaultdict(list)
    for name, why in verdict["channels"]["left_out"].items():
        left_out[why].append(name)
    data = {
        **{
            key: context[key] for key in ("flight", "duration", "thresholds", "states", "utc_start")
        },
        **{
            key: figures[key]
            for key in ("timelines", "coverage", "tracks", "overview", "plots", "purposes")
        },
        "events": [
            {key: event[key] for key in (*_FOR_SCRIPTS, *_FOR_SCRIPTS_TOO)}
            for event in context["events"]
        ],
        "test_points": [_span(point) for point in context["test_points"]],
        "review": _for_scripts(standing),
        "live": live,
    }
    page, cameras = ("review.html", live["cameras"]) if live else ("report.html", [])
    return _render(page, **context, figures=figures, left_out=left_out, cameras=cameras, data=data)


def review_parts(verdict: Json, standing: Standing) -> dict[str, Any]:
    """The pieces of the page that a decision changes, by their elements' ids."""
    context = _context(verdict, standing, True)
    parts: Any = _templates().get_template("standing.html").make_module(context)
    html = {name: getattr(parts, name)() for name in ("progress", "marks", "signature", "clocks")}
    for at in range(len(verdict["events"])):
        html |= {f"decision-{at}": parts.decision(at), f"notes-{at}": parts.notes(at)}
    return {"html": html, "review": _for_scripts(standing)}


def index_page(
    flights: Mapping[str, tuple[Json, Standing]],
    failures: Mapping[str, str],
    live: bool = False,
    watched: Sequence[str] = (),
) -> str:
    verdicts = {folder: verdict for folder, (verdict, _) in flights.items()}
    rows = [(folder, *flights[folder]) for folder in worst_first(verdicts)]
    data = trends(verdicts)
    for flight in data["flights"]:
        flight["link"] = link(flight.pop("folder"))
    return _render(
        "index.html", rows=rows, failures=failures, live=live, watched=watched, data=data
    )


def live_page(flight: str) -> str:
    return _render("live.html", flight=flight, live=True, data={})


def failure_page(flight: str, error: str) -> str:
    return _render("failure.html", flight=flight, error=error, live=False, data={})


def worst_first(verdicts: Mapping[str, Json]) -> list[str]:
    def rank(folder: str) -> tuple[int, float]:
        return WORST_FIRST.index(verdicts[folder]["verdict"]), -(verdicts[folder]["score"] or 0)

    return sorted(verdicts, key=rank)


def link(folder: str) -> str:
    return quote(os.fsencode(folder))


def _context(verdict: Json, standing: Standing, live: bool) -> dict[str, Any]:
    events = [_EVENT | event for event in verdict["events"]]
    leaders: dict[int | None, int] = {}
    for at, event in enumerate(events):
        is_linked = event["sequence"] and event["level"] != "note"
        leader = leaders.setdefault(event["sequence"], at) if is_linked else at
        event["direct"] = bool(event["summary"]) or not event["detectors"]
        event |= {"at": at, "leader": leader}
    summary = verdict.get("summary") or {}
    own = {"events": events, "summary": any(summary.values()) and summary}
    return {**_VERDICT, **verdict, **own, "standing": standing, "live": live}


def _for_scripts(standing: Standing) -> dict[str, Any]:
    labels = {at: {"id": mark.id, **mark.row} for at, mark in standing.decisions.items()}
    return {
        "decisions": {
            at: {key: row[key] for key in ("id", "label", "decision")} for at, row in labels.items()
        },
        "marked": [
            {"start": m.start, "end": m.end, "name": m.row["label"]} for m in standing.marked
        ],
        "undecided": standing.undecided,
        "pending": standing.pending,
        "labels": standing.labels_in_use,
        "hash": standing.hashes.get("review"),
    }


def _span(named: Json) -> dict[str, Any]:
    return {key: named[key] for key in ("name", "start", "end")}


def _render(page: str, data: Json, **context: Any) -> str:
    script, digest = _script(page)
    finite = json.loads(json.dumps(data), parse_constant=lambda _: None)
    # Inside a script element only "<" can do harm.
    embedded = json.dumps(finite, separators=(",", ":")).replace("<", "\\u003c")
    template = _templates().get_template(page)
    return template.render(context, script=script, script_digest=digest, data=embedded)


@cache
def _script(page: str) -> tuple[str, str]:
    """With its digest, by which the page allows this script and no other."""
    folder = files(__package__) / "scripts"
    text = "\n".join((folder / f"{n}.js").read_text("utf-8") for n in _SCRIPTS.get(page, ()))
    return text, base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "file_name": lambda path: PurePath(path).name,
        "link": link,
        "figure": _figure,
        "lasting": _lasting,
    }
    return environment


def _figure(value: object) -> str:
    """Four digits, but never an exponent for a number of everyday size."""
    if not isinstance(value, int | float) or isinstance(value, bool):
        return "–" if value is None else str(value)
    return (f"{value:,.0f}" if 1e3 <= abs(value) < 1e10 else f"{value:.4g}").replace("-", "−", 1)


def _lasting(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if seconds < 90:
        return f"{seconds:.3g} s"
    if minutes < 60:
        return f"{minutes} min {rest:02} s"
    return f"{minutes // 60} h {minutes % 60:02} min"
