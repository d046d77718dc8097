"""National Instruments' TDMS, through npTDMS."""

import io
import logging
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fusion_core as fc

from ..clocks import is_date
from ..extras import from_extra
from .options import TreeOptions
from .tree import Node

_TAG = b"TDSm"
_LEAD_IN_SIZE = 28
_BIG_ENDIAN = 1 << 6
_MOST_SCALES = 1000  # npTDMS builds as many as a damaged count asks for


class Tdms(TreeOptions, fc.Adapter):
    """NI TDMS files of waveforms, or of channels beside a time channel."""

    name = "tdms"
    kind = "recorder"
    suffixes = (".tdms",)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(_TAG) and b"\0" in head[4:8]

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from .streams import read_tree

        nptdms = from_extra("tdms", "nptdms", path)
        from_extra("tdms", "nptdms.log", path).log_manager.set_level(logging.CRITICAL)
        content = path.read_bytes()
        readable, loss = _extent(content)
        if not readable:
            raise fc.InputError(path, "it does not start with a whole TDMS segment header.")
        try:
            file = nptdms.TdmsFile.read(io.BytesIO(content[:readable]))
            groups = {
                group.name: Node(None, dict(map(_channel, group.channels())), group.properties)
                for group in file.groups()
            }
        except Exception as error:  # npTDMS fails in many ways on damage
            raise fc.InputError(path, f"its TDMS metadata is damaged: {error}") from error
        if loss:
            yield fc.Notice(loss, lost="end")
        yield from read_tree(path, Node(None, groups, file.properties), self)


def _extent(content: bytes) -> tuple[int, str | None]:
    """How many bytes can be read, and what is lost. Segments rely on those before them."""
    at = 0
    while content.startswith(_TAG, at) and at + _LEAD_IN_SIZE <= len(content):
        order = ">" if content[at + 4] & _BIG_ENDIAN else "<"
        size, metadata_size = struct.unpack_from(f"{order}QQ", content, at + 12)
        if at + _LEAD_IN_SIZE + metadata_size > len(content):
            break
        at += _LEAD_IN_SIZE + size
        if at > len(content):
            return len(content), "the file is cut short in its last segment."
    rest = len(content) - at
    loss = f"the file is cut short or damaged: its last {rest:,} bytes were skipped."
    return at, loss if rest else None


def _channel(channel: Any) -> tuple[str, Node]:
    attributes = dict(channel.properties)
    if attributes.get("NI_Number_Of_Scales", 0) > _MOST_SCALES:
        return channel.name, Node()
    values = np.asarray(channel[:])
    # LabVIEW gives relative waveforms a start in 1904.
    if period := attributes.get("wf_increment"):
        start = attributes.get("wf_start_time")
        began = 0.0
        if isinstance(start, np.datetime64):
            began = float((start - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        offset = attributes.get("wf_start_offset", 0.0)
        timing = {"rate": float(f"{1 / period:.12g}"), "t0": offset + began * is_date(began)}
        attributes = timing | attributes
    return channel.name, Node(values, None, attributes)
