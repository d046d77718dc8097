"""Learning the rule weights from labelled spans, with the expert's prior as regulariser."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..plugin.block import Floats
from .network import FuzzyNetwork, combine

_MOMENTS = 32  # of each span
_PRIOR_STRENGTH = 0.25  # against one span's worth of loss


def learn_weights(
    network: FuzzyNetwork, healthy: Sequence[Floats], faulty: Sequence[Floats]
) -> FuzzyNetwork:
    """The network with weights that better tell these spans of evidence apart."""
    import torch  # on the CPU: the tables are too small for a GPU to help

    # Verdicts turn on peaks: a healthy span's worst moments, and a fault's clearer half.
    groups = [
        [firing for span in spans if len(firing := _moments(network, span, share))]
        for spans, share in ((healthy, 0.02), (faulty, 0.5))
    ]
    if not all(groups):
        return network
    quiet, loud = (torch.from_numpy(np.concatenate(group)) for group in groups)
    examples = min(map(len, groups))
    low, high = torch.tensor([rule.bounds for rule in network.rules], dtype=torch.float64).T
    weights = torch.tensor([rule.weight for rule in network.rules], dtype=torch.float64)
    prior = torch.logit((weights - low) / (high - low).clamp(min=1e-9), eps=1e-3)
    position = prior.clone().requires_grad_()

    def current() -> torch.Tensor:
        return torch.lerp(low, high, position.sigmoid())

    # Plain gradient descent: torch.optim takes longer to import than this takes to converge.
    for _ in range(200):
        misfit = -(1 - combine(quiet, current())).clamp(min=1e-6).log().mean()
        misfit -= combine(loud, current()).clamp(min=1e-6).log().mean()
        loss = misfit + _PRIOR_STRENGTH / examples * (position - prior).square().sum()
        position.data -= torch.autograd.grad(loss, position)[0]
    learned = zip(network.rules, current().tolist(), strict=True)
    return replace(network, rules=tuple(replace(rule, weight=weight) for rule, weight in learned))


def _moments(network: FuzzyNetwork, evidence: Floats, share: float) -> Floats:
    """The rules' firing at moments spread evenly over the top `share` of the span's scores."""
    evidence = evidence[~np.isnan(evidence).all(axis=1)]
    if len(evidence):
        ranks = np.linspace(0, share * (len(evidence) - 1), _MOMENTS).astype(int)
        evidence = evidence[np.argsort(-network.fuse(evidence))[ranks]]
    return network.firing(evidence)
