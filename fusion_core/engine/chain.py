"""A fitted chain of plugins, and how a block of time passes through it."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain as concatenate
from typing import TypeVar

from ..errors import InputError
from ..flight.meaning import Channel, matches
from ..plugin.block import Block, Derived, Scores
from ..plugin.stage import Assessor, Deriver, Detector, Needs, NothingToLearn, Stage
from .recipe import Ingredient
from .sample import Sample
from .view import Inputs, Schema, Span

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass
class Chain:
    schema: Schema
    members: list[tuple[Ingredient, Stage]] = field(default_factory=list)
    unused: dict[str, str] = field(default_factory=dict)  # plugins with nothing to work on
    failures: dict[str, str] = field(default_factory=dict)  # plugins that broke while fitting
    _inputs: dict[Needs, Inputs] = field(default_factory=dict)

    @classmethod
    def fitted(cls, recipe: Sequence[Ingredient], schema: Schema, spans: Sequence[Span]) -> Chain:
        chain = cls(schema)
        for ingredient in recipe:
            stage = ingredient.make()
            if attempt(stage.name, chain.failures, partial(chain._fit, stage, spans)):
                chain.members.append((ingredient, stage))
        return chain

    @property
    def detectors(self) -> list[Detector]:
        return [stage for _, stage in self.members if isinstance(stage, Detector)]

    @property
    def assessors(self) -> list[Assessor]:
        return [stage for _, stage in self.members if isinstance(stage, Assessor)]

    def scores(self, span: Span, failures: dict[str, str]) -> dict[str, Scores]:
        """Each detector's scores for the span. One that fails is noted in `failures`."""
        passage = _Passage(self, self.detectors, span)
        scores = {
            detector.name: attempt(detector.name, failures, partial(passage.score, detector))
            for detector in self.detectors
        }
        return {name: found for name, found in scores.items() if found}

    def block_for(self, stage: Stage, span: Span) -> Block:
        return _Passage(self, [stage], span).block_for(stage)

    def inputs(self, needs: Needs) -> Inputs:
        if needs not in self._inputs:
            signals = set(self.schema.signals if needs.signals else ())
            named = set(self._named(needs.channels))
            aligned = (c for c in self.schema.channels if c.name in signals or c in named)
            self._inputs[needs] = Inputs(
                tuple(channel for channel in aligned if channel.kind != "text"),
                tuple(self._named(needs.native)),
                self.schema.cameras if needs.frames else (),
            )
        return self._inputs[needs]

    def derivers_of(self, stage: Stage) -> list[Deriver]:
        derivers = (stage for _, stage in self.members if isinstance(stage, Deriver))
        return [deriver for deriver in derivers if deriver.name in stage.needs.derivers]

    def lineage(self, stage: Stage) -> list[Stage]:
        """The stage and every deriver that feeds it."""
        return [stage, *concatenate.from_iterable(map(self.lineage, self.derivers_of(stage)))]

    def history(self, stage: Stage) -> int:
        """In steps. A deriver's history comes on top of that of the plugin that uses it."""
        own = math.ceil(stage.history * self.schema.rate)
        return own + max(map(self.history, self.derivers_of(stage)), default=0)

    def _named(self, globs: tuple[str, ...]) -> list[Channel]:
        return [c for c in self.schema.channels if c.tag in globs or matches(c.name, globs)]

    def _fit(self, stage: Stage, spans: Sequence[Span]) -> bool:
        needs, inputs = stage.needs, self.inputs(stage.needs)
        width = max(len(self.inputs(each.needs).channels) for each in self.lineage(stage))
        try:
            for name in set(needs.derivers) - {deriver.name for deriver in self.derivers_of(stage)}:
                raise NothingToLearn(self.unused.get(name, f"the deriver {name} is not in use"))
            if not (inputs.channels or inputs.native or inputs.cameras or needs.derivers):
                raise NothingToLearn(f"there is no {'video' if needs.frames else 'channel'} for it")
            stage.fit(Sample(spans, partial(self.block_for, stage), width, needs.frames))
        except NothingToLearn as reason:
            self.unused[stage.name] = str(reason)
            return False
        return True


class _Passage:
    """One span on its way through the chain. It is read once, and derived from once."""

    def __init__(self, chain: Chain, stages: Sequence[Stage], span: Span) -> None:
        self._chain = chain
        self._derived: dict[str, Derived] = {}
        wanted = [chain.inputs(each.needs) for stage in stages for each in chain.lineage(stage)]
        everything = Inputs(
            _union(inputs.channels for inputs in wanted),
            _union(inputs.native for inputs in wanted),
            _union(inputs.cameras for inputs in wanted),
        )
        start = max(span.floor, span.steps.start - max(map(chain.history, stages), default=0))
        block = span.view.read(everything, range(start, span.steps.stop), span.steps.start - start)
        self._block = replace(block, label=span.label, recording=span.recording)
        self._columns = {name: column for column, name in enumerate(block.names)}

    def block_for(self, stage: Stage) -> Block:
        block, inputs = self._block, self._chain.inputs(stage.needs)
        columns = [self._columns[channel.name] for channel in inputs.channels]
        return replace(
            block,
            channels=inputs.channels,
            values=block.values[:, columns],
            spread=block.spread[:, columns],
            derived={d.name: self._derive(d) for d in self._chain.derivers_of(stage)},
            cameras={name: block.cameras[name] for name in inputs.cameras},
            native={channel.name: block.native[channel.name] for channel in inputs.native},
        )

    def score(self, detector: Detector) -> Scores:
        scores, lead = detector.score(self.block_for(detector)), self._block.lead
        if scores.total.shape != self._block.time.shape:
            raise ValueError("it must give one score for each step of the block, history included")
        return Scores(
            scores.total[lead:],
            scores.names,
            None if scores.parts is None else scores.parts[lead:],
            None if scores.expected is None else scores.expected[lead:],
            {fault: support[lead:] for fault, support in scores.diagnoses.items()},
        )

    def _derive(self, deriver: Deriver) -> Derived:
        if deriver.name not in self._derived:
            self._derived[deriver.name] = deriver.derive(self.block_for(deriver))
        return self._derived[deriver.name]


def attempt(plugin: str, failures: dict[str, str], action: Callable[[], T]) -> T | None:
    """Run a plugin's code. If it breaks, the others carry on and the verdict says so."""
    try:
        return action()
    except InputError:
        raise
    except Exception as error:
        log.debug("%s failed", plugin, exc_info=True)
        failures.setdefault(plugin, f"{type(error).__name__}: {error}")
        return None


def _union(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(concatenate.from_iterable(groups)))
