"""A chain that works out each step once, since plugins are pure functions of time."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..engine.chain import Chain
from ..engine.passage import Passage, Route
from ..engine.view import Inputs, Span
from ..flight.meaning import Channel
from ..plugin.block import Block, Derived, Floats, Scores
from ..plugin.stage import Stage
from .rolling import Rolling
from .window import MARGIN

Memory = dict[str, tuple[Sequence[Channel], Rolling]]  # by deriver


class RecallingChain(Chain):
    """Spans come in order. One that goes back, to explain an event, is answered from memory."""

    def __init__(self, chain: Chain) -> None:
        super().__init__(chain.schema, chain.members, chain.unused, chain.failures)
        self._derived: Memory = {}
        self._scored: deque[tuple[range, dict[str, Scores]]] = deque()

    def passage(self, span: Span) -> Passage:
        return _RecallingPassage(self._route, span, self._derived)

    def scores(self, span: Span, failures: dict[str, str]) -> dict[str, Scores]:
        steps = span.steps
        if self._scored and steps.start < self._scored[-1][0].stop:
            pieces = [piece for piece in self._scored if piece[0].stop > steps.start]
            names = dict.fromkeys(name for _, scores in pieces for name in scores)
            return {
                name: _joined([(at, by[name]) for at, by in pieces if name in by], steps)
                for name in names
            }
        scores = {name: _copied(each) for name, each in super().scores(span, failures).items()}
        self._scored.append((steps, scores))
        while self._scored[0][0].stop < steps.start - MARGIN * self.schema.rate:
            self._scored.popleft()
        return scores


class _RecallingPassage(Passage):
    def __init__(self, route: Route, span: Span, memory: Memory) -> None:
        super().__init__(route, span)
        self._memory = memory

    def _block(self, inputs: Inputs, before: int) -> Block:
        """Only as far back as the plugin looks itself: its derivers' past is remembered."""
        if inputs in self._read and len(self._read[inputs].time) < len(self._steps(before)):
            del self._read[inputs]
        return super()._block(inputs, before)

    def _reach(self, stage: Stage, extra: int) -> int:
        return extra + self._route.history[stage]

    def _derive(self, name: str) -> Derived:
        deriver, memory = self._route.derivers[name], self._memory
        steps = self._steps(self._route.reach[deriver])
        done = memory[name][1].stop if name in memory else steps.start
        if fresh := range(done, steps.stop):
            span = replace(self._span, steps=fresh)
            passage = self if span == self._span else _RecallingPassage(self._route, span, memory)
            derived = deriver.derive(block := passage.block_for(deriver))
            if name not in memory:
                memory[name] = derived.channels, Rolling((len(derived.channels),), start=done)
            memory[name][1].extend(derived.values[block.lead :])
            memory[name][1].forget(steps.start - round(MARGIN / block.step))
        channels, table = memory[name]
        values = table.over(steps)
        values.flags.writeable = False
        return Derived(channels, values)


def _copied(scores: Scores) -> Scores:
    """They are the last rows of tables that hold the whole history."""
    parts, expected = (None if it is None else it.copy() for it in (scores.parts, scores.expected))
    diagnoses = {fault: support.copy() for fault, support in scores.diagnoses.items()}
    return Scores(scores.total.copy(), scores.names, parts, expected, diagnoses)


def _joined(pieces: list[tuple[range, Scores]], steps: range) -> Scores:
    """A detector may name other channels, and other faults, from block to block."""
    layouts = dict.fromkeys(tuple(scores.names) for _, scores in pieces)
    names = list(dict.fromkeys(name for layout in layouts for name in layout))
    places = {name: at for at, name in enumerate(names)}
    columns = {layout: np.array([places[name] for name in layout], int) for layout in layouts}
    first = min(steps.start, pieces[0][0].start)
    length = max(steps.stop, pieces[-1][0].stop) - first
    total, tables = np.full(length, np.nan), np.full((2, length, len(names)), np.nan)
    diagnoses: dict[str, Floats] = {}
    for at, scores in pieces:
        total[rows := slice(at.start - first, at.stop - first)] = scores.total
        for table, given in zip(tables, (scores.parts, scores.expected), strict=True):
            if given is not None:
                table[rows, columns[tuple(scores.names)]] = given
        for fault, support in scores.diagnoses.items():
            diagnoses.setdefault(fault, np.zeros(length))[rows] = support
    own = slice(steps.start - first, steps.stop - first)
    parts, expected = (None if np.isnan(table).all() else table[own] for table in tables)
    return Scores(total[own], names, parts, expected, {f: it[own] for f, it in diagnoses.items()})
