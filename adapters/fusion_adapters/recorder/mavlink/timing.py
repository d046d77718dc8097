"""When a sample was taken: the ground station's clock, less the delay that the sender's shows."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..clocks import Seconds, counted_seconds, is_date
from ..records import groups

_TICKS_A_SECOND = {"time_boot_ms": 1e3, "time_usec": 1e6, "usec": 1e6}
_WINDOW = 30.0  # seconds in which some packet is taken to have come without delay
_LONGEST_DELAY = 10.0  # seconds
_LONGEST_SILENCE = 86_400.0  # seconds
_MOST_DRIFT = 0.01  # with more, the sender's clock is a simulator's
_FORGETTING = 0.001  # seconds a second, by which the least delay may grow
_LEAST_RESET = 2.0  # seconds; packets that are merely out of order fall back by less


def is_stray(received: Seconds) -> NDArray[np.bool_]:
    """The checksum does not cover the stamp, so a damaged one shows only beside its neighbours."""
    if len(received) < 3:
        return np.zeros(len(received), bool)
    # Only a stamp within two places of a leap can be far from the median of five.
    leaps = np.abs(np.diff(received, append=received[-1])) > _LONGEST_DELAY / 2
    rows = np.flatnonzero(sliding_window_view(np.pad(leaps, 2), 5).any(axis=1))
    around = np.median(sliding_window_view(np.pad(received, 2, "edge"), 5)[rows], axis=1)
    strays = np.zeros(len(received), bool)
    strays[rows] = np.abs(received[rows] - around) > _LONGEST_DELAY
    strays[[0, -1]] = clock_settings(received[~strays])[[0, -2]] != 0
    return strays


def clock_settings(received: Seconds) -> Seconds:
    """The seconds by which the ground station's clock was set after each packet.

    A computer with no battery starts in the past, and leaps when it learns the date.
    """
    steps = np.diff(received, append=received[-1])
    return np.where((steps < -_LONGEST_DELAY) | (steps > _LONGEST_SILENCE), steps, 0)


def sender_ticks(records: NDArray[Any]) -> tuple[NDArray[Any], float] | None:
    """The sender's stamps, and how many of them make a second."""
    for field, per_second in _TICKS_A_SECOND.items():
        if field in (records.dtype.names or ()):
            return records[field], per_second
    return None


def sender_clock(records: NDArray[Any]) -> Seconds | None:
    return counted_seconds(*ticks) if (ticks := sender_ticks(records)) else None


class GroundClock:
    """The ground station's, kept on its first setting: live, earlier packets cannot be moved."""

    def __init__(self) -> None:
        self._last, self._moved = np.empty(0), 0.0

    def running(self, received: Seconds) -> Seconds:
        if not len(received):
            return received
        before = self._last if len(self._last) else received[:1]
        moved = self._moved + clock_settings(np.r_[before, received])[:-1].cumsum()
        self._last, self._moved = received[-1:], moved[-1]
        return np.asarray(received - moved)


class Restorer:
    """`sample_times` for one kind of message as it comes: by the least delay of late."""

    def __init__(self) -> None:
        self._sent, self._received, self._least = -np.inf, 0.0, np.inf

    def restored(self, received: Seconds, ticks: tuple[NDArray[Any], float] | None) -> Seconds:
        if ticks is None:
            return received
        times = []
        for at, sent in zip(received.tolist(), (ticks[0] / ticks[1]).tolist(), strict=True):
            least = self._least + _FORGETTING * abs(at - self._received)
            # Its clock may stand still, start again, or be a slow simulator's.
            runs_on = sent > self._sent and at - sent - least < _LONGEST_DELAY / 2
            self._least = min(at - sent, least) if runs_on else at - sent
            self._sent, self._received = sent, at
            times.append(sent + self._least)
        return np.array(times)


def sample_times(received: Seconds, sent: Seconds | None) -> Seconds:
    """A radio delivers packets late and in bursts; the sender's stamps restore their spacing."""
    time = received.copy()
    if sent is None or 2 * np.count_nonzero(np.diff(sent) > 0) < len(sent):
        return time
    lag = received - sent
    # A reboot, or a clock that is set, moves the lag for good.
    breaks = np.flatnonzero(
        (np.diff(sent) < -_LEAST_RESET) | (np.abs(np.diff(lag)) > _LONGEST_DELAY)
    )
    for run in np.split(np.arange(len(sent)), breaks + 1):
        time[run] -= _delays(received[run], lag[run])
    return time


def _delays(received: Seconds, lag: Seconds) -> Seconds:
    # The last window takes in the remainder, so that none is too short to hold a prompt packet.
    elapsed = received - received.min()
    windows = np.minimum(elapsed // _WINDOW, max(elapsed.max() // _WINDOW - 1, 0))
    promptest = [rows[lag[rows].argmin()] for _, rows in groups(windows)]
    delays: Seconds = np.maximum(lag - np.interp(received, received[promptest], lag[promptest]), 0)
    keeps_pace = np.ptp(lag[promptest]) < 2 + _MOST_DRIFT * elapsed.max()
    return delays * (keeps_pace and np.median(delays) < _LONGEST_DELAY / 2)


def reboots(received: Seconds, time_boot_ms: NDArray[Any]) -> list[float]:
    """When the packets came that show a boot clock which started again."""
    sent = counted_seconds(time_boot_ms, 1e3)
    falls = np.flatnonzero(np.diff(sent) < -_LEAST_RESET) + 1
    # The clock of an autopilot that rebooted has run no longer than the link was silent.
    silence = received[falls] - received[falls - 1]
    found: list[float] = received[falls[sent[falls] < silence + 60]].tolist()
    return found


def ahead_of_ground(system_time: NDArray[Any], time: Seconds) -> float | None:
    """Seconds by which a SYSTEM_TIME message's UTC leads the ground station's clock."""
    utc = system_time["time_unix_usec"] / 1e6
    leads = (utc - time)[is_date(utc)]
    return float(np.median(leads)) if len(leads) else None
