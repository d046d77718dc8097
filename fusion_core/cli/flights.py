"""Commands that read a flight without judging it."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import fusion_core as fc

from ..locations import located
from .terminal import say, table, warn

FlightArgument = Annotated[Path, typer.Argument(help="A file, a folder, a flight.toml or a store.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]


def ingest(
    context: typer.Context,
    flight: FlightArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The store to write.")],
) -> None:
    """Read a flight's files into a Zarr store."""
    stored = fc.ingest(flight, output, plugins=context.obj)
    warn(stored.contents.warnings)
    _summarise(stored.info())
    say(f"Stored in {stored.store}")


def info(context: typer.Context, flight: FlightArgument, as_json: JsonOption = False) -> None:
    """List a flight's sources, clocks and channels."""
    facts = fc.open_flight(flight, plugins=context.obj).info()
    if as_json:
        typer.echo(json.dumps(facts, indent=1))
        return
    warn(facts["warnings"])
    _summarise(facts)
    keys = ("name", "unit", "kind", "samples", "min", "max")
    rows = [[_cell(c[key]) for key in keys] for s in facts["sources"] for c in s["channels"]]
    if rows:
        say("")
        table([("channel", *keys[1:]), *rows])


def export(
    context: typer.Context,
    flight: FlightArgument,
    output: Annotated[
        Path, typer.Option("-o", "--output", help="A .csv or .parquet file, or an exporter's.")
    ],
    channels: Annotated[
        list[str] | None, typer.Option(help="A glob such as 'recorder/imu/*'. May be repeated.")
    ] = None,
    rate: Annotated[float | None, typer.Option(help="Rows a second.")] = None,
    config: Annotated[
        Path | None, typer.Option(help="A fusion.toml with derived channels.")
    ] = None,
) -> None:
    """Write the time-aligned channels as one table."""
    opened = fc.open_flight(flight, plugins=context.obj)
    globs = channels or "*"
    fc.export(opened, output, channels=globs, rate=rate, config=config, plugins=context.obj)
    warn(opened.contents.warnings)
    say(f"Wrote {located(output)}")


def _summarise(facts: dict[str, Any]) -> None:
    start = f" from {facts['utc_start']}" if facts["utc_start"] else ""
    say(f"{facts['flight']}: {facts['duration']:.1f} s{start}")
    rows = [
        (
            source["name"],
            source["format"],
            f"{source['start']:.1f} to {source['end']:.1f} s",
            _clock(source["clock"]),
            f"{source['frames']:,} frames"
            if source["frames"]
            else f"{len(source['channels']):,} channels",
        )
        for source in facts["sources"]
    ]
    table(rows)


def _clock(clock: dict[str, Any]) -> str:
    # Flight time is not the file's own time. Where the two could be confused, say how they differ.
    shift = f" (0 is its {clock['origin']:.9g} s)" if 0 < abs(clock["origin"]) < 1e8 else ""
    return f"clock: {clock['method']}{shift}"


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)
