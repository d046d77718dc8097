"""The airliner recordings of NASA's DASHlink: one struct of data, rate and unit a parameter."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from statistics import median_low
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ..glossary import Glossary, Meaning, is_text
from .tree import Series

TAG = "flightfuse tag"

_FIELDS = {"Rate", "Units", "Description", "Alpha"}
_UNITS = {"FT/MIN": "ft/min", "IN/SEC": "in/s", "LBS/HR": "lb/h", "LSB": "lb", "%RPM": "%"}
_UNITS |= {"IN": "inHg", "HOURS": "h", "<units>": "", "UNITS": "", "MACH": "", "G": "g"}
_UNITS |= {"DEG": "deg", "FEET": "ft", "KNOTS": "kt", "LBS": "lb", "MB": "mbar", "PSI": "psi"}
_PARAMETERS = Glossary(
    ("", "RALT:height", "", 5500),  # where the radio altimeter rests when it is out of range
    ("", "LATP:latitude LONP:longitude ALT:altitude BAL[12]:altitude", ""),
    ("", "ROLL:roll PTCH:pitch TH:heading CAS:airspeed GS:ground_speed IVV:climb_rate", ""),
    ("", "LONG:acceleration_x LATG:acceleration_y VRTG:acceleration_z", ""),
    ("", "MH:earth_frame TRKM?:earth_frame WD:earth_frame CRSS:earth_frame HDGS:earth_frame", ""),
    ("", "WOW:in_air AOA[12]:angle_of_attack", ""),  # its weight-on-wheels word is 1 in the air
    ("", "ALTS:position DWPT:position", ""),
    ("", r"GMT_.*:clock DATE_.*:clock FRMC:counter ECYC_\d:counter EHRS_\d:counter", ""),
    ("", r"ACID:identifier ESN_\d:identifier DVER_\d:identifier VAR_\d+:identifier", ""),
    ("", r"ILSF:identifier FIRE_\d:fault_flag APUF:fault_flag SMOK:fault_flag", ""),
)
_CALENDAR = {"DATE_YEAR": 2100, "DATE_MONTH": 12, "DATE_DAY": 31}
_CLOCK = {"GMT_HOUR": 23, "GMT_MINUTE": 59, "GMT_SEC": 59}
_LONGEST_DROPOUT = 2.0  # seconds


def is_layout(series: list[Series]) -> bool:
    return bool(series) and all(
        each.attributes.keys() >= _FIELDS
        and isinstance(each.attributes["Rate"], int | float)
        and each.attributes["Rate"] > 0
        and not isinstance(each.attributes["Units"], list)
        and not is_text(each.values)
        for each in series
    )


def interpret(series: list[Series]) -> tuple[list[Series], list[fc.Notice]]:
    """The parameters with true units, tags and invalid codes, and a notice of what those mask."""
    named = {each.name: each for each in series}
    interpreted, masked = [], []
    for each in series:
        _, tag, known = _PARAMETERS.get("", each.name) or Meaning()
        codes = sorted({*known, *_codes(each, named)})
        unit = _UNITS.get(each.attributes["Units"], each.attributes["Units"])
        if unit == "deg" and "TEMPERATURE" in str(each.attributes["Description"]):
            unit = "degC"
        attributes = {**each.attributes, "Units": unit, "invalid": codes, TAG: tag}
        lost = np.isin(each.values, codes) if codes else _blips(each.values)
        # Where the code is also a true reading, only its place tells a dropout.
        values = np.where(lost, np.nan, each.values) if lost.any() and not codes else each.values
        interpreted.append(replace(each, values=values, attributes=attributes))
        if count := np.count_nonzero(lost):
            masked.append(f"{each.name} ({count:,})")
    text = f"samples that hold an invalid-value code are masked in {', '.join(masked)}."
    return interpreted, [fc.Notice(text)] if masked else []


def _codes(series: Series, named: dict[str, Series]) -> list[float]:
    values = series.values
    if highest := (_CALENDAR | _CLOCK).get(series.name):
        return list(np.unique(values[values > highest]).tolist())
    latitude = named.get("LATP")
    if series.name == "LONP" and latitude and len(latitude.values) == len(values):
        before_the_fix = np.unique(values[latitude.values == 0])
        return list(np.setdiff1d(before_the_fix, values[latitude.values != 0]).tolist())
    return _dropout_code(values, series.attributes["Rate"])


def _dropout_code(values: NDArray[Any], rate: float) -> list[float]:
    """A word that was not acquired is all zeros, which reads as the bottom of the scale.

    So the code is a lowest value that stands out from the next, and that the channel keeps
    leaping to for a moment. An airspeed's 0 stands out as well, but the channel stays there.
    """
    values = values[np.isfinite(values)].astype(np.float64)
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 16:
        return []
    starts, stops = np.flatnonzero(np.diff(np.pad(values == levels[0], 1))).reshape(-1, 2).T
    leaps = np.minimum(values[starts - 1], values.take(stops, mode="wrap")) - levels[0]
    far = 0.1 * (levels[-1] - levels[1])
    spells = (stops - starts) / rate
    if levels[1] - levels[0] > far:
        is_dropout = np.median(spells) <= _LONGEST_DROPOUT
    else:  # an oil pressure of 0 that ever lasts is a reading, and must not be hidden
        is_dropout = counts[0] > 10 * counts[1] and spells.max() <= 2 * _LONGEST_DROPOUT
    is_code = is_dropout and len(spells) >= 3 and np.median(leaps) > far
    return [levels[0].item()] if is_code else []


def _blips(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Lone samples at the bottom of the scale, if the channel keeps carrying on past them."""
    blips = np.zeros(len(values), bool)
    levels = np.unique(values[np.isfinite(values)]).astype(np.float64)
    # An angle that wraps round leaps to the bottom of its scale in good health.
    if len(levels) >= 16 and not 350 < np.ptp(levels) <= 360:
        height = values - levels[0]
        before, after = height[:-2], height[2:]
        usual_step = np.maximum(np.median(np.diff(levels)), abs(after - before) / 2)
        blips[1:-1] = (height[1:-1] == 0) & (np.minimum(before, after) > 8 * usual_step)
    return blips if blips.sum() >= 3 else np.zeros_like(blips)


def utc_at_start(series: list[Series]) -> float | None:
    named = {each.name: each for each in series}
    if not named.keys() >= {*_CALENDAR, *_CLOCK}:
        return None
    seconds = named["GMT_SEC"]
    time = np.arange(len(seconds.values)) / seconds.attributes["Rate"]
    # The clock is recorded in steps of several seconds, and is right just as it steps.
    time = time[1:][seconds.values[1:] != seconds.values[:-1]]
    parts = (
        each.values.take((time * each.attributes["Rate"]).astype(int), mode="clip").tolist()
        for each in map(named.__getitem__, (*_CALENDAR, *_CLOCK))
    )
    starts = []
    for elapsed, *stated in zip(time.tolist(), *parts, strict=True):
        with suppress(ValueError, OverflowError):
            year, month, day, hour, minute, second = map(int, stated)
            date = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
            starts.append(date.timestamp() - elapsed)
    return float(median_low(starts)) if starts else None
