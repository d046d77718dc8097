"""A flight's channels as fusion.toml names them, and the expressions that it builds on them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from copy import copy
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from ..config import Config
from ..flight.annotation import no_match
from ..flight.flight import Flight
from ..flight.meaning import Channel, matches
from ..flight.units import conversion
from ..plugin.samples import Floats, Stamped
from ..store.contents import DERIVED, StoredChannel
from ..store.resample import latest, max_age
from .expression import Expression, Term


@dataclass(frozen=True, eq=False)
class Formula:
    """An expression whose names have been found in a flight."""

    expression: Expression
    inputs: dict[Term, tuple[StoredChannel | Formula, Callable[[Floats], Floats]]]
    fastest: StoredChannel | None  # of the stored channels that it rests on

    def evaluate(self, read: Callable[[StoredChannel], Floats], length: int) -> Floats:
        known: dict[StoredChannel | Formula, Floats] = {}

        def values(of: StoredChannel | Formula) -> Floats:
            if of not in known and isinstance(of, Formula):
                terms = {term: adapt(values(each)) for term, (each, adapt) in of.inputs.items()}
                known[of] = of.expression.evaluate(terms, length)
            elif of not in known and isinstance(of, StoredChannel):
                known[of] = read(of)
            return known[of]

        return values(self)


class Quantities:
    """Whatever cannot be found or converted raises ValueError, with the cause."""

    def __init__(self, flight: Flight, config: Config) -> None:
        self.flight, self._config = flight, config
        home = flight.contents.reference.name
        self.own = {f"{home}/{DERIVED}/{key}": key for key in config.derived}  # the user's
        self._channels: dict[str, Channel] = dict(flight.channels)
        self._channels |= {n: Channel(n, config.derived[key].unit) for n, key in self.own.items()}
        self._formulas: dict[str, Formula] = {}
        # A condition is read again for each channel that its limit covers.
        self._native = lru_cache(8)(flight.reader.native)
        self._start = 0.0

    def since(self, start: float) -> Quantities:
        """The same, with no samples from before this flight time."""
        later = copy(self)
        later._start, later._native = start, lru_cache(8)(self.flight.reader.native)
        return later

    def find(self, glob: str, besides: Collection[str] = ()) -> list[Channel]:
        """By the name of one of the user's own, or else by name, or else by tag."""
        if own := [n for n, key in self.own.items() if key == glob and n not in besides]:
            return [self._channels[own[0]]]
        renames = self._config.channels.rename
        channels = [channel for name, channel in self._channels.items() if name not in besides]
        named = [c for c in channels if matches(c.name, [glob])]
        named = named or [c for c in channels if matches(renames.get(c.name, ""), [glob])]
        return named or [channel for channel in channels if channel.tag == glob]

    def unknown(self, glob: str) -> ValueError:
        return ValueError(no_match(glob, self._channels).rstrip("."))

    def formula(self, text: str, within: tuple[str, ...] = ()) -> Formula:
        """`within` names the derived channels that wait for this one, itself last."""
        expression = Expression(text, lambda name: bool(self.find(name)))
        inputs = {term: self._input(term, within) for term in expression.terms}
        stored = (it.fastest if isinstance(it, Formula) else it for it, _ in inputs.values())
        fastest = min(filter(None, stored), key=lambda c: c.period or np.inf, default=None)
        return Formula(expression, inputs, fastest)

    def derived(self, name: str, within: tuple[str, ...] = ()) -> Formula:
        if name in within:
            circle = " → ".join(self.own[each] for each in (*within[within.index(name) :], name))
            raise ValueError(f"these need each other: {circle}")
        if name not in self._formulas:
            text = self._config.derived[self.own[name]].expression
            self._formulas[name] = self.formula(text, (*within, name))
        return self._formulas[name]

    def on_grid(self, formula: Formula, steps: range) -> Floats:
        rate = self.flight.contents.rate
        aligned = partial(self.flight.reader.aligned, steps=steps, rate=rate)
        return formula.evaluate(lambda channel: aligned([channel])[0][0], len(steps))

    def at(self, formula: Formula, time: Floats) -> Floats:
        """From the latest sample of each channel, where that is recent enough."""

        def held(channel: StoredChannel) -> Floats:
            age = max_age(channel.period, self.flight.contents.rate)
            stamps, values = self._native(channel, self._start - age, self.flight.duration)
            index, fresh = latest(stamps, time, age)
            return np.where(fresh, np.append(values, np.nan)[index], np.nan)

        return formula.evaluate(held, len(time))

    def samples(self, names: Collection[str]) -> Iterator[tuple[StoredChannel, Stamped]]:
        """Each channel's valid samples within the flight, at their own rate, in any order.

        The user's own are worked out again at the rate of their fastest input, to keep the peaks.
        """
        flight = self.flight
        fastest = {name: self.derived(name).fastest for name in names if name in self.own}
        plain = [flight.channels[name] for name in names if not fastest.get(name)]
        yield from flight.reader.sweep(plain, self._start, flight.duration)
        for name, pace in fastest.items():
            if pace:
                time = flight.reader.native(pace, self._start, flight.duration)[0]
                values = self.at(self.derived(name), time)
                yield flight.channels[name], (time[~np.isnan(values)], values[~np.isnan(values)])

    def _input(
        self, term: Term, within: tuple[str, ...]
    ) -> tuple[StoredChannel | Formula, Callable[[Floats], Floats]]:
        found = self.find(term.name, within[-1:])
        if not found:  # it may be one value of a state, as `ground` is of `airborne`
            state = next((c for c in self.flight.channels.values() if term.name in c.states), None)
            if state is None:
                raise self.unknown(term.name)
            code = state.states.index(term.name)
            return state, lambda values: np.where(np.isnan(values), np.nan, values == code)
        # `airborne` is the flight's state, even where a recorder has a flag of that name.
        states = [channel for channel in found if channel.states]
        exact = [channel for channel in found if f"/{channel.name}".endswith(f"/{term.name}")]
        channel, *others = states or exact or found
        if others:
            listed = ", ".join(each.name for each in found[:4]) + ", …" * (len(found) > 4)
            raise ValueError(f"{term.name!r} could be any of {listed}. Give more of its name")
        if channel.kind == "text":
            raise ValueError(f"{channel.name} holds text, not numbers")
        scale, offset = to_unit(channel, term.unit)
        name = channel.name
        source = self.derived(name, within) if name in self.own else self.flight.channels[name]
        return source, lambda values: values * scale + offset


def to_unit(channel: Channel, unit: str) -> tuple[float, float]:
    """The scale and offset from the channel's unit to this one, if one is given."""
    if unit and not channel.unit:
        raise ValueError(
            f"{channel.name} states no unit to convert to {unit}. Give it one in flight.toml, or "
            "leave the unit out here"
        )
    try:
        return conversion(channel.unit, unit or channel.unit)
    except ValueError:
        raise ValueError(
            f"{channel.name} is in {channel.unit}, which cannot be converted to {unit}"
        ) from None
