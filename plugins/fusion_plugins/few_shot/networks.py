"""The networks of Zhang, Yang, Meng, Lu and Wen's paper on quadrotor faults, and its two rivals.

Each maps a window to a point, and a window takes the class whose examples lie nearest.
"""

from __future__ import annotations

from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from fusion_core import Floats

from ..soundness import check_indices, check_shapes
from ..tensors import array, placed, scoring, training, weights_of
from .patches import Indices

_WIDTHS = (32, 32, 64, 64)
_MEMORY, _EMBEDDING = 128, 64
_LEARNING_RATE = 0.0015
_BATCH = 32
_MOST_STEPS = 1000
_MARGINS = {"mmd": 0.7, "euclidean": 1.0, "cosine": 1.0}  # an MMD cannot pass √2
KERNEL_WIDTH = 0.5
_GRID = torch.linspace(-6, 6, 41)


class Encoder(nn.Module):
    """Four stages of convolution and pooling, then an LSTM or a mean over time."""

    def __init__(self, channels: int, recurrent: bool) -> None:
        super().__init__()
        self.stages = nn.Sequential()
        for narrow, wide in zip((channels, *_WIDTHS), _WIDTHS, strict=False):
            self.stages += nn.Sequential(
                nn.Conv1d(narrow, wide, 3, padding=1),
                nn.BatchNorm1d(wide),
                nn.ReLU(),
                nn.MaxPool1d(2, ceil_mode=True),
            )
        self.memory = nn.LSTM(_WIDTHS[-1], _MEMORY, batch_first=True) if recurrent else None
        self.last = nn.Linear(_MEMORY if recurrent else _WIDTHS[-1], _EMBEDDING)

    def forward(self, windows: Tensor) -> Tensor:
        steps = self.stages(windows.transpose(1, 2)).transpose(1, 2)
        embedding: Tensor = self.last(
            self.memory(steps)[0][:, -1] if self.memory else steps.mean(1)
        )
        return embedding


def as_points(embeddings: Tensor, distance: str) -> Tensor:
    """Points whose Euclidean distance is the one asked for.

    The maximum mean discrepancy takes an embedding's values as a sample. With a Gaussian kernel it
    is the distance between the two samples' smoothed densities, which a grid gives at a fraction
    of the cost of every pair of values.
    """
    if distance == "mmd":
        offsets = (embeddings.clamp(-5, 5)[..., None] - _GRID.to(embeddings.device)) / KERNEL_WIDTH
        norm = float(_GRID[1] - _GRID[0]) / KERNEL_WIDTH * (2 / np.pi) ** 0.5
        return torch.exp(-offsets.square().clamp(max=30)).mean(dim=1) * float(norm**0.5)
    return functional.normalize(embeddings) if distance == "cosine" else embeddings


def fitted(
    windows: Floats, classes: Indices, method: str, distance: str, epochs: int, seed: int
) -> dict[str, Any]:
    learned: dict[str, Any] = {"method": method, "distance": distance, "classes": classes}
    learned |= {"mean": np.nanmean(windows, (0, 1)), "spread": np.nanstd(windows, (0, 1)) + 1e-9}
    inputs, targets = _standardised(learned, windows), placed(classes)
    with training(seed):
        encoder = Encoder(windows.shape[2], method == "paper").to(inputs.device)
        optimiser = torch.optim.Adam(encoder.parameters(), _LEARNING_RATE)
        orders = (torch.randperm(len(inputs)).to(inputs.device) for _ in range(epochs))
        batches = (it for order in orders for it in order.tensor_split(-(-len(order) // _BATCH)))
        for batch in islice(batches, _MOST_STEPS):
            points, own = as_points(encoder(inputs[batch]), distance), targets[batch]
            optimiser.zero_grad()
            if method == "prototypical":
                loss = _prototypical(points, own, int(classes.max()) + 1)
            else:
                loss = _contrastive(points, own[:, None] == own, _MARGINS[distance])
            torch.autograd.backward(loss)
            optimiser.step()
    learned["weights"] = weights_of(encoder)
    return learned | {"points": _embedded(learned, windows)}


def chances(learned: dict[str, Any], windows: Floats, count: int) -> Floats:
    """(window, class), of `count` classes."""
    shapes = {"points": "example axis", "classes": "example", "windows": "window time channel"}
    shapes |= {"mean": "channel", "spread": "channel"}
    lengths = check_shapes("a network", learned | {"windows": windows}, **shapes)
    check_indices("a network's classes", learned["classes"], min(count, lengths["example"]))
    points, examples = torch.tensor(_embedded(learned, windows)), torch.tensor(learned["points"])
    members = functional.one_hot(torch.tensor(learned["classes"])).float()
    members /= members.sum(dim=0)
    if learned["method"] == "prototypical":
        scores = -_squares(points, members.T @ examples)
    else:
        scores = -8 * _squares(points, examples).sqrt() @ members / _MARGINS[learned["distance"]]
    return np.asarray(scores.double().softmax(dim=1))


def _contrastive(points: Tensor, same: Tensor, margin: float) -> Tensor:
    """Over every pair in the batch, with like and unlike pairs counting equally."""
    squares = _squares(points, points)
    shortfall = (margin - (squares + 1e-9).sqrt()).relu().square()
    alike = same & ~torch.eye(len(same), dtype=torch.bool, device=same.device)
    return _mean(squares, alike) + _mean(shortfall, ~same)


def _prototypical(points: Tensor, classes: Tensor, count: int) -> Tensor:
    """Each point in turn is the query, and the rest of the batch the support."""
    others = 1 - torch.eye(len(points), device=points.device)
    support = functional.one_hot(classes, count).T * others[:, None]
    sizes = support.sum(dim=2)  # (query, class)
    prototypes = support @ points / sizes.clamp(min=1)[..., None]
    scores = -(points[:, None] - prototypes).square().sum(dim=2) - 1e4 * (sizes == 0)
    losses = functional.cross_entropy(scores, classes, reduction="none")
    return _mean(losses, sizes.gather(1, classes[:, None])[:, 0] > 0)


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return (values * where).sum() / where.sum().clamp(min=1)


def _squares(points: Tensor, others: Tensor) -> Tensor:
    lengths = points.square().sum(dim=1)[:, None] + others.square().sum(dim=1)
    return (lengths - 2 * points @ others.T).relu()


def _standardised(learned: dict[str, Any], windows: Floats) -> Tensor:
    return placed(np.nan_to_num((windows - learned["mean"]) / learned["spread"]), torch.float32)


def _embedded(learned: dict[str, Any], windows: Floats) -> Floats:
    design = partial(Encoder, windows.shape[2], learned["method"] == "paper")
    with scoring(design, learned["weights"]) as encoder:
        batches = torch.split(_standardised(learned, windows), 256)
        return array(torch.cat([as_points(encoder(it), learned["distance"]) for it in batches]))
