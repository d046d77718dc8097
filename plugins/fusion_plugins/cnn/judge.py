"""What a fitted detector makes of one camera's frames."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

import fusion_core as fc

from ..soundness import require
from . import naming, network
from .footage import live_frames
from .network import SIZE, Pictures
from .probe import Probe
from .usual_view import PLANES, UsualView

Look = tuple[float, Mapping[str, float]]  # a frame's log odds, and each label's support

_REMEMBERED = 64  # frames


@dataclass(frozen=True)
class Judge:
    name: str  # of the camera
    view: UsualView
    weights: network.Weights
    specimens: Mapping[str, Pictures]  # by label
    probe: Probe | None
    # By the hash of each picture and its time: a watch shows the same few again at every step.
    _latest: list[tuple[int, Look]] = field(default_factory=list)

    def __post_init__(self) -> None:
        found = {name: np.shape(values) for name, values in self.weights.items()}
        designs = (design(2, n) for design in (network.sliding, network.paper) for n in (3, PLANES))
        require(any(found == network.with_biases(each) for each in designs), "cnn's layers are odd")
        view = np.shape(self.view.mean), np.shape(self.view.spread)
        require(view == ((SIZE, SIZE, 3), (SIZE, SIZE, 1)), "cnn's usual view is no picture")

    def frames(self, camera: fc.Camera, first_step: int) -> tuple[fc.Floats, dict[str, fc.Floats]]:
        """For each frame, the log odds of a fault in any cell, and each label's support."""
        odds = np.full(len(camera.time), np.nan)
        support = {label: np.zeros(len(odds)) for label in self.specimens}
        live = live_frames(camera, first_step)
        keys = {n: hash((camera.time[n], camera.images[n].tobytes())) for n in live}
        known = dict(self._latest)
        if new := [frame for frame, key in keys.items() if key not in known]:
            known |= zip(map(keys.__getitem__, new), self._looks(camera.images[new]), strict=True)
        for frame, key in keys.items():
            odds[frame], named = known[key]
            for label, value in named.items():
                support[label][frame] = value
        self._latest[:] = [(key, known[key]) for key in [*keys.values()][-_REMEMBERED:]]
        return odds, support

    def _looks(self, images: NDArray[np.uint8]) -> Iterator[Look]:
        for image, odds in zip(images, logsumexp(self.cells(images), axis=(1, 2)), strict=True):
            if odds > 0 and self.specimens:
                (departures,) = self.view.departures(network.shrink([image]))
                yield odds, naming.support(departures, self.specimens)
            else:
                yield odds, {}

    def cells(self, images: NDArray[np.uint8]) -> Pictures:
        """(frame, row, column): the log odds of a fault."""
        frames = network.shrink(images)
        planes = self.weights["first"].shape[1]  # older models were shown no shading
        shown = (self.view.shown(batch)[..., :planes] for batch in network.in_batches(frames))
        odds = _odds(network.logits(self.weights, shown))
        if self.probe is None:
            return odds
        second = _odds(self.probe.logits(self.name, frames))
        second = np.array([cv2.resize(cells, odds.shape[1:]) for cells in second])
        return np.asarray((odds + second) / 2, np.float32)


def _odds(logits: Pictures) -> Pictures:
    return logits[:, 1] - logits[:, 0]
