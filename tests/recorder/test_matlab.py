import io
from datetime import UTC, datetime
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.io import savemat

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.trees.hdf5 import Hdf5
from fusion_adapters.recorder.trees.matlab import Matlab

TIME = np.arange(20) / 4
WAVE = np.sin(TIME)


def version_5(variables, compressed=True):
    """Lists of dictionaries are struct arrays."""

    def converted(value):
        if isinstance(value, list):
            return np.array([tuple(v.values()) for v in value], [(n, object) for n in value[0]])
        return {k: converted(v) for k, v in value.items()} if isinstance(value, dict) else value

    savemat(file := io.BytesIO(), converted(variables), do_compression=compressed)
    return file.getvalue()


def version_7_3(variables):
    def write(group, name, value):
        if isinstance(value, dict):
            item, kind = group.create_group(name), "struct"
            for field, member in value.items():
                write(item, field, member)
        elif isinstance(value, list):
            item, kind, store = group.create_group(name), "struct", group.file["#refs#"]
            for field in value[0]:
                references = [[write(store, str(len(store)), row[field]).ref] for row in value]
                item.create_dataset(field, data=references, dtype=h5py.ref_dtype)
        elif isinstance(value, str):
            item, kind = group.create_dataset(name, data=[[ord(c)] for c in value]), "char"
        else:
            item, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
        item.attrs["MATLAB_class"] = np.bytes_(kind)
        return item

    with h5py.File(file := io.BytesIO(), "w", userblock_size=512) as root:
        root.create_group("#refs#")
        for name, value in variables.items():
            write(root, name, value)
    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + file.getvalue()[128:]


@pytest.fixture(scope="module", params=[version_5, version_7_3])
def read(as_file, request):
    def read(variables, **keys):
        content = request.param(variables)
        assert Matlab.recognises(Path("anything"), content)
        assert not Hdf5.recognises(Path("anything"), content)
        return Readings(Matlab(**keys), as_file(content))

    return read


def test_vectors_and_matrices_take_the_time_vector_beside_them(read):
    gyro = np.column_stack([WAVE, 2 * WAVE])
    log = read({"t": TIME, "alt": WAVE, "gyro": gyro, "rows": gyro.T, "pilot": "Ada", "mass": 3.5})
    assert (log.times, log.notices) == ({"data": TIME.tolist()}, "")
    assert log.values("data/alt") == WAVE.tolist()
    assert log.values("data/gyro[1]") == log.values("data/rows[1]") == (2 * WAVE).tolist()
    assert log.facts.metadata["info"] == {"pilot": "Ada", "mass": 3.5}


def test_each_struct_with_its_own_time_is_a_stream(read):
    imu = {"time_ms": 1000 * TIME, "accel": {"x": WAVE}}
    log = read({"log": {"imu": imu, "gps": {"time": TIME[::4], "alt": WAVE[::4]}}})
    assert log.times == {"log.imu": TIME.tolist(), "log.gps": TIME[::4].tolist()}
    assert set(log.columns) == {"log.imu/accel.x", "log.gps/alt"}


def test_a_struct_of_data_unit_and_rate_is_one_channel(read):
    log = read({"speed": {"data": WAVE, "units": "kt", "rate": 4.0}})
    assert (log.times, log.columns["4Hz/speed"].unit) == ({"4Hz": TIME.tolist()}, "kt")


def test_simulink_signals_go_by_their_labels(read):
    signals = [{"values": WAVE, "label": "pitch"}, {"values": -WAVE, "label": "<roll>"}]
    log = read({"out": {"time": TIME, "signals": signals, "blockName": "model/Scope"}})
    assert log.times == {"out": TIME.tolist()}
    assert (log.values("out/pitch"), log.values("out/roll")) == (WAVE.tolist(), (-WAVE).tolist())


def test_a_struct_array_is_a_row_a_sample(read):
    log = read({"log": [{"t": t, "alt": alt} for t, alt in zip(TIME, WAVE, strict=True)]})
    assert (log.times, log.values("log/alt")) == ({"log": TIME.tolist()}, WAVE.tolist())


def test_time_vectors_of_one_length_are_matched_by_name_or_else_asked_about(read):
    clocks = {"t_imu": TIME, "t_gps": TIME + 9, "imu_x": WAVE, "gps_alt": WAVE}
    assert set(read(clocks).columns) == {"t_imu/imu_x", "t_gps/gps_alt"}
    with pytest.raises(fc.InputError, match='time = "t_gps"'):
        read(clocks | {"volts": WAVE})
    assert read(clocks | {"volts": WAVE}, time="t_gps").times["data"][0] == 9


def test_a_temperature_is_not_taken_for_time(read):
    assert "data/T" in read({"T": 20 + TIME, "t": TIME}).columns
    with pytest.raises(fc.InputError, match="rate = "):
        read({"T_oil": WAVE, "alt": WAVE})


def test_flight_toml_settles_what_the_file_leaves_open(read):
    assert read({"alt": WAVE}, rate=4).times == {"4Hz": TIME.tolist()}
    log = read({"ans": np.vstack([TIME * 1000, WAVE])}, time="ans[0]", time_unit="ms")
    assert (log.times, list(log.columns)) == ({"data": TIME.tolist()}, ["data/ans[1]"])
    with pytest.raises(fc.InputError, match="no time vector 'tt'"):
        read({"t": TIME, "alt": WAVE}, time="tt")


