"""labels.csv, or a workbook like it: which spans of which flights hold faults."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from .csv_files import first_line, plain
from .errors import InputError
from .flight.units import conversion
from .locations import local
from .plugin.block import NOMINAL
from .review.anchors import Anchor
from .review.ledger import SEAL, Ledger, check_seal
from .tables.forms import open_form, whole

if TYPE_CHECKING:
    from .flight.flight import Flight

_MEANS_HEALTHY = (NOMINAL, "normal", "healthy", "ok", "good", "none")
_REQUIRED = ("flight", "start", "end", "label")
_REVIEWED = ("decision", "event", "by", "time", "anchor")
_TIMES = ("start", "end")


@dataclass(frozen=True)
class Label:
    flight: str
    start: float
    end: float
    label: str
    recording: str | None = None
    dismisses: str | None = None  # the event that a review found to be a false alarm
    anchor: Anchor | None = None  # the clock that `start` and `end` were read from

    def on(self, flight: Flight) -> Label:
        """At the moment that it marked, whatever has become of the flight's clocks since."""
        then = self.anchor
        if not (then and (now := then.among(flight.info()["sources"]))):
            return self
        start, end = then.move(self.start, now), then.move(self.end, now)
        return replace(self, start=start, end=end, anchor=now)


class Named(Protocol):
    """A flight, or the result of one."""

    @property
    def name(self) -> str: ...

    @property
    def origin(self) -> Path: ...

    @property
    def duration(self) -> float: ...


class Labels:
    def __init__(self, labels: Iterable[Label] = (), where: str = "labels") -> None:
        self.where = where
        self._by_flight: dict[str, list[Label]] = {}
        for label in labels:
            self._by_flight.setdefault(name_key(label.flight), []).append(label)

    def __bool__(self) -> bool:
        return bool(self._by_flight)

    def __iter__(self) -> Iterator[Label]:
        return (label for labels in self._by_flight.values() for label in labels)

    def of(self, flight: Named) -> list[Label]:
        """People name a flight with its file's ending as well as without."""
        return self.named(flight.name, flight.origin.name)

    def named(self, *names: str) -> list[Label]:
        """Those of the flight that has these names."""
        keys = dict.fromkeys(map(name_key, names))
        return [label for key in keys for label in self._by_flight.get(key, [])]

    def on(self, flights: Iterable[Flight]) -> Labels:
        moved = {label: label.on(flight) for flight in flights for label in self.of(flight)}
        return Labels((moved.get(label, label) for label in self), self.where)

    def faults(self, flight: Named) -> list[Label]:
        faults = [label for label in self.of(flight) if label.label != NOMINAL]
        for fault in faults:
            if fault.start > flight.duration or fault.end < 0:
                raise InputError(
                    self.where,
                    f"marks {flight.name} from {fault.start:g} to {fault.end:g} s, but the flight "
                    f"runs from 0 to {flight.duration:g} s. Labels are in flight time.",
                )
        return faults

    def besides(self, flights: Iterable[Named]) -> list[str]:
        """The flights that are labelled and are not among these."""
        present = {name_key(label.flight) for flight in flights for label in self.of(flight)}
        return [rows[0].flight for key, rows in self._by_flight.items() if key not in present]

    def recording(self, flight: Named) -> str:
        given = {label.recording for label in self.of(flight) if label.recording}
        if len(given) > 1:
            raise InputError(self.where, f"puts {flight.name} in the recordings {sorted(given)}.")
        return given.pop() if given else flight.name


LabelSource = str | PathLike[str] | Iterable[Label] | None


def read_labels(path: str | PathLike[str]) -> Labels:
    """The spans in a file laid out as labels.csv is, whatever they mark."""
    return Labels(_read(local(path)), str(path))


def load_labels(source: LabelSource) -> Labels:
    if isinstance(source, str | PathLike):
        labels = read_labels(source)
        for word in sorted({label.label for label in labels} - {NOMINAL}):
            if get_close_matches(word, _MEANS_HEALTHY, cutoff=0.9):
                cause = f"{word!r} would count as a fault. Write {NOMINAL!r} for a healthy span."
                raise InputError(source, cause)
        return labels
    return Labels(source or ())


def subject(channel: str, summary: str) -> str:
    """What tells an event from others at the same time: its first channel and its summary."""
    return ": ".join(filter(None, (channel, summary))) or "the flight"


def label_ledger(path: Path) -> Ledger:
    """labels.csv as `flightfuse review` keeps it."""
    return Ledger(path, (*_REQUIRED, *_REVIEWED), len(_REQUIRED))


def name_key(name: str) -> str:
    """A name, whichever way its case and accents were stored."""
    spelled = name.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFKC", spelled).casefold().strip()


def _read(path: Path) -> Iterator[Label]:
    rows = _reviewed_rows(path) if _was_reviewed(path) else _table_rows(path)
    for number, cells in enumerate(rows, 1):
        flight, label, recording, decision, event, anchor = (
            str(cells.get(key) or "")
            for key in ("flight", "label", "recording", "decision", "event", "anchor")
        )
        check_seal(path, cells.get(SEAL, ""))  # a workbook may have been saved from a review's file
        start, end = cells["start"], cells["end"]
        if not (flight and label.strip() and start <= end):
            raise InputError(
                path,
                f"row {number} ({flight or 'no flight'}) needs a flight, a label, and a start and "
                "end in seconds of flight time, in that order.",
            )
        if "\ufffd" in flight + label:  # such a flight would match none, and pass for healthy
            raise InputError(
                path, f"row {number} ({flight}) is not in UTF-8. Save it as CSV UTF-8."
            )
        label = name_key(label).rstrip(".") or label
        dismisses = event if (label, decision) == (NOMINAL, "dismissed") else None
        yield Label(flight, start, end, label, recording or None, dismisses, Anchor.parse(anchor))


def _was_reviewed(path: Path) -> bool:
    """Such a file is read exactly. In any other, the layout has to be guessed."""
    names = {*re.split('[,;\t" ]', first_line(path))} if path.is_file() else set()
    return {*_REVIEWED} <= names or {"flight", SEAL} <= names


def _reviewed_rows(path: Path) -> Iterator[Mapping[str, Any]]:
    ledger = label_ledger(path)
    for row in ledger.read():
        times = {key: ledger.number(row, key) for key in _TIMES}
        yield {name.lower(): cell for name, cell in row.items()} | times


def _table_rows(path: Path) -> Iterator[Mapping[str, Any]]:
    table, required = open_form(path, {name: name for name in _REQUIRED})
    names = {name.lower(): name for name in reversed(table.units)} | required
    text = {*table.units} - {names[key] for key in _TIMES}
    for cells in whole(table, text=text).iter_rows(named=True):
        try:
            times = {
                key: float(cells[names[key]]) * conversion(table.units[names[key]] or "s", "s")[0]
                for key in _TIMES
            }
        except (TypeError, ValueError):
            times = dict.fromkeys(_TIMES, math.nan)
        yield {key: plain(str(cells[name] or "")) for key, name in names.items()} | times
