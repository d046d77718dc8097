"""A deriver, detector or assessor, set up by the engine as it would be in a run."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from ..config import Config
from ..decision.events import Event, Suspect
from ..engine.chain import Chain
from ..engine.deriving import Derivations
from ..engine.folds import Study
from ..engine.passage import Route
from ..engine.recipe import Ingredient, published_recipe, supporting
from ..engine.sample import Sample
from ..engine.selection import own_view
from ..engine.view import Inputs, Schema, Span, View
from ..flight.flight import Flight
from ..flight.loading import open_flight
from ..flight.roster import roster
from ..labels import Label, Labels, load_labels
from ..plugin.block import Block, Floats
from ..plugin.registry import Registry
from ..plugin.samples import Samples, Stamped
from ..plugin.stage import NothingToLearn, Stage
from ..work.shelf import Shelf, Shelved
from .report import Flaw
from .specimens import FAULTS, made_up_flight
from .supplies import Supplies

Lost = Callable[[str, Floats], NDArray[np.bool_]]  # for a channel or camera, at these times

SUPPLY = (
    "Supply flights that have what it needs (--sample, with --labels for faults and --options for "
    "its options), or correct its `needs`."
)
_HEALTHY, _EACH_FAULT = 4, 3  # made-up flights
_LONGEST = 1800.0  # seconds
_SHELVED: dict[object, Shelved] = {}  # flights with their derived channels, for the next plugin


@dataclass(frozen=True)
class Bench:
    """`is_fitted` is False for a monitor or a published deriver, which reads a flight as it is."""

    ingredient: Ingredient
    supplies: Supplies
    registry: Registry
    is_fitted: bool

    @cached_property
    def chain(self) -> Chain:
        return self.fitted()

    @cached_property
    def view(self) -> View:
        """Of the flight that it is tried on."""
        flight = self._shelved(self._flights[0][-1]).open()
        return View(flight, self._study.schema, {}) if self.is_fitted else own_view(flight)

    @cached_property
    def events(self) -> list[Event]:
        """For an assessor: that flight's labelled faults, or else its last third."""
        end = self.view.flight.duration
        faults = self._flights[1].faults(self.view.flight)
        spans = [(it.start, min(it.end, end)) for it in faults] or [(end * 2 / 3, end)]
        names = self.view.schema.signals
        blamed = tuple(Suspect(it, 1.0) for it in ([n for n in names if "oil" in n] or names)[:1])
        return [Event(a, b, a, "anomalous", 0.9, (a + b) / 2, blamed) for a, b in spans]

    def fitted(self, lost: Lost | None = None) -> Chain:
        """Its chain, with it last. Unlike the engine, this lets the plugin's errors through."""
        stage, schema = self.ingredient.make(), self.view.schema
        if not self.is_fitted:
            return self.unfitted(schema)
        spans = self._study.spans
        if lost:
            spans = [replace(span, source=Damaged(span.view, lost)) for span in spans]
        support = self._fitted_support
        for name in set(stage.needs.derivers) - {it.name for _, it in support.members}:
            why = support.failures.get(name) or support.unused.get(name, "it is not installed")
            raise Flaw(f"It needs the deriver {name}, which is not in use: {why}.", SUPPLY)
        chain = Chain(schema, [*support.members, (self.ingredient, stage)])
        inputs = Route(schema, [stage]).inputs[stage]
        if not (inputs.channels or inputs.native or inputs.cameras or stage.needs.derivers):
            raise Flaw(f"The flights have nothing that it asks for in {stage.needs}.", SUPPLY)

        def read(span: Span) -> Block:
            return chain.block_for(stage, span)

        try:
            stage.fit(Sample(spans, read, read, len(inputs.channels), stage.needs.frames))
        except NothingToLearn as reason:
            raise Flaw(f"It has nothing to learn ({reason}), so it went untried.", SUPPLY) from None
        return Chain(schema, chain.members)  # `fit` may have changed its history

    def unfitted(self, schema: Schema) -> Chain:
        return Chain(schema, [(each, each.make()) for each in (*self._support, self.ingredient)])

    @cached_property
    def _config(self) -> Config:
        off = {self.ingredient.plugin.name: {"enabled": False}}
        return Config.model_validate({self.ingredient.kind: off})

    @cached_property
    def _support(self) -> list[Ingredient]:
        return supporting(self.ingredient, self._config, self.registry)

    @cached_property
    def _fitted_support(self) -> Chain:
        return Chain.fitted(self._support, self._study.schema, self._study.spans)

    @cached_property
    def _study(self) -> Study:
        flights, labels = self._flights
        return Study.of([*map(self._shelved, flights[:-1] or flights)], labels, self._config)

    def _shelved(self, flight: Flight) -> Shelved:
        published = published_recipe(self._config, self.registry)
        if (key := (flight, *(each.plugin for each in published))) not in _SHELVED:
            derived = Derivations(self._config, self.registry).added_to(flight)
            _SHELVED[key] = _shelf().put(derived)
        return _SHELVED[key]

    @cached_property
    def _flights(self) -> tuple[list[Flight], Labels]:
        """It is tried on the last, and fitted on the others."""
        if not self.supplies.samples:
            stages = [each.make() for each in (*self._support, self.ingredient)]
            return _made_up(stages, self.is_fitted)
        listed = roster(self.supplies.samples, self.registry).values()
        flights = [open_flight(each, plugins=self.registry) for each in listed]
        return flights, load_labels(self.supplies.labels).on(flights)


@cache
def _shelf() -> Shelf:
    return Shelf()


def _made_up(stages: Sequence[Stage], with_baseline: bool) -> tuple[list[Flight], Labels]:
    asked = " ".join(it for stage in stages for it in (*stage.needs.channels, *stage.needs.native))
    camera = any(stage.needs.frames for stage in stages) or "image_" in asked or "video/" in asked
    sources = {"camera": camera, "radar": "tracked_" in asked or "radar/" in asked}
    usual = [*[None] * _HEALTHY, *[*FAULTS] * _EACH_FAULT]
    faults = usual[: 2 if any(sources.values()) else None] * with_baseline  # those are slow to make
    flights = [made_up_flight(seed, fault=it, **sources) for seed, it in enumerate(faults)]
    # Only a flight that outlasts the history can show that the history is too short.
    history = stages[-1].history + stages[-1].history_steps / 10
    seconds = min(60.0 * 2 ** math.ceil(math.log2(1 + max(0, history - 15) / 50)), _LONGEST)
    flights.append(made_up_flight(99, fault="oil_leak", seconds=seconds, eventful=True, **sources))
    labels = [
        Label(flight.name, round(flight.duration / 2), flight.duration, fault)
        for flight, fault in zip(flights, [*faults, "oil_leak"], strict=True)
        if fault
    ]
    return flights, Labels(labels)


class Damaged(View):
    """A flight that has lost some of its samples and frames."""

    def __init__(self, view: View, lost: Lost) -> None:
        super().__init__(view.flight, view.schema, {})
        self._lost = lost

    def read(self, inputs: Inputs, steps: range) -> Block:
        block = super().read(inputs, steps)
        for column, name in enumerate(block.names):
            gap = self._lost(name, block.time)
            block.values[gap, column] = block.spread[gap, column] = np.nan
        cameras = {
            name: replace(it, showing=np.where(self._lost(name, block.time), -1, it.showing))
            for name, it in block.cameras.items()
        }

        def kept(name: str) -> Stamped:
            time, values = block.native[name]
            return time[keep := ~self._lost(name, time)], values[keep]

        return replace(block, cameras=cameras, native=Samples(block.native.channels, kept))
