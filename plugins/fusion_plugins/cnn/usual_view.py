"""What a camera usually sees, so that the network is shown what differs from it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .network import SIZE, Pictures

# (picture, colour, pixel): numpy is several times slower when the colours come last.
Planes = NDArray[np.float32]

PLANES = 4
BLACK = 12  # added before taking logs, to tame noise in the shadows
_LOG = np.log(np.arange(256, dtype=np.float32) + BLACK)
_NOISE = 0.05
_DARKEST = 20
_REFITS = 3
_FRAMES = 400  # are enough to tell the airframe from scenery
_WAVES = 4  # half waves of light across the frame; more would hide smoke


@dataclass(frozen=True)
class UsualView:
    """In log brightness, where exposure and white balance are one offset for each colour."""

    mean: Pictures  # (SIZE, SIZE, 3)
    spread: Pictures  # (SIZE, SIZE, 1): small on the airframe, large where scenery passes
    plain: bool = True  # only exposure is taken out and scenery stays, as in version 1

    @staticmethod
    def of(images: NDArray[np.uint8]) -> UsualView:
        images = images[:_FRAMES]
        # Black bars around a picture are steadier than any airframe, and must not pass for one.
        bars = 10 * (images.max(axis=(0, 3))[..., None] < _DARKEST).astype(np.float32)
        view = UsualView(_LOG[images].mean(axis=0), 1 + bars)
        # Steady pixels fix the exposure, and a fixed exposure shows which pixels are steady.
        for _ in range(4):
            changes = view.changes(images)
            variance = changes.var(axis=0).mean(axis=-1, keepdims=True)
            spread = np.sqrt(variance + _NOISE**2) + bars
            view = UsualView(view.mean + changes.mean(axis=0), spread)
        return UsualView(view.mean, view.spread, plain=False)

    def packed(self) -> dict[str, Any]:
        return {"mean": self.mean, "spread": self.spread, "plain": self.plain}

    @cached_property
    def steadiness(self) -> Pictures:
        """A weight for each pixel; they add up to 1."""
        weights = self.spread[..., 0] ** -4
        return np.asarray(weights / weights.sum(), np.float32)

    @cached_property
    def airframe(self) -> Pictures:
        """1 where the view is about as steady as at its steadiest, and 0 where scenery passes."""
        ratio = self.spread / np.quantile(self.spread, 0.05)
        return np.asarray((2.4 - ratio).clip(0, 1), np.float32)

    def changes(self, images: NDArray[np.uint8]) -> Pictures:
        """Log brightness against the usual, less all that light and shake can explain."""
        return _pictures(self._unexplained(_logs(images) - self._usual))

    def departures(self, images: NDArray[np.uint8]) -> Pictures:
        """The airframe's changes, as multiples of what is usual for each pixel."""
        return self.shown(images)[..., :3]

    def shading(self, images: NDArray[np.uint8]) -> Pictures:
        """Grey changes with only exposure taken out, since thin smoke can pass for light."""
        return _pictures(self._shading(_logs(images) - self._usual))

    def shown(self, images: NDArray[np.uint8]) -> Pictures:
        """The network's `PLANES`: departures in three colours, then shading."""
        changes = _logs(images) - self._usual
        shading = self._shading(changes)
        return self._scaled(np.concatenate([self._unexplained(changes), shading], axis=1))

    def difference(self, before: NDArray[np.uint8], after: NDArray[np.uint8]) -> Pictures:
        """What a pasted defect did, on the scale of the departures."""
        return self._scaled(_logs(after) - _logs(before))

    def recognises(self, images: NDArray[np.uint8]) -> NDArray[np.bool_]:
        """Which pictures show this view: the airframe's outline is there, and little is amiss."""
        changes = self.changes(images)
        usual = np.abs(changes).max(axis=-1) < 2 * self.spread[..., 0]
        return np.asarray((usual * self.steadiness).sum(axis=(1, 2)) > 0.7)

    def _unexplained(self, changes: Planes) -> Planes:
        """In place. Each plane is a product of its own, so that it is always rounded alike."""
        patterns, solver = self._harmless
        rows = changes[:, :, None]
        rows -= rows @ solver.T @ patterns
        for _ in range(0 if self.plain else _REFITS):  # Huber's, or a fault would bend the fit
            rows -= rows.clip(-_NOISE, _NOISE) @ solver.T @ patterns
        return changes

    def _shading(self, changes: Planes) -> Planes:
        grey = changes.mean(axis=1, keepdims=True)
        steady = grey.compress(self.airframe.ravel() == 1, axis=2)
        return np.asarray(grey - np.median(steady, axis=2, keepdims=True), np.float32)

    def _scaled(self, changes: Planes) -> Pictures:
        changes *= self._gain
        return _pictures(changes.clip(-4, 4, out=changes))

    @cached_property
    def _usual(self) -> Planes:
        return np.ascontiguousarray(self.mean.reshape(-1, 3).T)

    @cached_property
    def _gain(self) -> Planes:
        return np.ravel((1 if self.plain else self.airframe) / (2 * self.spread))

    @cached_property
    def _harmless(self) -> tuple[Pictures, Pictures]:
        """Patterns of harmless change, and the least squares that fit them to the steady pixels."""
        grey = self.mean.mean(axis=-1)
        patterns = [np.ones_like(grey)]
        if not self.plain:
            across = (np.indices(grey.shape)[1] + 0.5) * np.pi / SIZE
            glare = [np.cos(across * (wave + 1)) for wave in range(_WAVES)]
            patterns += [grey, *np.gradient(grey), *glare]  # contrast, a slight shift, and glare
        table, roots = np.reshape(patterns, (len(patterns), -1)), np.sqrt(self.steadiness.ravel())
        solver = np.linalg.pinv((table * roots).T, rcond=1e-4) * roots
        return table.astype(np.float32), solver.astype(np.float32, order="C")


def _logs(images: NDArray[np.uint8]) -> Planes:
    planes = np.moveaxis(images, -1, 1).reshape(-1, SIZE * SIZE)
    return np.asarray(cv2.LUT(planes, _LOG), np.float32).reshape(len(images), 3, -1)


def _pictures(planes: Planes) -> Pictures:
    return np.moveaxis(planes.reshape(len(planes), -1, SIZE, SIZE), 1, -1)
