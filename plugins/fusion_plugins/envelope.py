"""Values far outside anything that the baseline saw."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

import fusion_core as fc

from .habits import independent_samples

_MARGIN = 0.2  # of a channel's range
_LULL = 3.0  # seconds back inside that do not yet end an excursion


class Envelope(fc.Assessor):
    """Asks for a review where a channel goes well beyond its range in the baseline.

    New is not faulty, so this alone never makes a flight anomalous. It covers what residuals
    cannot see: a brief extreme, or sibling channels that all move together.
    """

    name = "envelope"

    def fit(self, baseline: fc.Baseline) -> None:
        reach: dict[str, fc.Floats] = {}  # each recording's highest values, and its lowest negated
        for block in baseline.unabridged:
            furthest = np.array([np.fmax.reduce(block.values), -np.fmin.reduce(block.values)])
            reach[block.recording] = np.fmax(furthest, reach.get(block.recording, np.nan))
        ranked = np.sort([*reach.values()], axis=0).clip(-1e100, 1e100)
        known = np.isfinite(ranked).sum(axis=0, keepdims=True)
        extreme, usual = (
            np.take_along_axis(ranked, at, 0)[0] for at in (known - 1, (known - 1) // 2)
        )
        self.high_, self.low_ = extreme[0], -extreme[1]
        stretches = [block.values.clip(-1e100, 1e100) for block in baseline]
        mean = np.ma.masked_invalid(np.concatenate(stretches)).mean(axis=0).filled(np.nan)
        # The range of a channel that has swung only once or twice says little about its next swing,
        # and so does a range that one recording stretched far beyond the others.
        swings = independent_samples([values - mean for values in stretches])
        margin = (self.high_ - self.low_) * (_MARGIN + (2 / swings) ** 3)
        self.above_, self.below_ = np.maximum(margin, 1.5 * (extreme - usual)) + 1e-30

    def assess(self, blocks: Iterable[fc.Block], events: Sequence[fc.Event]) -> fc.Assessment:
        joined: list[fc.Event] = []
        for found in (found for block in blocks for found in self._excursions(block)):
            if joined and found.start - joined[-1].end <= _LULL:
                found = replace(joined.pop(), end=found.end)
            joined.append(found)
        return fc.Assessment(events=[event for event in joined if not _overlaps(event, events)])

    def _excursions(self, block: fc.Block) -> Iterator[fc.Event]:
        limits = block.values.clip(self.low_, self.high_)
        beyond = np.abs(block.values - limits).clip(max=1e100)
        excess = np.nan_to_num(beyond / np.where(block.values > limits, self.above_, self.below_))
        for steps in fc.runs(excess.max(axis=1) > 1):
            # Grazing the margin for a moment is what healthy flights do: it must be far, or last.
            enough = np.cumsum(excess[steps].max(axis=1) - 1) >= 1
            if not enough.any():
                continue
            step, column = np.unravel_index(excess[steps].argmax(), excess[steps].shape)
            at, channel = (steps[step], column), block.channels[column]
            seen, limit = float(block.values[at]), float(limits[at])
            start, end, peak = block.time[[steps[0], steps[-1], at[0]]].tolist()
            reading = f"{seen:.4g} {channel.unit}".strip()
            yield fc.Event(
                start,
                end,
                raised=float(block.time[steps[enough.argmax()]]),
                level="review",
                score=float(0.8 - 0.3 / excess[at]),
                peak=peak,
                channels=(fc.Suspect(channel.name, 1.0, channel.unit, seen, limit),),
                rule=f"Beyond the baseline: {reading} against {limit:.4g}.",
            )


def _overlaps(event: fc.Event, others: Sequence[fc.Event]) -> bool:
    return any(event.start <= other.end and other.start <= event.end for other in others)
