"""The live view of a flight that is being watched."""

import json
import time

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from ..live.places import SNAPSHOT
from ..report.pages import live_page
from .results import Missing, Results


def live_views(results: Results) -> APIRouter:
    router = APIRouter()

    @router.get("/{flight}/live")
    def page(flight: str) -> Response:
        return HTMLResponse(
            live_page(results.folder(flight).name).encode(errors="backslashreplace")
        )

    @router.get("/{flight}/api/live")
    def snapshot(flight: str) -> Response:
        folder = results.folder(flight)
        try:
            state = json.loads(results.inside(folder / SNAPSHOT).read_bytes())
            state["age"] = time.time() - state["written"]
        except (Missing, FileNotFoundError):  # the verdict has taken its place
            state = {"is_over": True}
        return Response(json.dumps(state), media_type="application/json")

    return router
