"""The multilayer perceptron and the one-dimensional CNN."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import nn

from fusion_core import Floats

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
    inputs, targets = torch.tensor(rows, dtype=torch.float32), torch.tensor(classes)
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        network = design(rows.shape[1], count)
        optimiser = torch.optim.AdamW(network.parameters(), weight_decay=_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=steps)
        for batch in torch.randint(len(rows), (steps, _BATCH)):
            optimiser.zero_grad()
            torch.autograd.backward(
                nn.functional.cross_entropy(network(inputs[batch]), targets[batch])
            )
            optimiser.step()
            schedule.step()
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return {"classes": count, "weights": weights}


def _chances(design: Design, state: State, rows: Floats) -> Floats:
    with torch.device("meta"):  # no weights are drawn
        network = design(rows.shape[1], state["classes"])
    weights = {name: torch.tensor(array).double() for name, array in state["weights"].items()}
    network.load_state_dict(weights, assign=True)
    with torch.no_grad():
        return in_pieces(lambda piece: network(torch.tensor(piece)).softmax(1).numpy(), rows)


MLP = Learner(partial(_train, _perceptron), partial(_chances, _perceptron))
CNN = Learner(partial(_train, _convolutional), partial(_chances, _convolutional))
