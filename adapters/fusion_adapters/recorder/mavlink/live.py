"""MAVLink as it arrives: in a growing log, or over UDP."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import fusion_core as fc

from ...udp import datagrams
from ..records import Losses
from ..travel import with_travel
from . import messages, timing
from .dialect import Definition, definitions
from .framing import LONGEST, Packets, frame, split_packets
from .messages import Messages, Sender

_INTRODUCTIONS = 3.0  # seconds in which the vehicle is expected to send a heartbeat
_ECHO = 0.25  # seconds within which the very same packet is a repeat
_KEPT = {"HEARTBEAT": 1, "AUTOPILOT_VERSION": 1, "SYSTEM_TIME": 20, "PARAM_VALUE": 20_000}
_TEXT_SIZE = 50  # a chunk of text that is full has another after it


@dataclass(kw_only=True)
class MavlinkFeed(fc.LiveSource):
    """MAVLink 1 and 2 over UDP, with the streams of a telemetry log."""

    name = "mavlink"
    kind = "recorder"

    system: int | None = None  # the vehicle's system ID, where several are heard
    dialect: Path | None = None  # an XML file that defines further messages

    def listen(self, address: str, pause: fc.Pause) -> Iterator[fc.Reading]:
        known = definitions(self.dialect)
        return Telemetry(_as_log(address, pause, known), known, self.system).read(Path(address))


def _as_log(address: str, pause: fc.Pause, known: dict[int, Definition]) -> Iterator[bytes]:
    """Each packet after its time of arrival. A bridge from a radio may cut packets anywhere."""
    unfinished: dict[object, bytes] = {}
    heard: dict[bytes, float] = {}
    for some in datagrams(address, pause):
        heard, log = {it: at for it, at in heard.items() if at > some[0].received - _ECHO}, []
        for received, sender, content in some:
            packets, rest = split_packets(unfinished.pop(sender, b"") + content, known)
            unfinished |= {sender: rest} if rest else {}
            for packet in (packet for packet in packets if packet not in heard):
                heard[packet] = received
                log += [round(received * 1e6).to_bytes(8), packet]
        yield b"".join(log)


class Telemetry:
    """Decodes the bytes of a log to the same samples, however they are split."""

    def __init__(self, chunks: Iterable[bytes], known: dict[int, Definition], system: int | None):
        self._chunks, self._known, self._system = chunks, known, system
        self._clocks: dict[tuple[int, str], timing.Restorer] = defaultdict(timing.Restorer)
        self._about: Sender = {}  # the latest of what the vehicle says of itself
        self._texts: dict[int, Messages] = {}  # by sender, those that are not whole yet
        self._rest = b""
        self._ground = timing.GroundClock()

    @with_travel
    def read(self, path: Path) -> Iterator[fc.Reading]:
        own, began, has_news = None, None, True
        for chunk in _then_none(self._chunks):
            content = self._rest + (chunk or b"")
            packets, sound = frame(content, self._known)
            if own is None and (own := self._vehicle(packets.only(sound), chunk is None)) is None:
                self._rest = content[-(2**17) :]
                continue
            end = int(packets.ends[-1]) if len(sound) else 0
            self._rest = content[max(end, len(content) - LONGEST) :]
            gaps = packets.starts - np.r_[0, packets.ends[:-1]][: len(sound)]
            cut = len(self._rest) * (chunk is None)
            yield from Losses(cut, int(np.count_nonzero(gaps)), int(gaps.sum())).notices()
            yield from messages.unsound(packets.numbers[~sound], self._known)
            senders = self._senders(packets.only(sound), is_last=chunk is None)
            self._remember(news := senders.get(own, {}))
            if began is None or chunk is None or (has_news and "PARAM_VALUE" not in news):
                began = began or float(packets.received[sound][0])
                yield from messages.facts(self._about, began)
            has_news = "PARAM_VALUE" in news
            yield from messages.readings(senders, own, messages.autopilot(self._about), self._known)

    def _vehicle(self, packets: Packets, is_last: bool) -> int | None:
        """The first autopilot to introduce itself or, failing that, the likeliest sender."""
        if self._system is not None:
            packets = packets.only(packets.senders >> 8 == self._system)
        if not len(packets.starts):
            return None
        early = packets.only(packets.received <= packets.received[0] + _INTRODUCTIONS)
        for row in np.flatnonzero(early.numbers == 0)[:, None]:
            if messages.is_autopilot(beat := messages.decode(early.only(row), self._known)):
                self._remember(beat)
                return int(early.senders[row[0]])
        if not is_last and len(early.starts) == len(packets.starts):
            return None
        return messages.likeliest(messages.by_sender(early, self._known))

    def _senders(self, packets: Packets, *, is_last: bool) -> dict[int, Sender]:
        packets = replace(packets, received=self._ground.running(packets.received))
        senders = messages.by_sender(packets, self._known)
        for key, sender in senders.items():
            for name, some in sender.items():
                sent = timing.sender_ticks(some.records)
                time = self._clocks[key, name].restored(some.received, sent)
                sender[name] = replace(some, restored=time)
        for key in {*senders, *self._texts}:
            sender = senders.setdefault(key, {})
            if texts := _joined(self._texts.pop(key, None), sender.pop("STATUSTEXT", None)):
                last = texts.records[-1]
                is_open = last["id"] and len(last["text"]) == _TEXT_SIZE and not is_last
                if is_open and len(texts.records) < _TEXT_SIZE:
                    self._texts[key] = texts
                else:
                    sender["STATUSTEXT"] = texts
        return senders

    def _remember(self, news: Sender) -> None:
        for name in news.keys() & _KEPT:
            both = _joined(self._about.get(name), news[name])
            assert both
            self._about[name] = both.only(slice(-_KEPT[name], None))


def _then_none(chunks: Iterable[bytes]) -> Iterator[bytes | None]:
    yield from filter(None, chunks)
    yield None


def _joined(one: Messages | None, other: Messages | None) -> Messages | None:
    if not (one and other):
        return one or other
    records, received = (
        np.concatenate([vars(one)[k], vars(other)[k]]) for k in ("records", "received")
    )
    return Messages(one.definition, records, received)
