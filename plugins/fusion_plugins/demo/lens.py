"""The tail camera's geometry. Body axes point forward, right and down from the wing, in metres."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT = 320, 180
FOCAL = 140.0  # pixels
MOUNT = np.array([-5.0, 0.0, -2.0])  # above the fin
TILT = -14.0  # degrees


def rotation(roll: float, pitch: float, heading: float) -> NDArray[np.float64]:
    """The matrix that turns body axes into north, east and down. Angles are in degrees."""
    x, y, z = (cv2.Rodrigues(turn)[0] for turn in np.diag(np.radians([roll, pitch, heading])))
    return np.asarray(z @ y @ x, np.float64)


# From a pixel (column, row, 1) to its line of sight in body axes.
SIGHT = rotation(0, TILT, 0) @ np.array([[0, 0, FOCAL], [1, 0, -WIDTH / 2], [0, 1, -HEIGHT / 2]])


def project(points: ArrayLike) -> NDArray[np.float64]:
    """The column and row at which each point of the body appears."""
    seen = (np.asarray(points) - MOUNT) @ np.linalg.inv(SIGHT).T
    return np.asarray(seen[..., :2] / seen[..., 2:])
