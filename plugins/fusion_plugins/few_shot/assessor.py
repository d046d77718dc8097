"""Few-shot diagnosis of a flight and its events."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from fnmatch import fnmatch

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

import fusion_core as fc

from .diagnoser import FEWEST_EXAMPLES, Diagnoser, Distance, Examined, Method, Training
from .examples import examples
from .lasting import Lasting
from .patches import Indices
from .windows import Cutter, is_filled

_PER_BLOCK = 60
_PER_EVENT = 20  # in each block
_FEWEST_WINDOWS = 3  # of an event or a flight
# Levels say much about a fault that was there throughout. Of one that began in flight, the
# known-fault detector, which looks at what changed, knows more.
_SAY_ON_ONSETS = 0.1


class FewShot(fc.Assessor):
    """Names events, and faults that last the whole flight, by their likeness to labelled ones."""

    name = "few_shot"
    needs = fc.Needs(native_signals=True)

    def __init__(
        self,
        method: Method = "ensemble",
        distance: Distance | None = None,
        window: PositiveFloat = 1.4,
        epochs: PositiveInt = 100,
        exclude: tuple[str, ...] = ("*batt*", "*vbat*", "*/bat/*", "*volt*"),
        seed: NonNegativeInt = 0,
    ) -> None:
        self.method, self.distance, self.window = method, distance, window
        self.epochs, self.exclude, self.seed = epochs, exclude, seed

    def fit(self, baseline: fc.Baseline) -> None:
        if (first := next(iter(baseline.faults), None)) is None:
            raise fc.NothingToLearn("no fault is labelled")
        globs = [f"*{glob.lower()}" for glob in self.exclude]
        names = [n for n in first.native if not any(fnmatch(n.lower(), glob) for glob in globs)]
        if not names:
            raise fc.NothingToLearn("its `exclude` leaves no channel")
        cutter = Cutter.suited_to(first, names, self.window)
        by_label = examples(baseline, cutter)
        if fc.NOMINAL not in by_label or len(by_label) < 2:
            raise fc.NothingToLearn(
                f"too few examples: it takes {FEWEST_EXAMPLES} windows of {cutter.seconds:.3g} s "
                "of healthy flight, and of a labelled fault"
            )
        chosen = [example for own in by_label.values() for example in own]
        windows = np.array([example.window for example in chosen], float)
        if not (np.fmax.reduce(windows, (0, 1)) > np.fmin.reduce(windows, (0, 1))).any():
            raise fc.NothingToLearn("no channel moves")
        diagnoser = Diagnoser.fitted(
            windows,
            np.repeat(np.arange(len(by_label)), [*map(len, by_label.values())]),
            [example.case for example in chosen],
            np.unique([example.recording for example in chosen], return_inverse=True)[1],
            Training(self.method, self.distance, self.epochs, self.seed),
        )
        healthy = diagnoser.examine(windows[: len(by_label[fc.NOMINAL])])
        lasting = sorted({example.case.label for example in chosen if example.lasting})
        units = {channel.name: channel.unit for channel in first.native.channels}
        self.cutter_, self.diagnoser_ = vars(cutter), vars(diagnoser)
        self.lasting_ = vars(Lasting.of(lasting, healthy, {name: units[name] for name in names}))

    def assess(self, blocks: Iterable[fc.Block], events: Sequence[fc.Event]) -> fc.Assessment:
        diagnoser, lasting = Diagnoser(**self.diagnoser_), Lasting(**self.lasting_)
        spans = {at: (it.start, it.end) for at, it in enumerate(events) if it.level != "note"}
        found, owners, ends, duration = self._examined(blocks, spans, diagnoser)
        if found is None or (whole := owners < 0).sum() < _FEWEST_WINDOWS:
            # Nothing else looks for the faults that last a flight, so this one cannot pass.
            what = "The flight has too little data to be checked for lasting faults"
            doubt = fc.Event(0.0, duration, duration, "review", 0.5, rule=f"{what}.", summary=what)
            return fc.Assessment(events=[doubt] if lasting.labels else [])
        flight, raised = diagnoser.opinion(found.only(whole)), None
        # Without examples of faults that last, a flight's levels only tell its occasion.
        if lasting.labels:
            facts = found.only(whole), ends[whole], duration
            raised = lasting.event(diagnoser, flight, *facts, events)
        opinions = {}
        for at in spans:
            if raised:  # what is there throughout is there in each event, and is better seen so
                opinions[at] = flight
            elif (owners == at).sum() >= _FEWEST_WINDOWS:
                opinions[at] = diagnoser.opinion(found.only(owners == at))
            else:
                opinions[at] = fc.Opinion({})
        return fc.Assessment(
            events=[raised] if raised else [],
            findings=asdict(fc.Diagnosis.of(flight)) if lasting.labels else {},
            opinions={at: _of_faults(opinion, lasting) for at, opinion in opinions.items()},
        )

    def _examined(
        self,
        blocks: Iterable[fc.Block],
        spans: dict[int, tuple[float, float]],
        diagnoser: Diagnoser,
    ) -> tuple[Examined | None, Indices, fc.Floats, float]:
        """The windows; for each its event, or -1 for the flight at large, and its end; and the
        flight's length."""
        cutter, parts, facts, duration = Cutter(**self.cutter_), [], [np.empty((3, 0))], 0.0
        for block in blocks:
            each = {-1: cutter.starts(block, _PER_BLOCK)}
            each |= {at: cutter.starts(block, _PER_EVENT, span) for at, span in spans.items()}
            starts = np.concatenate([*each.values()])
            owners = np.repeat([*each], [*map(len, each.values())])
            windows, duration = cutter.cut(block, starts), float(block.time[-1])
            if (filled := is_filled(windows)).any():
                parts.append(diagnoser.examine(windows[filled]))
                table = owners, starts + cutter.seconds, cutter.is_flying(block, starts)
                facts.append(np.array(table)[:, filled])
        owners, ends, flying = np.hstack(facts)
        # Time on the ground is judged only in a ground run.
        kept = (owners >= 0) | (flying > 0) | (flying[owners < 0].sum() < _FEWEST_WINDOWS)
        found = Examined.joined(parts).only(kept) if parts else None
        return found, owners[kept].astype(np.intp), ends[kept], duration


def _of_faults(opinion: fc.Opinion, lasting: Lasting) -> fc.Opinion:
    """That an event looks healthy is no name for it."""
    favourite = max(opinion.support, key=opinion.support.__getitem__, default=fc.NOMINAL)
    faults = [case for case in opinion.cases if case.label != fc.NOMINAL]
    if favourite == fc.NOMINAL:
        return fc.Opinion({}, [case for case in faults if case.label in lasting.labels])
    if favourite in lasting.labels:
        return fc.Opinion(opinion.support, faults)
    return fc.Opinion(opinion.support, faults, _SAY_ON_ONSETS)
