"""Which sources are sending, and which have fallen silent."""

from __future__ import annotations

import logging
from collections.abc import Callable

from ..plugin.adapter import SourceKind
from .alarms import Message

log = logging.getLogger(__name__)

_SILENCE = 2.0  # seconds
_RADAR_SILENCE = 15.0  # longer than a turn of its antenna


class Attendance:
    def __init__(self, tell: Callable[[Message], None]) -> None:
        self.silent: dict[str, float] = {}  # each source's last flight time
        self._tell = tell

    def fall_silent(self, source: str, last: float) -> None:
        if source not in self.silent:
            self.silent[source] = last = round(max(0.0, float(last)), 3)
            self._tell({"type": "silent", "source": source, "since": last})
            log.warning("%s has been silent since %.1f s. Its detectors abstain.", source, last)

    def resume(self, source: str, first: float) -> None:
        if self.silent.pop(source, None) is not None:
            self._tell({"type": "resumed", "source": source, "since": round(float(first), 3)})


def longest_pause(kind: SourceKind, period: float) -> float:
    """The seconds without a sample that are not yet a silence."""
    return max(_RADAR_SILENCE if kind == "radar" else _SILENCE, 3 * period)
