"""Decisions on spans of flight time, in OUT/labels.csv, and notes on them, in OUT/notes.csv."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..digests import text_digest
from ..errors import InputError
from ..labels import label_ledger, name_key, subject
from .anchors import Anchor, reference_of
from .ledger import Ledger, Row, now

Json = Mapping[str, Any]

_NOTE_COLUMNS = ("flight", "start", "end", "note", "event", "by", "time", "anchor")
_SLACK = 0.5  # seconds by which an event may move and still be the one that was decided
_COVERED = 0.8  # of an event, by the decision that stands for it


class Conflict(InputError):
    """Someone else has changed what a request was based on."""


@dataclass(frozen=True)
class Mark:
    """A row of either file, in the flight time of the verdict at hand."""

    id: str
    start: float
    end: float
    row: Row

    def covers(self, event: Json) -> float:
        """The share of the event that lies in this mark, if it was made for such an event."""
        if self.row["event"] != _subject(event):
            return 0.0
        shared = min(self.end, event["end"]) - max(self.start, event["start"])
        return float((shared + _SLACK) / (event["end"] - event["start"] + _SLACK))


class Marks:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._by_flight = ledger, _by_flight(ledger.read())

    @staticmethod
    def labels(out: Path) -> Marks:
        return Marks(label_ledger(out / "labels.csv"))

    @staticmethod
    def notes(out: Path) -> Marks:
        return Marks(Ledger(out / "notes.csv", _NOTE_COLUMNS, 4))

    def of(self, verdict: Json) -> list[Mark]:
        marks = (self._mark(row, verdict) for row in _about(verdict, self._by_flight))
        return sorted(marks, key=lambda mark: mark.start)

    @cached_property
    def names(self) -> list[str]:
        """The labels in use, for any flight."""
        return sorted({row["label"] for rows in self._by_flight.values() for row in rows})

    def add(self, verdict: Json, start: float, end: float, source: str, **cells: str) -> None:
        """The span stays on the moment that it marks in `source`, or else in the reference."""
        if not (start <= end and start <= verdict["duration"] and end >= 0):
            raise InputError(
                f"{start:g} to {end:g} s",
                f"is no span of this flight of {verdict['duration']:g} s.",
            )
        row = {"flight": verdict["flight"], "time": now(), **cells}
        with self._ledger.editing() as rows:
            rows.append(row | _placed(start, end, _anchor(source, verdict)))

    def add_to_event(self, verdict: Json, event: Json, **cells: str) -> None:
        self.add(
            verdict,
            event["start"],
            event["end"],
            _first_channel(event),
            event=_subject(event),
            **cells,
        )

    def decide(self, verdict: Json, index: int, replaces: str | None, **cells: str) -> None:
        """`replaces` is the decision that the caller saw, so that none is overwritten unseen."""
        event = verdict["events"][index]
        with self._ledger.editing() as rows:
            self._by_flight = _by_flight(rows)
            standing = by_event(self.of(verdict), verdict["events"]).get(index)
            if standing and standing.id != replaces:
                raise Conflict(f"Event {index + 1}", "was decided in another tab. Look again.")
            row = {"flight": verdict["flight"], "event": _subject(event), "time": now(), **cells}
            row |= _placed(event["start"], event["end"], _anchor(_first_channel(event), verdict))
            if standing:
                standing.row.update(row)
            else:
                rows.append(row)

    def remove(self, mark: str) -> bool:
        """Whether there was a row with that id."""
        with self._ledger.editing() as rows:
            found = next((row for row in rows if _identity(row) == mark), None)
            rows[:] = [row for row in rows if row is not found]
        return found is not None

    def follow(self, verdict: Json, earlier: Json | None) -> None:
        """Rewrite a flight's spans in its new flight time. Rows typed by hand meant the earlier."""
        if not _about(verdict, self._by_flight):
            return
        with self._ledger.editing() as rows:
            for row in _about(verdict, _by_flight(rows)):
                then = Anchor.parse(row["anchor"]) or (earlier and reference_of(earlier["sources"]))
                if then and (anchor := then.among(verdict["sources"])) and anchor != then:
                    mark = self._mark(row | {"anchor": str(then)}, verdict)
                    row |= _placed(mark.start, mark.end, anchor)

    def _mark(self, row: Row, verdict: Json) -> Mark:
        start, end = (self._ledger.number(row, column) for column in ("start", "end"))
        then = Anchor.parse(row["anchor"])
        if then and (anchor := then.among(verdict["sources"])):
            start, end = then.move(start, anchor), then.move(end, anchor)
        return Mark(_identity(row), start, end, row)


def by_event(marks: Sequence[Mark], events: Sequence[Json]) -> dict[int, Mark]:
    """The decision that stands for each event. An event that has grown is undecided again."""
    pairs = [
        (abs(mark.start - event["start"]) + abs(mark.end - event["end"]), index, position)
        for index, event in enumerate(events)
        for position, mark in enumerate(marks)
        if mark.covers(event) >= _COVERED
    ]
    standing: dict[int, int] = {}
    for _, index, position in sorted(pairs):
        if position not in standing.values():
            standing.setdefault(index, position)
    return {index: marks[position] for index, position in standing.items()}


def _subject(event: Json) -> str:
    return subject(_first_channel(event), event.get("summary", ""))


def _first_channel(event: Json) -> str:
    return str(event["channels"][0]["name"]) if event["channels"] else ""


def _anchor(channel: str, verdict: Json) -> Anchor:
    name = channel.partition("/")[0]
    named = (source for source in verdict["sources"] if source["name"] == name)
    return next(map(Anchor.of, named), reference_of(verdict["sources"]))


def _placed(start: float, end: float, anchor: Anchor) -> Row:
    return {"start": str(round(start, 6)), "end": str(round(end, 6)), "anchor": str(anchor)}


def _by_flight(rows: list[Row]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        found.setdefault(name_key(row["flight"]), []).append(row)
    return found


def _about(verdict: Json, by_flight: dict[str, list[Row]]) -> list[Row]:
    keys = dict.fromkeys(map(name_key, (verdict["flight"], Path(verdict["origin"]).name)))
    return [row for key in keys for row in by_flight.get(key, [])]


def _identity(row: Row) -> str:
    cells = sorted((name, cell) for name, cell in row.items() if cell)
    return text_digest(ascii(cells))[:16]
