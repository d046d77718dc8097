"""Analog and discrete inputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import fusion_core as fc

from ...recorder.records import groups
from .. import bits
from ..decoder import Decoder, Words
from ..parameters import Encoding, Parameter, Part
from .channel import Channel, Packets, within
from .tmats import SLOWEST_RATE, Attributes, Unreadable

_FORMATS: dict[str, Encoding] = {
    "1": "ones_complement",
    "2": "signed",
    "3": "sign_magnitude",
    "4": "inverted_sign_magnitude",
    "B": "offset_binary",
    "F": "float",
}
_PACKED, _PADDED_BELOW = 0, 1
_LONGEST_SCHEDULE = 2**21  # samples; no packet holds more


def read_discretes(channel: Channel, decoder: Decoder) -> Iterator[fc.Batch]:
    spec = None
    for packets in channel.chunks(growth=4):
        spec = packets.specs[0] if spec is None else spec
        width, from_the_top = spec >> 3 & 31 or 32, spec & 2
        records, owner = packets.records(12)
        states = records.view("<u4")[:, 2:] >> (32 - width if from_the_top else 0)
        words = Words(channel.name, packets.stamped(records[:, :8], owner), states, {1: width})
        raw = (
            fc.Column(f"bit_{bit + 1}", states[:, 0] >> bit & 1, kind="discrete", tag="")
            for bit in range(width)
        )
        yield from decoder.messages(words, raw)


class _Schedule:
    """The order in which a packet's subchannels take turns, until the slowest has had one."""

    def __init__(self, packets: Packets) -> None:
        spec, body = packets.specs[0], packets.bodies[0]
        count, same = spec >> 16 & 0xFF or 256, spec >> 28 & 1
        self.skip = 0 if same else 4 * (count - 1)
        if len(body) < self.skip:
            raise Unreadable("its first packet is too short for its subchannels")
        others = np.frombuffer(body, "<u4", self.skip // 4).tolist()
        specs = np.array([spec] * count if same else [spec, *others])
        # Some recorders count subchannels from 0, and others from 1.
        numbers = specs >> 8 & 0xFF
        ascending = not same and numbers[0] > 0 and (np.diff(numbers) > 0).all()
        self.numbers = numbers if ascending else np.arange(1, count + 1)
        self.widths = ((specs >> 2) - 1) % 64 + 1
        self.factors = specs >> 24 & 15
        self.instants = 2 ** int(self.factors.max() - self.factors.min())
        self.every = 2 ** (self.factors - self.factors.min())
        if (self.instants // self.every).sum() > _LONGEST_SCHEDULE or self.widths.max() > 32:
            raise Unreadable("its samples are wider than 32 bits, or too many for a packet")
        due = np.arange(1, self.instants + 1)[:, None] % self.every == 0
        self.turns = np.nonzero(due)[1]
        slots = np.where(specs & 3 == _PACKED, self.widths, -(-self.widths // 16) * 16)
        below = np.where(specs & 3 == _PADDED_BELOW, slots - self.widths, 0)
        ends = np.cumsum(slots[self.turns])
        self.starts, self.length = ends - (slots - below)[self.turns], int(ends[-1])

    def samples(self, packets: Packets) -> tuple[bits.Ints, bits.Ints]:
        """A row for each whole schedule, and the packet that it lies in."""
        if self.length % 8:
            sizes = np.array([len(body) for body in packets.bodies])
            counts = np.maximum(sizes - self.skip, 0) * 8 // self.length
            owner = np.repeat(np.arange(len(sizes)), counts)
            first = (np.cumsum(sizes) - sizes + self.skip)[owner] * 8 + within(owner) * self.length
            rows = bits.cut(packets.records(1)[0][:, 0], first, self.length, msb_first=False)
        else:
            rows, owner = packets.records(self.length // 8, self.skip)
        return bits.take(rows, self.starts, self.widths[self.turns], msb_first=False), owner


def read_analog(channel: Channel, decoder: Decoder) -> Iterator[fc.Batch]:
    rate, schedule = channel.attributes.real("ASR"), None
    if rate < SLOWEST_RATE:
        raise Unreadable("the setup record gives it no sample rate")
    for packets in channel.chunks(growth=4):
        if schedule is None:
            schedule = _Schedule(packets)
            rate /= 2 ** int(schedule.factors.min())
            decoder.parameters = list(_with_defaults(decoder, schedule, channel.attributes))
        samples, owner = schedule.samples(packets)
        began = packets.time[owner] + within(owner) * (schedule.instants / rate)
        for every, members in groups(schedule.every):
            due = np.isin(schedule.turns, members)
            numbers, widths = schedule.numbers[members], schedule.widths[members]
            words = Words(
                channel.name + (f".{every}" if every > 1 else ""),
                (began[:, None] + np.arange(every - 1, schedule.instants, every) / rate).ravel(),
                (samples if due.all() else samples[:, due]).reshape(-1, len(members)),
                dict(zip(numbers.tolist(), widths.tolist(), strict=True)),
            )
            yield from decoder.messages(words, ())


def _with_defaults(decoder: Decoder, schedule: _Schedule, setup: Attributes) -> Iterator[Parameter]:
    """Every subchannel is kept, in counts where nothing calibrates it."""
    described = {it.whole("AMCN", it.index): it for it in setup.each("AMN")}
    taken = {parameter.name for parameter in decoder.parameters}
    for number in schedule.numbers.tolist():
        item = described.get(number) or setup.at(number)
        encoding = _FORMATS.get(item.word("AF"))
        own = [p for p in decoder.parameters if p.samples[0][0].word == number]
        if not own:
            name = item.text("AMN")
            name = name if name and name not in taken else f"subchannel_{number}"
            taken.add(name)
            own = [Parameter(name, ((Part(number),),))]
        yield from (replace(p, encoding=p.encoding or encoding) for p in own)
    yield from (p for p in decoder.parameters if p.samples[0][0].word not in schedule.numbers)
