import io
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.trees import isolation
from fusion_adapters.recorder.trees.hdf5 import Hdf5

TIME = np.arange(20) / 4
WAVE = np.sin(TIME)


def hdf5(items, attributes=None):
    with h5py.File(file := io.BytesIO(), "w") as root:
        for name, value in items.items():
            root[name] = value
        for name, own in (attributes or {}).items():
            root[name].attrs.update(own)
    return file.getvalue()


@pytest.fixture(scope="module")
def read(as_file):
    return lambda *contents: Readings(Hdf5(), as_file(hdf5(*contents)))


def test_groups_are_streams_with_the_units_of_their_attributes(read):
    log = read(
        {"imu/time": TIME * 1e3, "imu/ax": WAVE.astype(">f4"), "imu/mode": [b"hover"] * 20},
        {"imu/time": {"units": "ms"}, "imu/ax": {"units": np.bytes_("m/s^2")}, "/": {"tail": "N1"}},
    )
    assert log.times == {"imu": TIME.tolist()}
    assert (log.columns["imu/ax"].unit, log.columns["imu/ax"].values.dtype) == ("m/s^2", np.float32)
    assert (log.values("imu/mode")[0], log.facts.metadata["info"]) == ("hover", {"tail": "N1"})


def test_a_compound_table_and_a_matrix_with_named_columns_read_alike(read):
    table = np.rec.fromarrays([TIME, WAVE], names="time,alt")
    names = {"columns": ["time", "alt"], "units": ["s", "ft"]}
    log = read({"table": table, "matrix": np.column_stack([TIME, WAVE])}, {"matrix": names})
    assert log.times["table"] == log.times["matrix"] == TIME.tolist()
    assert log.values("table/alt") == log.values("matrix/alt") == WAVE.tolist()
    assert log.columns["matrix/alt"].unit == "ft"


def test_a_rate_is_inherited_unless_a_dataset_has_its_own(read):
    log = read(
        {"daq/a": WAVE, "daq/short": WAVE[:18], "daq/b": WAVE},
        {"daq": {"sample_rate": 4}, "daq/b": {"dt": 0.5}},
    )
    assert log.times == {"daq.4Hz": TIME.tolist(), "daq.2Hz": (2 * TIME).tolist()}
    assert np.isnan(log.values("daq.4Hz/short")).sum() == 2


def test_netcdf_packing_and_dates_are_undone(read):
    log = read(
        {"time": TIME, "alt": np.array([-999, *range(19)], "i2")},
        {
            "time": {"units": "seconds since 2020-01-01 00:00:00 +01:00"},
            "alt": {"_FillValue": -999, "scale_factor": 0.5, "add_offset": 100.0},
        },
    )
    assert (log.facts.utc, log.times["data"][0]) == (0, 1_577_833_200)
    assert log.values("data/alt")[:3] == [*log.columns["data/alt"].invalid, 100, 100.5]


def test_a_clock_that_starts_again_runs_on_and_rows_without_time_are_counted(read):
    log = read({"t": np.r_[TIME, np.nan, TIME], "x": np.arange(41)})
    assert log.times["data"] == (np.arange(40) / 4).tolist()
    assert "starts again" in log.notices
    assert ("1 row(s)" in log.notices, "records" in log.lost) == (True, True)


def test_pictures_loops_and_unwritten_giants_are_passed_over(as_file):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root.update({"t": TIME, "x": WAVE, "frames": np.zeros((20, 4, 4))})
        root.create_dataset("giant", (2**40,), "f8", chunks=(1024,))
        root["group/loop"] = root.create_group("group")
    log = Readings(Hdf5(), as_file(file.getvalue()))
    assert list(log.columns) == ["data/x"]
    assert "'frames', 'giant'" in log.notices


def test_names_in_a_file_lead_to_no_other_file(tmp_path):
    (other := tmp_path / "other.h5").write_bytes(hdf5({"x": WAVE}))
    with h5py.File(tmp_path / "own.h5", "w") as root:
        root.update({"t": TIME, "x": WAVE, "linked": h5py.ExternalLink(other, "/x")})
        root["soft"] = h5py.SoftLink("/linked")
        root.create_dataset("stored", (20,), "f8", external=[(other, 0, 160)])
        layout = h5py.VirtualLayout((20,), "f8")
        layout[:] = h5py.VirtualSource(other, "x", (20,))
        root.create_virtual_dataset("virtual", layout)
    assert list(Readings(Hdf5(), tmp_path / "own.h5").columns) == ["data/x"]


def test_damage_that_stalls_the_library_is_an_error_and_the_next_file_is_read(as_file, monkeypatch):
    sound = hdf5({"t": TIME, "mode": [b"hover"] * 20})
    heap = sound.index(b"GCOL") + 16  # in which an object of no size is read again for ever
    with monkeypatch.context() as patch, pytest.raises(fc.InputError, match="stalls"):
        patch.setattr("fusion_adapters.recorder.trees.hdf5._PATIENCE", 0.5)
        Readings(Hdf5(), as_file(sound[:heap] + bytes(16) + sound[heap + 16 :]))
    assert Readings(Hdf5(), as_file(sound)).values("data/mode") == ["hover"] * 20


@pytest.mark.skipif(not hasattr(os, "fork"), reason="only POSIX forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_the_reading_process_is_not_shared_with_a_fork_and_is_replaced_if_it_ended():
    first = isolation.isolated(os.getpid)
    if not (fork := os.fork()):
        try:
            os._exit(isolation.isolated(os.getpid) == first)
        finally:
            os._exit(2)
    assert (os.waitpid(fork, 0)[1], isolation.isolated(os.getpid)) == (0, first)
    isolation._end(isolation._child())
    assert isolation.isolated(os.getpid) != first


def test_netcdf_dimensions_and_other_references_are_passed_over(as_file):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root.update({"time": TIME, "x": WAVE})
        root["x"].dims[0].attach_scale(root["time"])
        root.create_dataset("pointers", data=[root["x"].ref] * 20, dtype=h5py.ref_dtype)
    assert list(Readings(Hdf5(), as_file(file.getvalue())).columns) == ["data/x"]


@given(st.floats(0, 0.999))
def test_a_cut_file_is_recognised_and_refused_in_words(as_file, share):
    content = hdf5({"t": TIME, "x": WAVE})
    content = content[: max(8, int(share * len(content)))]
    assert Hdf5.recognises(Path("anything"), content)
    with pytest.raises(fc.InputError, match="not a whole HDF5 file"):
        Readings(Hdf5(), as_file(content))
