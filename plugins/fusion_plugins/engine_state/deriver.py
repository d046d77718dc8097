"""The engine's state as a channel of the flight."""

import logging
from pathlib import Path

import numpy as np
from pydantic import NonNegativeFloat, PositiveInt

import fusion_core as fc

from ..forest import Forest
from .preprocessing import MEDIAN_REACH, SHORTEST_WINDOW, with_recent_past

log = logging.getLogger(__name__)

_WINDOW = 1.0  # seconds
_MOST_VALUES = 750_000  # of one state's examples
_LARGEST = 1e15  # trees work in 32 bits


class EngineState(fc.Deriver):
    """Names the engine's state at each step, as the spans in a `states` file taught it."""

    name = "engine_state"
    history_steps = SHORTEST_WINDOW + MEDIAN_REACH

    def __init__(
        self,
        states: Path | None = None,
        channels: tuple[str, ...] = (),
        smoothing: NonNegativeFloat = 0.0,
        trees: PositiveInt = 60,
        seed: int = 0,
    ) -> None:
        self.states, self.smoothing, self.trees, self.seed = states, smoothing, trees, seed
        self.labels_flights = states is not None
        self.needs = fc.Needs(signals=not channels, channels=tuple(channels))
        self.history = _WINDOW + smoothing

    def fit(self, baseline: fc.Baseline) -> None:
        from sklearn.ensemble import RandomForestClassifier

        if self.states is None:
            raise fc.NothingToLearn("no states are labelled")
        examples = _examples(baseline, self.states)
        if len(examples) < 2:
            raise fc.NothingToLearn(f"{self.states.name} marks fewer than two states here")
        names = np.repeat(list(examples), [len(table) for table in examples.values()])
        features = np.concatenate([*examples.values()])
        # Half the trees see the step alone, so that a change that was never labelled is not late.
        halves = (
            RandomForestClassifier(-(-self.trees // 2), random_state=self.seed).fit(table, names)
            for table in (np.hsplit(features, 3)[0], features)
        )
        self.forest_ = vars(Forest.of(*halves))

    def derive(self, block: fc.Block) -> fc.Derived:
        forest = Forest(**self.forest_)
        chances = fc.trailing_mean(forest.chances(_features(block)), block.steps(self.smoothing))
        # Votes are often tied, and the rounding of a running sum must not settle them.
        state = np.where(np.isnan(chances[:, 0]), np.nan, chances.round(8).argmax(axis=1))
        channel = fc.Channel(self.name, kind="discrete", states=tuple(forest.classes.tolist()))
        return fc.Derived([channel], state[:, None])


def _features(block: fc.Block) -> fc.Floats:
    window = max(block.steps(_WINDOW), SHORTEST_WINDOW)
    return with_recent_past(block.values.clip(-_LARGEST, _LARGEST), window)


def _examples(baseline: fc.Baseline, path: Path) -> dict[str, fc.Floats]:
    """For each state, its labelled steps. A common state is thinned, and a rare one kept whole."""
    labels, used = fc.read_labels(path), set()
    tables: dict[str, _Thinned] = {}
    for block in baseline.unabridged:
        spans = sorted(labels.named(*block.flight_names), key=lambda span: (span.start, span.end))
        if not spans:
            continue
        _check_apart(spans, path)
        owner = np.full(len(block.time), -1)
        for place, span in enumerate(spans):  # where two spans meet, the step is the later one's
            owner[(block.time >= span.start) & (block.time <= span.end)] = place
        owner[: block.lead] = owner[np.isnan(block.values).all(axis=1)] = -1
        features = _features(block)
        for place in np.unique(owner[owner >= 0]):
            tables.setdefault(spans[place].label, _Thinned()).add(features[owner == place])
            used.add(spans[place])
    if lost := [span for span in labels if span not in used]:
        log.warning(
            "%s: %d span(s) hold no healthy data of these flights, such as %s from %g to %g s.",
            *(path, len(lost), lost[0].flight, lost[0].start, lost[0].end),
        )
    return {state: np.concatenate(table.parts) for state, table in tables.items()}


def _check_apart(spans: list[fc.Label], path: Path) -> None:
    earlier = spans[0]  # of those so far, the one that ends last
    for later in spans:
        if later.start < earlier.end and later.label != earlier.label:
            raise fc.InputError(
                path,
                f"has {later.flight} both {earlier.label} and {later.label} at {later.start:g} s. "
                "Let one span end where the next starts.",
            )
        earlier = later if later.end > earlier.end else earlier


class _Thinned:
    """Every `stride`th of the rows that are added, where the stride doubles as memory fills."""

    def __init__(self) -> None:
        self.parts: list[fc.Floats] = []
        self._stride, self._seen, self._size = 1, 0, 0

    def add(self, rows: fc.Floats) -> None:
        self.parts.append(rows[-self._seen % self._stride :: self._stride].copy())
        self._seen, self._size = self._seen + len(rows), self._size + self.parts[-1].size
        if self._size > _MOST_VALUES:
            self.parts, self._stride = [np.concatenate(self.parts)[::2].copy()], 2 * self._stride
            self._size = self.parts[0].size
