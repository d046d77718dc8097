"""How the scenery moves from frame to frame, whatever part of the airframe is in view."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ..plugin.adapter import Batch, Column, Frames
from ..plugin.block import Floats

STREAM = "motion"

_SIDE = 64  # pixels along the longer side of the pictures that are compared
_AT_A_TIME = 32  # frames
_MEMORY = 0.8  # from one frame to the next, of how much each pixel changes
_STILL = 0.06  # against the liveliest fifth of the picture
_FLAT = 20.0  # a squared gradient that is mostly noise
_LONGEST_PAUSE = 1.1  # seconds; frames further apart have too little in common

Pictures = NDArray[np.float32]  # grey, (frame, row, column)


class MotionMeter:
    """Measures one camera. Each figure depends only on its frame and earlier ones."""

    def __init__(self) -> None:
        self._last: tuple[Floats, Pictures] | None = None
        self._history: Any = 0.0

    def found_in(self, frames: Frames) -> list[Batch]:
        """Their motion, unless nothing in them can be followed."""
        motion = replace(self.measure(frames), part=frames.part)
        return [motion] * bool(np.isfinite(motion.columns[0].values).any())

    def measure(self, frames: Frames) -> Batch:
        """Rates over the interval that ends at each frame; NaN where nothing can be followed."""
        time, pictures = np.asarray(frames.time, float), _grey(frames.images)
        earlier = self._last or (np.array([-np.inf]), pictures[:1])
        self._last = time[-1:], pictures[-1:]
        pauses, pictures = np.diff(time, prepend=earlier[0]), np.concatenate([earlier[1], pictures])
        moves = np.full((len(time), 3), np.nan)
        if min(pictures.shape[1:]) >= 16:
            for at in range(0, len(time), _AT_A_TIME):
                some = pictures[at : at + _AT_A_TIME + 1]
                moves[at : at + _AT_A_TIME] = _moves(some, self._scenery(some))
        pauses[(pauses <= 0) | (pauses > _LONGEST_PAUSE)] = np.nan
        units = {"pan": "widths/s", "tilt": "widths/s", "spin": "rad/s"}
        columns = [
            Column(name, (move / pauses).astype(np.float32), unit, "continuous", f"image_{name}")
            for (name, unit), move in zip(units.items(), moves.T, strict=True)
        ]
        return Batch(STREAM, time, columns)

    def _scenery(self, pictures: Pictures) -> Pictures:
        """For each pair, 1 where edges have lately moved, and 0 where they stay, as on a wing."""
        slopes = np.array(np.gradient(pictures, axis=(1, 2)))
        change = (np.diff(slopes, axis=1) ** 2).sum(axis=0)
        strength = (slopes[:, 1:] ** 2 + slopes[:, :-1] ** 2).sum(axis=0)
        masks: Pictures = np.empty_like(change)
        for mask, both in zip(masks, np.stack([change, strength], axis=-1), strict=True):
            self._history = _MEMORY * self._history + cv2.blur(both, (2, 2))
            changed, edges = self._history[..., 0], self._history[..., 1]
            mobility = np.sort((changed / (edges + _FLAT))[::2, ::2], axis=None)
            moving = changed + 1 > _STILL * mobility[len(mobility) * 4 // 5] * edges
            cv2.erode(moving.astype(np.float32), np.ones((3, 3), np.uint8), mask)
        return masks


def _grey(images: NDArray[Any]) -> Pictures:
    height, width = images.shape[1:3]
    size = [max(1, round(side * _SIDE / max(height, width, _SIDE))) for side in (width, height)]
    grey = (cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2GRAY) for image in images)
    smooth = (cv2.GaussianBlur(picture.astype(np.float32), (3, 3), 0) for picture in grey)
    return np.array([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in smooth])


def _moves(pictures: Pictures, scenery: Pictures) -> Floats:
    """Each pair's shift right and down, in widths, and its turn in radians."""
    fine = np.stack([pictures[:-1] * scenery, pictures[1:] * scenery, scenery], axis=-1)
    half = (fine.shape[2] // 2, fine.shape[1] // 2)
    coarse = np.array([cv2.resize(cv2.GaussianBlur(pair, (0, 0), 1.5), half) for pair in fine])
    moves = np.zeros((len(fine), 3), np.float32)
    for level, rounds in ((coarse, 6), (fine, 3)):
        level[..., :2] /= level[..., 2:] + 1e-4
        texture = _align(level, moves, rounds)
    frozen = (pictures[1:] == pictures[:-1]).all(axis=(1, 2))
    return np.where((frozen | (texture < 0.05))[:, None], np.nan, moves)


def _align(pairs: Pictures, moves: NDArray[np.float32], rounds: int) -> Floats:
    """Improve `moves` by Gauss-Newton steps, for all pairs at once. Returns their texture.

    Whole pictures are compared because sky, sea and haze have few corners to follow.
    """
    count, height, width, _ = pairs.shape
    before, mask = pairs[..., 0], pairs[..., 2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    x, y = x - (width - 1) / 2, y - (height - 1) / 2
    down, right = np.gradient(before, axis=(1, 2))
    # The last term takes up a change of exposure.
    terms = np.stack([right * width, down * width, x * down - y * right, np.ones_like(before)], 1)
    terms = terms.reshape(count, 4, -1)
    inner = np.array([cv2.erode(each, np.ones((3, 3), np.uint8)) for each in mask]) ** 2
    centre = np.array([width - 1, height - 1]) / 2
    for _ in range(rounds):
        cos, sin = np.cos(moves[:, 2]), np.sin(moves[:, 2])
        turns = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
        warps = np.dstack([turns, centre - turns @ centre + moves[:, :2] * width])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        after = np.array(
            [
                cv2.warpAffine(pair, warp, (width, height), flags=flags)
                for pair, warp in zip(pairs, warps, strict=True)
            ]
        )
        error = (before - after[..., 1]).reshape(count, -1)
        weight = (inner * (after[..., 2] > 0.7)).reshape(count, -1)
        usual = (weight * np.abs(error)).sum(axis=1) / (weight.sum(axis=1) + 1e-6) + 0.3
        weighted = terms * (weight / (1 + (error / (2 * usual[:, None])) ** 2))[:, None]
        normal = weighted @ terms.transpose(0, 2, 1)
        damped = normal * (1 + 1e-4 * np.eye(4)) + 1e-3 * np.eye(4)
        moves += np.linalg.solve(damped, weighted @ error[..., None])[:, :3, 0]
    return np.asarray((normal[:, 0, 0] + normal[:, 1, 1]) / (width**2 * x.size), float)
