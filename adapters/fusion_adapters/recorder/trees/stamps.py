"""Which series of a tree are time vectors, which belongs to whom, and what their numbers mean."""

import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

import fusion_core as fc

from ...tabular.counters import SPELLINGS, TICKS_A_SECOND, named_unit, unstated_unit
from ...tabular.jumps import Unwrapper, find_resets
from ...tabular.names import spelled
from ...tabular.options import TimeUnit, how_to_set
from ..clocks import Seconds, is_date
from ..glossary import is_text
from .tree import UNIT, Series

_PLAIN_NAME = f"(t|tout|tvec|times?|timevec(tor)?|(time)?stamps?)({'|'.join(SPELLINGS.values())})?"
_TIME_WORDS = {"t", "time", "times", "timestamp", "timestamps", "utc", "datenum", "seconds"}
_DATENUMS = (7.0e5, 7.7e5)  # MATLAB's count of days, from 1916 to 2108


class TimeVectors:
    def __init__(self, path: Path, series: list[Series], named: str | None) -> None:
        self._path = path
        self._chosen = [each for each in series if named in (each.name, each.path)]
        self._guessed = list(filter(_looks_like_time, series))
        if named and not self._chosen:
            known = ", ".join(each.path for each in (self._guessed or series)[:12])
            raise fc.InputError(path, f"it has no time vector {named!r}. Known: {known}.")

    def of(self, series: Series) -> Series | None:
        """The nearest one of the same length: in the series's group, or else in one around it."""
        for vectors in (self._chosen, self._guessed):
            fitting = [each for each in vectors if len(each.values) == len(series.values)]
            for depth in range(len(series.group), -1, -1):
                if near := [each for each in fitting if each.group == series.group[:depth]]:
                    return self._best(series, near)
            if fitting and (vectors is self._chosen or len(vectors) == 1):
                return self._best(series, fitting)
        return None

    def _best(self, series: Series, vectors: list[Series]) -> Series:
        def claim(vector: Series) -> tuple[bool, bool, int]:
            shared = (_words(vector.name) - _TIME_WORDS) & _words(series.path)
            return _is_plainly_named(vector), vector is series, len(shared)

        strongest = max(map(claim, vectors))
        best, *rivals = (vector for vector in vectors if claim(vector) == strongest)
        if rivals := [each for each in rivals if not np.array_equal(each.values, best.values)]:
            raise fc.InputError(
                self._path,
                f"the time of {series.path!r} may be {best.path!r} or {rivals[0].path!r}."
                + how_to_set(f'time = "{best.path}"', f'time = "{rivals[0].path}"'),
            )
        return best


class Clock:
    """A time vector as seconds. They are Unix time if `is_utc`."""

    def __init__(self, path: Path, vector: Series, unit: TimeUnit | None) -> None:
        self._path, self._vector = path, vector
        self.notices: list[fc.Notice] = []
        self.known = None if is_text(vector.values) else np.isfinite(vector.values)
        if self.known is None or not self.known.any():
            raise fc.InputError(path, f"the time vector {vector.path!r} holds no numbers.")
        if missing := np.count_nonzero(~self.known):
            self._say(f"has no value in {missing:,} row(s), which were skipped.", "records")
        self.seconds = self._as_seconds(unit)
        # GPS seconds pass for a date, ten years early.
        self.is_utc = bool(is_date(np.median(self.seconds))) and "gps" not in _words(vector.name)
        for row, carried in find_resets(self.seconds).items():
            self.seconds[row:] += carried
            self._say(f"starts again at row {row + 1:,}. Time runs on.")

    def _as_seconds(self, given: TimeUnit | None) -> Seconds:
        values = self._vector.values[self.known]
        if values.dtype.kind == "M":
            return np.asarray((values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        ticks = values.astype(np.float64)
        stated, _, epoch = str(self._vector.attribute(UNIT) or "").partition(" since ")
        unit = given or named_unit(stated) or named_unit(self._vector.name)
        if not unit and _is_datenum(ticks):
            unit = "days"
        elif not unit:
            unit, doubt = unstated_unit(self._path, pl.Series(self._vector.path, ticks))
            self.notices += [fc.Notice(doubt)] if doubt else []
        per_second = TICKS_A_SECOND[unit]
        seconds = Unwrapper([2**32 / per_second], time_of_day=False).unwrap(ticks / per_second)
        return seconds + _unix_time(epoch)

    def _say(self, text: str, lost: Literal["records"] | None = None) -> None:
        self.notices.append(fc.Notice(f"the time vector {self._vector.path!r} {text}", lost))


def _unix_time(epoch: str) -> float:
    """The date of a unit such as `seconds since 2024-05-01 12:00:00`, or 0."""
    try:
        date = datetime.fromisoformat(epoch.strip().removesuffix("UTC").strip())
    except ValueError:
        return 0.0
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()


def _is_datenum(ticks: Seconds) -> bool:
    # As seconds, steps this small would be kilohertz, eight days after the clock started.
    is_fine = np.ptp(ticks) < len(ticks) / 2000
    return bool(_DATENUMS[0] < np.median(ticks) < _DATENUMS[1] and is_fine)


def _looks_like_time(series: Series) -> bool:
    kind = series.values.dtype.kind
    if kind != "M" and not (_is_plainly_named(series) or _words(series.name) & _TIME_WORDS):
        return False
    if kind == "b" or is_text(series.values):
        return False
    known = series.values[np.isfinite(series.values)]
    rises, falls = np.sum(known[1:] > known[:-1]), np.sum(known[1:] < known[:-1])
    if _is_plainly_named(series):
        return bool(rises > 2 * falls)
    # T_oil is a temperature, and loop_time a duration.
    unit = str(series.attribute(UNIT) or "s")
    return bool(rises > max(20 * falls, len(known) / 2) and named_unit(unit))


def _is_plainly_named(series: Series) -> bool:
    return series.name != "T" and bool(re.fullmatch(_PLAIN_NAME, spelled(series.name)))


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)}
