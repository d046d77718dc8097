"""The command line: a thin layer over the public API."""

import io
import logging
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from .. import progress
from ..errors import InputError
from ..plugin.registry import Registry
from . import evaluation, flights, plugins, review, verdicts, watch
from .terminal import BAD_INPUT, complain, progress_bar

_EVERYWHERE = "Every command also takes --plugin FILE.py and --trust-model."


def build_app(registry: Registry | None = None) -> typer.Typer:
    """Each command finds the registry in `typer.Context.obj`."""
    registry = registry or Registry()
    app = typer.Typer(
        help="Fuse a test flight's recorder, video and radar data into one verdict.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        callback=_shared_options,
        context_settings={"obj": registry},
    )
    built_in: list[Callable[..., None]] = [flights.ingest, flights.info, flights.export]
    built_in += [verdicts.fit, verdicts.run, watch.watch, review.review, evaluation.evaluate]
    taken = {"plugins", *(command.__name__ for command in built_in)}
    added = [
        each for each in registry.commands if registry.attempt(repr(each), _trial, each, taken)
    ]
    for command in (*built_in, *added):
        app.command(epilog=_EVERYWHERE)(command)
    app.add_typer(plugins.app, name="plugins")
    return app


def _shared_options(
    plugin: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE.py", help="Use a one-file plugin. May be repeated."),
    ] = None,
    trust_model: Annotated[
        bool, typer.Option("--trust-model", help="Let a model's pickled estimator run its code.")
    ] = False,
) -> None:
    """These are only for --help to show: `_registry_from` has taken them."""


def _registry_from(arguments: Sequence[str]) -> tuple[Registry, list[str]]:
    """And the other arguments. A file may add a command, so it is read before Typer parses."""
    files, trust, others, words = [], False, [], iter(arguments)
    for word in words:
        if word == "--trust-model":
            trust = True
        elif word.partition("=")[0] == "--plugin":
            if not (file := word.partition("=")[2] or next(words, "")):
                raise InputError("--plugin", "needs the name of a Python file.")
            files.append(file)
        else:
            others += [word, *words] if word == "--" else [word]
    return Registry(files, trust=trust), others


def _trial(command: Callable[..., None], taken: set[str]) -> object:
    """Typer builds all commands at once, so one that it cannot build would stop the others."""
    if command.__name__ in taken:
        raise InputError(command.__name__, "is already a command. Rename the function.")
    taken.add(command.__name__)
    alone = typer.Typer(add_completion=False)
    alone.command()(command)
    return typer.main.get_command(alone)


def main() -> None:
    (warnings := logging.StreamHandler()).setLevel(logging.WARNING)  # Dask's loggers say far more
    logging.basicConfig(format="warning: %(message)s", handlers=[warnings])
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    # Leave by an exception, so that unfinished outputs are cleared away.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with progress.shown_by(progress_bar):
            registry, arguments = _registry_from(sys.argv[1:])
            build_app(registry)(arguments, prog_name="flightfuse")
    except InputError as error:
        complain(str(error))
        sys.exit(BAD_INPUT)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else str(error))
        sys.exit(BAD_INPUT)
