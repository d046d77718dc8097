"""The command that serves results for review."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from ..locations import local
from .terminal import say


def review(
    out: Annotated[Path, typer.Argument(help="A folder that `run` wrote.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8642,
) -> None:
    """Explore, label and sign off flights in a browser, on this machine only."""
    import socket

    import uvicorn

    from ..documents import RESULT
    from ..live.places import watched
    from ..report.index import read_results
    from ..review.app import review_app

    if RESULT.is_in(out := local(out)):
        raise InputError(out, f"is one flight. Name the folder above it: {out.resolve().parent}")
    if not (out.is_dir() and (any(read_results(out)) or watched(out))):
        raise InputError(out, "holds no results of `flightfuse run`.")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"port {port}", "is taken or forbidden. Choose another --port.") from error
    with listener:
        server = uvicorn.Server(uvicorn.Config(review_app(out), log_level="warning"))
        say(f"Reviewing {out} at http://127.0.0.1:{listener.getsockname()[1]}/  (Ctrl-C stops it)")
        server.run([listener])
