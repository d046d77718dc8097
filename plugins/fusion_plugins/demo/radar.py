"""A range radar that sees our aircraft and one that is passing by."""

import numpy as np
import polars as pl
import pymap3d
from numpy.typing import ArrayLike

from fusion_plugins.demo.aircraft import RATE

SITE = 40.1, -79.2, 20.0  # latitude, longitude, altitude (m)
OUR_TRACK, OTHER_TRACK = 412, 267
PLOT_RATE = 2  # Hz


def track(truth: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The plots of both tracks in order of time."""
    ours = truth.gather_every(RATE // PLOT_RATE, offset=int(rng.integers(RATE // PLOT_RATE)))
    time = ours["time"].to_numpy()
    position = ours.select("latitude", "longitude", "altitude").to_numpy().T
    east, north = rng.uniform(-9000, -6000) + 55 * time, rng.uniform(2000, 5000) - 40 * time
    plots = (
        _plots(time, OUR_TRACK, pymap3d.geodetic2aer(*position, *SITE), rng),
        _plots(time, OTHER_TRACK, pymap3d.enu2aer(east, north, np.full_like(time, 1800)), rng),
    )
    return pl.concat(plots).sort("time", "track")


def _plots(time: ArrayLike, number: int, true: ArrayLike, rng: np.random.Generator) -> pl.DataFrame:
    azimuth, elevation, distance = rng.normal(np.asarray(true).T, (0.03, 0.04, 4.0)).T
    return pl.DataFrame(
        {
            "time": time,
            "track": number,
            "range (m)": distance.round(1),
            "azimuth (deg)": azimuth.round(3) % 360,
            "elevation (deg)": elevation.round(3),
        }
    )
