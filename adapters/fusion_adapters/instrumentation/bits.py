"""Words and sync patterns at any bit of a run of bytes."""

from functools import cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..recorder.records import Bytes

Ints = NDArray[Any]  # of any integer type

WIDEST_WORD = 57  # at any bit offset, this many bits lie within eight bytes
_SEARCH_BLOCK = 2**18


def take(rows: Bytes, starts: Ints, widths: Ints | int, *, msb_first: bool) -> Ints:
    """From each row, the words that begin at the given bits."""
    first, skip = np.divmod(starts, 8)
    size = next(n for n in (1, 2, 4, 8) if 8 * n >= np.max(skip + widths, initial=0))
    count, length = rows.shape
    padded = np.zeros((count, length + size), np.uint8)
    padded[:, :length] = rows
    order = ">" if msb_first else "<"
    windows = np.ndarray((count, length), f"{order}u{size}", padded, strides=(length + size, 1))
    words = windows[:, first].astype(f"u{size}", copy=False)
    spare = 8 * size - np.asarray(widths)
    if spare.any():
        words <<= (skip if msb_first else spare - skip).astype(words.dtype)
        words >>= spare.astype(words.dtype)
    return words


def cut(stream: Bytes, starts: Ints, length: int, *, msb_first: bool) -> Bytes:
    """A row for each start, in ascending order, that begins with the `length` bits found there."""
    first, size = starts // 8, length // 8 + 2
    if not len(first):
        return np.empty((0, size - 1), np.uint8)
    span = np.pad(stream[first[0] : first[-1] + size], (0, size))
    rows = sliding_window_view(span, size)[first - first[0]]
    skip = (starts % 8).astype(np.uint8)[:, None]
    this, following = rows[:, :-1], rows[:, 1:]
    shifted: Bytes = (
        this << skip | following >> 8 - skip if msb_first else this >> skip | following << 8 - skip
    )
    return shifted


def reverse(values: Ints, width: int) -> Ints:
    """Each value with its `width` bits in the opposite order."""
    flipped = np.zeros_like(values)
    for bit in range(width):
        flipped |= (values >> bit & 1) << width - 1 - bit
    return flipped


def find(
    stream: Bytes, patterns: tuple[int, ...], width: int, *, msb_first: bool
) -> tuple[Ints, Ints]:
    """Each bit at which one of the patterns begins, and which of them it is."""
    openings = _openings(patterns, width, msb_first)
    found = [np.empty((2, 0), np.int64)]
    for at in range(0, len(stream) - 1, _SEARCH_BLOCK):
        block = np.ascontiguousarray(stream[at : at + _SEARCH_BLOCK + 8])
        count = min(_SEARCH_BLOCK, len(block) - 1)
        flags = openings.take(np.ndarray(count, ">u2" if msb_first else "<u2", block, strides=(1,)))
        hopeful = np.flatnonzero(flags != 0)
        byte, skip = np.divmod(np.flatnonzero(np.unpackbits(flags[hopeful]).view(bool)), 8)
        starts = hopeful[byte] * 8 + skip
        starts = starts[starts + width <= 8 * len(block)]
        words = take(block[None], starts, width, msb_first=msb_first)[0]
        hit, which = np.nonzero(words[:, None] == np.array(patterns))
        found.append(np.stack([starts[hit] + 8 * at, which]))
    starts, which = np.concatenate(found, axis=1)
    return starts, which


@cache
def _openings(patterns: tuple[int, ...], width: int, msb_first: bool) -> Bytes:
    """For each pair of bytes, a flag for each bit of the first at which a pattern may begin."""
    flags = np.zeros(2**16, np.uint8)
    for skip in range(8):
        seen = min(width, 16 - skip)
        for pattern in patterns:
            if msb_first:
                flags.reshape(2**skip, 2**seen, -1)[:, pattern >> width - seen] |= 128 >> skip
            else:
                flags.reshape(-1, 2**seen, 2**skip)[:, pattern % 2**seen] |= 128 >> skip
    return flags
