"""Asks for a review of what lies outside anything that the baseline saw."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

import fusion_core as fc

from .habits import independent_samples, reaches
from .novelty import CONDITIONS, LEAST_EXCESS

_MARGIN = 0.2  # of a channel's range


class Envelope(fc.Assessor):
    """Asks for a review where a channel goes well beyond its range in the baseline.

    New is not faulty, so this alone never makes a flight anomalous. It covers what residuals
    cannot see: a brief extreme, or sibling channels that all move together.
    """

    name = "envelope"
    live = True

    def fit(self, baseline: fc.Baseline) -> None:
        ranked = np.sort(reaches(baseline), axis=0).clip(-1e100, 1e100)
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
        times, tables = [], []
        for block in blocks:
            limits = block.values.clip(self.low_, self.high_)
            beyond = np.abs(block.values - limits).clip(max=1e100)
            margins = np.where(block.values > limits, self.above_, self.below_)
            excess = np.nan_to_num(beyond / margins)
            worst = np.arange(len(excess)), excess.argmax(axis=1)
            times.append(block.time)
            tables.append([excess[worst], worst[1], block.values[worst], limits[worst]])
        time, (excess, column, seen, limit) = np.concatenate(times), np.hstack(tables)
        # Grazing the margin for a moment is what healthy flights do: it must be far, or last.
        flagged, raised = np.zeros((2, len(time)), bool)
        for steps in fc.runs(excess > 1):
            raised[steps] = np.cumsum(excess[steps] - 1) >= 1
            flagged[steps] = raised[steps].any()
        found = []
        for span in fc.bridged(time, flagged):
            at, first = span.start + excess[span].argmax(), span.start + raised[span].argmax()
            start, end, when, peak = time[[span.start, span.stop - 1, first, at]].tolist()
            channel = block.channels[int(column[at])]
            suspect = fc.Suspect(channel.name, 1.0, channel.unit, float(seen[at]), float(limit[at]))
            score, rule = float(0.8 - 0.3 / excess[at]), f"{_in_words(suspect)}."
            found.append(fc.Event(start, end, when, "review", score, peak, (suspect,), rule=rule))
        return fc.Assessment(events=[event for event in found if not _is_covered(event, events)])


class BeyondBaseline(fc.Assessor):
    """Asks for a review where the flight is faster, higher or heavier than any in the baseline."""

    name = "beyond_baseline"
    live = True
    needs = fc.Needs(channels=tuple(CONDITIONS), derivers=("novelty",))

    def assess(self, blocks: Iterable[fc.Block], events: Sequence[fc.Event]) -> fc.Assessment:
        times, tables = [], []
        for block in blocks:
            novelty = block.derived["novelty"]
            times.append(block.time)
            tables.append([novelty.tagged(tag).values for tag in ("reading", "highest", "excess")])
        time, (readings, highest, excess) = np.concatenate(times), np.concatenate(tables, axis=1)
        found = []
        for tag, word in CONDITIONS.items():
            own = excess * [channel.tag == tag for channel in block.channels]
            for span in fc.bridged(time, own.any(axis=1)):
                step, column = np.unravel_index(own[span].argmax(), own[span].shape)
                at, channel = (span.start + step, column), block.channels[column]
                seen, limit = float(readings[at]), float(highest[at])
                start, end, peak = time[[span.start, span.stop - 1, at[0]]].tolist()
                score = float(0.8 - 0.3 * LEAST_EXCESS / own[at])
                suspect = fc.Suspect(channel.name, 1.0, channel.unit, seen, limit)
                what = f"{_in_words(suspect)}, {word} than any flight in it"
                rule = f"{what}. Evidence that rests on the baseline counts for less here."
                event = fc.Event(start, end, start, "review", score, peak, (suspect,))
                found.append(replace(event, rule=rule, summary=what))
        return fc.Assessment(events=found)


def _in_words(suspect: fc.Suspect) -> str:
    seen, limit = (f"{float(f'{value:.4g}'):g}" for value in (suspect.seen, suspect.expected))
    return f"Beyond the baseline: {seen} {suspect.unit}".strip() + f" against {limit}"


def _is_covered(event: fc.Event, others: Sequence[fc.Event]) -> bool:
    alarms = (other for other in others if other.level != "note")
    return any(event.start <= other.end and other.start <= event.end for other in alarms)
