"""What a camera usually sees, so that the network is shown what differs from it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .network import Pictures

_LOG = np.log(np.arange(256, dtype=np.float32) + 12)  # the offset tames noise in the shadows
_NOISE = 0.05


@dataclass(frozen=True)
class UsualView:
    """In log brightness, where exposure and white balance are one offset for each colour."""

    mean: Pictures  # (SIZE, SIZE, 3)
    spread: Pictures  # (SIZE, SIZE, 1): small on the airframe, large where scenery passes

    @staticmethod
    def of(images: NDArray[np.uint8]) -> UsualView:
        logs = _LOG[images]
        view = UsualView(logs.mean(axis=0), np.ones((*logs.shape[1:3], 1), np.float32))
        # Steady pixels fix the exposure, and a fixed exposure shows which pixels are steady.
        for _ in range(4):
            levelled = logs - view._exposure(logs)
            variance = levelled.var(axis=0).mean(axis=-1, keepdims=True)
            view = UsualView(levelled.mean(axis=0), np.sqrt(variance + _NOISE**2))
        return view

    @property
    def steadiness(self) -> Pictures:
        """A weight for each pixel; they add up to 1."""
        weights = self.spread[..., 0] ** -4
        return np.asarray(weights / weights.sum(), np.float32)

    def departures(self, images: NDArray[np.uint8]) -> Pictures:
        logs = _LOG[images]
        logs -= self._exposure(logs)
        logs -= self.mean
        logs /= 2 * self.spread
        return logs.clip(-4, 4, out=logs)

    def _exposure(self, logs: Pictures) -> Pictures:
        weights = self.steadiness.reshape(1, -1)
        offset = weights @ logs.reshape(len(logs), weights.size, 3) - weights @ self.mean.reshape(
            -1, 3
        )
        return np.asarray(offset[:, None], np.float32)
