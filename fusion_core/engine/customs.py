"""What a baseline's recordings are like, and so which flights its model can vouch for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..decision.verdict import Omission, listed
from ..flight.flight import Flight
from ..flight.meaning import Channel
from ..lazily import Lazily
from ..plugin.block import NOMINAL
from .copies import Excerpts
from .ends import End, Glance, Side, middles
from .selection import RADAR
from .signals import EXCLUDED, is_derived, spread_signals
from .view import Schema, Span, View, Viewable

_MOST_FLIGHTS, _MOST_CHANNELS = 40, 48  # that are looked at
_PASSED_OVER = (None, EXCLUDED, RADAR)  # why a channel was left out, where that is no concern here
_BOOKKEEPING = ("clock", "counter", "identifier", "uncertainty")


@dataclass(frozen=True)
class Customs:
    excerpts: Excerpts
    ends: tuple[End, ...]
    shortest: float  # seconds, of a flight that is not seen to land
    losses: tuple[str, ...]  # those that are usual, as in "recorder/end"
    monitored: tuple[str, ...]  # channels that every flight had, though no detector judges them
    flags: dict[str, float]  # channels that were always 0, or always 1
    flags_are_steady: bool  # few flights were alone in raising one

    @staticmethod
    def of(schema: Schema, spans: Sequence[Span], excerpts: Excerpts) -> Customs:
        channels, by_flight = spread_signals(schema, _MOST_CHANNELS), dict[Viewable, list[Span]]()
        for span in spans:
            by_flight.setdefault(span.source, []).append(span)
        flown = [it for it, own in by_flight.items() if any(s.label == NOMINAL for s in own)]
        flown = flown[:: -(-len(flown) // _MOST_FLIGHTS)]
        # How a flight ended after a fault, or in a crash, is no custom.
        faultless = [it for it in flown if all(s.label == NOMINAL for s in by_flight[it])]
        views, sound = (Lazily(lambda it: it.open(), some) for some in (flown, faultless))
        between = np.concatenate([middles(view, channels) for view in views])
        examples: dict[Side, Sequence[View]] = {"start": views, "end": sound or views}
        losses = Counter(loss for view in sound for loss in _losses(view.flight))
        lacking = {name for view in views for name in view.absent}
        lengths = [view.flight.duration for view in views]
        flags, loners = _flags(schema, views)
        short, long = np.quantile(lengths, [0.2, 0.8], method="nearest").tolist()
        return Customs(
            excerpts,
            tuple(
                End.of(side, [Glance.at(side, view, channels) for view in own], between)
                for side, own in examples.items()
            ),
            min(0.9 * short, short - 2 * (long - short)),
            tuple(sorted(loss for loss, count in losses.items() if count > max(1, len(sound) / 5))),
            tuple(c.name for c in schema.channels if _matters(c, schema) and c.name not in lacking),
            flags,
            loners <= len(views) / 5,
        )

    def doubts(self, view: View) -> Iterator[Omission]:
        channels, flight = spread_signals(view.schema, _MOST_CHANNELS), view.flight
        glances = {end.side: Glance.at(end.side, view, channels) for end in self.ends}
        for end in self.ends:
            yield from end.doubts(glances[end.side], channels)
        if flight.duration < self.shortest and any(g.flying is not False for g in glances.values()):
            why = (
                f"it lasts {flight.duration:.1f} s, where the baseline's are alike in length and "
                f"last over {self.shortest:.1f} s, so it may be only part of a flight"
            )
            yield Omission("this flight", why, True)
        if lacking := [name for name in self.monitored if name in view.absent]:
            yield Omission(listed(lacking), view.absent[lacking[0]], True)
        present = (name for name in self.flags if name not in view.absent)
        if raised := [name for name in present if {*view.extremes(name)} != {self.flags[name]}]:
            why = "this flag takes a value that it never had in the baseline"
            yield Omission(listed(raised), why, self.flags_are_steady)


def lost_data(view: View, usual: Sequence[str]) -> Iterator[Omission]:
    """Some recorders are stopped by cutting their power, and every radio link drops packets."""
    for loss, notice in _losses(view.flight).items():
        source = view.flight.sources[loss.rpartition("/")[0]]
        # A radar's file holds the whole sky. What it lost of our track shows in the coverage.
        decisive = loss not in usual and source.kind != "radar"
        yield Omission(source.name, notice.rstrip("."), decisive)


def _losses(flight: Flight) -> dict[str, str]:
    sources = flight.sources.values()
    return {f"{it.name}/{loss}": text for it in sources for loss, text in it.losses.items()}


def _flags(schema: Schema, views: Sequence[View]) -> tuple[dict[str, float], int]:
    """Those that never changed, and how many flights were the only one to change some other.

    That share is the chance that a healthy flight changes one of the first kind.
    """
    unjudged = (c for c in schema.channels if schema.left_out.get(c.name) not in _PASSED_OVER)
    names = [c.name for c in unjudged if c.kind == "discrete" and not is_derived(c)]
    seen = [{n: view.extremes(n) for n in names if n not in view.absent} for view in views]
    flags, loners = {}, set[int]()
    for name, value in product(names, (0.0, 1.0)):
        usual = [own[name] == (value, value) for own in seen if name in own]
        if usual and all(usual):
            flags[name] = value
        elif usual.count(False) == 1 < usual.count(True):
            loners |= {at for at, own in enumerate(seen) if {*own.get(name, [value])} != {value}}
    return flags, len(loners)


def _matters(channel: Channel, schema: Schema) -> bool:
    """Monitors and limits go by tags and units, and would pass over a channel that is not there."""
    has_meaning = bool(channel.tag or channel.unit) and channel.tag not in _BOOKKEEPING
    is_left_out = schema.left_out.get(channel.name) not in _PASSED_OVER
    return has_meaning and is_left_out and channel.kind != "text" and not is_derived(channel)
