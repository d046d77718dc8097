"""One source while its files are being read. A file may hold several."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..clock.sharing import FileClock
from ..errors import InputError
from ..plugin.adapter import SourceFacts, SourceKind
from ..plugin.samples import Floats
from ..store.writers import FootageWriter, StreamWriter
from .motion import MotionMeter


@dataclass
class Part:
    name: str
    kind: SourceKind
    group: str = ""
    streams: dict[str, StreamWriter] = field(default_factory=dict)
    footage: FootageWriter | None = None
    meter: MotionMeter = field(default_factory=MotionMeter)
    facts: list[SourceFacts] = field(default_factory=list)
    reached: dict[str, tuple[Path, float]] = field(default_factory=dict)
    clocks: dict[Path, FileClock] = field(default_factory=dict)
    losses: dict[str, str] = field(default_factory=dict)

    def clock(self, file: Path) -> FileClock:
        return self.clocks.setdefault(file, FileClock(file))

    def stamps(self) -> Iterator[Floats]:
        """Those of its frames and of every stream, once they are finished."""
        for writer in filter(None, (self.footage, *self.streams.values())):
            yield from writer.stamps()

    def follow(self, stream: str, file: Path, time: Any) -> None:
        """A later file may continue a stream, but two recordings must not be shuffled together."""
        earlier, end = self.reached.get(stream, (file, -np.inf))
        if earlier != file and time[0] < end:
            raise InputError(
                file,
                f"overlaps {earlier.name} in time, so the two cannot be one source. "
                "Give each its own source in flight.toml.",
            )
        self.reached[stream] = file, time[-1]
        self.clock(file).cover(time)

    def merged_facts(self) -> SourceFacts:
        merged = SourceFacts()
        for facts in self.facts:
            merged = replace(
                merged,
                kind=merged.kind or facts.kind,
                began=facts.began if merged.began is None else merged.began,
                ended=merged.ended if facts.ended is None else facts.ended,
                utc=facts.utc if merged.utc is None else merged.utc,
                time_of_day=merged.time_of_day or facts.time_of_day,
                metadata={**merged.metadata, **facts.metadata},
            )
        return merged
