"""Comparing two series stretch by stretch, at any small shift in time.

Each stretch has an error variance of its own, so the cost is the sum of their logarithms. A stretch
that disagrees, as when navigation drifts, is about equally bad at every shift and has no say.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..plugin.cue import Likeness
from ..plugin.samples import Floats

FEWEST_SAMPLES = 8  # in a stretch's span
_STRAYED = 12  # floors, which is four times the error of a stretch that agrees well
_AT_A_TIME = 2**15  # shifts, which then stay in the processor's cache
_SHORTEST_RUN = 6  # stretches
_LONG_RUN = 300.0  # seconds of agreement that will do, however long the flight


@dataclass(frozen=True)
class Agreement:
    """How well two series agree, once lined up."""

    middles: Floats  # of the stretches, on the own clock
    log_errors: Floats
    freedom: Floats  # the independent errors in each stretch
    evidence: float  # the log likelihood ratio against there being no relation
    unexplained: float  # the share of the variation
    noise: float  # the part of that share which does not last from one sample to the next
    seconds: float  # of overlap
    pace: float  # the share that would go unexplained if every stamp were a second off
    bias: float

    def advantage_over(self, rival: Agreement) -> float:
        """The log likelihood ratio where the rival applies, so that mere overlap wins nothing."""
        ours = np.interp(rival.middles, self.middles, self.log_errors)
        return float(rival.freedom @ (rival.log_errors - ours) / 2)


class Stretches:
    def __init__(self, likeness: Likeness, moments: Floats) -> None:
        """`moments` has the other's time for each own sample."""
        own, self._other, self._mixed = likeness.own, likeness.other, likeness.mixed
        rows = np.flatnonzero(np.isfinite(self._other.at(moments)[:, 0]))
        span = max(likeness.span, FEWEST_SAMPLES * own.period)
        rows, self._starts = _cut(own.time, rows, span, own.longest_interval)
        self._counts = np.diff(self._starts, append=len(rows))
        if not len(rows):
            return
        self._moments, self._own = moments[rows], own.values[rows]
        self.middles = self._mean(own.time[rows])
        self._ages = (own.time[rows] - self._spread(self.middles))[:, None]
        self._level = self._detrended(self._own) if self._mixed else self._own - self._own.mean(0)
        self._energy = self._power(self._level)
        self._pattern = likeness.distortion(self._own)
        self._weights, self._floor = np.ones(len(self)), 0.0
        self._run = min(len(self), int(np.clip(len(self) // 2, _SHORTEST_RUN, _LONG_RUN / span)))
        if not self._mixed:
            gaps = self._own - self._other.at(self._moments, np.inf)
            gaps -= np.median(gaps, axis=0)
            scatter = self._runs(self._power(gaps)) - (self._runs(self._mean(gaps)) ** 2).sum(
                axis=1
            )
            self._weights = self._only_run(scatter.argmin())
        trusted = self._weights > 0
        residuals = self._compared(0.0)[0]
        for _ in range(3):
            errors = self._power(residuals)
            self._floor = (
                np.quantile(errors[trusted], 0.4) / 3 + 1e-9 * self._energy.mean() + 1e-300
            )
            # A bias has no way to follow a stretch that has strayed, so that is dropped outright.
            self._weights = (self._floor / (errors + 3 * self._floor)) ** (1 if self._mixed else 3)
            residuals = self._compared(0.0)[0]
        self._measure_noise(residuals)

    def __len__(self) -> int:
        return len(self._counts)

    def costs(self, trials: Floats, shifts: Floats) -> Floats:
        """Minus the log likelihood of each row of (candidate, stretch) shifts.

        It is worked out at the evenly spaced `trials`, and between them by parabolas.
        """
        compared = (self._compared(trial) for trial in trials)
        squares = np.array([[*self._power(e), bias @ bias, bent**2] for e, bias, bent in compared])
        low, mid, high = squares[:-2], squares[1:-1], squares[2:]
        parabolas = mid, (high - low) / 2, (high + low) / 2 - mid
        places = (shifts - trials[1]) / (trials[1] - trials[0])
        parts = np.array_split(places, -(-places.size // _AT_A_TIME))
        return np.concatenate([self._costs(parabolas, part) for part in parts if len(part)])

    def _costs(self, parabolas: tuple[Floats, ...], places: Floats) -> Floats:
        """Each parabola is (trial, stretch), and `places` count in trials."""
        overall = np.average(places, axis=1, weights=self._weights)
        trials, width = parabolas[0].shape
        places = np.column_stack([places, overall, overall]).clip(-1, trials)
        nearest = places.round().clip(0, trials - 1)
        cells, off = nearest.astype(int) * width + np.arange(width), places - nearest
        level, slope, bend = (each.take(cells) for each in parabolas)
        between = (level + off * (slope + off * bend)).clip(0)
        # The bias counts as one more error of unknown size. On a straight leg nothing else tells.
        bias = np.log(between[:, -2] + 6 * self._floor / self._freedom.sum()) * self._dimensions
        errors = between[:, :-2].clip(max=None if self._mixed else _STRAYED * self._floor)
        return np.asarray(
            (np.log(errors + self._floor) @ self._freedom + bias + between[:, -1]) / 2
        )

    def agreement(self) -> Agreement:
        residuals, bias, _ = self._compared(0.0)
        errors, weights = self._power(residuals), self._weights * self._counts
        if not self._mixed:
            # A fault spoils a part of the flight, whereas chance agrees in patches.
            weights = self._only_run(self._runs(errors).argmin()) * self._counts
        energy = weights @ self._energy + 1e-300
        moves = np.subtract(*(self._other.at(self._moments + s, np.inf) for s in (0.5, -0.5)))
        log_errors = np.log(errors + self._floor)
        gains = np.log(self._energy + self._floor) - log_errors
        return Agreement(
            self.middles,
            log_errors,
            self._freedom,
            float(self._freedom @ (gains if self._mixed else gains.clip(0)) / 2),
            float(weights @ errors / energy),
            float(weights @ self._noise / energy),
            float(np.ptp(self._moments)),
            float(weights @ self._power(moves) / energy),
            float(np.linalg.norm(bias)),
        )

    def _compared(self, shift: float) -> tuple[Floats, Floats, float]:
        """The residuals, the bias and the distortion, if the own samples were this much later."""
        other = self._other.at(self._moments + shift, np.inf)
        weights = self._spread(self._weights)
        if not self._mixed:
            weights = weights / weights.max()
            bias = np.average(self._own - other, axis=0, weights=weights)
            gaps = self._own - other - bias
            pattern = self._pattern - np.average(self._pattern, axis=0, weights=weights)
            sums = [weights @ (pattern * each).sum(axis=1) for each in (gaps, pattern)]
            bent = np.clip(sums[0] / (sums[1] + 2 * self._floor + 1e-300), -4, 4)
            return gaps - bent * pattern, bias, float(bent)
        other = self._detrended(other)
        weighted = other.T * weights
        mix = np.linalg.lstsq(weighted @ other, weighted @ self._level, 1e-9)[0]
        return self._level - other @ mix, np.zeros(1), 0.0

    def _measure_noise(self, residuals: Floats) -> None:
        """Errors that last, or that run together across dimensions, count as fewer."""
        steps = np.diff(residuals, axis=0, prepend=residuals[:1])
        steps[self._starts] = 0
        self._noise = self._power(steps) / 2 * self._counts / (self._counts - 1)
        weights = self._weights * self._counts
        self.fleeting = min(1, weights @ self._noise / (weights @ self._power(residuals) + 1e-300))
        scatter = (residuals.T * self._spread(self._weights)) @ residuals
        scatter = scatter / (np.trace(scatter) + 1e-300)
        self._dimensions = max(1, np.trace(scatter) ** 2 / ((scatter**2).sum() + 1e-300))
        samples = (self._counts - 2 * self._mixed) * max(self.fleeting / (2 - self.fleeting), 1e-6)
        self._freedom = samples * self._dimensions

    def _runs(self, by_stretch: Floats) -> Floats:
        """The mean over each unbroken run that is long enough to vouch for a match."""
        return np.asarray(sliding_window_view(by_stretch, self._run, axis=0).mean(axis=-1))

    def _only_run(self, first: np.intp) -> Floats:
        return np.pad(np.ones(self._run), (int(first), len(self) - self._run - int(first)))

    def _detrended(self, values: Floats) -> Floats:
        centred = values - self._spread(self._mean(values))
        slopes = self._mean(centred * self._ages) / self._mean(self._ages**2)
        return centred - self._spread(slopes) * self._ages

    def _power(self, values: Floats) -> Floats:
        return self._mean(np.einsum("ij,ij->i", values, values))

    def _mean(self, values: Floats) -> Floats:
        return np.asarray((np.add.reduceat(values, self._starts).T / self._counts).T)

    def _spread(self, by_stretch: Floats) -> Floats:
        return np.repeat(by_stretch, self._counts, axis=0)


def _cut(
    time: Floats, rows: NDArray[np.intp], span: float, gap: float
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows in stretches of about `span` with no gap inside, and where each one starts."""
    breaks = np.flatnonzero((np.diff(rows) > 1) | (np.diff(time[rows]) > gap)) + 1
    runs = [run for run in np.split(rows, breaks) if len(run) >= FEWEST_SAMPLES // 2]
    starts, total = [], 0
    for run in runs:
        pieces = max(1, min(round(np.ptp(time[run]) / span), 2 * len(run) // FEWEST_SAMPLES))
        starts.append(total + np.arange(pieces) * len(run) // pieces)
        total += len(run)
    return np.concatenate([rows[:0], *runs]), np.concatenate([rows[:0], *starts])
