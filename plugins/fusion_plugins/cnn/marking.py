"""Marking a network's answers cell by cell, which teaches far faster than one for the frame."""

import torch
from torch.nn import functional

from .network import Pictures

_SHOWS = 0.3  # the departure from which a pasted defect counts as visible
_NEVER = -30.0  # log odds


def loss(outputs: torch.Tensor, marks: Pictures) -> torch.Tensor:
    """`marks` says how far a defect changed each pixel. The cells at its edge may go either way."""
    odds = (outputs[:, 1] - outputs[:, 0]).flatten(1)
    pixels = torch.from_numpy(marks)[:, None]
    cells = functional.adaptive_avg_pool2d(pixels, (outputs.shape[2], outputs.shape[3]))
    strongest = cells.amax((2, 3), keepdim=True)
    inside = ((cells > strongest / 3) & (pixels.amax((2, 3), keepdim=True) > _SHOWS)).flatten(1)
    outside = (functional.max_pool2d(cells, 3, 1, 1) <= strongest / 8).flatten(1)
    inside, outside = inside.to(odds.device), outside.to(odds.device)
    missed = (inside * functional.softplus(-odds)).sum(1) / inside.sum(1).clamp(min=1)
    missed += inside.any(1) * functional.softplus(-odds.masked_fill(~inside, _NEVER).amax(1))
    mistaken = functional.softplus(odds.masked_fill(~outside, _NEVER).logsumexp(1))
    return (missed + 2 * mistaken).mean()
