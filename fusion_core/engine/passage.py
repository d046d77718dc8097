"""One span on its way through the plugins. It is read once, and each deriver runs once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..flight.meaning import Channel, matches
from ..plugin.block import Block, Derived, Scores
from ..plugin.samples import Samples, Stamped
from ..plugin.stage import Deriver, Detector, Needs, Stage
from .view import Inputs, Schema, Span


class Route:
    """What each plugin reads, and how many steps before a span each thing must be known."""

    def __init__(self, schema: Schema, stages: Sequence[Stage]) -> None:
        """`stages` has each deriver before the plugins that use it."""
        self.derivers = {stage.name: stage for stage in stages if isinstance(stage, Deriver)}
        self.derived_for = {
            stage: [name for name in stage.needs.all_derivers if name in self.derivers]
            for stage in stages
        }
        self.inputs = {stage: _inputs(schema, stage.needs) for stage in stages}
        self.history = {s: math.ceil(s.history * schema.rate) + s.history_steps for s in stages}
        self.reach: dict[Inputs | Stage, int] = defaultdict(int)
        for stage in reversed(stages):
            derivers = [self.derivers[name] for name in self.derived_for[stage]]
            supplies: list[Inputs | Stage] = [self.inputs[stage], *derivers]
            for supply in supplies:
                needed = self.reach[stage] + self.history[stage]
                self.reach[supply] = max(self.reach[supply], needed)

    def drop(self, deriver: str) -> None:
        """Go on without a deriver that found nothing to learn."""
        for stage, names in self.derived_for.items():
            self.derived_for[stage] = [name for name in names if name != deriver]


class Passage:
    def __init__(self, route: Route, span: Span) -> None:
        self._route, self._span = route, span
        self._read: dict[Inputs, Block] = {}
        self._derived: dict[str, Derived] = {}

    def block_for(self, stage: Stage, extra: int = 0) -> Block:
        """The span, `extra` steps before it, and the stage's own history before that."""
        length = len(self._steps(extra + self._route.history[stage]))
        block = self._block(self._route.inputs[stage], self._reach(stage, extra))
        time = block.time[-length:]
        derived = {name: self._derive(name) for name in self._route.derived_for[stage]}

        def recent(name: str) -> Stamped:
            stamps, values = block.native[name]
            first = np.searchsorted(stamps, time[0] - block.step + 1e-9)
            return stamps[first:], values[first:]

        return replace(
            block,
            time=time,
            lead=length - len(self._steps(extra)),
            values=block.values[-length:],
            spread=block.spread[-length:],
            grounded=block.grounded[-length:],
            derived={n: replace(d, values=d.values[-length:]) for n, d in derived.items()},
            cameras={n: replace(c, showing=c.showing[-length:]) for n, c in block.cameras.items()},
            native=Samples(block.native.channels, recent),
            label=self._span.label,
            recording=self._span.recording,
            fault_ahead=self._span.fault_ahead,
            followed_until=self._span.followed_until,
            extent=self._span.extent,
            lasting=self._span.lasting,
        )

    def score(self, detector: Detector) -> Scores:
        block = self.block_for(detector)
        scores, own = detector.score(block), slice(block.lead, None)
        if scores.total.shape != block.time.shape:
            raise ValueError("it must give one score for each step of the block, history included")
        total = scores.total[own]
        return Scores(
            np.where(total == -np.inf, np.nan, total.clip(-1e30, 1e30)),  # log(0) is no all-clear
            scores.names,
            None if scores.parts is None else scores.parts[own],
            None if scores.expected is None else scores.expected[own],
            {fault: support[own] for fault, support in scores.diagnoses.items()},
        )

    def _steps(self, before: int) -> range:
        return range(max(self._span.floor, self._span.steps.start - before), self._span.steps.stop)

    def _reach(self, stage: Stage, extra: int) -> int:
        """How far back its inputs are read: far enough for all the plugins that share them.

        A watch overrides this and `_block`.
        """
        return self._route.reach[self._route.inputs[stage]]

    def _block(self, inputs: Inputs, before: int) -> Block:
        if inputs in self._read:
            return self._read[inputs]
        block = self._span.view.read(inputs, self._steps(before))
        block.values.flags.writeable = block.spread.flags.writeable = False  # plugins share them
        if not inputs.cameras:  # frames are too large to keep
            self._read[inputs] = block
        return block

    def _derive(self, name: str) -> Derived:
        if name not in self._derived:
            deriver = self._route.derivers[name]
            self._derived[name] = deriver.derive(
                self.block_for(deriver, self._route.reach[deriver])
            )
            self._derived[name].values.flags.writeable = False
        return self._derived[name]


def _inputs(schema: Schema, needs: Needs) -> Inputs:
    def named(globs: tuple[str, ...]) -> list[Channel]:
        return [c for c in schema.channels if c.tag in globs or matches(c.name, globs)]

    wanted = {channel.name for channel in named(needs.channels)}
    if needs.signals or (needs.or_signals and not wanted):
        wanted.update(schema.signals)
    native = named(needs.native)
    if needs.native_signals:
        native += [c for c in schema.channels if c.name in schema.signals and c not in native]
    return Inputs(
        tuple(c for c in schema.channels if c.name in wanted and c.kind != "text"),
        tuple(sorted(native, key=lambda c: schema.periods[c.name] or np.inf)),
        schema.cameras if needs.frames else (),
        needs.timed,
        needs.native_signals,
    )
