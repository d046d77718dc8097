"""The multilayer perceptron and the one-dimensional CNN."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import nn

import fusion_core as fc
from fusion_core import Floats

from ..soundness import check_count
from ..tensors import array, placed, scoring, training, weights_of
from .learner import Codes, Learner, State, in_pieces

Design = Callable[[int, int], nn.Module]  # from the numbers of columns and classes

_BATCH, _EPOCHS = 128, 100
_FEWEST_STEPS, _MOST_STEPS = 100, 800
_RATE, _DECAY = 0.01, 0.1


def _perceptron(columns: int, classes: int) -> nn.Module:
    hidden = nn.Linear(columns, 128), nn.SiLU(), nn.Linear(128, 64), nn.SiLU()
    return nn.Sequential(*hidden, nn.Linear(64, classes))


def _convolutional(columns: int, classes: int) -> nn.Module:
    return nn.Sequential(
        nn.Unflatten(1, (1, columns)),
        *(nn.Conv1d(1, 8, 3, padding=1), nn.ReLU(), nn.AvgPool1d(2, ceil_mode=True)),
        *(nn.Conv1d(8, 16, 3, padding=1), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(16 * -(-columns // 2), 64), nn.ReLU(), nn.Linear(64, classes)),
    )


def _train(design: Design, rows: Floats, classes: Codes, seed: int) -> State:
    count = int(classes.max()) + 1
    steps = int(np.clip(_EPOCHS * len(rows) // _BATCH, _FEWEST_STEPS, _MOST_STEPS))
    inputs, targets = placed(rows, torch.float32), placed(classes)
    with training(seed):
        network = design(rows.shape[1], count).to(inputs.device)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps)
        for batch in torch.randint(len(rows), (steps, _BATCH)).to(inputs.device):
            optimiser.zero_grad()
            torch.autograd.backward(
                nn.functional.cross_entropy(network(inputs[batch]), targets[batch])
            )
            optimiser.step()
            schedule.step()
    return {"classes": count, "weights": weights_of(network)}


def _chances(design: Design, state: State, rows: Floats) -> Floats:
    check_count("the number of classes", state["classes"], np.iinfo(np.int32).max)
    # In 32 bits, a row's chances would depend on its place in the table. Apple's GPUs have no more.
    dtype = torch.float32 if fc.device() == "mps" else torch.float64
    with scoring(partial(design, rows.shape[1], state["classes"]), state["weights"]) as network:
        network.to(dtype)
        return in_pieces(lambda piece: array(network(placed(piece, dtype)).softmax(1)), rows)


MLP = Learner(partial(_train, _perceptron), partial(_chances, _perceptron))
CNN = Learner(partial(_train, _convolutional), partial(_chances, _convolutional))
