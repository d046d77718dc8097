"""What the comparisons of two sources share."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

import fusion_core as fc


class Disagreement(fc.Detector, fc.Monitor):
    """It learns within the flight, so beyond some score it needs no baseline."""

    symptom: ClassVar[str]
    unpaired: ClassVar[str]  # why a baseline may have nothing to compare
    beyond_doubt: ClassVar[float]
    level: ClassVar[Literal["review", "anomalous"]]

    def fit(self, baseline: fc.Baseline) -> None:
        if not any(np.isfinite(self.score(block).total).any() for block in baseline):
            raise fc.NothingToLearn(self.unpaired)

    def check(self, block: fc.Block) -> Iterator[fc.Breach]:
        if (scores := self.score(block)).names:
            severity = scores.total / self.beyond_doubt
            yield fc.Breach(self.symptom, scores.names, severity, self.level)
