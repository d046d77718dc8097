"""Where the review of each flight stands."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..errors import InputError
from .corrections import Correction, Corrections
from .decisions import Json, Mark, Marks, by_event
from .ledger import Row
from .signatures import Signature, Signatures, hashes


@dataclass(frozen=True)
class Standing:
    decisions: dict[int, Mark] = field(default_factory=dict)  # by event
    marked: list[Mark] = field(default_factory=list)  # the labels that stand for no event
    notes: dict[int | None, list[Mark]] = field(default_factory=dict)  # by event, if on one
    corrections: dict[str, Correction] = field(default_factory=dict)  # by source
    pending: dict[str, float] = field(default_factory=dict)  # seconds that a run has yet to apply
    signature: Signature | None = None
    hashes: Row = field(default_factory=dict)
    undecided: int = 0  # events above the level of a note
    labels_in_use: list[str] = field(default_factory=list)
    problem: str = ""  # why the review's files cannot be read

    @property
    def signed(self) -> str:
        """The decision of a signature that still holds."""
        return self.signature.row["decision"] if self.signature and not self.signature.stale else ""


class Review:
    """The review's files, each read once. A damaged one is reported, and stops no run."""

    def __init__(self, out: Path) -> None:
        self._out = out

    def of(self, verdict: Json) -> Standing:
        alarms = {at for at, event in enumerate(verdict["events"]) if event["level"] != "note"}
        try:
            return self._standing(verdict, alarms)
        except InputError as error:
            return Standing(undecided=len(alarms), problem=str(error))

    @cached_property
    def _files(self) -> tuple[Marks, Marks, Corrections, Signatures]:
        out = self._out
        return Marks.labels(out), Marks.notes(out), Corrections(out), Signatures(out)

    def _standing(self, verdict: Json, alarms: set[int]) -> Standing:
        (all_labels, all_notes, clocks, signatures), events = self._files, verdict["events"]
        labels, notes = all_labels.of(verdict), defaultdict(list)
        decisions = by_event(labels, events)
        for note in all_notes.of(verdict):
            notes[next(iter(by_event([note], events)), None)].append(note)
        corrections, pending = {}, {}
        starts = {source["name"]: source["start"] for source in verdict["sources"]}
        for each in clocks.of(verdict["flight"]):
            own, base = (it.among(verdict["sources"]) for it in (each.source, each.reference))
            if own and base and own.files == each.source.files:
                corrections[own.source] = each
                if abs(shift := each.reference.move(each.start, base) - starts[own.source]) > 1e-4:
                    pending[own.source] = shift
        digests = hashes(verdict, labels, [*corrections.values()])
        return Standing(
            decisions,
            [mark for mark in labels if mark not in decisions.values()],
            dict(notes),
            corrections,
            pending,
            signatures.of(verdict["flight"], digests),
            digests,
            len(alarms - decisions.keys()),
            all_labels.names,
        )
