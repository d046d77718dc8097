"""Gathers the telemetry packets that lie between a video's frames."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import median
from typing import TYPE_CHECKING, Any

import numpy as np

import fusion_core as fc

from . import dji
from .gopro import gopro_batches, gopro_utc_offsets
from .gpmf import Gpmf
from .klv import Klv
from .pictures import RESET
from .rows import Rows

if TYPE_CHECKING:
    import av

_OFFSETS = 99  # enough to outvote strays, and few enough that the camera has not drifted


class Telemetry:
    def __init__(self) -> None:
        self._gpmf = Gpmf()
        self._klv: defaultdict[int, Klv] = defaultdict(Klv)
        self._subtitles = Rows(dji.MEANINGS)

    def take(self, packet: av.Packet[Any], now: float) -> None:
        """`now` is the video's time at this place in the file, for a packet that has no stamp."""
        stream, payload = packet.stream, bytes(packet)
        assert stream is not None
        unit = float(stream.time_base or 0)
        time = now if packet.pts is None else packet.pts * unit
        if stream.type == "subtitle":
            # MP4 puts the text's length before it.
            text = payload[2:] if int.from_bytes(payload[:2]) <= len(payload) else payload
            self._subtitles.add(time, dji.fields_in(text.decode(errors="replace")))
        elif payload.startswith(b"DEVC") or "GoPro MET" in stream.metadata.get("handler_name", ""):
            self._gpmf.take(time, (packet.duration or 0) * unit, payload)
        elif stream.name == "klv":
            self._klv[stream.index].take(time, payload)

    def readings(self, resets: Sequence[float]) -> Iterator[fc.Reading]:
        """`resets` is what each restart of the video's clock added to its stamps."""
        yield from gopro_batches(self._gpmf)
        yield from self._subtitles.batches(dji.STREAM)
        shifts = np.cumsum([0.0, *resets])
        for number, (_, klv) in enumerate(sorted(self._klv.items())):
            klv.finish()
            for batch in klv.rows.batches(f"klv.{number}" if number else "klv"):
                restarts = np.cumsum(np.diff(batch.time, prepend=-np.inf) < -RESET)
                yield replace(batch, time=batch.time + shifts[restarts.clip(max=len(resets))])
        if damaged := sum(klv.damaged for klv in self._klv.values()):
            yield fc.Notice(
                f"{damaged:,} KLV set(s) are cut or fail their checksum, and are lost.", "records"
            )
        if damaged := self._gpmf.damaged:
            yield fc.Notice(
                f"{damaged:,} GoPro telemetry payload(s) are damaged: samples are lost.", "records"
            )

    @property
    def utc(self) -> float | None:
        """Unix time at which the video's clock read 0."""
        offsets = [gopro_utc_offsets(self._gpmf), *(klv.utc_offsets for klv in self._klv.values())]
        return next((median(each[:_OFFSETS]) for each in offsets if each), None)

    @property
    def identity(self) -> dict[str, str]:
        return {key: text for klv in self._klv.values() for key, text in klv.identity.items()}
