"""Figures that can be followed from flight to flight."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ..flight.order import as_flown

_MOST_MEASURES = 200
_ASSESSED = "Assessed"


def trends(verdicts: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The flights, in the order flown if all are dated, and each measure's values."""
    dated = all(verdict["utc_start"] for verdict in verdicts.values())
    order = as_flown({folder: verdict["utc_start"] for folder, verdict in verdicts.items()})
    measures: dict[tuple[str, str, str], list[Any]] = defaultdict(lambda: [None] * len(order))
    for position, folder in enumerate(order):
        for group, name, unit, value in _measures(verdicts[folder]):
            measures[group, name, unit][position] = None if value is None else float(f"{value:.6g}")
    # The page opens on the first. An assessor's figure leads, however few flights have it.
    fullest = sorted(
        measures.items(), key=lambda item: (item[0][0] != _ASSESSED, item[1].count(None))
    )[:_MOST_MEASURES]
    return {
        "dated": dated,
        "flights": [
            {"folder": name, "name": verdicts[name]["flight"], "verdict": verdicts[name]["verdict"]}
            for name in order
        ],
        "measures": [
            {"group": group, "name": name, "unit": unit, "values": values}
            for (group, name, unit), values in fullest
        ],
    }


def _measures(verdict: Mapping[str, Any]) -> Iterator[tuple[str, str, str, float | None]]:
    for findings in verdict.get("findings", {}).values():
        for figure in findings.get("figures", ()):
            if figure["value"] is not None:
                yield _ASSESSED, figure["name"], figure["unit"], figure["value"]
    yield "Flight", "Score", "0 to 1", verdict["score"] or 0.0
    yield "Flight", "Events", "count", sum(e["level"] != "note" for e in verdict["events"])
    yield "Flight", "Duration", "s", verdict["duration"]
    for name, detector in verdict["detectors"].items():
        yield "Peak evidence", name, "0 to 1", detector["peak"]
    summary = verdict.get("summary") or {}
    for limit in summary.get("limits", []):
        yield "Margin to a limit", limit["limit"], limit["unit"], limit["margin"]
    for group, key in (("Highest", "max"), ("Mean", "mean"), ("Lowest", "min")):
        for channel in summary.get("extremes", []):
            yield group, channel["name"], channel["unit"], channel[key]
