"""Judging flights in this process, and keeping the results in memory."""

import weakref
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ..config import Config, ConfigSource, load_config
from ..errors import InputError
from ..flight.flight import Flight
from ..flight.roster import FlightSource, roster
from ..locations import Location, located
from ..plugin.registry import Plugins, Registry
from ..progress import track
from ..review.corrections import Corrections
from ..work.shelf import Shelf
from ..work.workers import Workers
from .comparing import ByModel, HeldOut, among_themselves
from .model import Model, load_model
from .opening import Failure, or_failure
from .result import Result


def run(
    flight: FlightSource,
    model: Model | Location | None = None,
    config: ConfigSource = None,
    *,
    plugins: Plugins = (),
    reviewed: Location | None = None,
) -> Result:
    """Judge one flight against a model or, without one, against itself."""
    if len(roster(flight, registry := Registry.of(plugins))) > 1:
        raise InputError(flight, "holds several flights. Use run_all.")
    (outcome,) = run_all(flight, model, config, plugins=registry, reviewed=reviewed)
    if isinstance(outcome, Failure):
        raise outcome.error
    return outcome


def run_all(
    flights: FlightSource | Iterable[FlightSource],
    model: Model | Location | None = None,
    config: ConfigSource = None,
    *,
    plugins: Plugins = (),
    reviewed: Location | None = None,
) -> Iterator[Result | Failure]:
    """Judge each flight against a model or, without one, against the others.

    A flight that cannot be read is yielded as a `Failure`, and the others still finish.
    `reviewed` is a folder of earlier results, whose clock corrections are applied.
    """
    registry, settings = Registry.of(plugins), load_config(config)
    listed = roster(flights, registry)
    clocks = Corrections(None if reviewed is None else located(reviewed))
    if model is None:
        return _without_model(listed, settings, registry, clocks)
    by_model = ByModel.of(load_model(model, plugins=registry), settings, registry, clocks)
    workers = Workers(Shelf())
    judge = partial(or_failure, partial(by_model.judge, workers))
    return workers.map(judge, [*listed.items()], "Judging flights")


def _without_model(
    listed: dict[str, Flight | Path], config: Config, registry: Registry, clocks: Corrections
) -> Iterator[Result | Failure]:
    workers = Workers(Shelf())
    cases = among_themselves(listed, config, registry, clocks, workers)
    for case in track(cases.values(), "Judging flights"):
        outcome = case.judge() if isinstance(case, HeldOut) else case
        if isinstance(outcome, Result):  # its files lie on the shelf, or belong to `listed`
            weakref.finalize(outcome.flight, lambda: (workers, listed))
        yield outcome
