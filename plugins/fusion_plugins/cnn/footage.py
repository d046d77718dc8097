"""The frames that are worth looking at."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

LOOKS_BACK = 12.0  # seconds, which cover the frame before in the slowest series of stills
STILL = 0.05  # of a picture: noise and a running clock change less of it
_APART = 3.0  # seconds, in which even distant scenery moves
_CELLS = (16, 12)
_LEAST_CHANGE = 4  # grey levels


def live_frames(camera: fc.Camera, first_step: int = 0) -> NDArray[np.intp]:
    """Those that some step shows. A blank or repeated picture says nothing about the aircraft."""
    shown, samples = _shown(camera, first_step), camera.images[:, ::2, ::2]
    before = _earlier(camera, shown, 0.0)
    live = [
        np.ptp(samples[frame, ..., 1]) > 12
        and (earlier < 0 or not np.array_equal(samples[frame], samples[earlier]))
        for frame, earlier in zip(shown, before, strict=True)
    ]
    return np.asarray(shown[np.array(live, bool)])


def stirred(camera: fc.Camera, first_step: int = 0) -> fc.Floats:
    """For each step, how much of the picture has changed in a few seconds; NaN if not known."""
    import cv2

    shown, shares = _shown(camera, first_step), np.full(len(camera.time), np.nan)
    before = _earlier(camera, shown, _APART)
    if (pairs := np.stack([before, shown])[:, before >= 0]).size:
        frames, which = np.unique(pairs, return_inverse=True)
        green = camera.images[frames, ..., 1]
        means, pixels = (
            np.array([cv2.resize(each, _CELLS, interpolation=how) for each in green], np.int16)
            for how in (cv2.INTER_AREA, cv2.INTER_NEAREST)
        )
        change, grain = (
            np.diff(each[which.reshape(2, -1)], axis=0).reshape(pairs.shape[1], -1)
            for each in (means, pixels)
        )
        flicker = np.median(change, axis=1, keepdims=True)
        noise = np.median(np.abs(grain - flicker), axis=1, keepdims=True)
        shares[pairs[1]] = (np.abs(change - flicker) > np.maximum(_LEAST_CHANGE, noise / 2)).mean(1)
    return camera.on_grid(shares)


def stirred_in_the_air(block: fc.Block, name: str, first_step: int) -> fc.Floats:
    shares = stirred(block.cameras[name], first_step)
    shares[np.flatnonzero(block.grounded)] = np.nan
    return shares


def stillness(blocks: Iterable[fc.Block], name: str) -> float:
    """What is `stirred` too little for this camera: nothing, if it sees no scenery."""
    shares = np.concatenate([stirred_in_the_air(b, name, b.lead)[b.lead :] for b in blocks])
    shares = shares[np.isfinite(shares)]
    return min(STILL, float(np.median(shares)) / 4) if len(shares) else STILL


def _shown(camera: fc.Camera, first_step: int) -> NDArray[np.intp]:
    showing = camera.showing[first_step:]
    return np.unique(showing[showing >= 0])


def _earlier(camera: fc.Camera, frames: NDArray[np.intp], seconds: float) -> NDArray[np.intp]:
    """For each, the latest frame that is older by more than that, or -1."""
    found = np.searchsorted(camera.time, camera.time[frames] - seconds) - 1
    return np.where(camera.time[frames] - camera.time[found] < LOOKS_BACK, found, -1)
