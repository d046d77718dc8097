"""The fuzzy-neural network: memberships, rules, weights, one score.

Every membership rises with the evidence, and the score is 1 − Π(1 − weight × firing). So whatever
the weights, more evidence never lowers the score, and one rule can never cancel another.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

import numpy as np

from ..config import ExpertRule, Fusion
from ..plugin.block import Floats

Level = Literal["medium", "high"]

ANOMALOUS = 0.8  # the fused score that makes an event anomalous
# The centre and steepness of scikit-fuzzy's `sigmf`, which is too slow to import for every run.
MEMBERSHIPS: dict[Level, tuple[float, float]] = {"medium": (0.5, 12.0), "high": (0.8, 20.0)}
_STEPS_AT_A_TIME = 2048


@dataclass(frozen=True)
class Rule:
    level: Level
    detectors: tuple[str, ...]
    weight: float
    high: tuple[str, ...] = ()  # detectors that must be high, though the rule's level is medium
    expert: bool = False  # from fusion.toml, and so not learned

    @staticmethod
    def of(given: ExpertRule) -> Rule:
        high = tuple(name for name, level in given.when.items() if level == "high")
        return Rule("medium", tuple(given.when), given.weight, high, expert=True)

    @property
    def conditions(self) -> dict[str, Level]:
        return {name: "high" if name in self.high else self.level for name in self.detectors}

    @property
    def bounds(self) -> tuple[float, float]:
        """Where learning may move the weight. Two sources always outrank one."""
        if self.expert or self.level == "high":
            return self.weight, self.weight
        return (0.0, 0.5) if len(self.detectors) == 1 else (0.5, 0.9)

    def __str__(self) -> str:
        words = {"high": "high", "medium": "at least medium"}
        clauses = (f"{name} is {words[level]}" for name, level in self.conditions.items())
        origin = ", as configured" * self.expert
        return (
            f"If {' and '.join(clauses)}, "
            f"then something is wrong (weight {self.weight:.2f}{origin})."
        )


@dataclass(frozen=True)
class FuzzyNetwork:
    detectors: tuple[str, ...]
    rules: tuple[Rule, ...]
    form: Literal["fuzzy"] = "fuzzy"

    @staticmethod
    def from_prior(sources: Mapping[str, str], prior: Fusion) -> FuzzyNetwork:
        """The rules for detectors with these sources. A configured one replaces its like."""
        share = _shares(sources, prior)
        rules = [Rule("high", (name,), 1.0) for name in sources]
        rules += [Rule("medium", (name,), share[name] / 2) for name in sources]
        rules += [
            Rule("medium", pair, 0.6)
            for pair in combinations(sources, 2)
            if sources[pair[0]] != sources[pair[1]]
        ]
        own = [Rule.of(rule) for rule in prior.rules if rule.when.keys() <= sources.keys()]
        kept = [rule for rule in rules if all(rule.conditions != new.conditions for new in own)]
        return FuzzyNetwork(tuple(sources), (*kept, *own))

    def firing(self, evidence: Floats) -> Floats:
        """(time, rule), from (time, detector). An abstaining detector fires no rule."""
        degrees = {
            level: dict(zip(self.detectors, _degree(evidence.T.copy(), *shape), strict=True))
            for level, shape in MEMBERSHIPS.items()
        }
        firing = np.ones((len(self.rules), len(evidence)))
        for strength, rule in zip(firing, self.rules, strict=True):
            for detector, level in rule.conditions.items():
                np.minimum(strength, degrees[level][detector], out=strength)
        return firing.T

    def fuse(self, evidence: Floats) -> Floats:
        """NaN where every detector abstains."""
        weights = np.array([rule.weight for rule in self.rules])
        pieces = np.array_split(evidence, 1 + len(evidence) // _STEPS_AT_A_TIME)
        score = np.concatenate([combine(self.firing(piece), weights) for piece in pieces])
        return np.where(np.isnan(evidence).all(axis=1), np.nan, score)

    def reason(self, evidence: Floats) -> str:
        """The rule that counts most for one step's evidence."""
        strengths = self.firing(evidence[None])[0] * [rule.weight for rule in self.rules]
        return str(self.rules[strengths.argmax()])

    def sentences(self) -> list[str]:
        return [str(rule) for rule in self.rules]


@dataclass(frozen=True)
class WeightedMean:
    """The paper's plain form: a weighted mean of the strongest signal and image evidence."""

    detectors: tuple[str, ...]
    is_image: tuple[bool, ...]
    image_share: float
    form: Literal["weighted"] = "weighted"

    @staticmethod
    def from_prior(sources: Mapping[str, str], prior: Fusion) -> WeightedMean:
        is_image = tuple(source == "video" for source in sources.values())
        return WeightedMean(tuple(sources), is_image, _image_share(prior))

    def fuse(self, evidence: Floats) -> Floats:
        is_image = np.array(self.is_image, bool)
        signal, image = (
            np.fmax.reduce(evidence[:, group], axis=1, initial=np.nan)
            for group in (~is_image, is_image)
        )
        mean = (1 - self.image_share) * signal + self.image_share * image
        return np.asarray(np.where(np.isnan(mean), np.fmax(signal, image), mean))

    def reason(self, evidence: Floats) -> str:
        return self.sentences()[0]

    def sentences(self) -> list[str]:
        return [
            f"If {1 - self.image_share:.2f} × the signal evidence + {self.image_share:.2f} × the "
            "image evidence is high, then something is wrong."
        ]


Network = FuzzyNetwork | WeightedMean
FORMS: dict[str, type[Network]] = {"fuzzy": FuzzyNetwork, "weighted": WeightedMean}


def combine(firing: Any, weights: Any) -> Any:
    """The output layer, for numpy arrays and for the torch tensors that learning uses."""
    return 1 - (1 - weights * firing).prod(-1)


def _degree(evidence: Floats, centre: float, steepness: float) -> Floats:
    return np.asarray(np.fmax(1 / (1 + np.exp(steepness * (centre - evidence))), 0))


def _image_share(prior: Fusion) -> float:
    return prior.image_weight / (prior.image_weight + prior.signal_weight)


def _shares(sources: Mapping[str, str], prior: Fusion) -> dict[str, float]:
    image = _image_share(prior)
    return {name: image if source == "video" else 1 - image for name, source in sources.items()}
