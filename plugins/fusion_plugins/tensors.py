"""Between arrays and torch, on the chosen device. Only a plugin that runs a network imports it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

import fusion_core as fc

from .soundness import require

Weights = Mapping[str, NDArray[Any]]


def placed(values: Any, dtype: torch.dtype | None = None) -> torch.Tensor:
    return torch.tensor(np.asarray(values), dtype=dtype).to(fc.device())


def array(tensor: torch.Tensor) -> NDArray[Any]:
    return tensor.cpu().numpy()


@contextmanager
def exactly() -> Iterator[None]:
    """A GPU would otherwise convolve with 10 bits of precision, and differently each time."""
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield


@contextmanager
def training(seed: int) -> Iterator[None]:
    """Draw weights and batches on the CPU in here, and every device starts alike."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad(), exactly():
        torch.default_generator.manual_seed(seed)
        yield


def weights_of(network: nn.Module) -> Weights:
    return {name: array(tensor) for name, tensor in network.state_dict().items()}


@contextmanager
def scoring(design: Callable[[], nn.Module], weights: Weights) -> Iterator[nn.Module]:
    """The trained network."""
    with torch.device("meta"):  # no weights are drawn, and no memory is taken
        network = design()
    shapes = {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
    fits = shapes == {name: np.shape(values) for name, values in weights.items()}
    require(fits, "a network's weights do not fit its layers")
    network.load_state_dict({name: placed(it) for name, it in weights.items()}, assign=True)
    with torch.no_grad(), exactly():
        yield network.eval().to(fc.device())
