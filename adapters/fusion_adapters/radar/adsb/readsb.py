"""One aircraft's trace, as readsb writes it for tar1090 (README-json.md in readsb)."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import fusion_core as fc

from ..streams import FOOT, Streams, without_repeats
from .text import Text, first_text

_TRACE = re.compile(r'"trace"\s*:\s*\[')
_ADDRESS = re.compile(r'"icao"\s*:\s*"(~?[0-9A-Fa-f]{6})"')
_TIMESTAMP = re.compile(r'"timestamp"\s*:\s*(\d{1,11}(?:\.\d*)?)\s*[,}]')
_POINT = re.compile(r"\[\s*-?\d")
_END = re.compile(r"\s*\]\s*(\}|,[\s\S]*\})\s*$")
_IDENTITY = {"registration": "r", "type": "t", "description": "desc"}
_NUMBERS = "time latitude longitude altitude flight_level ground_speed heading climb_rate on_ground"
_GEOMETRIC_ALTITUDE = 8  # a flag. Flag 1, "stale", marks a gap before a point, not a repeat.
_LONGEST_POINT = 2**13  # characters
_LONGEST_TRACE = 2**26  # a busy aircraft's day takes a twentieth of this
_MOST_FALSE_STARTS = 1000


class ReadsbTrace(fc.Adapter):
    """ADS-B as a readsb or tar1090 trace, gzipped or not."""

    name = "readsb"
    kind = "radar"

    def __init__(self) -> None:
        self._streams = Streams()

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        text = first_text(head)
        return text.lstrip().startswith("{") and all(it.search(text) for it in (_ADDRESS, _TRACE))

    def read(self, path: Path) -> Iterator[fc.Reading]:
        import polars as pl

        with path.open("rb") as file:
            pieces, text = Text(file), ""
            for piece in pieces:
                if len(text := text + piece) > _LONGEST_TRACE:
                    raise fc.InputError(
                        path,
                        f"it expands to over {_LONGEST_TRACE >> 20} MiB, the limit for a trace. "
                        "Give each day's trace a file of its own.",
                    )
        address, began, trace = (it.search(text) for it in (_ADDRESS, _TIMESTAMP, _TRACE))
        if not (address and began and trace):
            raise fc.InputError(path, 'a readsb trace needs "icao", "timestamp" and "trace".')
        points, damaged, end = _points(text, trace.end())
        if not points:
            raise fc.InputError(path, "its trace holds no whole point.")
        schema = dict.fromkeys(_NUMBERS.split(), float) | {"callsign": str, "mode_3a": str}
        plots = pl.DataFrame(points, schema, orient="row").with_columns(
            time=pl.col("time") + float(began[1]),
            stream=pl.lit(address[1].upper()),
            address=pl.lit(address[1].upper()),
        )
        yield from self._streams.batches(without_repeats(plots))
        if damaged:
            yield fc.Notice(
                f"the trace is damaged in {damaged:,} place(s), which were skipped.", lost="records"
            )
        if pieces.is_broken or not _END.match(text, end):
            yield fc.Notice(
                "the file is cut short: what follows its last whole point is lost.", lost="end"
            )
        header = dict(re.findall(r'"(\w+)"\s*:\s*"([^"]*)"', text[: trace.start()]))
        identity = {name: header[key] for name, key in _IDENTITY.items() if key in header}
        yield fc.SourceFacts(utc=0.0, metadata={"plots": len(points), **identity})


def _points(text: str, start: int) -> tuple[list[tuple[Any, ...]], int, int]:
    """The points, the places of damage between them, and where the last one ends.

    They are decoded one by one, because a cut or damaged file is not JSON as a whole.
    """
    decode = json.JSONDecoder(parse_int=float).raw_decode
    points, damaged, at, end = [], 0, start, start
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (match := _POINT.search(text, at)):
        at = match.end()
        try:
            point, length = decode(text[match.start() : match.start() + _LONGEST_POINT])
            points.append(_plot(*point))
        except (ValueError, TypeError, OverflowError, RecursionError):
            false_starts += 1
            continue
        damaged += text[end : match.start()].strip() not in ("", ",")
        at = end = match.start() + length
    return points, damaged, end


def _plot(
    time: Any, latitude: Any, longitude: Any, feet: Any, speed: Any, track: Any, *more: Any
) -> tuple[Any, ...]:
    if not math.isfinite(time):
        raise ValueError
    flags, climb, details, _, gnss_feet, gnss_climb = (more + (None,) * 6)[:6]
    details = details if isinstance(details, dict) else {}
    on_ground = None if feet is None else float(feet == "ground")
    feet = None if on_ground else feet
    gnss_feet = details.get("alt_geom") if gnss_feet is None else gnss_feet
    if int(flags or 0) & _GEOMETRIC_ALTITUDE and feet is not None:
        feet, gnss_feet = None, feet
    return (
        float(time),
        _scaled(latitude),
        _scaled(longitude),
        _scaled(gnss_feet, FOOT),
        None if feet is None else float(feet) / 100,
        _scaled(speed),
        _scaled(track),
        _scaled(gnss_climb if climb is None else climb, FOOT / 60),
        on_ground,
        *(_text(details.get(key)) for key in ("flight", "squawk")),
    )


def _text(value: Any) -> str | None:
    # JSON can spell half of a character.
    return str(value or "").encode(errors="replace").decode().strip(" @") or None


def _scaled(value: Any, scale: float = 1.0) -> float | None:
    return None if value is None else float(value) * scale
