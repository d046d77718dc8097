"""What a flight is compared with: a model, the other flights, or itself."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ..config import Config
from ..devices import chosen_device
from ..errors import InputError
from ..flight.flight import Flight
from ..labels import Labels
from ..plugin.offers import summary
from ..plugin.registry import Registry
from ..plugin.stage import Detector
from ..review.corrections import Corrections
from ..work.workers import Workers
from .bands import usual_bands, with_bands
from .deriving import Derivations
from .folds import Study
from .judging import judge
from .model import Model
from .opening import Failure, Listed, Opener
from .precedents import with_excuses
from .recipe import judging_part, labelling_part, recipe, survey_recipe
from .result import Basis, Result
from .spreading import ShelvedScores, score_together
from .standard import Standard
from .survey import Surveyor
from .view import Span, View


@dataclass(frozen=True)
class ByModel:
    model: Model
    surveyor: Surveyor
    opener: Opener
    purposes: dict[str, str]

    @staticmethod
    def of(model: Model, settings: Config, registry: Registry, clocks: Corrections) -> ByModel:
        chosen_device()
        _check_agreement(settings, model.config, registry)
        merged = model.config.overlaid_with(settings)
        built_in = {*model.chain.unused, *(stage.name for _, stage in model.chain.members)}
        surveyor = Surveyor(survey_recipe(merged, registry, built_in), merged, model.chain)
        opener = Opener(registry, Derivations(merged, registry, built_in), clocks)
        return ByModel(model, surveyor, opener, _purposes(registry))

    def judge(self, workers: Workers, listed: Listed) -> Result:
        model, config = self.model, self.surveyor.config
        view = View(self.opener.open(listed), model.chain.schema, config.channels.rename)
        scored = score_together(model.chain, Span(view, view.steps), config, workers)
        result = judge([scored], model.standard, "model", self.surveyor)
        result = with_bands(with_excuses(result, model.precedents), model.bands)
        return replace(result, model_checksum=model.checksum, purposes=self.purposes)


@dataclass(frozen=True)
class HeldOut:
    """A flight that was scored by chains fitted without it, and is ready to be judged."""

    parts: Sequence[ShelvedScores]
    standard: Standard
    basis: Basis
    surveyor: Surveyor
    bands: dict[str, float]
    purposes: dict[str, str]

    def judge(self) -> Result:
        scored = [part.opened() for part in sorted(self.parts, key=lambda p: p.span.steps[0])]
        result = judge(scored, self.standard, self.basis, self.surveyor)
        return replace(with_bands(result, self.bands), purposes=self.purposes)


def among_themselves(
    flights: Mapping[str, Flight | Path],
    config: Config,
    registry: Registry,
    clocks: Corrections,
    workers: Workers,
) -> dict[str, HeldOut | Failure]:
    """By name. Several flights are judged against each other, and one against itself."""
    chosen_device()
    ingredients, surveying = recipe(config, registry), survey_recipe(config, registry)
    read = [*Opener(registry, Derivations(config, registry), clocks).shelve(flights, workers)]
    cases: dict[str, HeldOut | Failure] = {it.name: it for it in read if isinstance(it, Failure)}
    if not (shelved := [each for each in read if not isinstance(each, Failure)]):
        return cases
    study = workers.call(partial(Study.of, shelved, Labels(), config), "Studying")
    parts = judging_part(ingredients), labelling_part(ingredients)
    folds, labellers = study.cross_validate(*parts, config, workers)
    every = [part for fold in folds for part in fold]
    bands = workers.call(partial(usual_bands, every), "Calibrating")
    shared = Surveyor(surveying, config, labellers), bands, _purposes(registry)
    basis: Basis = "itself" if study.is_lone else "other flights"
    groups = [every] if study.is_lone else folds
    others = [[part for it in groups if it is not own for part in it] or own for own in groups]
    fit = partial(Standard.fitted, config=config, lone=study.is_lone)
    for group, standard in zip(groups, workers.map(fit, others, "Calibrating"), strict=True):
        by_flight = defaultdict(list)  # a lone recording is several flights only if they are copies
        for part in group:
            by_flight[part.flight.name].append(part)
        cases |= {name: HeldOut(own, standard, basis, *shared) for name, own in by_flight.items()}
    return {name: cases[name] for name in flights}


def _purposes(registry: Registry) -> dict[str, str]:
    return {n: summary(p) for n, p in registry.detectors.items()}


def _check_agreement(config: Config, fitted_with: Config, registry: Registry) -> None:
    """Most settings are built into a model, and must not seem to change it afterwards."""
    given = config.model_dump(exclude_unset=True)
    given.pop("block_seconds", None)
    given.pop("limits", None)
    given.pop("states", None)
    for name in config.derived.keys() - fitted_with.derived.keys():  # new ones serve limits
        del given["derived"][name]
    given.get("channels", {}).pop("rename", None)
    for name, plugin in registry.detectors.items():
        if not issubclass(plugin, Detector):
            given.get("detectors", {}).pop(name, None)
    for key in _differences(given, fitted_with.model_dump()):
        raise InputError(
            config.where, f"{key} is not what the model was fitted with. Fit again with this file."
        )


def _differences(given: dict[str, Any], built_in: dict[str, Any]) -> Iterator[str]:
    for key, value in given.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in _differences(value, built_in.get(key, {})))
        elif value != built_in.get(key):
            yield key
