"""EUROCONTROL's ASTERIX category 048 (monoradar target reports), as raw data blocks."""

import math
import mmap
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import fusion_core as fc

from . import cat048
from .asterix_blocks import Blocks, starts_with_blocks
from .asterix_targets import UNTRACKED, Targets
from .cat048 import DAY, Plot

_PLOTS_IN_MEMORY = 200_000


class Asterix(fc.Adapter):
    """Radar plots as ASTERIX CAT048, one stream a target."""

    name = "asterix"
    kind = "radar"
    suffixes = (".ast", ".asterix")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return starts_with_blocks(head)

    def read(self, path: Path) -> Iterator[fc.Reading]:
        if not path.stat().st_size:
            raise fc.InputError(path, "the file is empty.")
        tally = _Tally()
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            blocks = Blocks(data)
            plots = tally.count(map(cat048.as_plot, blocks))
            yield from _batches(_on_one_clock(plots), blocks)
        if not tally.plots:
            others = f", only blocks of {_categories(blocks)}" if blocks.skipped else ""
            raise fc.InputError(path, f"it holds no whole ASTERIX CAT048 record{others}.")
        if tally.untimed == tally.plots:
            raise fc.InputError(path, "none of its plots has a time of day (item I048/140).")
        yield from map(fc.Notice, _notices(tally, blocks))
        metadata = {
            "plots": tally.plots,
            "addresses": len(tally.addresses - {""}),
            "sensors": sorted(tally.sensors - {""}),
            "skipped_blocks": {f"CAT{c:03}": n for c, n in sorted(blocks.skipped.items())},
        }
        yield fc.SourceFacts(time_of_day=True, metadata=metadata)


@dataclass
class _Tally:
    plots: int = 0
    untimed: int = 0
    untracked: int = 0
    addresses: set[str] = field(default_factory=set)
    sensors: set[str] = field(default_factory=set)

    def count(self, plots: Iterable[Plot]) -> Iterator[Plot]:
        for plot in plots:
            self.plots += 1
            self.untimed += math.isnan(plot.time)
            self.untracked += plot.track is None and not plot.address
            self.addresses.add(plot.address)
            self.sensors.add(plot.sensor)
            yield plot


def _on_one_clock(plots: Iterable[Plot]) -> Iterator[Plot]:
    """Time runs on past midnight, and a plot with no time borrows its neighbour's."""
    now = math.nan
    waiting: list[Plot] = []
    for plot in plots:
        if math.isnan(now):
            now = plot.time
        elif not math.isnan(plot.time):
            # The nearest day, so that a late plot from before midnight stays there.
            now = plot.time + DAY * round((now - plot.time) / DAY)
        waiting.append(plot)
        if not math.isnan(now):
            yield from (p if p.time == now else p._replace(time=now) for p in waiting)
            waiting.clear()


def _batches(plots: Iterable[Plot], blocks: Blocks) -> Iterator[fc.Batch]:
    targets = Targets()
    held: defaultdict[str, list[Plot]] = defaultdict(list)
    begun: set[str] = set()

    def release() -> Iterator[fc.Batch]:
        for stream, its_plots in held.items():
            columns = list(cat048.columns(its_plots, one_target=not stream.startswith(UNTRACKED)))
            # A stream that comes in several batches may yet fill a channel that is empty so far.
            if stream not in begun:
                columns = list(filter(cat048.has_samples, columns)) or columns[:1]
            time = np.array([plot.time for plot in its_plots])
            yield fc.Batch(stream, time, columns, progress=blocks.progress)
        held.clear()

    for count, plot in enumerate(plots, start=1):
        held[targets.stream_of(plot)].append(plot)
        if count % _PLOTS_IN_MEMORY == 0:
            begun.update(held)
            yield from release()
    yield from release()


def _notices(tally: _Tally, blocks: Blocks) -> Iterator[str]:
    if blocks.cut_bytes is not None:
        yield (
            "the file is cut short: the rest of its final block is lost, "
            f"with {blocks.cut_bytes:,} bytes that hold no whole record."
        )
    if blocks.damaged_places:
        yield (
            f"the file is damaged in {blocks.damaged_places:,} place(s): "
            f"{blocks.damaged_bytes:,} bytes were skipped."
        )
    if blocks.skipped:
        yield f"{blocks.skipped.total():,} block(s) of {_categories(blocks)} were skipped."
    if tally.untimed:
        yield f"{tally.untimed:,} plot(s) have no time of day and were given a neighbour's."
    if tally.untracked:
        yield (
            f"{tally.untracked:,} plot(s) have neither a track number nor an address. "
            f"They are kept in the stream {UNTRACKED!r}, which may mix aircraft."
        )


def _categories(blocks: Blocks) -> str:
    return ", ".join(f"CAT{category:03}" for category in sorted(blocks.skipped))
