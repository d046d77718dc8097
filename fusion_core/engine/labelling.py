"""Adding the states that fitted derivers give, such as the regime, to a flight."""

import logging
from dataclasses import replace
from functools import partial

import numpy as np

from ..config import Config
from ..errors import suggest
from ..flight.flight import Flight
from ..plugin.block import Derived
from ..plugin.stage import Deriver
from .chain import Chain, attempt
from .deriving import Supplier, Supply, derived_over, extended
from .view import Span, View

log = logging.getLogger(__name__)


def labelled(flight: Flight, chain: Chain, config: Config) -> Flight:
    failures, before = dict(flight.failures), flight.channels
    flight = extended(flight, labellers(chain, config, failures))
    added = {n.split("/", 2)[2]: c for n, c in flight.channels.items() if n not in before}
    for name in config.states.keys() - added:
        log.warning("states.%s: there is no such channel. %s", name, suggest(name, added))
    flight.failures = failures | chain.failures
    return flight


def labellers(chain: Chain, config: Config, failures: dict[str, str]) -> list[Supplier]:
    def supplier(deriver: Deriver, flight: Flight) -> Supply:
        view = View(flight, chain.schema, config.channels.rename)
        states = partial(_states, deriver, chain, view, config)
        return lambda steps: attempt(deriver.name, failures, partial(states, steps))

    return [partial(supplier, deriver) for deriver in chain.labellers]


def _states(deriver: Deriver, chain: Chain, view: View, config: Config, steps: range) -> Derived:
    # From the flight's own steps to the baseline's.
    rows = (np.array(steps) * view.schema.rate / view.flight.contents.rate + 1e-6).astype(int)
    rows = rows.clip(max=view.steps[-1])
    span = Span(view, range(rows[0], rows[-1] + 1))
    derived = derived_over(span, deriver, chain, config.block_seconds)
    return _renamed(Derived(derived.channels, derived.values[rows - rows[0]]), config, not steps[0])


def _renamed(derived: Derived, config: Config, warn: bool) -> Derived:
    """States that are given one name become one state."""
    channels, values = [], np.array(derived.values, float)
    for channel, column in zip(derived.channels, values.T, strict=True):
        given = config.states.get(channel.name, {})
        for name in given.keys() - channel.states if warn else ():
            hint = suggest(name, channel.states)
            log.warning("states.%s: it has no state %r. %s", channel.name, name, hint)
        names = [given.get(name, name) for name in channel.states]
        states, known = tuple(dict.fromkeys(names)), ~np.isnan(column)
        column[known] = np.array([*map(states.index, names)])[column[known].astype(int)]
        channels.append(replace(channel, states=states))
    return Derived(channels, values)
