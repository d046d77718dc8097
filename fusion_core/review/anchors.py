"""Flight time changes with a clock or the reference. An anchor ties it to one source's own time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ..digests import joint_digest

_NUMBER = r"[-+]?\d{1,30}(?:\.\d+)?(?:e[-+]?\d\d?)?"
_WRITTEN = re.compile(rf"(.*) \[(\w+)\] origin ({_NUMBER}) s drift ({_NUMBER}) ppm", re.DOTALL)


@dataclass(frozen=True)
class Anchor:
    source: str
    files: str  # a digest of them, which outlives the source's name
    origin: float
    drift_ppm: float

    def __str__(self) -> str:
        """One cell of text, because a spreadsheet would round the numbers."""
        return f"{self.source} [{self.files}] origin {self.origin} s drift {self.drift_ppm} ppm"

    @staticmethod
    def parse(cell: str) -> Anchor | None:
        found = _WRITTEN.fullmatch(cell)
        if not found or float(found[4]) <= -1e6:  # no clock stands still
            return None
        return Anchor(found[1], found[2], float(found[3]), float(found[4]))

    @staticmethod
    def of(source: Mapping[str, Any]) -> Anchor:
        """From an entry of `sources` in verdict.json or `Flight.info`."""
        digest = joint_digest(file["sha256"] for file in source["files"])[:12]
        clock = source["clock"]
        return Anchor(source["name"], digest, float(clock["origin"]), float(clock["drift_ppm"]))

    def among(self, sources: Iterable[Mapping[str, Any]]) -> Anchor | None:
        """The same source's anchor as things are now."""
        anchors = [Anchor.of(source) for source in sources]
        alike = [anchor for anchor in anchors if anchor.files == self.files]
        if len(alike) == 1:
            return alike[0]
        return next((anchor for anchor in anchors if anchor.source == self.source), None)

    def move(self, time: float, to: Anchor) -> float:
        """The flight time, under the later anchor, of the same moment."""
        elapsed = self.origin - to.origin + time / (1 + self.drift_ppm * 1e-6)
        return round(elapsed * (1 + to.drift_ppm * 1e-6), 6)


def reference_of(sources: Iterable[Mapping[str, Any]]) -> Anchor:
    return next(Anchor.of(s) for s in sources if s["clock"]["method"] == "reference")
