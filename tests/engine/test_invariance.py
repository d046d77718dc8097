"""How a flight or its baseline was filed and computed changes neither verdict nor events.

FLIGHTFUSE_TRIALS=50 tries that many filings, and also with two jobs.
"""

import os
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import fusion_core as fc
from campaigns import biased, cruise
from sorties import write_table

TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", 0))
UNITS = {
    "egt (degC)": ("egt (degF)", 1.8, 32),
    "oil (psi)": ("oil (kPa)", 6.894757293168, 0),
    "airspeed (kt)": ("airspeed (m/s)", 1852 / 3600, 0),
    "pitch (deg)": ("pitch (rad)", np.pi / 180, 0),
    "bus (V)": ("bus (mV)", 1000, 0),
}
STREAMS = {
    "engine": ["rpm (rpm)", "egt (degC)", "oil (psi)", "bus (V)"],
    "air": ["throttle (%)", "pitch (deg)", "airspeed (kt)"],
}
SECONDS, BASELINE = 40, 5


def recorded(seed):
    return cruise(seed, SECONDS) | {"bus (V)": np.full(10 * SECONDS, 28.0)}


FAULTY = biased(biased(recorded(25), "oil (psi)", -5, 20, 30), "bus (V)", -4, 0)


def filed(folder, table, random=None):
    """Two sources of one clock. `random` picks their order, columns, units and clock's origin."""
    order = random.permutation if random else list
    origin = random.choice([0, 0.037, 4999.95, 1.7e9]) if random else 0
    entries = []
    for number, stream in enumerate(order([*STREAMS])):
        columns = {"time (s)": table["time (s)"] + origin}
        for name in map(str, STREAMS[stream]):
            converts = random and name in UNITS and random.random() < 0.5
            header, scale, offset = UNITS[name] if converts else (name, 1, 0)
            columns[header] = table[name] * scale + offset
        write_table(folder / f"{number}.csv", {str(n): columns[n] for n in order([*columns])})
        start = "start = 0\n" * (stream != "air")
        entries.append(f'[sources.{stream}]\npath = "{number}.csv"\n{start}')
    (folder / "flight.toml").write_text('reference = "air"\n' + "".join(entries))
    return folder


def judged(folder, random=None, config=None, jobs=1):
    flights = [filed(folder / f"{seed}", recorded(seed), random) for seed in range(BASELINE)]
    model = fc.fit(random.permutation(flights) if random else flights, config=config, jobs=jobs)
    return fc.run(filed(folder / "new", FAULTY, random), model), model


def assert_alike(result, reference):
    def outline(it):
        events = [(e.level, e.start, e.raised, e.end, e.channels[0].name) for e in it.events]
        return it.verdict, events, [each.what for each in it.not_judged if each.decisive]

    assert outline(result) == outline(reference)
    np.testing.assert_allclose(result.scores, reference.scores, atol=1e-3)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return lambda: Path(mkdtemp(dir=tmp_path_factory.getbasetemp()))


@pytest.fixture(scope="module")
def plain(scratch):
    result, model = judged(scratch())
    assert result.verdict == "anomalous"
    return result, model


@settings(max_examples=TRIALS or 4, phases=[Phase.generate])
@given(st.integers(0, 2**32), st.floats(3, 100))
def test_a_flight_is_judged_alike_however_it_is_filed(plain, scratch, seed, seconds):
    folder = filed(scratch(), FAULTY, np.random.default_rng(seed))
    assert_alike(fc.run(folder, plain[1], {"block_seconds": seconds}), plain[0])


@settings(max_examples=TRIALS or 2, phases=[Phase.generate])
@given(st.integers(0, 2**32), st.floats(15, 100))
def test_a_baseline_gives_the_same_verdicts_however_it_is_filed(plain, scratch, seed, seconds):
    result, _ = judged(scratch(), np.random.default_rng(seed), {"block_seconds": seconds})
    assert_alike(result, plain[0])


@pytest.mark.skipif(not TRIALS, reason="starting workers is slow; tests/campaign has a cluster")
def test_two_jobs_give_the_same_verdicts_as_one(plain, scratch):
    assert_alike(judged(scratch(), jobs=2)[0], plain[0])
