"""Finding ARINC 717 subframes, however their 12-bit words were written to the file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress, product

import numpy as np

import fusion_core as fc

from ..recorder.records import Bytes, Losses
from . import bits
from .bits import Ints
from .decoder import Subframes
from .sync import Syncs

WIDTH = 12
_SYNC = (0x247, 0x5B8, 0xA47, 0xDB8)
_RATES = (32, 64, 128, 256, 512, 1024, 2048, 4096)
_MIRROR = bits.reverse(np.arange(256, dtype=np.uint8), 8)
_BLOCK = 2**20
_EITHER = (False, True)


@dataclass(frozen=True)
class Layout:
    msb_first: bool
    mirrored: bool  # the bytes were filled from the other end than the words
    slot: int  # the bits that a word takes up: 16 when aligned, 12 when packed
    rate: int  # words a second

    @property
    def length(self) -> int:
        return self.slot * self.rate


def find_layout(content: Bytes) -> Layout | None:
    """The first under which the four sync words follow each other a subframe apart."""
    sizes = list(product(_RATES, (16, WIDTH)))
    lengths = np.prod(sizes, axis=1, keepdims=True)
    for at, mirrored, msb_first in product(range(0, len(content), _BLOCK), _EITHER, _EITHER):
        block = content[at : at + _BLOCK + 2**16]
        syncs = _syncs(_MIRROR[block] if mirrored else block, msb_first)
        followed = syncs.recur(lengths, 1)
        found = np.asarray(followed.any(axis=1))
        for (rate, slot), run in compress(zip(sizes, followed, strict=True), found):
            layout = Layout(msb_first, mirrored, slot, rate)
            if (run & syncs.recur(layout.length, 2) & syncs.recur(layout.length, 3)).any():
                return layout
    return None


def read_subframes(content: Bytes, layout: Layout) -> tuple[Subframes, list[fc.Notice]]:
    """The whole subframes, and what was lost."""
    stream = _MIRROR[content] if layout.mirrored else content
    end = 8 * len(content) + layout.slot - WIDTH  # the last word needs no padding after it
    syncs = _syncs(stream, layout.msb_first)
    whole = syncs.whole_frames(layout.length, end, layout.slot)
    starts, phases = syncs.starts[whole], syncs.phases[whole]
    places = np.arange(layout.rate)
    words = np.empty((len(starts), layout.rate), np.uint16)
    step = 8 * _BLOCK // layout.length
    for at in range(0, len(starts), step):
        rows = bits.cut(stream, starts[at : at + step], layout.length, msb_first=layout.msb_first)
        words[at : at + step] = bits.take(
            rows, places * layout.slot, WIDTH, msb_first=layout.msb_first
        )
    # The sync words give the time across a gap to a multiple of 4 s, and its bytes give the rest.
    turn = (np.diff(phases) - 1) % 4 + 1
    seconds = turn + 4 * np.maximum(0, np.round((np.diff(starts) / layout.length - turn) / 4))
    subframes = Subframes(
        "",
        np.concatenate([[0.0], np.cumsum(seconds)]),
        words,
        dict.fromkeys(range(1, layout.rate + 1), WIDTH),
        number=phases + 1,
        cycle=len(_SYNC),
        period=1.0,
        delays=places / layout.rate,
    )
    return subframes, list(_losses(starts, subframes, layout.length, end))


def _syncs(stream: Bytes, msb_first: bool) -> Syncs:
    return Syncs(*bits.find(stream, _SYNC, WIDTH, msb_first=msb_first), len(_SYNC))


def _losses(starts: Ints, subframes: Subframes, length: int, end: int) -> Iterator[fc.Notice]:
    if before := starts[0] // 8:
        yield fc.Notice(f"the first {before:,} bytes hold no whole subframe.")
    skipped = np.diff(starts) - length
    if len(gaps := np.flatnonzero((skipped > 0) | (np.diff(subframes.time) > 1))):
        yield fc.Notice(
            f"sync is lost in {len(gaps):,} place(s), first after {subframes.time[gaps[0]] + 1:g} "
            f"s: {skipped.sum() // 8:,} bytes were skipped, and the time across them is estimated.",
            lost="records",
        )
    if after := (end - starts[-1] - length) // 8:
        yield from Losses(cut_bytes=int(after)).notices("subframe")
