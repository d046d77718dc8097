"""Commands that list plugins, start a new one and check one."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import InputError
from ..plugin.offers import BASES, is_built_in, origin, summary
from ..plugin.registry import Registry
from .flights import JsonOption
from .terminal import SOME_FAILED, say, table

app = typer.Typer(
    help="List the plugins, start a new one, or check one.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


class Kind(StrEnum):
    adapter = "adapter"
    deriver = "deriver"
    detector = "detector"
    assessor = "assessor"


@app.command("list")
def list_plugins(context: typer.Context, as_json: JsonOption = False) -> None:
    """List every plugin with its options, and those that are broken."""
    registry: Registry = context.obj
    listed: list[dict[str, Any]] = [
        {
            "kind": kind.removesuffix("s"),
            "name": name,
            "summary": summary(plugin),
            "origin": origin(plugin),
            "built_in": is_built_in(plugin),
            "options": registry.attempt(name, _options, plugin) or [],
        }
        for kind in (*BASES, "commands")
        for name, plugin in _named(registry, kind).items()
    ]
    if as_json:
        typer.echo(json.dumps({"plugins": listed, "broken": registry.broken}, indent=1))
        return
    rows = []
    for each in listed:
        source = "" if each["built_in"] else f" [{each['origin']}]"
        rows.append((each["kind"], each["name"], each["summary"] + source))
        rows += [("", "", f"  {_in_words(option)}") for option in each["options"]]
    table(rows, indent="")
    for name, error in registry.broken.items():
        say(f"broken: {name} ({error})")


@app.command()
def new(kind: Kind, name: Annotated[str, typer.Argument(help="Such as oil_watch.")]) -> None:
    """Write an installable package, with a working example and its tests, into ./NAME."""
    from ..scaffold import write_package

    module = write_package(kind.value, name, Path(name))
    say(f"Wrote {name}/. The {kind.value} is in {module}. Next:")
    say(f"  pip install -e ./{name}\n  flightfuse plugins check {name}")


@app.command()
def check(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A plugin's name, or a FILE.py for all of its own.")],
    sample: Annotated[
        list[Path] | None,
        typer.Option(help="A file for an adapter, or else a flight. May be repeated."),
    ] = None,
    labels: Annotated[Path | None, typer.Option(help="A labels.csv for those flights.")] = None,
    options: Annotated[Path | None, typer.Option(help="A TOML file of its options.")] = None,
) -> None:
    """Run the conformance suite on a plugin. Exits with 1 unless it passes."""
    from .. import testing

    is_file = name.endswith(".py")
    registry = context.obj.including(name) if is_file else context.obj
    offered = [it for kind in BASES for it in _named(registry, kind).values()]
    chosen = [it for it in offered if origin(it) == Path(name).name] if is_file else [name]
    if is_file and (registry.broken_files or not chosen):
        raise InputError(name, "cannot be checked until it loads, and offers more than commands.")
    passed = True
    for plugin in chosen:
        report = testing.check(plugin, sample or (), labels, options, plugins=registry)
        say(str(report))
        passed &= report.passed
    if not passed:
        raise typer.Exit(SOME_FAILED)


def _named(registry: Registry, kind: str) -> dict[str, Any]:
    if kind == "commands":
        return {command.__name__.replace("_", "-"): command for command in registry.commands}
    return dict(getattr(registry, kind))


def _options(plugin: object) -> list[dict[str, Any]]:
    from ..plugin.options import described

    return described(plugin) if isinstance(plugin, type) else []


def _in_words(option: dict[str, Any]) -> str:
    default = "" if option["default"] is None else f" = {json.dumps(option['default'])}"
    return f"{option['name']}: {option['type']}{default}{' (required)' * option['required']}"
