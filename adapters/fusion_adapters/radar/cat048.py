"""A CAT048 record as a plot, and plots as columns."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import fusion_core as fc

from .asterix_blocks import Record

DAY = 86_400.0
_NAUTICAL_MILE = 1852.0


class Plot(NamedTuple):
    """One sighting of one target. NaN, "" or None marks what the radar did not report."""

    time: float
    sensor: str
    track: int | None
    ends_track: bool
    range: float
    azimuth: float
    flight_level: float
    height: float
    ground_speed: float
    heading: float
    address: str
    callsign: str
    mode_3a: str


def as_plot(record: Record) -> Plot:
    time = record.get("time_of_day_s", math.nan)
    status = bytes.fromhex(record.get("I048/170", ""))
    return Plot(
        time=time if time <= DAY else math.nan,  # a radar with no clock sends all ones
        sensor=f"{record['sac']}/{record['sic']}" if "sac" in record else "",
        track=record.get("track_number"),
        ends_track=len(status) > 1 and bool(status[1] & 0x80),
        range=record.get("rho_nm", math.nan) * _NAUTICAL_MILE,
        azimuth=record.get("theta_deg", math.nan),
        flight_level=record.get("flight_level", math.nan),
        height=_height(record["I048/110"]) if "I048/110" in record else math.nan,
        ground_speed=record.get("ground_speed_kt", math.nan),
        heading=record.get("heading_deg", math.nan),
        address=record.get("aircraft_address", ""),
        callsign=record.get("callsign", ""),
        mode_3a=record.get("mode3a", ""),
    )


def _height(item: str) -> float:
    # aviconv leaves this item raw: 14 bits of two's complement, in steps of 25 ft.
    bits = int(item, 16)
    return 25.0 * ((bits & 0x1FFF) - (bits & 0x2000))


def columns(plots: Sequence[Plot], *, one_target: bool) -> Iterator[fc.Column]:
    """Every channel. Only a single target's are tagged: plots of several make no path."""
    values = dict(zip(Plot._fields, zip(*plots, strict=True), strict=True))
    for name, unit, tag in (
        ("range", "m", "range"),
        ("azimuth", "deg", "azimuth"),
        ("flight_level", "FL", "altitude"),
        ("height", "ft", "altitude"),
        ("ground_speed", "kt", None),
        ("heading", "deg", "heading"),
    ):
        yield fc.Column(
            name,
            np.array(values[name], np.float64),
            unit,
            kind="angle" if unit == "deg" else "continuous",
            tag=tag if one_target else "",
        )
    for name in ("address", "callsign", "mode_3a"):
        yield fc.Column(name, np.array(values[name], "U8"), kind="text")


def has_samples(column: fc.Column) -> bool:
    missing = column.values == "" if column.kind == "text" else np.isnan(column.values)
    return not missing.all()
