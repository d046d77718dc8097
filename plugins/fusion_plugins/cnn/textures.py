"""Describing a picture without pretraining: local edge patterns, pooled against a vocabulary.

The patterns are dense gradient histograms like SIFT's, and the pooling is VLAD.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from sklearn.cluster import MiniBatchKMeans

Table = NDArray[np.float32]

_SIDES = (160, 112, 72)  # pixels, at which a picture is looked at
_ANGLES = np.arange(8) * np.pi / 4
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)
_MIRRORED = (4 - np.arange(8)) % 8  # what each direction becomes
_WORDS, _AXES = 64, 48
_PICTURES, _PATTERNS = 150, 200  # to learn the vocabulary from, and of each


@dataclass(frozen=True)
class Vocabulary:
    axes: Table  # the patterns' principal components
    words: Table

    @staticmethod
    def of(images: Sequence[NDArray[np.uint8]], seed: int) -> Vocabulary:
        random = np.random.default_rng(seed)
        chosen = random.permutation(len(images))[:_PICTURES]
        sample = np.concatenate([random.choice(_patterns(images[i]), _PATTERNS) for i in chosen])
        axes = np.linalg.eigh(np.cov(sample.T))[1][:, -_AXES:].astype(np.float32)
        clusters = MiniBatchKMeans(_WORDS, n_init=1, random_state=seed).fit(sample @ axes)
        return Vocabulary(axes, clusters.cluster_centers_)

    def describe(self, images: Iterable[NDArray[np.uint8]]) -> Table:
        """For each word, how a picture's patterns differ from it; then the picture's colours."""
        return np.array([np.append(self._pooled(image), _colours(image)) for image in images])

    def _pooled(self, image: NDArray[np.uint8]) -> Table:
        patterns = _patterns(image) @ self.axes
        nearest = (patterns @ self.words.T - (self.words**2).sum(axis=1) / 2).argmax(axis=1)
        sums = np.eye(_WORDS, dtype=np.float32)[nearest].T @ (patterns - self.words[nearest])
        rooted = np.sign(sums) * np.sqrt(np.abs(sums))  # or a repeated pattern drowns the rest
        return np.asarray(rooted / (np.linalg.norm(rooted) + 1e-9), np.float32)


def _patterns(image: NDArray[np.uint8]) -> Table:
    """Edge strength in 8 directions over 4×4 cells, all over the picture and its mirror image."""
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    found = []
    for side in _SIDES:
        sized = cv2.resize(grey, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)
        slope = np.array([cv2.Sobel(sized, -1, *along, ksize=1) for along in ((1, 0), (0, 1))])
        strength = np.hypot(*slope) + 1e-6
        edges = np.maximum(np.tensordot(_DIRECTIONS.T, slope / strength, 1), 0)
        for _ in range(3):
            edges *= edges
        rows = np.array([cv2.GaussianBlur(each, (0, 0), 1.5)[2::4] for each in edges * strength])
        for view in (rows, rows[_MIRRORED, :, ::-1]):
            cells = np.moveaxis(view[..., 2::4], 0, -1)
            found.append(sliding_window_view(cells, (4, 4), (0, 1)).reshape(-1, 128))
    patterns = np.concatenate(found)
    patterns /= patterns.sum(axis=1, keepdims=True) + 10
    return np.asarray(np.sqrt(patterns, out=patterns), np.float32)


def _colours(image: NDArray[np.uint8]) -> Table:
    """Edges alone cannot tell fire from smoke."""
    counts = cv2.calcHist([image], [0, 1, 2], None, [4] * 3, [0, 256] * 3).ravel()
    return np.asarray(np.sqrt(counts / counts.sum()) / 2, np.float32)