def test_what_has_no_time_is_named(read):
    assert "'gains' fit no time vector" in read({"t": TIME, "x": WAVE, "gains": WAVE[:3]}).notices


def test_date_numbers_count_days_but_state_no_zone(read):
    log = read({"time": 739_000.5 + TIME / 86_400, "alt": WAVE})
    assert np.diff(log.times["data"]) == pytest.approx(0.25, abs=1e-4)
    assert log.facts.utc is None


def test_dashlink_dropouts_are_masked_but_a_parked_airspeed_is_not(read):
    def parameter(data, units, description="A PARAMETER"):
        return {"data": data, "Rate": 4.0, "Units": units, "Description": description, "Alpha": "A"}

    steps = np.arange(400)
    load = np.where(steps % 50 == 7, -3.375, 1 + np.sin(steps) / 5)
    log = read(
        {
            "VRTG": parameter(load, "G"),
            "CAS": parameter(np.where(steps % 100 < 40, 0, 30 + steps / 9), "KNOTS"),
            "EGT_1": parameter(500 + np.sin(steps), "DEG", "EXHAUST GAS TEMPERATURE 1"),
        }
    )
    assert {name: (column.unit, column.invalid) for name, column in log.columns.items()} == {
        "4Hz/VRTG": ("g", (-3.375,)),
        "4Hz/CAS": ("kt", ()),
        "4Hz/EGT_1": ("degC", ()),
    }
    assert "VRTG (8)" in log.notices


def test_an_oil_pressure_of_zero_is_a_dropout_only_when_it_stands_alone(read):
    pressure = np.r_[np.zeros(30), np.arange(1.0, 90), np.full(200, 90.0), np.zeros(5), 88, 90]
    pressure[[150, 152, 250]] = 0
    about = {"Rate": 1.0, "Units": "PSI", "Description": "OIL PRESSURE 1", "Alpha": "OIP_1"}
    wind = np.r_[np.arange(-179.0, 180), np.tile([179.0, -180], 5), 179]
    log = read({"OIP_1": {"data": pressure, **about}, "WD": {"data": wind, **about, "Rate": 4.0}})
    assert "WD" not in log.notices
    column = log.columns["1Hz/OIP_1"]
    assert np.flatnonzero(np.isnan(column.values)).tolist() == [150, 152, 250]
    assert np.count_nonzero(column.values == 0) == 35 and not column.invalid
    assert "OIP_1 (3)" in log.notices


VARIABLES = {"t": TIME, "a": WAVE, "b": WAVE, "c": WAVE}


@given(st.booleans(), st.floats(0, 1))
def test_a_file_cut_at_any_byte_keeps_every_whole_variable(as_file, compressed, share):
    ends = [len(version_5(dict([*VARIABLES.items()][:n]), compressed)) for n in (2, 3, 4)]
    size = round(share * ends[-1])
    assume(not any(end - 8 < size < end for end in ends))  # only zlib's trailer may be lost there
    path = as_file(version_5(VARIABLES, compressed)[:size])
    if size < ends[0]:
        with pytest.raises(fc.InputError):
            Readings(Matlab(), path)
    else:
        log = Readings(Matlab(), path)
        assert len(log.columns) == sum(end <= size for end in ends)
        assert ("cut short" in log.notices) == ("end" in log.lost) == (size not in ends)


@pytest.mark.parametrize("compressed", [False, True])
def test_a_cut_struct_keeps_its_whole_fields(as_file, compressed):
    content = version_5({"log": VARIABLES | {"last": np.sqrt(np.arange(500))}}, compressed)
    log = Readings(Matlab(), as_file(content[:-1000]))
    assert (list(log.columns), "cut short" in log.notices) == (["log/a", "log/b", "log/c"], True)


def test_a_damaged_variable_costs_no_other(as_file):
    content = bytearray(version_5(VARIABLES))
    content[len(version_5({"t": TIME})) + 60] ^= 0xFF
    log = Readings(Matlab(), as_file(content))
    assert (list(log.columns), "1 variable(s)" in log.notices) == (["data/b", "data/c"], True)


def test_a_real_airliner_flight_has_its_codes_masked_and_its_date(shared_data):
    log = Readings(Matlab(), shared_data / "formats" / "matlab" / "666200402020631.mat")

    def valid(name):
        column = log.columns[name]
        return column.values[~np.isin(column.values, column.invalid)]

    assert len(log.columns) == 186
    assert (valid("8Hz/VRTG").min().round(2), valid("8Hz/VRTG").max().round(2)) == (0.8, 1.26)
    assert "VRTG (1,490)" in log.notices
    assert set(valid("0.25Hz/DATE_YEAR")) == {2004}
    assert valid("1Hz/OIP_1")[0] == 0  # before the engine starts
    assert np.nanmin(valid("1Hz/OIP_1")[300:6000]) > 0
    assert valid("8Hz/RALT").max() < 5500
    assert valid("1Hz/LONP").max() < -81
    assert abs(log.facts.utc - datetime(2004, 2, 2, 6, 31, tzinfo=UTC).timestamp()) < 60
