"""The command that measures results against labels."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import fusion_core as fc

from .flights import JsonOption
from .terminal import say, table
from .verdicts import Gate


def evaluate(
    out: Annotated[Path, typer.Argument(help="A folder that `run` wrote.")],
    labels: Annotated[Path, typer.Option(help="A labels.csv that marks the faults.")],
    level: Annotated[
        Gate, typer.Option(help="Count events at this level or worse.")
    ] = Gate.anomalous,
    as_json: JsonOption = False,
) -> None:
    """Measure the verdicts, and each detector alone, against labelled faults."""
    found = fc.evaluate(out, labels, level.value)
    if as_json:
        typer.echo(json.dumps(asdict(found), indent=1))
        return
    rows = [
        (
            name,
            f"{m.caught} of {m.faults}",
            f"{m.false_alarm_flights} of {m.flights}",
            *map(_figure, (m.median_delay, m.event_precision, m.auroc, m.average_precision)),
        )
        for name, m in {"fused": found.fused, **found.detectors}.items()
    ]
    header = ("", "caught", "false-alarm flights", "delay (s)", "precision", "AUROC", "AP")
    table([header, *rows], indent="")
    say(f"Named correctly: {found.fused.named} of {found.fused.caught}")
    for title, names in (
        ("Missed", found.fused.missed),
        ("False alarms", found.fused.false_alarms),
        ("Not in the labels, so taken as healthy", found.unlabelled),
        ("Labelled but without a result, so not counted", found.without_result),
    ):
        if names:
            say(f"{title}: {', '.join(names)}")


def _figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"
