"""Finding PCM minor frames in packets: packed, unpacked or as an unbroken stream of bits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

import fusion_core as fc

from ...recorder.records import Bytes
from .. import bits
from ..bits import Ints
from ..sync import Syncs
from .channel import Channel, Packets, within
from .tmats import SLOWEST_RATE, Attributes, Unreadable

_UNPACKED, _THROUGHPUT, _ALIGNED_32, _STAMPED = 1 << 18, 1 << 20, 1 << 21, 1 << 30
_STAMP = 8
_BAD_SYNC = "frame(s) out of sync"

Frames = tuple[fc.Floats, Ints]  # each frame's time, and its words after the sync pattern


@dataclass(frozen=True)
class Format:
    sync: str  # of 0 and 1
    widths: Ints  # of the words after it
    length: int  # bits, in all
    rate: float  # bits a second

    @classmethod
    def of(cls, group: Attributes) -> "Format":
        sync = group.text("MF5")
        if set(sync) != {"0", "1"} or not 8 <= len(sync) <= 64:
            raise Unreadable("the setup record gives it no frame sync pattern")
        sizes = range(1, bits.WIDEST_WORD + 1)
        common, length = group.whole("F1", within=sizes), group.whole("MF2")
        widths = np.full(group.whole("MF1", within=range(2, 2**16)) - 1, common)
        for word in group.each("MFW1"):
            number = word.whole("MFW1", within=range(len(widths) + 1))
            widths[number - 1 : number] = word.whole("MFW2", within=sizes)
        if len(sync) + widths.sum() != length:
            # Writers differ on how many words the sync pattern counts for, but not on the length.
            count, spare = divmod(length - len(sync), common)
            if spare or count < 1 or group.each("MFW1"):
                raise Unreadable("the words in its setup record do not add up to a frame")
            widths = np.full(count, common)
        if (rate := group.real("D2")) < SLOWEST_RATE:
            raise Unreadable("the setup record gives it no bit rate")
        return cls(sync, widths, length, rate)

    @property
    def starts(self) -> Ints:
        return np.cumsum([len(self.sync), *self.widths[:-1]])


@dataclass(frozen=True)
class _Storage:
    """How a frame lies in a packet."""

    swap: int  # bytes are in reverse order in groups of this many
    sync: list[str]  # its pieces
    starts: Ints  # of those pieces, then of the words
    size: int  # bytes

    def read(self, packets: Packets, header: int, form: Format) -> tuple[Bytes, Ints, Ints, Ints]:
        records, owner = packets.records(header + self.size)
        pieces = np.array([len(piece) for piece in self.sync])
        widths = np.concatenate([pieces, form.widths])
        words = bits.take(
            _swapped(records[:, header:], self.swap), self.starts, widths, msb_first=True
        )
        wrong = words[:, : len(pieces)] ^ np.array([int(p, 2) for p in self.sync], words.dtype)
        # Frame synchronisers also let a bit or two of a long pattern be wrong.
        in_sync = np.bitwise_count(wrong).sum(axis=1) <= len(form.sync) // 16
        return records[:, :_STAMP], owner, words[:, len(pieces) :], in_sync


def read_frames(channel: Channel, form: Format) -> Iterator[Frames]:
    stream, storage = _BitStream(form), None
    for packets in channel.chunks():
        spec = packets.specs[0]
        unit = 4 if spec & _ALIGNED_32 else 2
        if spec & _THROUGHPUT:
            yield from stream.feed(packets, unit)
            channel.lost[_BAD_SYNC] = stream.lost
            continue
        header = _STAMP + unit if spec & _STAMPED else 0
        for candidate in [storage] if storage else _storages(form, unit, bool(spec & _UNPACKED)):
            stamps, owner, words, in_sync = candidate.read(packets, header, form)
            if in_sync.sum() > len(in_sync) / 2:
                storage = candidate
                break
        if not storage:
            in_sync[:] = False
        channel.lost[_BAD_SYNC] += int((~in_sync).sum())
        if header:
            time = packets.stamped(stamps, owner)
        else:
            time = packets.time[owner] + within(owner) * form.length / form.rate
        if in_sync.any():
            yield (time, words) if in_sync.all() else (time[in_sync], words[in_sync])


def _storages(form: Format, unit: int, unpacked: bool) -> Iterator[_Storage]:
    """Recorders differ in byte order and in 32-bit padding, and only the sync pattern tells."""
    for slot, swap in product(dict.fromkeys([16, 8 * unit]), dict.fromkeys([unit, 2, 1])):
        count = -(-len(form.sync) // slot)
        edges = [len(form.sync) * n // count for n in range(count + 1)]  # the later are longer
        sync = [form.sync[a:b] for a, b in pairwise(edges)]
        widths = np.concatenate([np.diff(edges), form.widths])
        ends = np.cumsum(-(-widths // slot) * slot if unpacked else widths)
        yield _Storage(swap, sync, ends - widths, -(-int(ends[-1]) // (8 * unit)) * unit)


def _swapped(rows: Bytes, group: int) -> Bytes:
    return np.ascontiguousarray(rows).view(f"u{group}").byteswap().view(np.uint8)


class _BitStream:
    """Throughput mode, in which frames begin at any bit and run on from packet to packet."""

    def __init__(self, form: Format) -> None:
        self._form = form
        self._swap = 0  # not known until frames are found
        self._held = np.empty(0, np.uint8)
        self._anchors = np.empty((2, 0))  # where in the held bits each packet begins, and when
        self._done = self._seen = self._found = 0

    @property
    def lost(self) -> int:
        """Not counting the pieces of a frame at either end."""
        return max(self._seen // self._form.length - self._found - 1, 0)

    def feed(self, packets: Packets, unit: int) -> Iterable[Frames]:
        form, sizes = self._form, np.array([len(body) // unit * unit for body in packets.bodies])
        begins = 8 * (len(self._held) + np.cumsum(sizes) - sizes)
        anchors = np.hstack([self._anchors, [begins, packets.time]])
        held = np.concatenate([self._held, packets.records(unit)[0].ravel()])
        end = 8 * len(held)
        for swap in [self._swap] if self._swap else dict.fromkeys([unit, 2, 1]):
            stream = _swapped(held[: len(held) // swap * swap], swap)
            if len(starts := self._frame_starts(stream)):
                self._swap = swap
                break
        # A frame is judged by the two on either side, so the last few wait for more packets.
        settled = end if packets.last else max(end - 3 * form.length - 64, self._done)
        starts = starts[(starts >= self._done) & (starts < settled)]
        self._seen += settled - self._done
        self._found += len(starts)
        dropped = max(settled - 3 * form.length, 0) // 32 * 32
        self._held, self._done = held[dropped // 8 :], settled - dropped
        self._anchors = anchors[:, np.searchsorted(anchors[0], dropped, "right") - 1 :] - [
            [dropped],
            [0],
        ]
        if not len(starts):
            return []
        begin, time = anchors[:, np.searchsorted(anchors[0], starts, "right") - 1]
        rows = bits.cut(stream, starts, form.length, msb_first=True)
        words = bits.take(rows, form.starts, form.widths, msb_first=True)
        return [(time + (starts - begin) / form.rate, words)]

    def _frame_starts(self, stream: Bytes) -> Ints:
        pattern = self._form.sync[:32]
        syncs = Syncs(*bits.find(stream, (int(pattern, 2),), len(pattern), msb_first=True), 1)
        return syncs.starts[syncs.whole_frames(self._form.length, 8 * len(stream), len(pattern))]
