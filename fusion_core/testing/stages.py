"""The checks for derivers, detectors, monitors and assessors."""

from __future__ import annotations

import io
import json
import warnings
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.chain import Chain
from ..engine.view import Span, View
from ..errors import InputError
from ..lazily import Lazily
from ..plugin.block import Floats
from ..plugin.stage import Assessor, Deriver, Detector, Monitor, Stage
from ..plugin.state import arrays_file, learned, pack, restore, unpack
from . import answers
from .answers import SCORE, Answer, Asking, difference
from .bench import SUPPLY, Bench, Damaged
from .report import Flaw, Report

_ASKING: dict[type, Asking] = {
    Detector: answers.scores,
    Deriver: answers.channels,
    Monitor: answers.breaches,
}
_MEND = "Mend that line."
_NAN = (
    "Whatever a flight lacks is NaN. Use numpy's nan-functions or fc.trailing_mean, give "
    "libraries only the rows that are whole, and answer NaN for the others."
)
_UNDERSCORE = (
    "Keep all that `fit` learns in attributes whose names end in an underscore, as arrays, "
    "numbers, text, or lists and dictionaries of them. Rebuild other objects from those."
)


def check_stage(bench: Bench, role: type, report: Report, prefix: str = "") -> None:
    trial = _Trial(bench, role)
    checks = [
        ("repeats itself", trial.repeats, _MEND),
        *[("sees only the past", trial.sees_only_the_past, _MEND)] * (role is not Assessor),
        ("gives the same however time is cut", trial.ignores_cuts, _MEND),
        ("survives NaN", trial.survives_nan, _NAN),
        ("survives empty input", trial.survives_empty, "Answer NaN, or nothing, for no data."),
        *[("saves and loads", trial.saves_and_loads, _UNDERSCORE)] * bench.is_fitted,
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # numpy's, about the NaN that it is fed
        if report.attempt(f"{prefix}has something to say", trial.speaks, _MEND):
            for title, action, if_it_raises in checks:
                report.attempt(prefix + title, action, if_it_raises)


class _Trial:
    def __init__(self, bench: Bench, role: type) -> None:
        self._bench, self._role = bench, role

    def speaks(self) -> None:
        if not any(np.isfinite(values).any() for values in self._whole.values()):
            raise Flaw("It gives only NaN, or nothing, so it went untried.", SUPPLY)
        if self._role is Detector and not np.nanstd(self._whole[SCORE].clip(-1e30, 1e30)) > 0:
            raise Flaw("Its score is the same throughout, so it went untried.", SUPPLY)

    def repeats(self) -> None:
        self._same(
            self._ask(self._bench.chain, self._bench.view),
            "Asked again about the same block",
            "Keep nothing from one call to the next, and draw no random numbers outside `fit`. "
            "To look back, declare `history`.",
        )
        self._same(
            self._ask(self._bench.fitted(), self._bench.view),
            "Made and fitted again on the same flights",
            "Seed whatever is random, as with np.random.default_rng(0) or random_state=0.",
        )

    def sees_only_the_past(self) -> None:
        length = len(self._bench.view.steps)
        for share in (0.13, 0.48, 0.81):
            self._same(
                self._ask(
                    self._bench.chain, self._bench.view, steps := range(1 + int(share * length))
                ),
                f"When the flight is ended at {steps[-1] / self._bench.view.schema.rate:.1f} s",
                "A step may use only its own row and earlier ones: no centred window, no "
                "np.gradient and no statistic of the whole block. Use fc.trailing_mean, and learn "
                "scales in `fit`.",
                steps,
            )

    def ignores_cuts(self) -> None:
        self._cut(self._bench.view, self._whole)

    def survives_nan(self) -> None:
        chain, view = self._bench.chain, self._bench.view
        blank = self._ask(chain, Damaged(view, _everything))
        if self._role is Detector and not np.isnan(blank[SCORE]).all():
            raise Flaw(
                "With no data at all it still gives scores, which would pass for health.",
                "Answer NaN for a step that has no data, also after filling NaN in for a library.",
            )
        first = next(iter(view.schema.signals), "")
        self._ask(chain, Damaged(view, lambda name, time: np.full(len(time), name == first)))
        gappy = Damaged(view, self._gaps)
        self._cut(gappy, self._ask(chain, gappy))
        if self._bench.is_fitted and self._role is not Assessor:
            after = self._ask(self._bench.fitted(self._gaps), view)
            if not any(np.isfinite(values).any() for values in after.values()):
                raise Flaw("After a baseline with short gaps, it gives only NaN.", _NAN)
        elif self._bench.is_fitted:
            self._ask(self._bench.fitted(self._gaps), view)

    def survives_empty(self) -> None:
        chain, view = self._bench.chain, self._bench.view
        blank = Damaged(view, _everything)
        for each in (view, blank):
            self._ask(chain, each, range(1))
        if self._role is Assessor:
            blocks = [chain.block_for(_last(chain), Span(view, view.steps))]
            answers.assessment(_last(chain), blocks, [])
        elif self._role is Detector:
            block = chain.block_for(_last(chain), Span(blank, range(1)))
            answers.scores(_last(chain), answers.without_steps(block))
        if not self._bench.is_fitted:  # it meets every flight, with or without what it needs
            bare = View(view.flight, replace(view.schema, channels=(), cameras=()), {})
            self._ask(self._bench.unfitted(bare.schema), bare)

    def saves_and_loads(self) -> None:
        chain, arrays = self._bench.chain, dict[str, Any]()
        *support, (ingredient, stage) = chain.members
        try:
            saved = json.dumps(pack(learned(stage), arrays, stage.name))
        except InputError as error:
            cause = error.cause.partition(". ")[0]
            raise Flaw(f"{error.where} {cause}.", _UNDERSCORE) from None
        loaded = ingredient.make()
        restore(loaded, unpack(json.loads(saved), np.load(io.BytesIO(arrays_file(arrays)[0]))))
        again = Chain(chain.schema, [*support, (ingredient, loaded)])
        self._same(self._ask(again, self._bench.view), "Saved and loaded", _UNDERSCORE)

    @cached_property
    def _whole(self) -> Answer:
        return self._ask(self._bench.chain, self._bench.view)

    def _cut(self, view: View, whole: Answer) -> None:
        chain, length = self._bench.chain, len(view.steps)
        if self._role is Assessor:
            fix = "Skip the first `block.lead` steps of each block, and expect many blocks."
            self._same(self._ask(chain, view, piece=137), "In shorter blocks", fix, whole=whole)
            return
        for share in (0.02, 0.31, 0.47, 0.53, 0.72, 0.96):
            steps = range(start := int(share * length), min(start + 43, length))
            self._same(
                self._ask(chain, view, steps),
                f"In a block that starts at {start / view.schema.rate:.1f} s",
                f"Its `history` of {_last(chain).history:g} s must cover all that a step looks "
                "back on. Let nothing run from the block's start, such as a count, a recursive "
                "filter or a sum that one NaN spoils.",
                steps,
                whole,
            )

    def _ask(
        self, chain: Chain, view: View, steps: range | None = None, piece: int = 4096
    ) -> Answer:
        stage, span = _last(chain), Span(view, steps or view.steps)
        if self._role is Assessor:
            blocks = Lazily(partial(chain.block_for, stage), span.pieces(piece))
            return answers.assessment(stage, blocks, [] if steps else self._bench.events)
        answer = _ASKING[self._role](stage, block := chain.block_for(stage, span))
        return {key: values[block.lead :] for key, values in answer.items()}

    def _same(
        self,
        answer: Answer,
        when: str,
        fix: str,
        steps: range | None = None,
        whole: Answer | None = None,
    ) -> None:
        whole, time = self._whole if whole is None else whole, None
        if self._role is not Assessor:
            rows = np.array(steps or self._bench.view.steps)
            whole, time = (
                {k: v[rows] for k, v in whole.items()},
                rows / self._bench.view.schema.rate,
            )
        # A monitor need not mention what is not in breach.
        if found := difference(whole, answer, time, 0.0 if self._role is Monitor else np.nan):
            raise Flaw(f"{when}, {found}.", fix)

    def _gaps(self, name: str, time: Floats) -> NDArray[np.bool_]:
        """Each minute, everything drops out for a moment, and then half of the channels do."""
        second = time % 60
        return ((second > 20) & (second < 22)) | (
            (second > 40) & (second < 45) & (len(name) % 2 > 0)
        )


def _everything(name: str, time: Floats) -> NDArray[np.bool_]:
    return np.ones(len(time), bool)


def _last(chain: Chain) -> Stage:
    return chain.members[-1][1]
