"""Made-up defects and harmless changes of light, so that healthy footage is enough."""

import cv2
import numpy as np
from numpy.typing import NDArray

from .network import SIZE

_ROWS, _COLUMNS = np.mgrid[:SIZE, :SIZE].astype(np.float32)


def relit(image: NDArray[np.uint8], random: np.random.Generator) -> NDArray[np.float32]:
    """The image on another day: a new exposure and tint, and sometimes glare."""
    gain = np.exp(random.normal(0, 0.15) + random.normal(0, 0.05, 3)).astype(np.float32)
    lit = image * gain
    if random.random() < 0.15:
        glare = np.exp(
            -(_distance(random.uniform(0, SIZE, 2), random.uniform(12, 40, 2), 0.0) ** 2)
        )
        lit += (255 - lit) * glare[..., None] * random.uniform(0.1, 0.6)
    return np.asarray(lit, np.float32)


def damaged(
    image: NDArray[np.float32], steadiness: NDArray[np.float32], random: np.random.Generator
) -> NDArray[np.float32]:
    """The image with a hard-edged patch or a soft cloud, mostly where the view is steady."""
    place = np.searchsorted(steadiness.cumsum(), random.random() * 0.999)
    centre, angle = np.array(divmod(place, SIZE)), random.uniform(0, np.pi)
    beneath = image[centre[0], centre[1]]
    if random.random() < 0.5:
        opacity = np.clip(4 * (1 - _distance(centre, random.uniform(1.5, 7, 2), angle)) + 0.5, 0, 1)
        opacity *= random.uniform(0.6, 1)
    else:
        billows = cv2.resize(random.uniform(0.4, 1.2, (12, 12)).astype(np.float32), (SIZE, SIZE))
        opacity = np.exp(-(_distance(centre, random.uniform(4, 14, 2), angle) ** 2)) * billows
        opacity = np.minimum(opacity * random.uniform(0.5, 1.3), 1)
    colour = random.uniform(0, 255) + random.normal(0, random.choice([6, 60]), 3)
    if np.abs(colour - beneath).max() < 40:  # it would not show
        colour = beneath * random.uniform(0.1, 0.6)
    return np.asarray(image + (colour - image) * opacity[..., None], np.float32)


def _distance(
    centre: NDArray[np.generic], radii: NDArray[np.float64], angle: float
) -> NDArray[np.float32]:
    """Each pixel's distance from the centre, as a multiple of a tilted ellipse's radius."""
    down, across = _ROWS - float(centre[0]), _COLUMNS - float(centre[1])
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    along, aside = down * cos + across * sin, across * cos - down * sin
    return np.asarray(np.hypot(along / float(radii[0]), aside / float(radii[1])), np.float32)
