"""The coarse search: every offset at which two series overlap, tried at once by FFT."""

from __future__ import annotations

import numpy as np

from ..plugin.cue import Likeness
from ..plugin.samples import Floats, Series

MOST_DRIFT = 1e-3
_CANDIDATES = 6
_LEAST_OVERLAP = 0.3  # of the shorter series, unless that is more than 40 stretches


def search_step(likeness: Likeness) -> float:
    """Fine enough to land on a peak, and so coarse that drift cannot smear it."""
    own, other = likeness.own, likeness.other
    shorter = min(np.ptp(own.time), np.ptp(other.time))
    return float(max(own.period / 2, other.period / 2, shorter * MOST_DRIFT / 4))


def promising_offsets(likeness: Likeness) -> list[float]:
    """What to add to the own time to get the other's, best first."""
    from scipy import fft, ndimage  # slow to import, and a lone source needs neither

    step = search_step(likeness)
    # One quantity agrees in its slow changes too, and those outlast noise and coarse stamps.
    span = likeness.span if likeness.mixed else 6 * likeness.span
    (y, y_known), (x, x_known) = (_wiggles(it, step, span) for it in (likeness.own, likeness.other))
    size = fft.next_fast_len(len(x) + len(y), real=True)
    lags = np.arange(1 - len(y), len(x))

    def overlap(own: Floats, other: Floats) -> Floats:
        """The sum of products at each lag, for arrays whose first axis is time."""
        spectrum = fft.rfft(own, size, axis=0).conj() * fft.rfft(other, size, axis=0)
        return np.asarray(fft.irfft(spectrum, size, axis=0)[lags])

    count = overlap(y_known, x_known)
    yy = overlap((y**2).sum(axis=1), x_known)
    if likeness.mixed:
        xx = overlap(y_known[:, None, None], x[:, :, None] * x[:, None, :])
        xy = overlap(y[:, None, :], x[:, :, None])
        ridge = 1e-9 * (x**2).sum() + 1e-30
        explained = (np.linalg.solve(xx + ridge * np.eye(x.shape[1]), xy) * xy).sum(axis=(1, 2))
    else:
        explained = 2 * overlap(y, x).sum(axis=1) - overlap(y_known, (x**2).sum(axis=1))
    share = (explained / (yy + 1e-9 * (y**2).sum() + 1e-30)).clip(0, 0.999)
    enough = count >= min(
        _LEAST_OVERLAP * min(y_known.sum(), x_known.sum()), 40 * likeness.span / step
    )
    support = -count * np.log1p(-share) * enough
    peaks = np.flatnonzero((support == ndimage.maximum_filter1d(support, 9)) & (support > 0))
    peaks = peaks[np.argsort(-support[peaks])[:_CANDIDATES]]
    peaks = peaks[support[peaks] > support.max() / 4]
    return list(likeness.other.time[0] - likeness.own.time[0] + lags[peaks] * step)


def _wiggles(series: Series, step: float, span: float) -> tuple[Floats, Floats]:
    """Changes on an even grid, less their running mean, and 1 where they are known."""
    from scipy import ndimage

    levels = series.at(np.arange(series.time[0], series.time[-1] + step / 2, step))
    changes = np.diff(levels, axis=0)
    known = np.isfinite(changes).all(axis=1).astype(float)

    def mean(steps: float) -> Floats:
        both = np.column_stack([np.nan_to_num(changes), known])
        total = ndimage.gaussian_filter1d(both, steps, axis=0, mode="constant")
        return np.asarray(total[:, :-1] / (total[:, -1:] + 1e-12))

    steps = max(span / step, 16)
    return (mean(steps / 16) - mean(steps / 2)) * known[:, None], known
