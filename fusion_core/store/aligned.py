"""Writing the aligned view: every numeric channel on one grid of flight time."""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np

from ..progress import track
from .arrays import Arrays
from .contents import Contents, Source
from .reader import StoreReader, aligned_channels
from .resample import grid

_RATES = (1.0, 2.0, 5.0, 10.0)
ALIGNED_CHUNK = (64, 4096)  # channels, steps
_STEPS_AT_A_TIME = 4 * ALIGNED_CHUNK[1]
_THREADS = min(4, os.cpu_count() or 1)
_WORTH_THREADS = 10_000  # samples a channel


def choose_rate(sources: Iterable[Source]) -> float:
    """The slowest of the usual rates that keeps up with the fastest stream."""
    periods = [
        item.period for s in sources for item in (*s.channels, s.footage) if item and item.period
    ]
    needed = 0.85 / min(periods, default=1.0)
    return next((rate for rate in _RATES if rate >= needed), _RATES[-1])


def all_steps(duration: float, rate: float) -> range:
    return range(int(duration * rate + 1e-6) + 1)


def write_aligned(arrays: Arrays, contents: Contents) -> None:
    channels, steps = aligned_channels(contents), all_steps(contents.duration, contents.rate)
    arrays.write("aligned/time", ["time"], grid(steps, contents.rate), [2**16], {"units": "s"})
    arrays.write("aligned/channel", ["channel"], np.array([c.name for c in channels], object))
    arrays.write("aligned/unit", ["channel"], np.array([c.unit for c in channels], object))
    shape = (len(channels), len(steps))
    chunks = np.minimum(ALIGNED_CHUNK, shape).tolist()
    value, spread = (
        arrays.create(f"aligned/{name}", ["channel", "time"], np.dtype(float), chunks)
        for name in ("value", "spread")
    )
    reader = StoreReader(arrays, contents)

    def write_tile(corner: tuple[int, ...]) -> None:
        top, left = corner
        rows, columns = slice(top, top + ALIGNED_CHUNK[0]), slice(left, left + _STEPS_AT_A_TIME)
        values, spreads = reader.resampled(channels[rows], steps[columns], contents.rate)
        value.put(corner, values)
        spread.put(corner, spreads)

    corners = [*product(range(0, shape[0], ALIGNED_CHUNK[0]), steps[::_STEPS_AT_A_TIME])]
    # Short arrays keep the interpreter busy, and threads would only wait for each other.
    is_long = sum(channel.samples for channel in channels) > _WORTH_THREADS * len(channels)
    with ThreadPoolExecutor(_THREADS if is_long else 1) as pool:
        for _ in zip(pool.map(write_tile, corners), track(corners, "Aligning"), strict=True):
            pass
    value.finish(shape)
    spread.finish(shape)
