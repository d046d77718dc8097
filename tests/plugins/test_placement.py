"""torch's "meta" device holds no values, and like a GPU refuses to be mixed with the CPU."""

import numpy as np
import pytest
import torch

import fusion_core as fc
from fusion_plugins import tensors
from fusion_plugins.few_shot import networks as siamese
from fusion_plugins.stacking import networks as stacked

CLASSES = np.arange(8) % 2


@pytest.fixture(autouse=True)
def elsewhere(monkeypatch):
    def fetched(tensor):
        assert tensor.is_meta
        return torch.zeros(tensor.shape, dtype=tensor.dtype).numpy()

    monkeypatch.setattr(fc, "device", lambda: "meta")
    for module in (tensors, siamese, stacked):
        monkeypatch.setattr(module, "array", fetched)


@pytest.mark.parametrize(("method", "distance"), [("paper", "mmd"), ("prototypical", "cosine")])
def test_a_few_shot_network_is_trained_and_run_on_the_device(method, distance):
    windows = np.random.default_rng(0).normal(size=(8, 16, 2))
    learned = siamese.fitted(windows, CLASSES, method, distance, epochs=1, seed=0)
    assert siamese.chances(learned, windows, 2).shape == (8, 2)


@pytest.mark.parametrize("learner", [stacked.MLP, stacked.CNN])
def test_a_stack_s_network_is_trained_and_run_on_the_device(learner, monkeypatch):
    adam = torch.optim.AdamW
    monkeypatch.setattr(torch.optim, "AdamW", lambda weights, **_: adam(weights))  # none is fused
    monkeypatch.setattr(stacked, "_MOST_STEPS", 2)
    rows = np.random.default_rng(0).normal(size=(8, 5))
    assert learner.chances(learner.fit(rows, CLASSES, 0), rows).shape == (8, 2)
