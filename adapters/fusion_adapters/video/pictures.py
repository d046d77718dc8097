"""Which pictures are kept, and making a decoded frame small and upright."""

from __future__ import annotations

import math
import struct
from typing import TYPE_CHECKING, SupportsFloat

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from av import VideoFrame

LONGER_SIDE = 128  # pixels
RATE = 5.0  # pictures kept a second
RESET = 1.0  # s; a stamp further back than this is a restarted clock, not a misplaced frame


def tick(elapsed: float, rate: float) -> int:
    # The allowance keeps a frame that lies exactly on a tick from rounding to just before it.
    return math.floor(elapsed * rate + 1e-5)


def small_size(width: float, height: float) -> tuple[int, int]:
    scale = min(1.0, LONGER_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


class Shrinker:
    """The first frame sets the size and the orientation of all."""

    def __init__(self, first: VideoFrame, pixel_aspect: SupportsFloat) -> None:
        from av.video.reformatter import VideoReformatter

        self._size = small_size(first.width * float(pixel_aspect or 1), first.height)
        self._scaler = VideoReformatter()  # kept, because setting one up costs more than using it

        # The display matrix sends (x, y) to (ax + cy, bx + dy), so it can mirror as well as turn.
        matrix = first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix)) if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        down, across = (b, c) if self._transposed else (d, a)
        self._mirrored_axes = tuple(axis for axis, sign in enumerate((down, across)) if sign < 0)

    def __call__(self, frame: VideoFrame) -> NDArray[np.uint8]:
        small = self._scaler.reformat(frame, *self._size, "rgb24", interpolation="AREA", threads=1)
        image = np.asarray(small.to_ndarray(), np.uint8)
        return np.flip(image.swapaxes(0, 1) if self._transposed else image, self._mirrored_axes)
