"""Flights from memory, and results in a notebook."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xarray

import fusion_core as fc
from campaigns import biased, cruise

TIME, EGT = np.arange(20) / 4, 700 + np.arange(20.0) ** 0.5
COLUMNS = {"time (s)": TIME, "egt (degC)": EGT}
NOON = pd.Timestamp("2024-03-15T14:00+02:00")
TABLES = {
    "arrays": (COLUMNS, {}),
    "lists and units": ({"time": [*TIME], "egt": [*EGT]}, {"units": {"egt": "degC"}}),
    "a rate": ({"egt (degC)": EGT}, {"rate": 4}),
    "milliseconds": ({"t": TIME * 1000, "egt [degC]": EGT}, {"time": "t", "time_unit": "ms"}),
    "polars": (pl.DataFrame(COLUMNS), {}),
    "pandas": (pd.DataFrame(COLUMNS | {"note": ["a", None] * 10}), {}),
    "a float index": (pd.DataFrame({"egt (degC)": EGT}, TIME), {}),
    "a zoned index": (pd.DataFrame({"egt (degC)": EGT}, NOON + pd.to_timedelta(TIME, "s")), {}),
    "xarray": (xarray.Dataset({"egt": ("time", EGT, {"units": "degC"})}, {"time": TIME}), {}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_every_kind_of_table_gives_the_same_channel(kind):
    data, options = TABLES[kind]
    flight = fc.flight_from(data, "run-1", **options)
    egt = flight.channel("recorder/data/egt")
    assert (flight.name, egt.units, egt.values.tolist()) == ("run-1", "degC", EGT.tolist())
    np.testing.assert_allclose(egt.time, TIME, atol=1e-6)
    assert flight.contents.utc_start == ("2024-03-15T12:00:00.000Z" if "zoned" in kind else None)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"egt": EGT}, {}, "run-1: .*\n.*rate.*to flight_from"),
        ({"time": TIME, "egt": EGT[1:]}, {}, "one length"),
        (COLUMNS, {"units": {"egt (degF)": "K"}}, "no column"),
        (COLUMNS, {"rtae": 4}, "mean 'rate'"),
        ({"../up": COLUMNS}, {}, "cannot name"),
        (EGT, {}, "needs a data frame"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(data, options, message):
    with pytest.raises(fc.InputError, match=message):
        fc.flight_from(data, "run-1", **options)


@pytest.fixture(scope="module")
def result(model):
    table = biased(cruise(101), "oil (psi)", -5, 30) | {"<script>": np.ones(600)}
    gap = {name: np.delete(values, range(100, 200)) for name, values in table.items()}
    return fc.run(fc.flight_from(gap, "leak"), model)


def test_events_and_scores_become_data_frames(result):
    event, row = result.events[-1], result.events_frame().iloc[-1]
    assert (row.flight, row.start, row.level) == ("leak", event.start, "anomalous")
    assert (row.channel, row.unit) == ("recorder/data/oil", "psi") and row.seen < row.expected
    none = replace(result, events=[]).events_frame()
    assert none.empty and list(none) == list(row.index)
    scores = result.scores_frame()
    assert list(scores) == ["fused", *result.evidence]
    assert np.isnan(scores.fused[15.0]) and scores.fused[40.0] > 0.8


def test_a_notebook_shows_the_verdict_with_gaps_left_open_and_names_escaped(result, model):
    page = result._repr_html_()
    assert ">anomalous</b>" in page and "recorder/data/oil" in page
    assert re.search(r'<path d="([^"]*)" transform', page)[1].count("M") == 2
    assert "density_kmeans" in model._repr_html_()
    channels = result.flight._repr_html_()
    assert "&lt;script&gt;" in channels and "<script" not in page + channels
