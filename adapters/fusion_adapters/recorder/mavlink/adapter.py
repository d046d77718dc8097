"""The telemetry log that Mission Planner, QGroundControl and MAVProxy write."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import fusion_core as fc

from ..records import Losses
from ..travel import with_travel
from . import timing
from .dialect import definitions
from .framing import frame, starts_like_a_log
from .live import Telemetry
from .messages import (
    Sender,
    autopilot,
    by_sender,
    facts,
    is_autopilot,
    likeliest,
    readings,
    unsound,
)


@dataclass(kw_only=True)
class TelemetryLog(fc.Adapter):
    """MAVLink 1 and 2 telemetry logs.

    One stream a message, instance and sender: `ATTITUDE`, `BATTERY_STATUS.1`, `HEARTBEAT@255-190`.
    """

    name = "tlog"
    kind = "recorder"
    suffixes = (".tlog",)

    system: int | None = None  # the vehicle's system ID, where the log holds several
    dialect: Path | None = None  # an XML file that defines further messages

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return starts_like_a_log(head)

    @with_travel
    def read(self, path: Path) -> Iterator[fc.Reading]:
        content, known = path.read_bytes(), definitions(self.dialect)
        packets, sound = frame(content, known)
        if not sound.any():
            raise fc.InputError(path, "it holds no whole MAVLink packet with a sound checksum.")
        yield from Losses.around(packets.starts, packets.ends, len(content)).notices()
        yield from unsound(packets.numbers[~sound], known)
        packets = packets.only(sound)
        if (leaps := timing.clock_settings(packets.received)).any():
            packets = replace(packets, received=packets.received + leaps[::-1].cumsum()[::-1])
            yield fc.Notice(
                f"the ground station's clock was set {np.count_nonzero(leaps):,} time(s). "
                "Earlier packets were moved onto its last setting."
            )
        senders = by_sender(packets, known)
        own = self._vehicle(path, senders)
        others = {key >> 8 for key, sender in senders.items() if is_autopilot(sender)} - {own >> 8}
        if others and self.system is None:
            yield fc.Notice(
                f"it holds several vehicles, and system {own >> 8} was taken as the flight's. For "
                f"another, add  system = {min(others)}  under the source in flight.toml."
            )
        yield from facts(senders[own], float(packets.received[0]))
        yield from readings(senders, own, autopilot(senders[own]), known)

    def follow(self, path: Path, pause: fc.Pause) -> Iterator[fc.Reading]:
        chunks = fc.follow_file(path, pause, rotates=True)
        return Telemetry(chunks, definitions(self.dialect), self.system).read(path)

    def _vehicle(self, path: Path, senders: dict[int, Sender]) -> int:
        allowed = {key: it for key, it in senders.items() if self.system in (None, key >> 8)}
        if not allowed:
            systems = ", ".join(map(str, sorted({key >> 8 for key in senders})))
            raise fc.InputError(path, f"it has no system {self.system}, only {systems}.")
        return likeliest(allowed)
