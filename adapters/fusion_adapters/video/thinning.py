"""Which packets the decoder can do without, when one frame a tick is kept."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import av

from .pictures import RESET

Packet: TypeAlias = "av.Packet[av.VideoStream]"

_MOST_HELD = 256  # packets
# How a NAL unit begins if it is part of an IDR picture. Other key frames may open a group whose
# frames are predicted from earlier ones.
_IDR = {"h264": rb"[\x25\x45\x65]", "hevc": rb"[\x26\x28]"}


class Thinner:
    def __init__(self, stream: av.VideoStream, tick: Callable[[float], int | None]) -> None:
        """`tick` gives a stamp's tick, or None while every frame must be decoded."""
        self._codec, self._tick = stream.cctx.codec, tick
        self._time_base = float(stream.time_base or 0)
        self._earliest_in_tick: dict[int, float] = {}
        self.latest_in_tick: dict[int, float] = {}
        self._previous = -math.inf
        self._in_order = True
        self.spared: set[float] = set()  # the stamps of frames that are not wanted

    def thinned(self, packets: Iterable[Packet]) -> Iterator[tuple[Packet, bool]]:
        """Each packet that may be needed, and whether only to predict others from."""
        held: list[Packet] = []
        for packet in packets:
            if held and self._starts_afresh(packet):
                held.clear()
            if not (spare := self._is_spare(packet)) or len(held) == _MOST_HELD:
                yield from ((each, True) for each in held)
                held.clear()
            if spare:
                held.append(packet)
            else:
                yield packet, False
        # A recording that ends in a crash is most often damaged here, and the user is to know.
        yield from ((each, True) for each in held)

    def _is_spare(self, packet: Packet) -> bool:
        """Whether an earlier frame of the same tick has already come."""
        if packet.pts is None or packet.is_discard:
            return False
        time = packet.pts * self._time_base
        self._in_order &= time > self._previous - RESET
        self._previous = time
        if not self._in_order or (number := self._tick(time)) is None:
            return False
        self.latest_in_tick[number] = max(time, self.latest_in_tick.get(number, time))
        if time <= self._earliest_in_tick.get(number, math.inf):
            self._earliest_in_tick[number] = time
            return False
        self.spared.add(time)
        return not packet.is_corrupt

    def _starts_afresh(self, packet: Packet) -> bool:
        """Whether nothing from here on is predicted from what came before."""
        if self._codec.intra_only:
            return True
        if not packet.is_keyframe or not (idr := _IDR.get(self._codec.canonical_name)):
            return False
        return any(re.match(idr, header) for header in _unit_headers(bytes(packet)))


def _unit_headers(data: bytes) -> list[bytes]:
    """The first byte of each NAL unit. MP4 puts a length before each, and MPEG-TS a start code."""
    headers, at = [], 0
    while length := int.from_bytes(data[at : at + 4]):
        headers.append(data[at + 4 : at + 5])
        at += 4 + length
    if at == len(data):
        return headers
    return re.findall(rb"(?s)\0\0\x01(.)", data) if re.match(rb"\0{2,3}\x01", data) else []
