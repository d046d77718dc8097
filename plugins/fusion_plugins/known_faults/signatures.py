"""Which labelled events a new one resembles, by the direction in which the features moved."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

import fusion_core as fc

_CLOSE = 0.85  # the cosine between two cases of a fault that always looks the same
_LENIENCE = 0.55  # of the lowest cosine between a label's own cases, that a new one must reach


@dataclass(frozen=True)
class Signatures:
    """A direction does not depend on how severe the fault is."""

    cases: list[dict[str, Any]]
    scale: fc.Floats
    usual: fc.Floats
    directions: fc.Floats  # (case, feature)
    least: fc.Floats  # for each case, the cosine at which likeness falls to a half

    @staticmethod
    def of(onsets: Mapping[fc.Case, tuple[str, fc.Floats]], healthy: fc.Floats) -> Signatures:
        """Each case has its recording, and the features of its first steps."""
        scale = healthy.std(axis=0) + 1e-9
        usual = _sizes(healthy, scale)
        directions = np.array([_direction(rows, scale, usual) for _, rows in onsets.values()])
        labels, recordings = np.array([(case.label, it[0]) for case, it in onsets.items()]).T
        same = labels[:, None] == labels
        fellows = same & (recordings[:, None] != recordings)
        nearest = np.where(fellows, directions @ directions.T, -1).max(axis=1)
        # A fault that has looked different each time is allowed to look different again.
        loosest = np.where(same & fellows.any(axis=1), nearest, _CLOSE).min(axis=1)
        least = _LENIENCE * loosest.clip(0.1, _CLOSE)
        return Signatures([*map(asdict, onsets)], scale, usual, directions, least)

    def compared(self, features: fc.Floats) -> list[fc.Case]:
        cosines = (self.directions @ _direction(features, self.scale, self.usual)).clip(0, 1)
        return [
            replace(fc.Case(**case), likeness=float(np.interp(cosine, (0, least, 1), (0, 0.5, 1))))
            for case, cosine, least in zip(self.cases, cosines, self.least, strict=True)
        ]


def _sizes(features: fc.Floats, scale: fc.Floats) -> fc.Floats:
    """With and without the sign, because a stuck surface shows to either side."""
    compressed = np.arcsinh(features / scale)
    return np.concatenate([compressed.mean(axis=0), np.abs(compressed).mean(axis=0)])


def _direction(features: fc.Floats, scale: fc.Floats, usual: fc.Floats) -> fc.Floats:
    change = _sizes(features, scale) - usual
    # Squared, or in a wide log the noise of the other channels would drown the few that moved.
    change *= np.abs(change)
    return np.asarray(change / (np.linalg.norm(change) + 1e-12))
