"""Spoilt files, for every built-in adapter. tests/endurance/fuzz.py goes on for longer."""

import os

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from adapters.any_bytes import check_reading, check_storing, spoilt
from adapters.specimens import SAMPLES, TIME, specimens
from instrumentation import recordings
from recorder import test_dataflash, test_hdf5, test_matlab, test_ulog

ADAPTERS = {name: it for name, it in fc.Registry().adapters.items() if (SAMPLES / name).is_dir()}
TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", 25))


@pytest.mark.parametrize("name", ADAPTERS)
@pytest.mark.parametrize(
    ("check", "trials"), [(check_reading, TRIALS), (check_storing, TRIALS // 8)]
)
def test_any_bytes_give_data_or_a_clear_error(name, check, trials, as_file):
    @settings(max_examples=trials)
    @given(st.randoms(use_true_random=True))  # which hypothesis seeds
    def trial(random):
        check(ADAPTERS[name], as_file(spoilt(random.choice(specimens(name)), random)))

    trial()


def dataflash(name, codes, labels, *values):
    kind = test_dataflash.Kind(9, name, f"Q{codes}", f"TimeUS,{labels}")
    return test_dataflash.LOG + kind.definition + kind(10**6, *values)


TRACE = b'{"icao":"abc123","timestamp":1700000000,"trace":[[1,50,1,100,1,1],%b]}'
AS_DASHLINK = {"data": TIME, "Rate": 1.0, "Description": "x", "Alpha": "y"}
# Well-formed files that say odd things, which chance seldom makes.
ODDITIES = [
    ("readsb", TRACE % b"[1e999,50,1,1,1,1]"),
    ("readsb", TRACE % rb'[3,1,1,1,1,1,0,0,{"flight":"\ud800"}]'),
    ("dataflash", dataflash("EV", "BB", "Id,armed", 10, 1)),
    ("dataflash", dataflash("PARM", "ff", "Name,Value", np.nan, 1)),
    (
        "ulog",
        test_ulog.HEADER
        + test_ulog.layout("logged_messages:uint64_t timestamp;float x;")
        + test_ulog.subscription("logged_messages")
        + test_ulog.SAMPLES[0]
        + test_ulog.message("L", b"3" + bytes(8) + b"Failed"),
    ),
    ("hdf5", test_hdf5.hdf5({"t": TIME, "x": TIME.astype(np.longdouble)})),
    ("matlab", test_matlab.version_5({"x": AS_DASHLINK | {"Units": np.array(["a", "b"])}})),
    (
        "chapter10",
        recordings.setup("R-1/TK1-1:5 R-1/ASR-1:1e-320")
        + recordings.packet(5, recordings.ANALOG, 0, 1 << 16 | 16 << 2, bytes(40)),
    ),
]


@pytest.mark.parametrize(("name", "content"), ODDITIES, ids=[name for name, _ in ODDITIES])
def test_odd_names_and_numbers_give_data_or_a_clear_error(name, content, as_file):
    check_reading(ADAPTERS[name], as_file(content))
    check_storing(ADAPTERS[name], as_file(content))
