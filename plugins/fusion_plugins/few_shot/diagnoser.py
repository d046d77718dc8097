"""What the estimator and the assessor share. Once it is fitted it needs no scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ..soundness import check_shapes
from . import ensemble
from .casebook import Casebook
from .discriminants import find_phases
from .patches import Describer, Indices

Method = Literal["ensemble", "paper", "siamese", "prototypical"]
Distance = Literal["mmd", "euclidean", "cosine"]

FEWEST_EXAMPLES = 2  # of each class
_BATCH = 100  # windows


@dataclass(frozen=True)
class Training:
    method: Method
    distance: Distance | None  # None: MMD for the paper's network, and Euclidean for its rivals
    epochs: int
    seed: int


@dataclass(frozen=True)
class Examined:
    """What was found in each of some windows."""

    chances: fc.Floats  # (window, class)
    weights: fc.Floats
    features: fc.Floats  # (window, patch, feature): the plain ones, standardised

    @staticmethod
    def joined(parts: Sequence[Examined]) -> Examined:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Examined(*map(np.concatenate, columns))

    def only(self, which: NDArray[Any] | slice) -> Examined:
        return Examined(self.chances[which], self.weights[which], self.features[which])


@dataclass(frozen=True)
class Diagnoser:
    """The method decides which class is favoured. Whether a case bears that out is found in the
    same way for all. The fields are plain, so that a model can hold them."""

    labels: list[str]  # by class
    cases: list[dict[str, Any]]
    describer: dict[str, Any]
    mean: fc.Floats
    spread: fc.Floats
    usual_energy: float
    casebook: dict[str, Any]
    classifier: dict[str, Any]

    @staticmethod
    def fitted(
        windows: fc.Floats,
        classes: Indices,
        origins: Sequence[fc.Case],
        recordings: Indices,
        how: Training,
    ) -> Diagnoser:
        """Each window has a class, the case that it was cut from, and a recording."""
        places = {case: place for place, case in enumerate(dict.fromkeys(origins))}
        describer = Describer.fitted(windows, classes)
        known = np.ma.masked_invalid(describer.table(windows))
        mean, spread = known.mean(axis=(0, 1)).filled(0), known.std(axis=(0, 1)).filled(0) + 1e-6
        energy = float(np.median(describer.energy(known.data)))
        table = ((known - mean) / spread).filled(0)
        phases = find_phases(np.concatenate(table[..., describer.levels]), 2, how.seed)
        cases = np.array([places[case] for case in origins])
        casebook = Casebook.fitted(table[..., describer.plain], classes, cases, recordings, phases)
        if how.method == "ensemble":
            classifier = ensemble.fitted(table, classes, describer, how.seed)
        else:
            from . import networks

            distance = how.distance or ("mmd" if how.method == "paper" else "euclidean")
            scaled = describer.scaled(windows)
            classifier = networks.fitted(
                scaled, classes, how.method, distance, how.epochs, how.seed
            )
        labels = [origins[first].label for first in np.unique(classes, return_index=True)[1]]
        parts = vars(describer), mean, spread, energy, vars(casebook), classifier
        return Diagnoser(labels, [*map(asdict, places)], *parts)

    def examine(self, windows: fc.Floats) -> Examined:
        batches = range(0, len(windows), _BATCH)
        return Examined.joined([self._examine(windows[at : at + _BATCH]) for at in batches])

    def opinion(self, found: Examined) -> fc.Opinion:
        """Of some windows taken together."""
        likenesses = Casebook(**self.casebook).likenesses(found.features).tolist()
        cases = [
            replace(fc.Case(**case), likeness=likeness)
            for case, likeness in zip(self.cases, likenesses, strict=True)
        ]
        chances = np.average(found.chances, 0, found.weights).tolist()
        return fc.Opinion(dict(zip(self.labels, chances, strict=True)), cases)

    def _examine(self, windows: fc.Floats) -> Examined:
        describer = Describer(**self.describer)
        table = describer.table(windows)
        shapes = {"table": "window patch feature", "mean": "feature", "spread": "feature"}
        check_shapes("a diagnoser", vars(self) | {"table": table}, **shapes, usual_energy="")
        # A fault shows while the aircraft works: with the motors off, there is only the occasion.
        weights = np.exp((describer.energy(table) - self.usual_energy).clip(max=0) / 2)
        table = np.nan_to_num((table - self.mean) / self.spread)
        if "forest" in self.classifier:
            shares = weights / weights.sum(axis=1, keepdims=True)
            chances = ensemble.chances(self.classifier, table, shares)
        else:
            from . import networks

            chances = networks.chances(self.classifier, describer.scaled(windows), len(self.labels))
        return Examined(chances, weights.mean(axis=1), table[..., describer.plain].copy())
