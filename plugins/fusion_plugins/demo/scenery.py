"""Farmland under a hazy sky, seen from any place and attitude."""

from functools import cache

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from fusion_plugins.demo.lens import HEIGHT, SIGHT, WIDTH

TEXELS = 1024  # the side of the map, which repeats
TEXEL = 24.0  # metres
CROPS = ((96, 128, 62), (122, 146, 72), (74, 108, 56), (176, 164, 98), (142, 122, 84))
WOOD, WATER = (42, 74, 46), (84, 122, 150)
ZENITH, HORIZON = (62, 122, 204), (204, 219, 232)


class Scenery:
    def __init__(self, rng: np.random.Generator) -> None:
        sight = np.tensordot(SIGHT, [*np.mgrid[:HEIGHT, :WIDTH][::-1], np.ones((HEIGHT, WIDTH))], 1)
        self.rays = (sight / np.linalg.norm(sight, axis=0)).astype(np.float32)

        # The air's own colour and how much ground shows through it, from straight up to down.
        dip = np.linspace(-1, 1, 256)[:, None, None]
        clear = np.exp(-rng.uniform(0.075, 0.095) / dip.clip(1e-3))
        sky = ZENITH + np.subtract(HORIZON, ZENITH) * np.exp(5 * dip.clip(None, 0))
        # Far fields are smaller than a pixel and would shimmer, so they fade to their mean colour.
        detail = clear * np.interp(dip, (0.06, 0.22), (0, 1))
        self.air = (sky * (1 - clear) + np.mean(CROPS, axis=0) * (clear - detail)).astype(np.uint8)
        self.clear = (255 * detail).repeat(3, axis=2).astype(np.uint8)

    def view(self, north: float, east: float, height: float, pose: NDArray[np.float64]) -> MatLike:
        """The RGB picture from a place in metres, with `pose` from `lens.rotation`."""
        half = TEXELS * TEXEL / 2  # start in the middle: OpenCV is slow where the map repeats
        onto_map = np.array([[height, 0, north + half], [0, height, east + half], [0, 0, TEXEL]])
        ground = cv2.warpPerspective(
            _farmland(),
            onto_map @ pose @ SIGHT,
            (WIDTH, HEIGHT),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_WRAP,
        )
        down = np.einsum("i,ijk", pose[2].astype(np.float32), self.rays)
        dip = cv2.convertScaleAbs(down, alpha=127.5, beta=127.5)
        seen = cv2.multiply(ground, cv2.applyColorMap(dip, self.clear), scale=1 / 255)
        return cv2.add(seen, cv2.applyColorMap(dip, self.air))


@cache
def _farmland() -> MatLike:
    rng = np.random.default_rng(0)  # every sortie flies over the same land
    land = np.empty((TEXELS, TEXELS, 3))
    for row in range(0, TEXELS, 12):
        field = np.cumsum(rng.random(TEXELS // 4) < 0.35).repeat(4)
        colours = rng.choice(CROPS, TEXELS) * rng.uniform(0.9, 1.1, (TEXELS, 1))
        land[row : row + 12] = colours[field]
    land[_terrain(rng, 50) + 0.4 * _terrain(rng, 200) > 0.8] = WOOD
    land[np.abs(_terrain(rng, 7) + 0.1 * _terrain(rng, 40)) < 0.035] = WATER
    land *= 1 + 0.04 * _terrain(rng, 400)[..., None]
    return cv2.GaussianBlur(land.astype(np.uint8), (3, 3), 0.6)


def _terrain(rng: np.random.Generator, hills: int) -> MatLike:
    heights = rng.normal(size=(hills, hills))
    return cv2.resize(heights, (TEXELS, TEXELS), interpolation=cv2.INTER_CUBIC)
