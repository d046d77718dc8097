"""The wing and fuselage as the tail camera sees them."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from fusion_plugins.demo.lens import HEIGHT, MOUNT, WIDTH, project

OVERSAMPLE = 4
WHITE, GREY, RED, GLASS = (244, 244, 240), (200, 202, 204), (196, 48, 40), (44, 66, 88)

# Cross-sections from nose to tail: distance forward, half width, top and bottom.
FUSELAGE = (
    (3.1, 0.02, 0.4, 0.45),
    (2.8, 0.42, 0.22, 0.9),
    (1.4, 0.54, 0.2, 1.3),
    (0.7, 0.56, 0.0, 1.35),
    (-0.9, 0.56, 0.0, 1.3),
    (-1.8, 0.44, 0.42, 1.2),
    (-4.4, 0.14, 0.6, 0.9),
)
# Sections from root to tip: distance right, leading and trailing edge.
WING = (
    (0.0, 0.8, -0.9),
    (0.56, 0.8, -0.9),
    (2.5, 0.8, -0.9),
    (4.7, 0.66, -0.55),
    (5.3, 0.6, -0.45),
)


@cache
def draw_airframe() -> tuple[MatLike, MatLike]:
    """Its colours on black, and how much of the scenery shows through (0 to 255)."""
    canvas = np.zeros((HEIGHT * OVERSAMPLE, WIDTH * OVERSAMPLE, 4), np.uint8)
    around = np.linspace(0, 2 * np.pi, 48)
    propeller = np.column_stack([np.full(48, 2.9), np.cos(around), 0.4 + np.sin(around)])
    cv2.fillPoly(canvas, [_outline(propeller)], (6, 6, 6, 45))
    for corners, paint in (*_fuselage(), *_wing()):
        normal = np.cross(corners[2] - corners[0], corners[3] - corners[1])
        normal *= np.sign(normal @ (MOUNT - corners[0])) / np.linalg.norm(normal)
        light = 0.7 + 0.3 * normal @ (0.45, -0.4, -0.8)
        cv2.fillPoly(canvas, [_outline(corners)], (*np.multiply(paint, light), 255))
    image = cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return image[..., :3].copy(), cv2.merge([255 - image[..., 3]] * 3)


def _fuselage() -> Iterator[tuple[NDArray[np.float64], tuple[int, ...]]]:
    """Panels from the belly upwards, so that the nearer ones are painted last."""
    x, width, top, bottom = np.transpose(FUSELAGE)

    def rail(side: int, degrees: float) -> NDArray[np.float64]:
        across, up = np.cos(np.radians(degrees)) ** 0.6, (1 + np.sin(np.radians(degrees))) / 2
        return np.column_stack([x, side * width * across, bottom + (top - bottom) * up])

    for degrees in range(-20, 90, 5):
        for side in (-1, 1):
            lower, upper = rail(side, degrees), rail(side, degrees + 5)
            for i in range(len(x) - 1):
                window, stripe = i == 4 and 35 <= degrees < 85, degrees >= 85 or 10 <= degrees < 25
                paint = GLASS if window else RED if stripe else WHITE
                yield np.array([lower[i], lower[i + 1], upper[i + 1], upper[i]]), paint


def _wing() -> Iterator[tuple[NDArray[np.float64], tuple[int, ...]]]:
    y, leading, trailing = np.transpose(WING)
    chord = np.linspace(0, 1, 17)[:, None]
    x, z = leading + (trailing - leading) * chord, -0.45 * np.sqrt(chord) * (1 - chord) - 0.03 * y
    for side in (-1, 1):
        skin = np.stack(np.broadcast_arrays(x, side * y, z), axis=-1)
        for i, j in np.ndindex(len(chord) - 1, len(y) - 1):
            tip, hinge = j == len(y) - 2, j > 0 and i == 11
            paint = RED if tip else GREY if hinge else WHITE
            yield np.array([skin[i, j], skin[i + 1, j], skin[i + 1, j + 1], skin[i, j + 1]]), paint


def _outline(corners: NDArray[np.float64]) -> NDArray[np.int32]:
    return (project(corners) * OVERSAMPLE).round().astype(np.int32)
