"""HTML with no scripts, which also shows where a notebook is only previewed."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from ..decision.events import runs
from ..plugin.block import Floats

if TYPE_CHECKING:
    from ..engine.model import Model
    from ..engine.result import Result
    from ..flight.flight import Flight

_WIDTH = 600  # columns in a timeline


def result_html(result: Result) -> str:
    series = {"fused": result.scores, **result.evidence}
    return _render(
        "result",
        result,
        {name: _outline(values) for name, values in series.items()},
        _WIDTH / max(result.flight.duration, 1e-9),
    )


def model_html(model: Model) -> str:
    return _render("model", model)


def flight_html(flight: Flight) -> str:
    return _render("flight", flight.info())


def _outline(values: Floats) -> str:
    """An SVG path of each column's peak, from 0 to 100. It is empty where nothing was judged."""
    starts = np.arange(_WIDTH) * len(values) // _WIDTH
    peaks = 100 * np.fmax.reduceat(values, starts)
    return "".join(
        f"M{run.start} 0{''.join(f'V{peaks[x]:.0f}h1' for x in run)}V0z"
        for run in runs(~np.isnan(peaks))
    )


def _render(view: str, *arguments: Any) -> str:
    return str(getattr(_macros(), view)(*arguments))


@cache
def _macros() -> object:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    return pages.get_template("views.html").make_module({"width": _WIDTH})
