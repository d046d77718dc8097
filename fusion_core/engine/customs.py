"""What a baseline's recordings are like, and so which flights its model can vouch for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..decision.verdict import Omission
from ..flight.flight import Flight
from ..lazily import Lazily
from ..plugin.block import NOMINAL
from . import unjudged
from .copies import Excerpts
from .ends import End, Glance, Side, middles
from .signals import spread_signals
from .view import Schema, Span, View, Viewable

_MOST_FLIGHTS, _MOST_CHANNELS = 40, 48  # that are looked at
_MISTAKEN = 0.025  # the share of whole flights that may be taken for parts by their length


@dataclass(frozen=True)
class Customs:
    excerpts: Excerpts
    ends: tuple[End, ...]
    shortest: float  # seconds, of a flight that is not seen to land
    losses: tuple[str, ...]  # those that are usual, as in "recorder/end"
    monitored: tuple[str, ...]  # channels that every flight had, though no detector judges them
    flags: dict[str, float]  # channels that were always 0, or always 1
    flags_are_steady: bool  # few flights were alone in raising one
    moving: dict[str, float] = field(default_factory=dict)  # as from `unjudged.always_moving`
    radars: int = 0  # the fewest that a flight had
    fixed_length: float | None = None  # seconds, if a timer ended every recording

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
        lengths = [view.flight.duration for view in views]
        flags, loners = unjudged.steady_flags(schema, views)
        return Customs(
            excerpts,
            tuple(
                End.of(side, [Glance.at(side, view, channels) for view in own], between)
                for side, own in examples.items()
            ),
            _shortest(lengths),
            tuple(sorted(loss for loss, count in losses.items() if count > max(1, len(sound) / 5))),
            unjudged.always_present(schema, views),
            flags,
            loners <= len(views) / 5,
            unjudged.always_moving(schema, views),
            min(map(_radars, views)),
            max(lengths) if np.ptp(lengths) < max(lengths) / 100 else None,
        )

    def doubts(self, view: View) -> Iterator[Omission]:
        yield from self._partial(view)
        yield from unjudged.missing(view, self.monitored)
        yield from unjudged.stalled(view, self.moving)
        yield from unjudged.raised(view, self.flags, self.flags_are_steady)
        if (radars := _radars(view)) < self.radars:
            why = f"this flight has {radars}, and each of the baseline's had {self.radars}"
            yield Omission("its radars", why, True)

    def _partial(self, view: View) -> Iterator[Omission]:
        channels, flight = spread_signals(view.schema, _MOST_CHANNELS), view.flight
        glances = {end.side: Glance.at(end.side, view, channels) for end in self.ends}
        for end in self.ends:
            # The state in which a timer happened to stop a script is no sign of a proper end.
            runs_on = end.side == "end" and flight.duration > 1.01 * (self.fixed_length or np.inf)
            usual = replace(end, marks={}) if runs_on else end
            yield from usual.doubts(glances[end.side], channels)
        if flight.duration < self.shortest and any(g.flying is not False for g in glances.values()):
            why = (
                f"it lasts {flight.duration:.1f} s, where flights like the baseline's "
                f"last over {self.shortest:.1f} s, so it may be only part of a flight"
            )
            yield Omission("this flight", why, True)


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


def _shortest(lengths: Sequence[float]) -> float:
    """The least length of a whole flight. Either bound may be misled by one odd length."""
    from scipy.special import stdtrit

    short, long = np.quantile(lengths, [0.2, 0.8], method="nearest").tolist()
    bound, logs = short - 2 * (long - short), np.log([it for it in lengths if it > short / 10])
    if (count := len(logs)) > 1:
        margin = stdtrit(count - 1, 1 - _MISTAKEN) * np.sqrt(1 + 1 / count) * logs.std(ddof=1)
        bound = max(bound, np.exp(min(logs.mean() - margin, logs.min())))
    return float(min(0.9 * short, bound))


def _radars(view: View) -> int:
    return sum(source.kind == "radar" for source in view.flight.sources.values())
