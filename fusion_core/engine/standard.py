"""The standard that flights are held to, as learned from a baseline's held-out scores."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from statistics import median

import numpy as np

from ..config import Config, FalseAlarms
from ..decision.calibration import ranks_support
from ..decision.layer import DecisionLayer, Witness
from ..lazily import Lazily
from ..plugin.block import NOMINAL, Floats
from ..summary.configuration import Setups, usual_setups
from ..work.shelf import Shelved
from .customs import Customs
from .ends import last_needed
from .scoring import Scored, coverage
from .spreading import ShelvedScores


@dataclass(frozen=True)
class Standard:
    layer: DecisionLayer
    rates: FalseAlarms
    flights: dict[str, str]  # each baseline flight's fingerprint
    recordings: int  # that the thresholds rest on
    healthy_seconds: float  # in a typical one
    short_flight: float  # seconds; four in five are at least this long
    coverage: dict[str, float]  # the least that is usual, by detector, channel and camera
    setups: Setups = field(default_factory=dict)  # identities and parameters
    varying: tuple[str, ...] = ()  # detectors that held no one score through any flight
    customs: Customs | None = None  # of a model's baseline

    @staticmethod
    def fitted(held_out: Sequence[ShelvedScores], config: Config, lone: bool) -> Standard:
        """`lone` says that the held-out spans are slices of one recording."""
        used = (detector for part in held_out for detector in part.chain.detectors)
        detectors = sorted({Witness(d.name, d.source, d.caution) for d in used})
        names = [detector.name for detector in detectors]

        def table(parts: Sequence[ShelvedScores]) -> Floats:
            return np.concatenate([part.read().table(names) for part in parts])

        by_recording, by_flight = defaultdict(list), defaultdict(list)
        for part in (part for part in held_out if part.span.label == NOMINAL):
            by_recording[part.span.recording].append(part)
            by_flight[part.flight].append(part)
        # A stub of a log has had no time to show a peak, and is no recording to vouch by.
        stub = median(map(_steps, by_recording.values())) / 10
        healthy = [
            parts
            for parts in by_recording.values()
            if (~np.isnan(table(parts))).any(axis=1).sum() > stub
        ]
        faulty = [[part] for part in held_out if part.span.label != NOMINAL]
        shares: dict[str, array[float]] = defaultdict(lambda: array("d"))
        varying = set(names)
        for spans in by_flight.values():
            scored = [part.read() for part in spans]
            varying -= unvarying(scored)
            # Opening a flight is slow, and only a camera makes one outlast its recorder.
            last = last_needed(spans[0].span.view) if spans[0].chain.schema.cameras else np.inf
            for name, share in coverage(scored, last).items():
                shares[name].append(share)
        flights = Lazily(Shelved.outline, [*dict.fromkeys(part.flight for part in held_out)])
        # A slice is a fraction of a flight, and so gets that fraction of the allowance.
        parts = len(healthy) if lone and healthy else 1
        rates = FalseAlarms(
            **{level: 1 - (1 - p) ** (1 / parts) for level, p in config.false_alarms}
        )
        steps = parts * median([*map(_steps, healthy)] or [0])
        tables = Lazily(table, healthy), Lazily(table, faulty)
        return Standard(
            DecisionLayer.fitted(detectors, *tables, config.decision, rates),
            config.false_alarms,
            {flight.name: flight.fingerprint for flight in flights},
            1 if lone else len(healthy),
            steps / held_out[0].chain.schema.rate,
            float(np.quantile([flight.duration for flight in flights], 0.2, method="higher")),
            {name: float(np.quantile(seen, 0.2, method="lower")) for name, seen in shares.items()},
            usual_setups(flights),
            tuple(sorted(varying)),
        )

    def false_alarms(self, duration: float) -> dict[str, object]:
        """The rates that this standard supports, and what they come to for a longer flight."""
        by_ranks = ranks_support(self.recordings, self.rates.anomalous)
        lengths = max(1.0, duration / (self.healthy_seconds or duration or 1.0))
        return {
            "anomalous": self.rates.anomalous,
            "review": self.rates.review,
            "recordings": self.recordings,
            "method": "ranks" if by_ranks else "fitted tail",
            "supported": max(self.rates.anomalous, 2 / (self.recordings + 1)),
            "flight_seconds": self.healthy_seconds,
            "anomalous_at_this_length": 1 - (1 - self.rates.anomalous) ** lengths,
        }


def unvarying(parts: Sequence[Scored]) -> set[str]:
    """The detectors that gave one score throughout, where they gave any."""
    names = sorted({name for part in parts for name in part.totals})
    table = np.concatenate([part.table(names) for part in parts])
    return {*compress(names, np.fmin.reduce(table) == np.fmax.reduce(table))}


def _steps(parts: Sequence[ShelvedScores]) -> int:
    return sum(len(part.span.steps) for part in parts)
