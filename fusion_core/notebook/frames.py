"""A result's events and scores as pandas data frames."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from ..engine.result import Result

_NUMBERS = ("start", "end", "raised", "peak", "score", "seen", "expected")
_COLUMNS = (
    *("flight", "start", "end", "raised", "peak", "level", "score", "channel", "seen", "expected"),
    *("unit", "diagnosis", "summary", "rule", "state", "test_point", "sequence"),
)


def events_frame(result: Result) -> pd.DataFrame:
    rows = []
    for event in result.events:
        chief = asdict(event.channels[0]) if event.channels else {}
        rows.append({**chief, **vars(event), "flight": result.name, "channel": chief.get("name")})
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_NUMBERS, float))


def scores_frame(result: Result) -> pd.DataFrame:
    time = pd.Index(result.time, name="time")
    return pd.DataFrame({"fused": result.scores, **result.evidence}, time)
