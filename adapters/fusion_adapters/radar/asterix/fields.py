"""Reads one field from many records at once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

import fusion_core as fc

from .layouts import Found

_SIX_BIT = " ABCDEFGHIJKLMNOPQRSTUVWXYZ" + " " * 21 + "0123456789" + " " * 6
_LONGEST_ITEM = 8


class Fields:
    """Gathers the records of one category. A number is NaN where its item is absent."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._records: list[Found] = []
        self._block_starts: list[int] = []
        self._starts: dict[str, NDArray[np.int64]] = {}

    def add(self, block: bytes, records: list[Found]) -> None:
        self._block_starts += [len(self._data)] * len(records)
        self._records += records
        self._data += block

    def unsigned(self, item: str, bits: int, skip: int = 0) -> fc.Floats:
        """The number in these bits of the item, after skipping some."""
        if not self._starts:
            self._data += bytes(_LONGEST_ITEM)
            self._starts[""] = np.array(self._block_starts, np.int64)
        if item not in self._starts:
            self._starts[item] = np.array([found.get(item, 0) for found in self._records], np.int64)
        within = self._starts[item]
        words = np.ndarray(len(self._data) - 7, ">u8", self._data, strides=(1,))
        word = words[self._starts[""] + within] << np.uint64(skip) >> np.uint64(64 - bits)
        return np.where(within > 0, word, np.nan)

    def signed(self, item: str, bits: int, skip: int = 0) -> fc.Floats:
        value = self.unsigned(item, bits, skip)
        return np.where(value >= 2 ** (bits - 1), value - 2**bits, value)

    def extension_bit(self, item: str, bit: int) -> fc.Floats:
        """A bit of an extended item's second byte, or 0 if it has none."""
        return self.unsigned(item, 1, 7) * self.unsigned(item, 1, 8 + bit)

    def address(self, item: str) -> pl.Series:
        value = self.unsigned(item, 24)
        return _spelled(np.where(value == 0, np.nan, value), "0123456789ABCDEF", 6)

    def mode_3a(self, item: str) -> pl.Series:
        return _spelled(self.unsigned(item, 12, 4), "01234567", 4)

    def callsign(self, item: str, skip: int = 0) -> pl.Series:
        return _spelled(self.unsigned(item, 48, skip), _SIX_BIT, 8)


def first_of(*choices: fc.Floats) -> fc.Floats:
    """For each record, the first choice that it has."""
    chosen = choices[0]
    for choice in choices[1:]:
        chosen = np.where(np.isnan(chosen), choice, chosen)
    return chosen


def _spelled(values: fc.Floats, digits: str, length: int) -> pl.Series:
    codes, which = np.unique(values, return_inverse=True)
    places = float(len(digits)) ** np.arange(length)[::-1]
    indices = (np.nan_to_num(codes)[:, None] // places % len(digits)).astype(int)
    words = np.array(list(digits))[indices].view(f"U{length}")[:, 0].tolist()
    known = [None if np.isnan(c) else w.strip() or None for c, w in zip(codes, words, strict=True)]
    return pl.Series(known, dtype=pl.String).gather(which)
