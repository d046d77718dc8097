"""A flight from arrays or data frames. They are read as tables are, by the same rules."""

from __future__ import annotations

import json
import re
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError, suggest
from ..scratch import Scratch
from .flight import Flight
from .loading import open_flight
from .manifest import FILENAME

_FILE_NAME = re.compile(r"\w[\w .+()-]*")
_UNIT = re.compile(r" [(\[].*[)\]]$")


def flight_from(
    data: Any, name: str, *, units: Mapping[str, str] | None = None, **options: Any
) -> Flight:
    """A flight with one recorder, from a table or from a dictionary of tables by stream.

    A table is a dictionary of arrays, a pandas or polars data frame, or an xarray data set. Units
    come from `units` or from names such as "egt (degC)". `options` are a table's keys in
    flight.toml, such as `rate`, `time` and `time_unit`.
    """
    several = isinstance(data, dict) and all(map(_is_table, data.values()))
    streams, units = data if several else {"data": data}, units or {}
    if not (streams and all(map(_is_table, streams.values()))):
        raise InputError(name, "needs a data frame, or a dictionary of arrays or of data frames.")
    for word in (word for word in (name, *streams) if not _FILE_NAME.fullmatch(str(word))):
        raise InputError(repr(word), "cannot name a flight or a stream. Use letters, digits and -.")
    given = {stream: dict(_columns(table)) for stream, table in streams.items()}
    known = {column for columns in given.values() for column in columns}
    for column in units.keys() - known:
        raise InputError(name, f"has no column {column!r} for a unit. {suggest(column, known)}")
    tables = {stream: _table(columns, units, name) for stream, columns in given.items()}
    scratch = Scratch()
    try:
        (folder := scratch.folder / name / "recorder").mkdir(parents=True)
        for stream, table in tables.items():
            table.write_parquet(folder / f"{stream}.parquet")
        flight = _opened(folder, options)
    except BaseException:
        scratch.close()
        raise
    weakref.finalize(flight, lambda: scratch.close())  # which keeps it until then
    return flight


def _opened(recorder: Path, options: Mapping[str, Any]) -> Flight:
    entry = {"path": recorder.name, "format": "table", **options}
    lines = [
        f"{key} = {json.dumps(it, default=float)}" for key, it in entry.items() if it is not None
    ]
    (recorder.parent / FILENAME).write_text("\n".join(["[sources.recorder]", *lines]))
    try:
        return open_flight(recorder.parent)
    except InputError as error:
        cause = re.sub(f"under (the|its) source in {FILENAME}", "to flight_from", error.cause)
        raise InputError(recorder.parent.name, cause) from None


def _is_table(data: object) -> bool:
    return isinstance(data, Mapping) or hasattr(data, "columns")


def _table(columns: Mapping[str, Any], units: Mapping[str, str], flight: str) -> pl.DataFrame:
    named = {f"{key} ({units[key]})" if units.get(key) else key: it for key, it in columns.items()}
    try:
        return pl.DataFrame([series for key, it in named.items() for series in _series(key, it)])
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(flight, f"a table needs plain columns of one length ({cause}).") from None


def _columns(data: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(data, pl.DataFrame):
        data = data.to_dict()
    if hasattr(data, "coords"):  # xarray
        for key, array in {**data.coords, **data}.items():
            unit = array.attrs.get("units")
            yield f"{key} ({unit})" if unit else str(key), array
        return
    index = getattr(data, "index", None)  # pandas keeps time there, but as often only row numbers
    if index is not None and index.name not in data and (index.name or index.dtype.kind in "fMm"):
        yield str(index.name or "time"), index
    yield from ((str(key), values) for key, values in data.items())


def _series(name: str, given: Any) -> Iterator[pl.Series]:
    if isinstance(given, pl.Series):
        yield given.alias(name)
    elif getattr(getattr(given, "dtype", None), "tz", None):
        yield pl.Series(name, given.to_numpy("datetime64[us]")).dt.replace_time_zone("UTC")
    elif (values := np.asarray(given)).ndim == 2:
        stem = _UNIT.sub("", name)
        for at, column in enumerate(values.T):
            yield pl.Series(f"{stem}[{at}]{name.removeprefix(stem)}", column)
    elif values.dtype.kind == "m":
        yield pl.Series(f"{name} (s)", values / np.timedelta64(1, "s"))
    elif values.dtype.kind == "M":
        yield pl.Series(name, values.astype("datetime64[us]"))
    elif values.dtype == object:
        import pandas as pd

        yield pl.Series(name, [None if pd.isna(it) else it for it in values], strict=False)
    else:
        yield pl.Series(name, values)
