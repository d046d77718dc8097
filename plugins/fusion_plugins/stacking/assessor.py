"""The chance that a fault begins soon after a flight's last moment."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat

import fusion_core as fc

from ..soundness import require
from .calibration import outcomes, reliability, tempered
from .symptoms import Examples, symptoms

log = logging.getLogger(__name__)

Base = Literal["cnn", "mlp", "forest", "extra_trees", "xgboost", "svm"]

_FEWEST_RECORDINGS = 5
_STALEST = 0.25  # of the horizon: how long before its end a flight's channels may stop
_LOOK_BACK = 5  # ticks in which each usual channel must have had a value
_COURSE = 60  # points


class FaultPrediction(fc.Assessor):
    """Learns what came before the labelled faults, and gives the chance of one within `horizon`.

    The horizon is in seconds of flight time, and runs on through a recording's later flights.
    A chance above `review_above`, and above the usual rate, asks for a review.
    """

    name = "fault_prediction"
    history_steps = 1

    def __init__(
        self,
        horizon: PositiveFloat | None = None,
        review_above: Annotated[float, Field(gt=0, le=1)] = 0.5,
        method: Literal["default", "paper"] = "default",
        bases: Annotated[list[Base], Field(min_length=1)] | None = None,
        final: Literal["logistic", "xgboost"] | None = None,
        seed: NonNegativeInt = 0,
    ) -> None:
        self.horizon, self.method, self.final, self.seed = horizon or 0.0, method, final, seed
        self.review_above, self.bases = review_above, bases
        self.needs = fc.Needs(signals=True, derivers=("residuals",) if horizon else ())

    def fit(self, baseline: fc.Baseline) -> None:
        if not self.horizon:
            raise fc.NothingToLearn("no horizon is set")
        faulted = {block.recording for block in baseline.faults}
        self.why_not_ = self._learn(baseline, faulted) if faulted else "no fault is labelled"
        if faulted and self.why_not_:
            log.warning("%s: no chance will be given, because %s.", self.name, self.why_not_)

    def assess(self, blocks: Iterable[fc.Block], events: Sequence[fc.Event]) -> fc.Assessment:
        if self.why_not_:
            return self._found(None, self.why_not_)
        flight = next(symptoms(blocks, self.horizon))
        silent = fc.sustained(flight.recorded, _LOOK_BACK) == 0
        require(np.shape(self.coverage_) == silent.shape[1:], "its channels do not agree")
        lacking = silent & (self.coverage_ > 0.9) | silent.all(axis=0) & (self.coverage_ > 0.5)
        lacking[silent.all(axis=1)] = True
        judged = ~lacking.any(axis=1)
        if not judged[flight.time >= flight.time[-1] - _STALEST * self.horizon].any():
            names = np.array(flight.block.names)[lacking[-1]].tolist()
            listed = ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")
            return self._found(None, f"the end of this flight lacks {listed}")
        ticks = np.flatnonzero(judged)
        ticks = ticks[:: -max(1, len(ticks) // _COURSE)][::-1]
        is_faulty = any(event.level == "anomalous" for event in events)
        return self._foretold(flight.time[ticks], flight.rows[ticks], is_faulty)

    def _foretold(self, time: fc.Floats, rows: fc.Floats, is_faulty: bool) -> fc.Assessment:
        measured, rate = self.calibration_, self.calibration_["base_rate"]
        if measured["brier"] < measured["brier_of_base_rate"]:
            chances, remark = self._chances(rows), f"{rate:.1%} is usual"
        else:
            chances = np.full(len(rows), rate)
            remark = "only the usual rate, because the labelled faults gave no warning"
        remark += "; that is of a new fault, not of this flight's events" * is_faulty
        course = {"time": time.round(3).tolist(), "chance": chances.round(4).tolist()}
        chance, end = course["chance"][-1], course["time"][-1]
        found = self._found(chance, remark, calibration=measured, course=course)
        found.findings["figures"][0]["basis"] = basis = (
            f"Learned from {measured['recordings']} recordings with a fault. On held-out "
            f"recordings its Brier score is {measured['brier']:.3f}, against "
            f"{measured['brier_of_base_rate']:.3f} for always giving the usual rate, {rate:.1%}."
        )
        if is_faulty or chances[-1] <= max(self.review_above, rate):
            return found
        summary = f"A fault has a {chance:.0%} chance of beginning within {self._within}"
        event = fc.Event(end, end, end, "review", chance, end, rule=basis, summary=summary)
        return replace(found, events=[event])

    @property
    def _within(self) -> str:
        return f"{self.horizon:,.10g} s"

    def _learn(self, baseline: fc.Baseline, faulted: set[str]) -> str:
        """Returns why it could not, if so."""
        examples = Examples.of(symptoms(baseline.unabridged, self.horizon))
        recordings, self.coverage_ = examples.recordings, examples.coverage
        if faulted.isdisjoint(recordings):  # the engine has cut a lone recording into slices
            return f"it takes {_FEWEST_RECORDINGS} recordings with healthy flying before a fault"
        came, known, rate = outcomes(examples.to_fault, examples.to_end, self.horizon)
        for rows, what in ((came, "a fault"), (known & ~came, "no fault")):
            if (count := len(set(recordings[rows]))) < _FEWEST_RECORDINGS:
                return (
                    f"it takes {_FEWEST_RECORDINGS} recordings in which healthy flying is followed "
                    f"by {what} within {self._within}, and there are {count}"
                )
        from .estimator import StackedFaultPredictor, state_of

        stack = StackedFaultPredictor(
            self.method,
            operating_points=False,
            bases=self.bases,
            final=self.final,
            random_state=self.seed,
        )
        recordings, came = recordings[known], came[known]
        self.stack_ = state_of(stack.fit(examples.rows[known], came, recordings))
        faults = len(set(recordings[came]))
        self.rates_ = float(came.mean()), rate, faults
        held_out = tempered(stack.held_out_[:, 1], *self.rates_)
        self.calibration_ = reliability(held_out, came, rate) | {"recordings": faults}
        return ""

    def _chances(self, rows: fc.Floats) -> fc.Floats:
        from .estimator import revived

        return tempered(revived(self.stack_).predict_proba(rows)[:, 1], *self.rates_)

    def _found(self, chance: float | None, remark: str, **more: Any) -> fc.Assessment:
        name = f"Chance of a fault within {self._within}"
        if chance is None:
            more, remark = {"why_not": remark}, f"{name}: none is given, because {remark}."
        else:
            remark = f"{name} more of flying: {chance:.1%} ({remark})."
        figure = {"name": name, "value": chance, "unit": "0 to 1", "remark": remark}
        findings = {"chance": chance, "horizon": self.horizon, **more, "figures": [figure]}
        return fc.Assessment(findings=findings)
