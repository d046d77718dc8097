"""The command that follows a flight while it happens."""

import gc
import json
import os
import signal
from pathlib import Path
from threading import Event
from typing import Annotated, Any

import typer

import fusion_core as fc

from ..devices import THREAD_COUNTS
from ..live.allowances import PATIENCE, TOLERANCE
from .device import DeviceOption
from .terminal import say, warn
from .verdicts import ConfigOption

# A step's arrays are small, and threads that spin between steps would take whole cores.
_THREADS = (*THREAD_COUNTS, "POLARS_MAX_THREADS", "OPENCV_FOR_THREADS_NUM")


def watch(
    context: typer.Context,
    flight: Annotated[
        str,
        typer.Argument(
            help="A growing file, a folder of them, a flight.toml, or an address such as "
            "mavlink://:14550."
        ),
    ],
    model: Annotated[Path, typer.Option("-m", "--model", help="A model from `fit`.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for the results.")],
    config: ConfigOption = None,
    replay: Annotated[
        float | None,
        typer.Option(metavar="SPEED", help="Play a recorded flight: 1 as flown, inf at once."),
    ] = None,
    tolerance: Annotated[
        float, typer.Option(help="Seconds by which a feed's samples may be out of order.")
    ] = TOLERANCE,
    patience: Annotated[
        float, typer.Option(help="Seconds by which one feed may be behind another.")
    ] = PATIENCE,
    until_silent: Annotated[
        float | None, typer.Option(help="End when nothing has come for so many seconds.")
    ] = None,
    device: DeviceOption = "auto",
) -> None:
    """Follow a flight as it happens, and print its events as JSON lines. Ctrl-C ends it."""
    for variable in _THREADS:
        os.environ.setdefault(variable, "1")
    stop = Event()

    def end(number: int, _: object) -> None:
        stop.set()
        if number != hang_up:  # which a closing terminal sends twice
            signal.signal(number, signal.default_int_handler)  # a second one does not wait

    hang_up = getattr(signal, "SIGHUP", None)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, end)
    if hang_up and signal.getsignal(hang_up) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(hang_up, end)

    def tell(message: dict[str, Any]) -> None:
        try:
            print(json.dumps(message), flush=True)
        except OSError:  # whoever was reading has gone, but the flight must be kept
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if message["type"] == "watching":
            gc.freeze()  # or a full collection would stall a step, going through all the imports
            say(f"Watching {message['flight']}. To see it: flightfuse review {output}", err=True)

    result = fc.watch(
        flight,
        model,
        output,
        config,
        replay=replay,
        tell=tell,
        stop=stop,
        tolerance=tolerance,
        patience=patience,
        until_silent=until_silent,
        plugins=context.obj,
    )
    warn(f"{result.name}: {warning}" for warning in result.flight.contents.warnings)
    say(result.summary(), err=True)
    say(f"  Report: {output / result.name / 'report.html'}", err=True)
