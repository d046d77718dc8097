"""A second opinion: the network's last layers, taught the same lessons on a backbone's features."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import marking, network
from .backbone import Backbone
from .lessons import Course
from .network import Pictures

_SIDE = 112  # pixels: a whole number of the usual patches, and a quarter of the usual cost
_HEALTHY, _LESSONS = 32, 24  # frames, and batches, of each camera
_STEPS, _BATCH = 400, 32


@dataclass(frozen=True)
class Probe:
    backbone: Backbone
    usual: dict[str, Pictures]  # by camera, each cell's mean features
    scale: float
    weights: network.Weights

    @staticmethod
    def fitted(name: str | Path, courses: Mapping[str, Course], seed: int) -> Probe:
        backbone, random = Backbone.named(name), np.random.default_rng(seed)
        usual, features, marks = {}, [], []
        for camera, course in courses.items():
            usual[camera] = _cells(backbone, course.healthy[:_HEALTHY]).mean(axis=0)
            for frames, marked in (course.lesson(random) for _ in range(_LESSONS)):
                features.append(_cells(backbone, frames) - usual[camera])
                marks.append(marked)
        table, truth = np.concatenate(features), np.concatenate(marks)
        scale = float(table.std()) or 1.0

        def batches() -> Iterator[tuple[Pictures, Pictures]]:
            while True:
                rows = random.integers(len(table), size=_BATCH)
                # So few lessons would be learned by heart if half their features were not hidden.
                kept = 2 * (random.random((_BATCH, 1, 1, table.shape[-1])) < 0.5) / scale
                yield table[rows] * kept.astype(np.float32), truth[rows]

        shapes = network.head(table.shape[-1], 2)
        weights = network.train(shapes, batches(), marking.loss, _STEPS, 0.002, seed)
        return Probe(backbone, usual, scale, weights)

    @staticmethod
    def unpacked(packed: dict[str, Any]) -> Probe:
        backbone = Backbone.unpacked(packed["backbone"])
        return Probe(backbone, packed["usual"], packed["scale"], packed["weights"])

    def packed(self) -> dict[str, Any]:
        return vars(self) | {"backbone": self.backbone.packed()}

    def logits(self, camera: str, frames: NDArray[np.uint8]) -> Pictures:
        cells = (_cells(self.backbone, batch) for batch in network.in_batches(frames))
        features = ((each - self.usual[camera]) / self.scale for each in cells)
        return network.logits(self.weights, features)


def _cells(backbone: Backbone, frames: NDArray[np.uint8]) -> Pictures:
    return np.array([backbone.cells(frame, _SIDE) for frame in frames])
