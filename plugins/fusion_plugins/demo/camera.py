"""Film the sortie from the top of the fin."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import polars as pl
import pymap3d
from cv2.typing import MatLike

from fusion_plugins.demo.aircraft import RATE, TEST_AREA
from fusion_plugins.demo.airframe import draw_airframe
from fusion_plugins.demo.lens import FOCAL, HEIGHT, MOUNT, WIDTH, project, rotation
from fusion_plugins.demo.scenery import Scenery

FRAME_RATE = 10
SMOKE_DELAY = 1.2  # seconds for leaking oil to reach the exhaust
SOOT = (40, 38, 40)


def film(path: Path, truth: pl.DataFrame, rng: np.random.Generator) -> None:
    """Write an H.264 video whose first frame shows the first row of `truth`."""
    # One thread, because x264's output depends on how many it has.
    options = {"preset": "ultrafast", "crf": "25", "g": "20", "threads": "1"}
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", FRAME_RATE, options, width=WIDTH, height=HEIGHT)
        for picture in _pictures(truth.gather_every(RATE // FRAME_RATE), rng):
            planes = cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420).astype(np.uint8, copy=False)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        video.mux(stream.encode())


def _pictures(truth: pl.DataFrame, rng: np.random.Generator) -> Iterator[MatLike]:
    scenery, exposure = Scenery(rng), rng.uniform(0.93, 1.05)
    airframe, uncovered = draw_airframe()
    position = truth.select("latitude", "longitude", "altitude").to_numpy().T
    places = zip(*pymap3d.geodetic2enu(*position, *TEST_AREA, 0), strict=True)
    attitudes = truth.select("roll", "pitch", "heading").rows()
    smoke = truth["damage"].shift(round(SMOKE_DELAY * FRAME_RATE), fill_value=0)
    for (east, north, up), attitude, density in zip(places, attitudes, smoke, strict=True):
        outside = scenery.view(north, east, up, rotation(*attitude))
        picture = cv2.add(cv2.multiply(outside, uncovered, scale=1 / 255), airframe)
        if density:
            picture = _with_smoke(picture, density, rng)
        yield cv2.convertScaleAbs(picture, alpha=exposure)


def _with_smoke(picture: MatLike, density: float, rng: np.random.Generator) -> MatLike:
    """Puffs that leave the cowling and spread as the slipstream carries them over the wing."""
    age = np.linspace(0, 1, 70)[:, None]
    puffs = (2.2, 0.3, 0.1) + age * (-5.4, 1.3, -0.5) + np.sqrt(age) * (0, 0, -0.9)
    puffs += rng.normal(0, 0.04 + 0.2 * age, puffs.shape)
    radii = FOCAL * (0.1 + 0.2 * age[:, 0]) / (puffs[:, 0] - MOUNT[0]).clip(1)
    cover = np.zeros((HEIGHT, WIDTH), np.float32)
    for centre, radius, thinned in zip(project(puffs), radii, age[:, 0], strict=True):
        opacity = density * (1 - 0.35 * thinned) * rng.uniform(0.7, 1)
        cv2.circle(cover, centre.astype(int).tolist(), int(radius), opacity, cv2.FILLED)
    soft = cv2.GaussianBlur(cover, (0, 0), 2.5)
    soot = cv2.merge([np.full((HEIGHT, WIDTH), shade, np.uint8) for shade in SOOT])
    return cv2.blendLinear(soot, picture, soft, 1 - soft)
