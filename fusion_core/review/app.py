"""The review server: the report's own pages, and the data that they ask for."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from pydantic import FiniteFloat

from ..errors import InputError
from ..live.places import watched
from ..report.folder import REPORT
from ..report.index import EVENTS, JUNIT, read_results, write_index
from ..report.pages import failure_page, index_page, link, report_page, worst_first
from .anchors import reference_of
from .changes import changes, standing_of
from .decisions import Conflict, Json
from .guard import guard
from .results import Missing, Opened, Results
from .standing import Review
from .watched import live_views

Columns = Annotated[int, Query(ge=1, le=10_000)]

_STATUS: dict[type, int] = {Missing: 404, Conflict: 409}
_EXPORTS = {EVENTS: "text/csv", "labels.csv": "text/csv", JUNIT: "application/xml"}


class _Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        """In ASCII, because a name from a file need not be valid UTF-8."""
        return json.dumps(content, separators=(",", ":")).encode()


def review_app(out: Path) -> FastAPI:
    results = Results(out)
    app = FastAPI(openapi_url=None)
    app.middleware("http")(guard)
    app.include_router(changes(results))
    app.include_router(live_views(results))

    @app.exception_handler(InputError)
    @app.exception_handler(OSError)
    def refuse(_: Request, error: Exception) -> Response:
        return _Json({"detail": str(error)}, _STATUS.get(type(error), 400))

    def listed() -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
        verdicts, failures = read_results(results.out)
        own = {n: v for n, v in verdicts.items() if (out / n).resolve().is_relative_to(results.out)}
        return own, failures

    @app.get("/")
    @app.get("/index.html")
    def index() -> Response:
        (verdicts, failures), review = listed(), Review(results.out)
        if len(live := watched(results.out)) == 1 and not (verdicts or failures):
            return RedirectResponse(f"./{link(live[0])}/live")
        flights = {name: (verdict, review.of(verdict)) for name, verdict in verdicts.items()}
        return _page(index_page(flights, failures, live=True, watched=live))

    @app.get("/{name}")
    def export(name: str) -> Response:
        if name not in _EXPORTS:
            raise Missing(name, "is not among the results.")
        if name != "labels.csv":
            write_index(results.out)
        return Response(results.inside(results.out / name).read_bytes(), media_type=_EXPORTS[name])

    @app.get(f"/{{flight}}/{REPORT}")
    def report(flight: str) -> Response:
        (verdicts, failures), folder = listed(), results.folder(flight)
        if folder.name in failures:
            return _page(failure_page(flight, failures[folder.name]))
        opened = results.flight(flight)
        standing = Review(results.out).of(opened.verdict)
        return _page(report_page(opened.verdict, opened.figures, standing, _live(opened, verdicts)))

    @app.get("/{flight}/download")
    def download(flight: str) -> Response:
        opened = results.flight(flight)
        standing = Review(results.out).of(opened.verdict)
        page = _page(report_page(opened.verdict, opened.figures, standing))
        page.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{link(flight)}.html"
        return page

    @app.get("/{flight}/api/standing")
    def standing(flight: str) -> Response:
        return _Json(standing_of(results.flight(flight)))

    @app.get("/{flight}/api/curve")
    def curve(
        flight: str,
        channel: str,
        start: FiniteFloat,
        end: FiniteFloat,
        columns: Columns,
        unit: str = "",
    ) -> Response:
        return _Json(results.flight(flight).curve(channel, start, end, columns, unit))

    @app.get("/{flight}/api/timelines")
    def timelines(flight: str, start: FiniteFloat, end: FiniteFloat, columns: Columns) -> Response:
        return _Json(results.flight(flight).timelines(start, end, columns))

    @app.get("/{flight}/api/pictures")
    def pictures(flight: str, camera: str, second: int) -> Response:
        return _Json(results.flight(flight).pictures(camera, second))

    return app


def _page(text: str) -> Response:
    return HTMLResponse(text.encode(errors="backslashreplace"))


def _live(opened: Opened, verdicts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    flight, name = opened.flight, opened.folder.name
    order = [None, *map(link, worst_first(verdicts | {name: opened.verdict})), None]
    place = order.index(link(name))
    return {
        **_for_overlays(name, opened.verdict),
        "result": opened.result,
        "user": os.environ.get("USER") or os.environ.get("USERNAME", ""),
        "reference": reference_of(opened.verdict["sources"]).source,
        "cameras": [source.name for source in flight.sources.values() if source.footage],
        "channels": [
            (channel.name, channel.unit, channel.period and round(1 / channel.period, 3))
            for channel in flight.channels.values()
            if channel.samples
        ],
        "others": [_for_overlays(*other) for other in verdicts.items() if other[0] != name],
        "previous": order[place - 1],
        "next": order[place + 1],
    }


def _for_overlays(folder: str, verdict: Json) -> dict[str, Any]:
    points = verdict.get("test_points", [])
    return {
        "name": verdict["flight"],
        "link": link(folder),
        "takeoff": next(iter((verdict.get("summary") or {}).get("takeoffs", [])), None),
        "test_points": [{"name": point["name"], "start": point["start"]} for point in points],
    }
