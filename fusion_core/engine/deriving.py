"""Adding derived channels to a flight, before anything judges or exports it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from ..config import Config
from ..errors import InputError
from ..flight.flight import Flight
from ..flight.meaning import Channel, infer_kind
from ..limits.quantities import Quantities
from ..plugin.block import Derived
from ..plugin.registry import Registry
from ..plugin.stage import Deriver
from ..store.aligned import all_steps
from .chain import Chain, attempt
from .recipe import Ingredient, published_recipe
from .selection import own_view
from .view import Span

Supply = Callable[[range], Derived | None]  # further channels, over some of a flight's own steps
Supplier = Callable[[Flight], Supply]


class Derivations:
    """The published derivers, and then `[derived]`. Each sees what those before it have added.

    `built_in` names a model's plugins, and is given only with a model.
    """

    def __init__(
        self, config: Config, registry: Registry, built_in: set[str] | None = None
    ) -> None:
        self._config, self._has_model = config, built_in is not None
        self._recipe = published_recipe(config, registry, built_in or set())

    def added_to(self, flight: Flight) -> Flight:
        failures: dict[str, str] = {}
        flight = extended(flight.with_derived(None), self.suppliers(failures))
        flight.failures = failures
        return flight

    def suppliers(self, failures: dict[str, str]) -> list[Supplier]:
        published = [partial(self._published, each, failures) for each in self._recipe]
        return [*published, lambda flight: partial(self._users_own, flight, failures)]

    def _users_own(self, flight: Flight, failures: dict[str, str], steps: range) -> Derived | None:
        if not self._config.derived:
            return None
        quantities, channels, columns = Quantities(flight, self._config), [], []
        for name, key in quantities.own.items():
            try:
                if name in flight.channels:
                    raise ValueError(f"there is already a channel {name}. Choose another name")
                values = quantities.on_grid(quantities.derived(name), steps)
            except ValueError as error:
                # Against a model, a flight that lacks a sensor is still judged, if never nominal.
                if self._has_model and not isinstance(error, InputError):
                    failures[f"derived.{key}"] = str(error)
                    continue
                cause = f"derived.{key}, in {flight.name}: {error}"
                raise InputError(
                    self._config.where, cause + "." * (cause[-1] not in ".?")
                ) from None
            entry = self._config.derived[key]
            is_flag = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
            kind = infer_kind(entry.unit, entry.tag, is_flag)
            channels.append(Channel(key, entry.unit, kind, entry.tag or None))
            columns.append(values)
        return Derived(channels, np.column_stack(columns)) if channels else None

    def _published(
        self, ingredient: Ingredient, failures: dict[str, str], flight: Flight
    ) -> Supply:
        view, name = own_view(flight), ingredient.plugin.name
        deriver = attempt(name, failures, ingredient.make)
        if not isinstance(deriver, Deriver):
            return lambda _: None
        chain, seconds = Chain(view.schema, [(ingredient, deriver)]), self._config.block_seconds
        return lambda steps: attempt(
            name, failures, partial(derived_over, Span(view, steps), deriver, chain, seconds)
        )


def extended(flight: Flight, suppliers: Iterable[Supplier]) -> Flight:
    for supplier in suppliers:
        derived = supplier(flight)(all_steps(flight.duration, flight.contents.rate))
        if derived and derived.channels:
            flight = flight.with_derived(derived)
    return flight


def derived_over(span: Span, deriver: Deriver, chain: Chain, block_seconds: float) -> Derived:
    """The channels that join a flight: all of a published deriver's, and any other's states."""
    tables = []
    for piece in span.blocks(block_seconds):
        block = chain.block_for(deriver, piece)
        derived = deriver.derive(block)
        columns = [i for i, c in enumerate(derived.channels) if deriver.published or c.states]
        tables.append(derived.values[block.lead :, columns])
    return Derived([derived.channels[i] for i in columns], np.concatenate(tables))
