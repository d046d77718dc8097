"""`flightfuse demo`: the whole job, on simulated sorties."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

import fusion_core as fc

_HEALTHY_SORTIES = 8
_FAULT_AT = 35.0
_MARKER = "SIMULATED.md"


class Aircraft(StrEnum):
    CESSNA = "cessna"
    JET = "jet"


def demo(
    context: typer.Context,
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")] = Path(
        "flightfuse-demo"
    ),
    aircraft: Annotated[
        Aircraft, typer.Option(help="The cessna shows a fault, and the jet its engine's states.")
    ] = Aircraft.CESSNA,
    device: fc.DeviceOption = "auto",
) -> None:
    """Fly a simulated campaign, fit on its healthy sorties and judge others."""
    if not find_spec("jsbsim"):
        raise fc.InputError("demo", 'needs JSBSim. Run:  pip install "flightfuse[demo]"')
    if any(output.glob("[!.]*")) and not (output / _MARKER).exists():
        raise fc.InputError(output, "holds other files. Choose a new folder with -o.")
    with fc.new_file(output / _MARKER) as draft:
        draft.write_text("Everything here was simulated by `flightfuse demo`.\n")
    {Aircraft.CESSNA: _find_a_fault, Aircraft.JET: _name_engine_states}[aircraft](
        output, context.obj
    )


def _find_a_fault(output: Path, registry: "fc.Registry") -> None:
    from .campaign import fly_sortie

    typer.echo("All data in this demo is simulated: JSBSim flies a Cessna 172.")
    baseline = [output / f"flights/simulated-baseline-{n + 1}" for n in range(_HEALTHY_SORTIES)]
    healthy, faulty = output / "flights/simulated-healthy", output / "flights/simulated-faulty"
    for seed, folder in enumerate(fc.track([*baseline, faulty, healthy], "Flying")):
        fly_sortie(folder, seed, fault_at=_FAULT_AT if folder == faulty else None)
    typer.echo(
        f"Flew {len(baseline) + 2} sorties into {output / 'flights'}. "
        f"In {faulty.name}, the engine loses power at {_FAULT_AT:g} s."
    )
    model = fc.fit(baseline, plugins=registry)
    model.save(output / "model")
    typer.echo(f"Fitted {output / 'model'} on {len(baseline)} healthy sorties.\n")
    for folder in (healthy, faulty):
        _show(fc.run(folder, model, plugins=registry), output)


def _name_engine_states(output: Path, registry: "fc.Registry") -> None:
    import polars as pl

    from .jet.sortie import CONFIG, agreement, fly_sortie

    typer.echo("All data in this demo is simulated: JSBSim flies an F-16.")
    baseline = [output / f"flights/simulated-jet-{n + 1}" for n in range(_HEALTHY_SORTIES)]
    new = output / "flights/simulated-jet-new"
    known = [fly_sortie(it, seed, 300) for seed, it in enumerate(fc.track(baseline, "Flying"))]
    true = fly_sortie(new, len(baseline), 600)
    for name, text in {"states.csv": pl.concat(known).write_csv(), "fusion.toml": CONFIG}.items():
        with fc.new_file(output / name) as draft:
            draft.write_text(text)
    model = fc.fit(baseline, config=output / "fusion.toml", plugins=registry)
    model.save(output / "model")
    typer.echo(f"Fitted {output / 'model'} on the {len(baseline)} sorties in states.csv.\n")
    _show(result := fc.run(new, model, plugins=registry), output)
    typer.echo(f"  The engine's state is right at {agreement(result.flight, true):.1%} of steps.")


def _show(result: "fc.Result", output: Path) -> None:
    typer.echo(f"{result.summary()}\n  Report: {result.save(output / 'results').resolve()}")
