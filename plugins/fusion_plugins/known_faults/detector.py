"""The known-fault detector."""

from collections import defaultdict
from typing import Any

import numpy as np
from pydantic import PositiveInt

import fusion_core as fc

from ..forest import Forest
from ..habits import MEMORY, after_history, usual_so_far
from .signatures import Signatures

_SMOOTHING = 8  # steps
_ONSET = slice(5, 65)  # the steps of a fault that are all learned from: it should be caught early
_LATER_EXAMPLES = 60
_HEALTHY_EXAMPLES = 6000
_RECALLED = 200  # steps of a fault that later events are compared with
_BEFORE = 10.0  # seconds of flight that must come before a fault, to show what it changed


class KnownFaults(fc.Detector):
    """Flags and names what looks like a fault that was labelled in the baseline."""

    name = "known_faults"
    version = 2
    caution = -1.0  # a fault that has happened is likelier than one that has not
    needs = fc.Needs(signals=True, derivers=("departures",))
    history_steps = MEMORY + 50

    def __init__(self, trees: PositiveInt = 60, seed: int = 0) -> None:
        self.trees, self.seed = trees, seed
        self.signatures_: dict[str, Any] | None = None  # version 1 saved none

    def fit(self, baseline: fc.Baseline) -> None:
        examples = defaultdict(list)
        onsets: dict[fc.Case, tuple[str, fc.Floats]] = {}
        for block in baseline.faults:
            case = fc.Case.of(block)
            before = (block.time < case.start) & ~block.grounded
            if block.lasting and case not in onsets and before.sum() * block.step < _BEFORE:
                continue
            rows = np.arange(block.lead, len(block.time))
            rows = rows[_ONSET.start :] if len(rows) > 2 * _ONSET.start else rows
            later = rows[np.linspace(0, len(rows) - 1, _LATER_EXAMPLES).astype(int)]
            features = _features(block)
            examples[block.label].append(features[np.union1d(rows[: _ONSET.stop], later)])
            onsets.setdefault(case, (block.recording, features[rows[:_RECALLED]]))
        if not examples:
            raise fc.NothingToLearn("no fault is labelled that began in flight")
        healthy = np.concatenate([_features(block)[block.lead :] for block in baseline])
        examples[fc.NOMINAL] = [healthy[:: -(-len(healthy) // _HEALTHY_EXAMPLES)]]
        tables = [(label, table) for label, parts in examples.items() for table in parts]
        labels = np.repeat([label for label, _ in tables], [len(table) for _, table in tables])
        features = np.concatenate([table for _, table in tables])
        self.forest_ = vars(Forest.grown(features, labels, self.trees, self.seed))
        self.signatures_ = vars(Signatures.of(onsets, healthy))

    def score(self, block: fc.Block) -> fc.Scores:
        forest, start = Forest(**self.forest_), max(0, block.lead - _SMOOTHING)
        chances = np.full((len(block.time), len(forest.classes)), np.nan)
        chances[start:] = forest.chances(_features(block, start))
        # With most channels missing, the trees would be deciding on made-up values.
        chances[start:][np.isnan(block.values[start:]).mean(axis=1) > 0.5] = np.nan
        support = dict(
            zip(forest.classes.tolist(), fc.sustained(chances, _SMOOTHING).T, strict=True)
        )
        del support[fc.NOMINAL]
        fault = np.sum([*support.values()], axis=0)
        shifts = block.derived["departures"].tagged("quick_shift").values
        blame = after_history(block, np.abs(shifts[block.lead :]))
        return fc.Scores(np.log((fault + 0.02) / (1.02 - fault)), block.names, blame, None, support)

    def recall(self, block: fc.Block) -> list[fc.Case]:
        if self.signatures_ is None:
            return []
        return Signatures(**self.signatures_).compared(_features(block, block.lead))


def _features(block: fc.Block, first: int = 0) -> fc.Floats:
    """Changes only: levels and elapsed time would give away the occasion, not the fault."""
    departures, values = block.derived["departures"], block.values.clip(-1e15, 1e15)
    recent, own = values[max(0, first - 40) :], slice(first - len(values), None)
    level = fc.trailing_mean(recent, 10)[own] - usual_so_far(values, block, first)
    trend = (fc.trailing_mean(recent, 5) - fc.trailing_mean(recent, 40))[own]
    bends = np.abs(np.diff(values, 2, axis=0, prepend=np.full((2, values.shape[1]), np.nan)))
    shaking = fc.trailing_mean(np.where(np.isnan(block.spread), bends, block.spread), 20)
    usual, shaking = usual_so_far(shaking, block, first), shaking[own]
    shifts = [departures.tagged(tag).values[own] for tag in ("quick_shift", "short_shift")]
    changes = [*shifts, level, trend, (shaking - usual) / (shaking + usual + 1e-9)]
    return np.asarray(np.nan_to_num(np.hstack(changes)))
