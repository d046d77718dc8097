"""How a watch stands, in a small file that `review` shows."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ..decision.network import ANOMALOUS
from ..documents import write_text
from ..engine.view import Inputs
from ..plugin.block import Floats
from ..report.footage import as_jpeg
from .attendance import Attendance
from .judges import SHOWN
from .places import SNAPSHOT
from .sentry import Sentry

_EVENTS, _TRACES = 100, 4
_TRACED = 60.0  # seconds


def write_snapshot(folder: Path, sentry: Sentry | None, attendance: Attendance) -> None:
    state: dict[str, Any] = {"written": time.time(), "silent": attendance.silent}
    if sentry and sentry.has_begun:
        state |= _standing(sentry)
    # A reader must never find half of it.
    write_text(draft := folder / f".{SNAPSHOT}", json.dumps(state))
    draft.replace(folder / SNAPSHOT)


def _standing(sentry: Sentry) -> dict[str, Any]:
    view, detectors, layer = sentry.view, sentry.detectors, sentry.model.standard.layer
    now, rate, score = view.flight.duration, view.schema.rate, detectors.score
    stride = max(1, round(rate))
    seconds = np.arange(-score.start % stride, len(score.rows), stride)  # rows
    alarms = [*islice(reversed(sentry.alarms.told.values()), _EVENTS)]
    alarms = [alarm for alarm in alarms if alarm.status != "withdrawn"]
    return {
        "time": now,
        "shown": SHOWN,
        "thresholds": {"review": layer.review, "anomalous": ANOMALOUS},
        "score": {
            "t": _listed((score.start + seconds) / rate),
            "v": _listed(np.fmax.reduceat(score.rows, seconds)),
        },
        "detectors": dict(zip(layer.detectors, _listed(detectors.evidence.rows[-1]), strict=True)),
        "clocks": {name: source.clock.method for name, source in view.flight.sources.items()},
        "unjudged": sentry.unjudged,
        "events": [asdict(it.shown) | {"id": it.id, "status": it.status} for it in alarms],
        "traces": [*_traces(sentry, [c.name for it in alarms for c in it.shown.channels[:2]])],
        "pictures": {
            name: as_jpeg(images[-1])
            for name, source in view.flight.sources.items()
            if source.footage and len(images := view.flight.reader.frames(source, now - 2, now)[1])
        },
    }


def _traces(sentry: Sentry, suspects: list[str]) -> Iterator[dict[str, Any]]:
    """Of the latest suspects, and then of the first signals."""
    view = sentry.view
    known = {view.own_name(c.name): c for c in view.schema.channels if c.kind != "text"}
    wanted = dict.fromkeys([*suspects, *map(view.own_name, view.schema.signals)])
    names = [name for name in wanted if name in known][:_TRACES]
    steps = view.steps[-round(_TRACED * view.schema.rate) :]
    block = view.read(Inputs(tuple(known[name] for name in names)), steps)
    for name, values in zip(names, block.values.T, strict=True):
        yield {
            "name": name,
            "unit": known[name].unit,
            "t": block.time.tolist(),
            "v": _listed(values),
        }


def _listed(values: Floats) -> list[float | None]:
    return [value if value == value else None for value in values.tolist()]
