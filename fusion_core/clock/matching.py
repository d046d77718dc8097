"""Whether a cue ties two clocks together, and how. A confident wrong answer is the worst one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..plugin.cue import Likeness
from ..plugin.samples import Series
from .fitting import Line, fit_near
from .search import promising_offsets
from .stretches import FEWEST_SAMPLES, Agreement, Stretches

_FINEST = 0.02  # seconds; faster series are averaged down
_MOST_FITS = 12
_ENOUGH_EVIDENCE = 60.0
_ALL_BUT_PERFECT = 0.06  # of the variation, left unexplained
_HOPELESS = 30  # times less evidence than the best, before fitting
_DECISIVE = 10.0  # a log likelihood ratio that dismisses a rival


@dataclass(frozen=True)
class Match:
    line: Line
    likeness: Likeness
    agreement: Agreement

    def agrees_with(self, line: Line, slack: float = 0.5) -> bool:
        middle = float(np.median(self.agreement.middles))
        doubt = np.hypot(self.line.uncertainty, line.uncertainty)
        return bool(abs(self.line(middle) - line(middle)) <= max(slack, 3 * doubt))

    @property
    def is_precise(self) -> bool:
        period = max(self.likeness.own.period, self.likeness.other.period)
        return self.line.uncertainty <= max(0.15, period / 2)


def matches(likenesses: Iterable[Likeness]) -> list[Match]:
    """One match for each clock that the signals allow: none, one, or several if ambiguous."""
    fits: dict[int, list[Match]] = defaultdict(list)
    usable = filter(None, map(_prepared, likenesses))
    rough = [guess for likeness in usable for guess in _guesses(likeness)]
    for rank, guess in enumerate(sorted(rough, key=lambda guess: -guess.agreement.evidence)):
        # A quick signal fits poorly at a coarse offset, and slow ones' rivals would crowd it out.
        is_untried = not guess.likeness.track and id(guess.likeness) not in fits
        if rank < _MOST_FITS or is_untried:
            fits[id(guess.likeness)] += _fitted(guess)
    opinions = [found for each in fits.values() if (found := _survivors(each))]
    strongest = max((found[0].agreement.evidence for found in opinions), default=0.0)
    opinions = [found for found in opinions if found[0].agreement.evidence >= strongest / 4]
    everything = [match for found in opinions for match in found]
    clocks = _distinct(sorted(everything, key=lambda match: match.line.uncertainty))
    undisputed = [
        clock
        for clock in clocks
        if all(any(match.agrees_with(clock.line) for match in found) for found in opinions)
    ]
    return [_with_dissent(clock, everything) for clock in undisputed or clocks]


def _guesses(likeness: Likeness) -> Iterator[Match]:
    for offset in promising_offsets(likeness):
        for guess in _judged(likeness, Line(offset)):
            if likeness.mixed or guess.agreement.unexplained < 0.1:
                yield guess


def _fitted(guess: Match) -> list[Match]:
    return _judged(guess.likeness, fit_near(guess.likeness, guess.line.offset))


def _judged(likeness: Likeness, line: Line) -> list[Match]:
    stretches = Stretches(likeness, line(likeness.own.time))
    return [Match(line, likeness, stretches.agreement())] if stretches else []


def _survivors(fits: list[Match]) -> list[Match]:
    """The best fit of one likeness if it is convincing, and the rivals that it cannot dismiss."""
    fits = sorted(fits, key=lambda fit: -fit.agreement.evidence)
    best = next(filter(_is_convincing, fits), None)
    if best is None or _could_be_chance(best):
        return []
    rivals = [
        fit
        for fit in fits
        if _is_convincing(fit) and best.agreement.advantage_over(fit.agreement) < _DECISIVE
    ]
    return _distinct([best, *rivals])


def _is_convincing(match: Match) -> bool:
    found, likeness = match.agreement, match.likeness
    if not likeness.mixed:
        # Another flight of the same circuit leaves errors that last; ours leaves noise, or next
        # to nothing beside the size of the path.
        jitter = 0.7 * max(0.0, likeness.other.period - 0.3)  # slow logs have coarse stamps
        excused = 1.25 * found.noise + 1.5e-4 + jitter**2 * found.pace
        close = found.unexplained <= min(excused, 0.05)
        return close and found.bias <= likeness.bias and found.evidence >= _ENOUGH_EVIDENCE / 2
    # Over a few stretches, a free mix makes any turn look much like any other.
    allowed = 0.45 if len(found.middles) >= 8 else _ALL_BUT_PERFECT
    is_ample = found.evidence >= _ENOUGH_EVIDENCE and found.unexplained <= allowed
    return is_ample or _is_one_clear_movement(match)


def _is_one_clear_movement(match: Match) -> bool:
    """Little evidence will do for two short recordings that coincide and fit all but perfectly."""
    found, likeness = match.agreement, match.likeness
    shorter, longer = sorted(np.ptp(each.time) for each in (likeness.own, likeness.other))
    coincide = found.seconds >= max(0.75 * shorter, longer / 3)
    return bool(coincide and found.unexplained <= _ALL_BUT_PERFECT and found.evidence >= _DECISIVE)


def _could_be_chance(best: Match) -> bool:
    """Played backwards, a series has the same character and no relation: that shows what chance
    can do with a mix that is free to choose."""
    if not best.likeness.mixed:
        return False
    own = best.likeness.own
    backwards = replace(best.likeness, own=Series(-own.time[::-1], own.values[::-1]))
    guesses = sorted(_guesses(backwards), key=lambda guess: -guess.agreement.evidence)
    # Fitting is slow, and gains little unless the errors are already small.
    hopefuls = (
        guess
        for guess in guesses[:2]
        if _HOPELESS * guess.agreement.evidence > best.agreement.evidence
        or guess.agreement.unexplained <= _ALL_BUT_PERFECT
    )
    flukes = (fit for guess in hopefuls for fit in _fitted(guess) if _is_convincing(fit))
    return any(2 * fluke.agreement.evidence > best.agreement.evidence for fluke in flukes)


def _distinct(found: list[Match]) -> list[Match]:
    """The first of each group that agrees."""
    kept: list[Match] = []
    for match in found:
        if not any(match.agrees_with(other.line) for other in kept):
            kept.append(match)
    return kept


def _with_dissent(match: Match, others: list[Match]) -> Match:
    """Two sensors that give different answers, as when one lags, leave the truth in doubt."""
    middle = match.line.middle
    apart = [o.line(middle) - match.line(middle) for o in others if o.agrees_with(match.line)]
    uncertainty = float(np.hypot(match.line.uncertainty, np.ptp(apart) / 2))
    return replace(match, line=replace(match.line, uncertainty=uncertainty))


def _prepared(likeness: Likeness) -> Likeness | None:
    """The own series no faster than the other, which could not confirm its finer detail."""
    other = _averaged(likeness.other, _FINEST)
    own = _averaged(likeness.own, max(other.period, 2.5 * _FINEST))
    lively = all(
        len(each.time) >= FEWEST_SAMPLES and np.ptp(each.values, axis=0).any()
        for each in (own, other)
    )
    return replace(likeness, own=own, other=other) if lively else None


def _averaged(series: Series, period: float) -> Series:
    if not 0 < series.period < period / 1.9:
        return series
    bins = np.floor((series.time - series.time[0]) / period)
    starts = np.flatnonzero(np.diff(bins, prepend=-1))
    both = np.column_stack([series.time - series.time[0], series.values])
    means = np.add.reduceat(both, starts) / np.diff(starts, append=len(bins))[:, None]
    return Series(series.time[0] + means[:, 0], means[:, 1:])
