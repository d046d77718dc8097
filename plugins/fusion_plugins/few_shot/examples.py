"""The baseline's labelled and healthy spans, as windows to learn from."""

from __future__ import annotations

import logging
from collections import defaultdict
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import numpy as np

import fusion_core as fc

from .diagnoser import FEWEST_EXAMPLES
from .windows import Cutter, is_filled

log = logging.getLogger(__name__)
T = TypeVar("T")

_PER_BLOCK = 30
_PER_CASE = 40
_MOST_CASES = 24  # of a label
_PER_LABEL = 160


@dataclass(frozen=True)
class Example:
    window: fc.Floats
    case: fc.Case
    recording: str
    lasting: bool
    flying: bool


def examples(baseline: fc.Baseline, cutter: Cutter) -> dict[str, list[Example]]:
    """By label, the healthy ones first."""
    by_case: dict[fc.Case, list[Example]] = defaultdict(list)
    for block in chain(baseline, baseline.faults):
        case, starts = fc.Case.of(block), cutter.starts(block, _PER_BLOCK)
        windows, flying = cutter.cut(block, starts), cutter.is_flying(block, starts)
        found = (
            Example(windows[at].copy(), case, block.recording, block.lasting, flying[at])
            for at in np.flatnonzero(is_filled(windows))
        )
        by_case[case] = _spread([*by_case[case], *found], _PER_CASE)
    by_label: dict[str, list[list[Example]]] = defaultdict(list)
    for case, own in by_case.items():
        by_label[case.label].append([it for it in own if it.flying] or own)
    chosen = {}
    for label, cases in by_label.items():
        cases = _spread([*filter(None, cases)], _MOST_CASES)
        own = [it for case in cases for it in _spread(case, _PER_LABEL // len(cases))]
        if len(own) >= FEWEST_EXAMPLES:
            chosen[label] = own
        else:
            log.info("%s: too short for few_shot to learn from.", label)
    return chosen


def _spread(items: list[T], most: int) -> list[T]:
    return [items[at] for at in np.linspace(0, len(items) - 1, min(most, len(items))).astype(int)]
