"""MIL-STD-1553 messages and ARINC 429 words."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

import fusion_core as fc

from ...recorder.records import gather, groups
from .. import bits
from ..bits import Ints
from ..decoder import Decoder, Words
from ..parameters import Numbers, Parameter, Part
from .channel import Channel, Packets, within
from .clock import TICKS

_MESSAGE_HEADER = 7  # words: the stamp, block status, gap times and length
_TERMINAL_TO_TERMINAL = 0x0800
_ANY_ERROR = 0x1638
_BAD_WORDS = 0x0038  # a wrong count, sync type or encoding; after a mere time-out, data stand
_LABELS = bits.reverse(np.arange(256), 8)  # a label is sent from its most significant bit
_DATA_FIELD = Part(1, 11, 29)


def read_1553(channel: Channel, decoder: Decoder) -> Iterator[fc.Batch]:
    for packets in channel.chunks():
        words, starts, owner = _messages(packets, channel)
        head, first = _runs(words, starts, _MESSAGE_HEADER + 1), starts + _MESSAGE_HEADER
        time = packets.stamped(head[:, :4].view(np.uint8), owner)
        status, length = head[:, 4].copy(), head[:, 6] // 2
        command = head[:, 7].copy()
        columns = [
            fc.Column("command", command, kind="discrete", tag="identifier"),
            fc.Column("bus_b", status >> 13 & 1, kind="discrete", tag="identifier"),
            fc.Column("error", (status & _ANY_ERROR != 0).view(np.uint8), kind="discrete", tag=""),
        ]
        yield fc.Batch(channel.name, time, columns)

        # Data follow the command, and the status word if a terminal sends them. A transfer between
        # terminals has two commands, and counts as a message of each.
        relayed = (status & _TERMINAL_TO_TERMINAL != 0) & (length > 1)
        skip = np.where(relayed, 3, 1 + (command >> 10 & 1))
        messages = np.concatenate([np.arange(len(first)), np.flatnonzero(relayed)])
        commands = np.concatenate([command, words[first[relayed] + 1]])
        for key, members in groups(commands):
            terminal, direction, subaddress = key >> 11, key >> 10 & 1, key >> 5 & 31
            # In place of a word count there may be a mode code. Those from 16 up bring one word.
            size = key & 31 if subaddress in (0, 31) else key & 31 or 32
            count = size >> 4 if subaddress in (0, 31) else size
            rows = np.sort(messages[members], kind="stable")
            rows = rows[(length[rows] >= skip[rows] + count) & (status[rows] & _BAD_WORDS == 0)]
            if count and len(rows):
                name = f"{terminal:02}-{'RT'[direction]}-{subaddress:02}-{size:02}"
                message = Words(
                    f"{channel.name}.{name}",
                    time[rows],
                    _runs(words, first[rows] + skip[rows], count),
                    dict.fromkeys(range(1, count + 1), 16),
                    {"terminal": terminal, "direction": direction, "subaddress": subaddress},
                )
                yield from decoder.messages(message, message.raw())


def _messages(packets: Packets, channel: Channel) -> tuple[Ints, Ints, Ints]:
    """All the 16-bit words, where each message starts in them, and the packet that it lies in."""
    words = packets.records(2)[0].view("<u2")[:, 0]
    sizes = np.array([len(body) // 2 for body in packets.bodies])
    ends, is_start = sizes.cumsum(), np.zeros(len(words), bool)
    # Each message gives the place of the next, so all the packets are walked in step.
    at, end = ends - sizes, ends
    while (going := at + _MESSAGE_HEADER < end).any():
        at, end = at[going], end[going]
        length = words[at + 6] // 2
        following = np.where(length > 0, at + _MESSAGE_HEADER + length, end + 1)
        is_start[at] = following <= end
        at = following
    starts = np.flatnonzero(is_start)
    counts = np.diff(np.searchsorted(starts, ends), prepend=0)
    stated = np.array(packets.specs) & 0xFFFFFF
    channel.lost["malformed message(s)"] += int(np.maximum(stated - counts, 0).sum())
    return words, starts, np.repeat(np.arange(len(counts)), counts)


def _runs(words: Ints, starts: Ints, count: int) -> Ints:
    """A row of so many words from each start."""
    return (
        gather(words.view(np.uint8), 2 * starts, np.dtype(f"V{2 * count}"))
        .view("<u2")
        .reshape(-1, count)
    )


def read_429(channel: Channel, decoder: Decoder) -> Iterator[fc.Batch]:
    decoder.parameters = [_as_429(parameter) for parameter in decoder.parameters]
    for packets in channel.chunks():
        records, owner = packets.records(8)
        header, word = records.view("<u4").T
        # Each word gives the gap since the word before it, on whichever bus.
        gaps = np.cumsum(header & 0xFFFFF, dtype=np.int64)
        time = packets.time[owner] + (gaps - gaps[np.arange(len(gaps)) - within(owner)]) / TICKS
        sound = header >> 22 & 3 == 0
        channel.lost["word(s) with a parity or format error"] += int((~sound).sum())
        header, word, time = header[sound], word[sound], time[sound]
        data = (word << 3).view(np.int32) >> 13
        for key, rows in groups((header >> 24 << 8 | _LABELS[word & 0xFF]).astype(np.uint16)):
            bus, label, own = key >> 8, key & 0xFF, word[rows]
            stream = f"{channel.name}.{bus}.{label:03o}"
            address = {"bus": bus, "label": label, "sdi": None}
            raw = fc.Column("word", own, tag="identifier"), fc.Column("data", data[rows], tag="")
            message = Words(stream, time[rows], own[:, None], {1: 32}, address)
            yield from decoder.messages(message, raw, partial(_screen, own))


def _as_429(parameter: Parameter) -> Parameter:
    """With no bits given, it is the usual binary field."""
    if parameter.samples != ((Part(1),),):
        return parameter
    return replace(parameter, samples=((_DATA_FIELD,),), encoding=parameter.encoding or "signed")


def _screen(words: Ints, parameter: Parameter, values: Numbers) -> Numbers:
    """Masks words from another source, and those whose sign/status matrix (SSM) disowns them."""
    matrix = words >> 29 & 3
    if any((part.msb or 32) > 29 for part in parameter.samples[0]):
        signs = [1, 1, 1, 1]  # here those bits are data
    elif parameter.encoding == "bcd":
        signs = [1, 0, 0, -1]
    elif parameter.encoding == "signed":
        signs = [0, 0, 0, 1]
    else:  # normal is 0 in a word of discretes and 3 in a binary one, and this may be either
        signs = [int(parameter.calibration is None), 0, 0, 1]
    sign: fc.Floats = np.array([it or np.nan for it in signs])[matrix]
    if (sdi := dict(parameter.address).get("sdi")) is not None:
        sign[words >> 8 & 3 != sdi] = np.nan
    sign *= values
    return sign
