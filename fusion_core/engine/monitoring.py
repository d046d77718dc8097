"""Running the detectors that need no baseline, on whatever channels the flight itself has."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ..decision.events import Event, Suspect, bridged, runs
from ..decision.network import ANOMALOUS
from ..plugin.block import Block, Floats
from ..plugin.stage import Breach, Monitor
from ..store.resample import grid
from .chain import Chain, attempt
from .tidying import tidied
from .view import Span

_THROUGHOUT = 0.98  # of the time that could be judged
_SCORES = {"anomalous": (ANOMALOUS, 1.0), "review": (0.5, ANOMALOUS), "note": (0.0, 0.0)}


@dataclass
class _Record:
    """One kind of breach over a whole flight. Only the steps in breach are kept."""

    monitor: str
    breach: Breach
    judged: int = 0  # steps
    breached: int = 0
    from_the_start: bool = False
    tables: list[Floats] = field(default_factory=list)  # rows of step, severity, seen, expected
    # A watch asks at every step, and most records have not changed.
    _told: tuple[object, list[Event]] = (None, [])

    def add(self, breach: Breach, block: Block, first: int) -> None:
        severity = breach.severity[block.lead :]
        known = severity[~np.isnan(severity)]
        self.from_the_start |= not self.judged and bool((known[:1] >= 1).any())
        self.judged += len(known)
        if not len(rows := np.flatnonzero(severity >= 1)):
            return
        self.breached += len(rows)
        readings = (
            np.broadcast_to(np.nan if each is None else each, block.time.shape)[block.lead + rows]
            for each in (breach.seen, breach.expected)
        )
        self.tables.append(np.column_stack([first + rows, severity[rows], *readings]))

    def events(self, rate: float, units: dict[str, str]) -> list[Event]:
        state = self.breached, self.tables[0][0, 0], self.is_throughout
        if state != self._told[0]:
            self._told = state, [*_events(self, rate, units)]
        return self._told[1]

    @property
    def subject(self) -> tuple[str, ...]:
        return self.monitor, self.breach.what, *self.breach.channels

    @property
    def is_throughout(self) -> bool:
        lasts = self.breached >= _THROUGHOUT * self.judged
        return bool(self.breach.throughout) and self.from_the_start and lasts


class Breaches:
    """What the monitors have found so far, in blocks that follow one another."""

    def __init__(self, rate: float, failures: dict[str, str]) -> None:
        self._rate, self._failures = rate, failures
        self._records: dict[object, _Record] = {}
        self._units: dict[str, str] = defaultdict(str)

    @property
    def judged(self) -> set[str]:
        return {name for r in self._records.values() if r.judged for name in r.breach.channels}

    def check(self, chain: Chain, piece: Span) -> None:
        def check(stage: Monitor) -> None:
            block = passage.block_for(stage)
            for breach in stage.check(block):
                key = stage.name, breach.what, breach.level, breach.duration, *breach.channels
                if key not in self._records:
                    bare = replace(breach, severity=np.empty(0), seen=None, expected=None)
                    self._records[key] = _Record(stage.name, bare)
                    self._units |= {c.name: c.unit for c in chain.schema.channels}
                self._records[key].add(breach, block, piece.steps.start)

        passage = chain.passage(piece)
        for stage in chain.monitors:
            attempt(stage.name, self._failures, partial(check, stage))

    def events(self, *, is_over: bool) -> list[Event]:
        """What is so throughout is only a note, and that can be said only at the flight's end."""
        records = [record for record in self._records.values() if record.tables]
        settled = {record.subject for record in records if record.is_throughout}
        return [
            event
            for record in records
            if (is_over and record.is_throughout) or record.subject not in settled
            for event in record.events(self._rate, self._units)
        ]

    def longest_wait(self, monitor: str) -> float:
        """The seconds for which one of its breaches may have lasted without being an event yet."""
        waits = (r.breach.duration for r in self._records.values() if r.monitor == monitor)
        return max(filter(np.isfinite, waits), default=0.0)

    def forget(self, before: Mapping[str, float]) -> None:
        """Each monitor's breaches up to a flight time, but for those that may last throughout."""
        kept = {r.subject for r in self._records.values() if r.is_throughout}
        for record in (record for record in self._records.values() if record.tables):
            table = np.concatenate(record.tables)
            if record.breach.duration == np.inf:  # it can be nothing but a note at the end
                table = table[:0]
            elif record.subject not in kept:
                table = table[table[:, 0] >= before.get(record.monitor, 0.0) * self._rate]
            record.tables = [table] * bool(len(table))


def monitor(
    chain: Chain, flight: Span, block_seconds: float, failures: dict[str, str]
) -> tuple[list[Event], set[str]]:
    """The events that the chain's monitors raise, and the channels that they judged."""
    breaches = Breaches(chain.schema.rate, failures)
    for piece in flight.blocks(block_seconds):
        breaches.check(chain, piece)
    texts = {channel.name for channel in chain.schema.channels if channel.kind == "text"}
    return tidied(breaches.events(is_over=True), texts), breaches.judged


def _events(record: _Record, rate: float, units: dict[str, str]) -> Iterator[Event]:
    breach, table = record.breach, np.concatenate(record.tables)
    first = int(table[0, 0])
    steps = table[:, 0].astype(int) - first
    time = grid(range(first, first + steps[-1] + 1), rate)
    flagged = np.zeros(len(time), bool)
    flagged[steps] = True
    if record.is_throughout:
        breach = replace(breach, what=breach.throughout, level="note", duration=0.0)
        spans: Sequence[slice] = [slice(0, len(time))]
    else:
        for run in runs(flagged):
            flagged[run.start : run.stop] = time[run[-1]] - time[run[0]] >= breach.duration - 1e-9
        spans = bridged(time, flagged)
    for span in spans:
        rows = table[slice(*np.searchsorted(steps, [span.start, span.stop]))]
        step, severity, *readings = rows[rows[:, 1].argmax()].tolist()
        seen, expected = (None if np.isnan(reading) else reading for reading in readings)
        low, high = _SCORES[breach.level]
        score, start = high - (high - low) / severity, float(time[span.start])
        suspects = [
            Suspect(name, 1 / len(breach.channels), units[name]) for name in breach.channels
        ]
        suspects[:1] = [replace(chief, seen=seen, expected=expected) for chief in suspects[:1]]
        yield Event(
            start,
            float(time[span.stop - 1]),
            round(start + breach.duration, 9),
            breach.level,
            score,
            float(time[int(step) - first]),
            tuple(suspects),
            {record.monitor: score},
            rule=f"{breach.what}.",
            summary=breach.what,
        )
