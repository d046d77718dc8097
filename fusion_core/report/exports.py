"""The results for other programs: events.csv for a spreadsheet, junit.xml for a pipeline."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ..csv_files import write_csv
from ..documents import write_text
from ..outputs import new_file
from ..review.standing import Standing

Judged = tuple[Mapping[str, Any], Standing]

_OF_EVENT = ("start", "end", "raised", "level", "score", "summary", "rule", "diagnosis")
_OF_EVENT_TOO = ("confidence", "state", "test_point")
_OF_CHANNEL = ("seen", "expected", "unit")
_COLUMNS = (
    *("flight", "verdict", "event", *_OF_EVENT, *_OF_EVENT_TOO, "channel", *_OF_CHANNEL),
    *("other_channels", "decision", "label", "by", "notes"),
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_events(path: Path, flights: Sequence[Judged]) -> None:
    write_csv(path, _COLUMNS, (row for flight in flights for row in _events(*flight)), replaces="")


def write_junit(path: Path, flights: Sequence[Judged], failures: Mapping[str, str]) -> None:
    """A flight passes if it is nominal or was accepted, and not if it was rejected."""
    suite = ElementTree.Element("testsuite", name="flightfuse")
    for name, error in failures.items():
        case = ElementTree.SubElement(suite, "testcase", classname="flights", name=name)
        ElementTree.SubElement(case, "error", type="failed", message=error)
    for verdict, standing in flights:
        case = ElementTree.SubElement(suite, "testcase", classname="flights")
        case.set("name", verdict["flight"])
        outcome = standing.signed or verdict["verdict"]
        signed = (
            f" {outcome.capitalize()} by {standing.signature.row['name']}."
            if standing.signature and standing.signed
            else ""
        )
        reason = f"{verdict['verdict']}: {verdict['reason']}{signed}"
        if outcome not in ("nominal", "accepted"):
            ElementTree.SubElement(case, "failure", type=outcome, message=reason)
        ElementTree.SubElement(case, "system-out").text = reason
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    suite.attrib |= {key: str(len(suite.findall(tag))) for key, tag in counts.items()}
    (suites := ElementTree.Element("testsuites")).append(suite)
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, encoding="unicode")
    with new_file(path) as draft:
        write_text(draft, '<?xml version="1.0" encoding="utf-8"?>\n' + _NOT_XML.sub("\ufffd", text))


def _events(verdict: Mapping[str, Any], standing: Standing) -> Iterator[dict[str, Any]]:
    for at, event in enumerate(verdict["events"]):
        first, *others = event["channels"] or [{}]
        decided = standing.decisions[at].row if at in standing.decisions else {}
        yield {
            **event,
            **{key: first.get(key) for key in _OF_CHANNEL},
            **{key: decided.get(key) for key in ("decision", "label", "by")},
            "flight": verdict["flight"],
            "verdict": verdict["verdict"],
            "event": at + 1,
            "channel": first.get("name"),
            "other_channels": " | ".join(channel["name"] for channel in others),
            "notes": " | ".join(note.row["note"] for note in standing.notes.get(at, [])),
        }
