"""The paper's network, its training and its scoring. Weights are kept as plain arrays."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

import fusion_core as fc

from ..tensors import exactly

SIZE = 64
BATCH = 16  # small enough for the first layer's output to stay in the cache
_GRID = 4  # cells a side after the second pooling
_HIDDEN = 64

Weights = Mapping[str, NDArray[np.float32]]
Shapes = dict[str, tuple[int, ...]]  # by layer
Pictures = NDArray[np.float32]  # (n, SIZE, SIZE, planes), of about unit size
Loss = Callable[[torch.Tensor, Any], torch.Tensor]


def paper(outputs: int, planes: int = 3) -> Shapes:
    """64 kernels, pooling, 16 kernels, pooling, a fully connected layer, ReLU, and class scores."""
    return _kernels(planes) | {"hidden": (_HIDDEN, 16 * _GRID**2), "output": (outputs, _HIDDEN)}


def sliding(outputs: int, planes: int) -> Shapes:
    """The same, with the fully connected layer slid over the frame to judge each cell."""
    return _kernels(planes) | {"hidden": (32, 16, 3, 3), "output": (outputs, 32, 1, 1)}


def _kernels(planes: int) -> Shapes:
    return {"first": (64, planes, 3, 3), "second": (16, 64, 3, 3)}


def head(features: int, outputs: int) -> Shapes:
    """Only the last two layers, to judge each cell of a backbone's features."""
    return {"hidden": (_HIDDEN, features, 1, 1), "output": (outputs, _HIDDEN, 1, 1)}


def with_biases(shapes: Shapes) -> Shapes:
    return shapes | {f"{layer}_bias": shape[:1] for layer, shape in shapes.items()}


def shrink(images: Iterable[NDArray[np.uint8]]) -> NDArray[np.uint8]:
    small = [cv2.resize(image, (SIZE, SIZE), interpolation=cv2.INTER_AREA) for image in images]
    return np.array(small, np.uint8).reshape(-1, SIZE, SIZE, 3)


def softmax_loss(outputs: torch.Tensor, classes: NDArray[np.intp]) -> torch.Tensor:
    return functional.cross_entropy(
        outputs.flatten(1), torch.tensor(classes, device=outputs.device).long()
    )


def train(
    shapes: Shapes,
    batches: Iterable[tuple[Pictures, Any]],
    loss: Loss,
    steps: int,
    rate: float,
    seed: int,
) -> dict[str, NDArray[np.float32]]:
    """Fit by Adam on `steps` batches of pictures and what `loss` should compare them with."""
    weights = _tensors(_initial(shapes, seed))
    optimiser = torch.optim.AdamW(
        [weight.requires_grad_() for weight in weights.values()], weight_decay=0.01, fused=True
    )
    for step, (pictures, truth) in zip(range(steps), batches, strict=False):
        warm_up, cool_down = min(1, (step + 1) / 20), 1 - step / steps
        optimiser.param_groups[0]["lr"] = rate * warm_up * cool_down
        optimiser.zero_grad()
        with exactly():
            torch.autograd.backward(loss(_forward(weights, pictures), truth))
        optimiser.step()
    return {name: weight.contiguous().numpy(force=True) for name, weight in weights.items()}


def logits(weights: Weights, batches: Iterable[Pictures]) -> Pictures:
    """(picture, output, row, column), from `in_batches`. The paper's network has a single cell."""
    layers, outputs = _tensors(weights), []
    with torch.inference_mode(), exactly():
        for batch in batches:
            # Always a full batch: torch rounds differently for other sizes, and a frame's score
            # must not depend on its company.
            full = batch if len(batch) == BATCH else batch[np.arange(BATCH) % len(batch)]
            outputs.append(_forward(layers, full)[: len(batch)].numpy(force=True).copy())
    return np.concatenate(outputs)


def in_batches(pictures: NDArray[Any]) -> list[NDArray[Any]]:
    return [pictures[at : at + BATCH] for at in range(0, len(pictures), BATCH)]


def _tensors(weights: Weights) -> dict[str, torch.Tensor]:
    return {name: _laid_out(torch.from_numpy(array)) for name, array in weights.items()}


def _forward(weights: Mapping[str, torch.Tensor], pictures: Pictures) -> torch.Tensor:
    def layer(name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return weights[name], weights[f"{name}_bias"]

    x = _laid_out(torch.from_numpy(pictures).permute(0, 3, 1, 2))
    if "first" in weights:
        # The paper gives no strides. One of 2 still sees every pixel, at a quarter of the cost.
        x = functional.conv2d(x, *layer("first"), stride=2, padding=1)
        x = _pooled(x).relu()  # as ReLU then pooling, on far fewer values
        x = functional.conv2d(x, *layer("second"), padding=1)
    if weights["hidden"].ndim == 2:
        x = functional.max_pool2d(x, SIZE // 4 // _GRID).relu()
        x = functional.linear(x.flatten(1), *layer("hidden")).relu()
        return functional.linear(x, *layer("output"))[..., None, None]
    x = x.relu() if "first" in weights else x
    x = functional.conv2d(x, *layer("hidden"), padding="same", dilation=2).relu()
    return functional.conv2d(x, *layer("output"))


def _pooled(x: torch.Tensor) -> torch.Tensor:
    """torch's pooling also notes where each maximum was, which only training needs."""
    if x.requires_grad:
        return functional.max_pool2d(x, 2)
    x = torch.maximum(x[:, :, ::2], x[:, :, 1::2])
    return torch.maximum(x[..., ::2], x[..., 1::2])


def _initial(shapes: Shapes, seed: int) -> Weights:
    """Drawn on the CPU, so that every device starts alike."""
    weights: dict[str, NDArray[np.float32]] = {}
    generator = torch.Generator().manual_seed(seed)
    for layer, shape in shapes.items():
        drawn = torch.randn(shape, generator=generator) / math.sqrt(math.prod(shape[1:]))
        weights |= {layer: drawn.numpy(), f"{layer}_bias": np.zeros(shape[0], np.float32)}
    return weights


def _laid_out(tensor: torch.Tensor) -> torch.Tensor:
    order = torch.channels_last if tensor.ndim == 4 else torch.contiguous_format
    return tensor.to(fc.device()).contiguous(memory_format=order)
