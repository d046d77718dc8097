"""Fitting a model on baseline flights."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

from ..config import Config, ConfigSource, load_config
from ..devices import chosen_device
from ..errors import InputError
from ..flight.roster import FlightSource, roster
from ..labels import Labels, LabelSource, load_labels
from ..lazily import Lazily
from ..locations import Location, local
from ..plugin.registry import Plugins, Registry
from ..plugin.stage import Detector
from ..review.corrections import Corrections
from ..work.shelf import Shelved
from ..work.workers import hired
from .bands import usual_bands
from .baseline_warnings import undecided_from, warn_about_baseline
from .chain import Chain
from .customs import Customs
from .deriving import Derivations
from .folds import Study
from .model import Model
from .opening import Failure, Opener
from .precedents import precedents
from .recipe import Ingredient, judging_part, recipe, survey_recipe
from .requirements import unfitted
from .spreading import ShelvedScores
from .standard import Standard
from .survey import Surveyor


def fit(
    flights: FlightSource | Iterable[FlightSource],
    labels: LabelSource = None,
    config: ConfigSource = None,
    *,
    plugins: Plugins = (),
    jobs: int = 1,
    scheduler: str | None = None,
    scratch: Location | None = None,
) -> Model:
    """Learn what healthy looks like. Flights count as healthy except where labelled otherwise.

    Labels from a review bring with them the clocks that were corrected in it. The work is done by
    `jobs` processes or at a Dask `scheduler`, whose workers must all see the folder `scratch`.
    """
    chosen_device()
    registry, settings, marks = Registry.of(plugins), load_config(config), load_labels(labels)
    ingredients, listed = recipe(settings, registry), roster(flights, registry)
    out = local(labels).parent if isinstance(labels, str | PathLike) else None
    opener = Opener(registry, Derivations(settings, registry), Corrections(out))
    surveying = survey_recipe(settings, registry)
    with hired(jobs, scheduler, scratch or (Path() if scheduler else None)) as workers:
        shelved = [*map(_not_failed, opener.shelve(listed, workers))]
        study, marks = workers.call(partial(_study, shelved, marks, settings, out), "Studying")
        folds, chain = study.cross_validate(_detecting(ingredients), ingredients, settings, workers)
        held_out = [part for fold in folds for part in fold]
        surveyor = Surveyor(surveying, settings)
        calibrate = partial(_calibrated, chain, held_out, study.is_lone, marks, surveyor)
        model = workers.call(calibrate, "Calibrating")
        customs = partial(Customs.of, study.schema, study.spans, study.excerpts)
        standard = replace(model.standard, customs=workers.call(customs, "Calibrating"))
    return replace(model, standard=standard, unfitted=unfitted(settings, registry))


def _not_failed(flight: Shelved | Failure) -> Shelved:
    """A baseline that silently lacked a flight would not be the one that was asked for."""
    if isinstance(flight, Failure):
        raise flight.error
    return flight


def _detecting(ingredients: Sequence[Ingredient]) -> list[Ingredient]:
    """Assessors give no scores to calibrate, so they are fitted only once."""
    return judging_part([each for each in ingredients if each.kind != "assessors"])


def _study(
    shelved: Sequence[Shelved], marks: Labels, settings: Config, out: Path | None
) -> tuple[Study, Labels]:
    outlines = Lazily(Shelved.outline, shelved)
    marks = marks.on(outlines)
    warn_about_baseline(outlines, marks)
    return Study.of(shelved, marks, settings, undecided_from(outlines, out)), marks


def _calibrated(
    chain: Chain, held_out: Sequence[ShelvedScores], lone: bool, marks: Labels, surveyor: Surveyor
) -> Model:
    settings, flights = surveyor.config, [*dict.fromkeys(part.flight for part in held_out)]
    noted = [each.failures for each in flights] + [part.failures for part in held_out]
    for failures in (chain.failures, *noted):
        for plugin, error in failures.items():
            raise InputError(plugin, f"failed ({error}). Mend it, or disable it in fusion.toml.")
    standard = Standard.fitted(held_out, settings, lone)
    uncalibrated = {d.name for d in chain.detectors} - set(standard.layer.detectors)
    chain = replace(
        chain,
        members=[
            (ingredient, stage)
            for ingredient, stage in chain.members
            if not (isinstance(stage, Detector) and stage.name in uncalibrated)
        ],
        unused=chain.unused | dict.fromkeys(uncalibrated, "too few recordings to calibrate it"),
    )
    if not chain.detectors:
        causes = chain.unused if chain.schema.signals else chain.schema.left_out
        raise InputError(
            ", ".join(str(flight.origin) for flight in flights[:3]),
            f"no detector can be fitted. {_left_out(causes)}",
        )
    surveyor = replace(surveyor, fitted=chain)
    dismissed = tuple(
        precedent
        for flight, part in {part.flight: part for part in held_out}.items()
        if any(label.dismisses for label in marks.named(flight.name, flight.origin.name))
        for precedent in precedents([part.opened()], marks, standard, surveyor)
    )
    return Model(chain, standard, settings, usual_bands(held_out), dismissed)


def _left_out(causes: dict[str, str]) -> str:
    examples = {why: name for name, why in reversed(causes.items())}
    listed = "; ".join(f"{name} ({why})" for why, name in examples.items())
    return f"Left out, for example: {listed}." if listed else "None is enabled, or has any data."
