"""Commands that fit models and judge flights."""

from __future__ import annotations

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import fusion_core as fc

from ..locations import located
from .device import DeviceOption
from .terminal import BAD_INPUT, GATE_MET, SOME_FAILED, complain, say, warn

Flights = Annotated[
    list[Path],
    typer.Argument(help="Files, folders, flight.toml files, stores, or a folder of flights."),
]
ConfigOption = Annotated[Path | None, typer.Option(help="A fusion.toml.")]
Jobs = Annotated[int, typer.Option(min=1, help="Processes to use on this machine.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]


class Gate(StrEnum):
    review = "review"
    anomalous = "anomalous"


def fit(
    context: typer.Context,
    flights: Flights,
    output: Annotated[Path, typer.Option("-o", "--output", help="The model folder to write.")],
    labels: Annotated[Path | None, typer.Option(help="A labels.csv that marks faults.")] = None,
    config: ConfigOption = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    device: DeviceOption = "auto",
) -> None:
    """Learn what healthy flights look like."""
    from ..documents import MODEL
    from ..outputs import check_reachable, check_replaceable

    check_replaceable(output := located(output), MODEL)
    check_reachable(output)
    scratch = output.parent if scheduler else None
    model = fc.fit(
        flights,
        labels,
        config,
        plugins=context.obj,
        jobs=jobs,
        scheduler=scheduler,
        scratch=scratch,
    )
    model.save(output)
    standard, schema = model.standard, model.chain.schema
    say(f"Fitted on {len(standard.flights)} flight(s) in {standard.recordings} recording(s).")
    say(f"  detectors: {', '.join(standard.layer.detectors)}")
    for plugin, why in model.chain.unused.items():
        say(f"  not in use: {plugin} ({why})")
    say(f"  {len(schema.signals)} channel(s) and {len(schema.cameras)} camera(s) are judged")
    for why, count in Counter(schema.left_out.values()).most_common():
        say(f"  {count} left out: {why}")
    if labels or model.config.decision.rules:
        say("\n  ".join(["Rules:", *model.rules]))
    say(f"Model: {output}")


def run(
    context: typer.Context,
    flights: Flights,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder for the results.")],
    model: Annotated[Path | None, typer.Option("-m", "--model", help="A model from `fit`.")] = None,
    config: ConfigOption = None,
    fail_on: Annotated[
        Gate | None, typer.Option(help="Exit with 3 at this verdict or worse, or if inconclusive.")
    ] = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    force: Annotated[bool, typer.Option("--force", help="Judge unchanged flights again.")] = False,
    device: DeviceOption = "auto",
) -> None:
    """Judge flights, and write a verdict and a report for each."""
    outcomes = fc.run_campaign(
        flights,
        output,
        model,
        config,
        plugins=context.obj,
        jobs=jobs,
        scheduler=scheduler,
        force=force,
        on_each=_announce,
    )
    verdicts = [each.verdict for each in outcomes if not isinstance(each, fc.Failure)]
    if len(verdicts) > 1:
        say(f"All flights: {located(output) / 'index.html'}")
    if len(verdicts) < len(outcomes):
        raise typer.Exit(SOME_FAILED if verdicts else BAD_INPUT)
    if fail_on and {"anomalous", "inconclusive", fail_on.value} & set(verdicts):
        raise typer.Exit(GATE_MET)


def _announce(outcome: fc.Filed | fc.Failure) -> None:
    if isinstance(outcome, fc.Failure):
        complain(str(outcome.error))
        return
    warn(f"{outcome.name}: {warning}" for warning in outcome.warnings)
    headline, *details = outcome.summary.splitlines()
    say(headline, verdict=outcome.verdict)
    say("\n".join([*details, f"  Report: {outcome.report}"]))
