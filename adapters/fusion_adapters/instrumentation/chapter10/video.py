"""Embedded video: an MPEG transport stream, put on the recorder's clock."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

import fusion_core as fc

from ...recorder.records import Bytes
from ...video.container import read_video
from .channel import Channel, Packets, within
from .tmats import Unreadable

_SIZE, _SYNC, _STAMP = 188, 0x47, 8
_PTS_RATE = 90_000
_PTS_WRAP = 2**33 / _PTS_RATE
_SLACK = 3.0  # seconds that an encoder may hold a picture


def read_camera(channel: Channel, where: Path, rate: float) -> Iterator[fc.Reading]:
    with TemporaryFile() as file:
        lead, first, last = None, 0.0, 0.0
        for packets in channel.chunks():
            rows, time = _transport_packets(packets)
            file.write(rows.tobytes())
            if lead is None and len(rows):
                lead, first = _lead(rows, time), time[0]
            last = packets.time[-1]
        if lead is None:
            raise Unreadable("it holds no picture in an MPEG transport stream")
        lead -= channel.attributes.real("VED", 0) / 1000
        file.seek(0)
        try:
            for reading in read_video(file, "mpegts", where, rate):
                match reading:
                    case fc.Frames():
                        # The decoder may count its stamps from either side of their wrap.
                        if abs(reading.time[0] + lead - first) > _PTS_WRAP / 2:
                            lead -= round((reading.time[0] + lead - first) / _PTS_WRAP) * _PTS_WRAP
                        yield fc.Frames(reading.time + lead, reading.images)
                    case fc.Notice():
                        yield replace(reading, text=f"{channel.name}: {reading.text}")
                    case fc.SourceFacts(ended=float(ended)):
                        yield replace(
                            reading, kind="video", began=None, ended=ended + lead, utc=None
                        )
                        if abs(slip := ended + lead - last) > _SLACK:
                            yield fc.Notice(
                                f"{channel.name}: by its end, the video's own stamps are "
                                f"{slip:+.1f} s from the recorder's clock."
                            )
        except fc.InputError as error:
            raise Unreadable(error.cause.rstrip(".")) from error


def _transport_packets(packets: Packets) -> tuple[Bytes, fc.Floats]:
    """Flags for stamps and byte order vary with format and edition, but the sync byte tells."""
    for header, swapped in product((0, _STAMP), (1, 0)):
        records, owner = packets.records(header + _SIZE)
        if (records[:, header + swapped] == _SYNC).sum() > 0.9 * len(records):
            rows = np.ascontiguousarray(records[:, header:])
            if header:
                time = packets.stamped(records[:, :_STAMP], owner)
            else:
                firsts = np.flatnonzero(within(owner) == 0)
                time = np.interp(np.arange(len(owner)), firsts, packets.time[owner[firsts]])
            return rows.view("u2").byteswap().view(np.uint8) if swapped else rows, time
    return np.empty((0, _SIZE), np.uint8), np.empty(0)


def _lead(rows: Bytes, time: fc.Floats) -> float | None:
    """The recorder's time less the stream's. No picture was taken after it began to arrive."""
    leads = []
    for index in np.flatnonzero(rows[:, 1] & 0x40).tolist():
        row = rows[index].tobytes()
        unit = row[5 + row[4] :] if row[3] & 0x20 else row[4:]
        if len(unit) >= 14 and unit[:3] == b"\0\0\1" and unit[3] >> 4 == 0xE and unit[7] & 0x80:
            bits = int.from_bytes(unit[9:14])
            stamp = (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7FFF) << 15 | bits >> 1 & 0x7FFF
            leads.append(float(time[index]) - stamp / _PTS_RATE)
    return min((lead for lead in leads if abs(lead - leads[0]) < _SLACK), default=None)
