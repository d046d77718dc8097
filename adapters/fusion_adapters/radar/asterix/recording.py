"""A file's records as rows, with an account of what could not be read."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from mmap import mmap

import numpy as np
import polars as pl

import fusion_core as fc

from .blocks import Block, Blocks, blocks_in
from .capture import Capture, is_capture
from .categories import decode
from .fields import Fields
from .network import datagrams

_RECORDS_AT_ONCE = 20_000


class Recording:
    def __init__(self, data: bytes | mmap, cat021_edition: str) -> None:
        self._data, self._edition = data, cat021_edition
        self.blocks = Blocks(cat021_edition)
        self._capture = Capture(data, self.blocks.damage) if is_capture(data[:12]) else None
        self._foreign_packets = 0
        self._frames: list[pl.DataFrame] = []
        self.records: Counter[int] = Counter()

    def read(self) -> Iterator[float]:
        """Decodes the file, and yields the share of it that is done."""
        held: defaultdict[int, tuple[Fields, list[tuple[int, float]]]]
        held = defaultdict(lambda: (Fields(), []))
        for number, (captured, (category, block, records)) in enumerate(self._blocks()):
            fields, arrivals = held[category]
            fields.add(block, records)
            arrivals += [(number, captured)] * len(records)
            if len(arrivals) >= _RECORDS_AT_ONCE:
                self._decode(category, *held.pop(category))
                yield min((self._capture or self.blocks).at / len(self._data), 1.0)
        for category, (fields, arrivals) in held.items():
            if arrivals:
                self._decode(category, fields, arrivals)

    def rows(self) -> pl.DataFrame:
        """The records in the file's order, with their `category` and when they were `captured`."""
        every = dict.fromkeys(("time", "track", "ends_track", "range", "azimuth"), pl.Float64)
        every |= dict.fromkeys(("latitude", "longitude"), pl.Float64)
        rows = pl.concat([*self._frames, pl.DataFrame(schema=every)], how="diagonal")
        return rows.sort("block", maintain_order=True).drop("block")

    def _blocks(self) -> Iterator[tuple[float, Block]]:
        if self._capture is None:
            yield from ((math.nan, block) for block in self.blocks.scan(self._data))
            return
        for datagram in datagrams(self._capture):
            if datagram and (payload := blocks_in(datagram[1], datagram[2])):
                yield from ((datagram[0], block) for block in self.blocks.scan(payload))
            else:
                self._foreign_packets += 1

    def _decode(self, category: int, fields: Fields, arrivals: list[tuple[int, float]]) -> None:
        block, captured = np.array(arrivals).T
        columns = {"block": block, "captured": captured, **decode(category, fields, self._edition)}
        frame = pl.DataFrame(columns, nan_to_null=True)
        self._frames.append(frame.with_columns(category=pl.lit(category)))
        self.records[category] += len(arrivals)

    def losses(self) -> Iterator[fc.Notice]:
        blocks, capture = self.blocks, self._capture
        if capture and capture.is_cut:
            yield fc.Notice(
                "the file is cut short: the rest of its final packet is lost.", lost="end"
            )
        elif capture and blocks.cut_bytes is not None:
            yield fc.Notice(
                "packets were cut short when they were captured: only whole records are kept.",
                lost="records",
            )
        elif blocks.cut_bytes is not None:
            yield fc.Notice(
                "the file is cut short: the rest of its final block is lost, "
                f"with {blocks.cut_bytes:,} bytes that hold no whole record.",
                lost="end",
            )
        yield from blocks.damage.notices()
        if blocks.skipped:
            categories = ", ".join(f"CAT{category:03}" for category in sorted(blocks.skipped))
            yield fc.Notice(f"{blocks.skipped.total():,} block(s) of {categories} were skipped.")
        if count := self._foreign_packets:
            yield fc.Notice(f"{count:,} packet(s) that are not ASTERIX over UDP were skipped.")
