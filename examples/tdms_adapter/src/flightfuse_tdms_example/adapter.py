import io
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fusion_core as fc

_TAG = b"TDSm"
_LEAD_IN = 28  # bytes before each segment: tag, flags, version, and two lengths
_BIG_ENDIAN = 1 << 6


class TdmsWaveforms(fc.Adapter):
    """NI TDMS files of waveform channels."""

    name = "tdms_waveforms"
    kind = "recorder"
    suffixes = (".tdms",)
    replaces = ("tdms",)  # the built-in adapter, which recognises the same files

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(_TAG)

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from nptdms import TdmsFile  # here, because this module is imported for every flight

        content = path.read_bytes()
        if not (size := _whole_segments(content)):
            raise fc.InputError(path, "does not start with a whole TDMS segment.")
        if size < len(content):
            yield fc.Notice(
                f"the file is cut short: {len(content) - size} bytes were skipped.", lost="end"
            )
        try:
            file = TdmsFile.read(io.BytesIO(content[:size]))
        except Exception as error:  # npTDMS fails in many ways on damage
            raise fc.InputError(path, f"its TDMS metadata is damaged: {error}") from error
        for group in file.groups():
            streams = defaultdict(list)  # channels that share their time stamps
            for channel in group.channels():
                if "wf_increment" in channel.properties and channel.dtype.kind in "fiub":
                    unit = channel.properties.get("unit_string", "")
                    streams[_timing(channel)].append(fc.Column(channel.name, channel[:], unit))
                else:
                    yield fc.Notice(f"{channel.name} is no waveform, and was left out.")
            for number, ((start, step, count), columns) in enumerate(streams.items(), 1):
                stream = group.name if number == 1 else f"{group.name} {number}"
                yield fc.Batch(stream, start + step * np.arange(count), columns)


def _whole_segments(content: bytes) -> int:
    """How many bytes they take."""
    at = 0
    while content.startswith(_TAG, at) and at + _LEAD_IN <= len(content):
        order = "big" if content[at + 4] & _BIG_ENDIAN else "little"
        end = at + _LEAD_IN + int.from_bytes(content[at + 12 : at + 20], order)
        if end > len(content):
            break
        at = end
    return at


def _timing(channel: Any) -> tuple[float, float, int]:
    """Its first time and its interval in seconds, and its length."""
    stated, epoch = channel.properties, np.datetime64("1970-01-01")
    began = (stated.get("wf_start_time", epoch) - epoch) / np.timedelta64(1, "s")
    # LabVIEW gives a waveform in relative time a start in 1904.
    return max(began, 0) + stated.get("wf_start_offset", 0), stated["wf_increment"], len(channel)
