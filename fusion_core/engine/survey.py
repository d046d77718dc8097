"""What can be said of a flight with no baseline at all."""

from __future__ import annotations

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..config import Config
from ..decision.events import Event
from ..decision.verdict import Omission
from ..flight.flight import Flight
from ..limits.checking import LimitCheck
from ..limits.quantities import Quantities
from ..plugin.stage import Stage
from ..summary.overview import Overview
from .chain import Chain
from .labelling import labelled
from .monitoring import monitor
from .recipe import Ingredient
from .selection import own_view
from .view import Span, View

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    view: View  # of the flight under its own names
    events: list[Event]
    judged: set[str]  # channels
    failures: dict[str, str]
    omissions: list[Omission]  # limits that could not be checked
    overview: Overview


@dataclass(frozen=True)
class Surveyor:
    recipe: Sequence[Ingredient]
    config: Config
    fitted: Chain | None = None  # whose derivers label the flight first

    def monitors(self, besides: Collection[str]) -> list[tuple[Ingredient, Stage]]:
        return [(each, each.make()) for each in self.recipe if each.plugin.name not in besides]

    def survey(self, flight: Flight, besides: Collection[str]) -> Survey:
        if self.fitted:
            flight = labelled(flight, self.fitted, self.config)
        view = own_view(flight)
        failures = dict(flight.failures)
        whole = Span(view, view.steps)
        events, judged = monitor(
            Chain(view.schema, self.monitors(besides)), whole, self.config.block_seconds, failures
        )
        limits = LimitCheck(Quantities(flight, self.config))
        for key, limit in self.config.limits.items():
            if limit.enabled:
                limits.apply(key, limit)
        for omission in limits.omissions:
            log.warning("%s: %s was not checked: %s", flight.name, omission.what, omission.why)
        return Survey(
            view,
            [*events, *limits.events],
            {*judged, *limits.by_test_point},
            failures,
            limits.omissions,
            Overview.of(flight, limits),
        )
