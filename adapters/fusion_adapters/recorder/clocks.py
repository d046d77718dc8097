"""The clocks of onboard recorders: counters since boot, and GPS time."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tabular.jumps import Unwrapper

Seconds = NDArray[np.float64]

_GPS_EPOCH = 315_964_800  # 1980-01-06
_WEEK = 604_800
# The months that began with a new leap second, from the IERS's Bulletin C.
_LEAP_MONTHS = (
    "1981-07 1982-07 1983-07 1985-07 1988-01 1990-01 1991-01 1992-07 1993-07 "
    "1994-07 1996-01 1997-07 1999-01 2006-01 2009-01 2012-07 2015-07 2017-01"
)
_LEAPS = np.array(_LEAP_MONTHS.split(), "datetime64[s]").astype(np.int64)
_LATEST_STAMP = 2.0  # seconds by which a record may trail its neighbours on a running clock
_NEIGHBOURS = 25


def utc_of_gps(week: NDArray[Any], seconds: NDArray[Any]) -> Seconds:
    # GPS time runs ahead of UTC by the leap seconds in force on that date.
    gps: Seconds = _GPS_EPOCH + week.astype(np.float64) * _WEEK + seconds
    return gps - np.searchsorted(_LEAPS + np.arange(1, len(_LEAPS) + 1), gps, side="right")


def is_date(unix_time: Any) -> Any:
    """Whether a time lies in the years 2000 to 2099, and so was not counted from boot."""
    return (unix_time > 946_684_800) & (unix_time < 4_102_444_800)


def counted_seconds(ticks: NDArray[Any], per_second: float) -> Seconds:
    """A counter as seconds that run on where it overflowed 32 bits, whatever type holds it."""
    seconds, period = ticks / per_second, 2**32 / per_second
    is_short = np.ptp(seconds) < period / 2
    return seconds if is_short else Unwrapper([period], time_of_day=False).unwrap(seconds)


def restarts(time: Seconds) -> list[int]:
    """The rows at which a clock that several messages share began again."""
    found = []
    for row in (np.flatnonzero(np.diff(time) < -_LATEST_STAMP) + 1).tolist():
        before, after = time[max(row - _NEIGHBOURS, 0) : row], time[row : row + _NEIGHBOURS]
        # Stray or stale stamps jump away and back.
        is_undone = np.diff(np.r_[before, after]).max() > 0.9 * (before[-1] - after[0])
        if not is_undone and min(len(before), len(after)) > 2:
            found.append(row)
    return found
