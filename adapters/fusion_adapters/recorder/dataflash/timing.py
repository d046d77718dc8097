"""One running clock for all of a log's records, and its tie to UTC."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clocks import Seconds, counted_seconds, is_date, restarts, utc_of_gps
from .framing import Framed, Layout

_TICKS_A_SECOND = {"TimeUS": 1e6, "TimeMS": 1e3, "T": 1e3}
_PAUSE_AT_RESTART = 1.0  # seconds; the log does not say how long the autopilot was off


def stamp_field(layout: Layout) -> str | None:
    # In old logs a GPS message's TimeMS is the time of week, and T is the boot clock.
    old_fix = "Week" in layout.fields or "GWk" in layout.fields
    names = ("TimeUS", "T") if old_fix else ("TimeUS", "TimeMS")
    fields = zip(layout.fields, layout.codes, strict=True)
    return next((field for field, code in fields if field in names and code in "IiQq"), None)


def record_times(log: Framed) -> tuple[Seconds, list[int]]:
    """Each record's time (none if no record has a stamp), and the records that follow a reboot."""
    clocks: dict[float, Seconds] = defaultdict(lambda: np.full(len(log.starts), np.nan))
    for message in log.messages:
        if message.layout.dtype and (field := stamp_field(message.layout)):
            clocks[_TICKS_A_SECOND[field]][message.rows] = message.field(field)
    # In the file's order: a rare message alone cannot tell a wrap from a long silence.
    time = np.full(len(log.starts), np.nan)
    for per_second, ticks in clocks.items():
        counted = np.isfinite(ticks)
        time[counted] = counted_seconds(ticks[counted], per_second)
    is_stamped = np.isfinite(time)
    stamps, rows = time[is_stamped], np.flatnonzero(is_stamped)
    if not len(stamps):
        return stamps, []
    reboots = restarts(stamps)
    if reboots:
        carried = np.zeros_like(stamps)
        carried[reboots] = [stamps[at - 1] - stamps[at] + _PAUSE_AT_RESTART for at in reboots]
        stamps += carried.cumsum()
    # A record with no stamp was written just after the last one that has one.
    return stamps[np.maximum(is_stamped.cumsum() - 1, 0)], rows[reboots].tolist()


def utc_at_boot(fixes: NDArray[Any], time: Seconds) -> float | None:
    """From a GPS message's first 3-D fix: before one, a receiver's date is a guess."""
    names = {name for name in fixes.dtype.names or () if fixes.dtype[name].kind in "iuf"}
    for week, milliseconds in (("GWk", "GMS"), ("Week", "TimeMS")):
        if {"Status", week, milliseconds} <= names:
            utc = utc_of_gps(fixes[week], fixes[milliseconds] / 1e3)
            offsets = (utc - time)[(fixes["Status"] >= 3) & is_date(utc)]
            if len(offsets):
                # The first fixes can be seconds out, until the receiver has its almanac.
                usual = np.sort(offsets)[len(offsets) // 2]
                return float(offsets[np.abs(offsets - usual) < 0.5][0])
    return None
