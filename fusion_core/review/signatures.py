"""Signing a flight off: OUT/signatures.csv, which is only ever added to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..digests import joint_digest, text_digest
from ..labels import name_key
from .corrections import Correction
from .decisions import Json, Mark
from .ledger import Ledger, Row, now

# What a signature is tied to, and what is said when that is no longer so.
_CHANGES = {
    "inputs": "the flight's files have changed",
    "model": "the model has changed",
    "result": "the result has changed",
    "review": "its labels or clock corrections have changed",
}
_COLUMNS = ("flight", "name", "time", "decision", "verdict", "remark", *_CHANGES)


@dataclass(frozen=True)
class Signature:
    row: Row
    stale: str  # why it no longer holds, or ""


class Signatures:
    def __init__(self, out: Path) -> None:
        self._ledger = Ledger(out / "signatures.csv", _COLUMNS, len(_COLUMNS))
        self._latest = {name_key(row["flight"]): row for row in self._ledger.read()}

    def of(self, flight: str, hashes: Row) -> Signature | None:
        if (row := self._latest.get(name_key(flight))) is None:
            return None
        if self._ledger.is_altered(row):
            return Signature(row, "its row in signatures.csv has been edited or damaged")
        changes = (why for part, why in _CHANGES.items() if row[part] != hashes[part])
        return Signature(row, next(changes, ""))

    def sign(self, verdict: Json, hashes: Row, **cells: str) -> None:
        about = {"flight": verdict["flight"], "time": now(), "verdict": verdict["verdict"]}
        with self._ledger.editing() as rows:
            rows.append(about | cells | hashes)


def hashes(verdict: Json, labels: Iterable[Mark], corrections: Sequence[Correction]) -> Row:
    """Judging the same files again with the same model, wherever they lie, gives the same."""
    sources = verdict["sources"]
    events = [
        (e["level"], *_rounded(e["start"], e["end"]), e["diagnosis"]) for e in verdict["events"]
    ]
    clocks = [(source["name"], *_rounded(source["start"], source["end"])) for source in sources]
    doubts = [omission["what"] for omission in verdict["not_judged"] if omission["decisive"]]
    spans = sorted((*_rounded(mark.start, mark.end), mark.row["label"]) for mark in labels)
    return {
        "inputs": joint_digest(f["sha256"] for s in sources for f in s["files"]),
        "model": verdict.get("model_checksum") or "",
        "result": text_digest(ascii((verdict["verdict"], events, clocks, doubts))),
        "review": text_digest(ascii((spans, [(c.source.source, c.start) for c in corrections]))),
    }


def _rounded(start: float, end: float) -> tuple[float, float]:
    return round(start, 2), round(end, 2)
