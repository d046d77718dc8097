import struct
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.clocks import utc_of_gps
from fusion_adapters.recorder.dataflash.adapter import DataFlash

PACKING = {"a": "32h", "n": "4s", "N": "16s", "Z": "64s", "c": "h", "C": "H", "e": "i", "L": "i"}
PACKING |= {"M": "B", "g": "e"}


class Kind:
    """A message type: `definition` is its FMT record, and calling it gives a record."""

    def __init__(self, number, name, codes, labels):
        self.number = number
        self.packing = struct.Struct("<" + "".join(PACKING.get(code, code) for code in codes))
        texts = (text.encode() for text in (name, codes, labels))
        fields = struct.pack("<BB4s16s64s", number, self.packing.size + 3, *texts)
        self.definition = b"\xa3\x95\x80" + fields

    def __call__(self, *values):
        return b"\xa3\x95" + bytes([self.number]) + self.packing.pack(*values)


ATT = Kind(1, "ATT", "Qc", "TimeUS,Roll")
FMTU = Kind(2, "FMTU", "QBNN", "TimeUS,FmtType,UnitIds,MultIds")
SAMPLES = [ATT(second * 1_000_000, second * 25) for second in range(1, 21)]
LOG = ATT.definition + b"".join(SAMPLES)


@pytest.fixture(scope="module")
def read(as_file):
    def read(*pieces):
        content = b"".join(getattr(piece, "definition", piece) for piece in pieces)
        return Readings(DataFlash(), as_file(content))

    return read


def unix(text):
    return datetime.fromisoformat(text).timestamp()


def test_a_sound_log_gives_seconds_units_tags_and_no_notice(read):
    log = read(LOG)
    roll = log.columns["ATT/Roll"]
    assert log.times == {"ATT": list(range(1, 21))}
    assert (roll.values[0], roll.unit, roll.tag, log.notices) == (0.25, "deg", "roll", "")


def test_declared_units_and_multipliers_are_applied_once(read):
    unit = Kind(3, "UNIT", "QbZ", "TimeUS,Id,Label")
    mult = Kind(4, "MULT", "Qbd", "TimeUS,Id,Mult")
    test = Kind(5, "TEST", "QhcLhg", "TimeUS,Plain,Scaled,Lat,Pwm,Half")
    log = read(
        *(unit, mult, FMTU, test),
        unit(0, ord("x"), b"m/s/s"),
        mult(0, ord("x"), float(np.float32(0.1))),
        mult(0, ord("-"), 0),
        FMTU(0, 5, b"snnDYx", b"FBBG-x"),
        test(1, 250, 250, -353_622_171, 1500, 5),
    )
    assert [(column.values[0], column.unit) for column in log.columns.values()] == [
        (2.5, "m/s"),
        (2.5, "m/s"),
        (-35.3622171, "deg"),
        (1500, "us"),
        (0.5, "m/s^2"),
    ]


def test_instances_are_separate_streams(read):
    imu = Kind(3, "IMU", "QBf", "TimeUS,I,GyrX")
    log = read(imu, FMTU, FMTU(0, 3, b"s#E", b"F-0"), imu(1, 0, 1), imu(1, 1, 2), imu(2, 0, 3))
    assert {name: log.values(name) for name in log.columns} == {
        "IMU/GyrX": [1, 3],
        "IMU.1/GyrX": [2],
    }


def test_an_array_gives_32_signed_values_and_text_ends_at_its_zero(read):
    batch = Kind(3, "ISBD", "Qan", "TimeUS,x,Who")
    log = read(batch, batch(1, *range(-16, 16), b"ab\0z"))
    assert [log.values(f"ISBD/x[{at}]")[0] for at in range(32)] == list(range(-16, 16))
    assert log.values("ISBD/Who") == ["ab"]


def test_an_old_log_gets_units_and_its_gps_time_of_week_is_not_the_boot_clock(read):
    gps = Kind(3, "GPS", "BIHI", "Status,TimeMS,Week,T")
    current = Kind(4, "CURR", "Ih", "TimeMS,Volt")
    log = read(
        gps, current, gps(1, 5, 1800, 1000), gps(3, 603_882_400, 1871, 2000), current(5, 1494)
    )
    assert log.times == {"GPS": [1, 2], "CURR": [0.005]}
    assert log.facts.utc + 2 == pytest.approx(unix("2015-11-21T23:44:25.4Z"), abs=1e-6)
    assert (log.values("CURR/Volt"), log.columns["CURR/Volt"].unit) == ([14.94], "V")


@pytest.mark.parametrize(
    ("utc", "leap_seconds"),
    [("2012-06-30T23:59:59Z", 15), ("2016-12-31T23:59:59Z", 17), ("2017-01-01T00:00:00Z", 18)],
)
def test_leap_seconds_are_those_of_the_date(utc, leap_seconds):
    week, seconds = divmod(unix(utc) - unix("1980-01-06T00:00Z") + leap_seconds, 604_800)
    assert utc_of_gps(np.array([week]), np.array([seconds])) == unix(utc)


def test_messages_without_a_stamp_are_told_in_words_at_the_time_before_them(read):
    text, event = Kind(3, "MSG", "Z", "Message"), Kind(4, "EV", "B", "Id")
    error, mode = Kind(5, "ERR", "BB", "Subsys,ECode"), Kind(6, "MODE", "M", "Mode")
    log = read(
        *(ATT, text, event, error, mode),
        *(text(b"ArduPlane V4.5.1 (abc)"), SAMPLES[0], SAMPLES[1], event(10), SAMPLES[2], mode(5)),
        *(SAMPLES[3], error(12, 1), SAMPLES[4], error(5, 0)),
    )
    assert log.times["logged_messages"] == [1, 2, 3, 4, 5]
    assert log.values("logged_messages/text")[1:] == [
        "Armed",
        "Mode: FBWA",
        "Crash check: crash",
        "Radio failsafe: resolved",
    ]
    assert log.values("logged_messages/level") == [6, 6, 6, 2, 6]
    assert log.values("EV/armed") == [1]


def test_parameters_keep_their_first_values_and_their_changes(read):
    parm = Kind(3, "PARM", "QNf", "TimeUS,Name,Value")
    log = read(LOG, parm, *(parm(t * 10**6, b"GAIN", v) for t, v in [(21, 1), (22, 1), (23, 2)]))
    assert log.facts.metadata["parameters"] == {"GAIN": 1}
    assert log.facts.metadata["parameter_changes"] == [{"time": 23, "name": "GAIN", "value": 2}]


def test_a_32_bit_clock_runs_on_past_its_wrap(read):
    old = Kind(3, "ACC1", "If", "TimeUS,AccX")
    ticks = 2**32 + 500_000 * np.arange(-5, 5)
    log = read(old, *(old(tick % 2**32, 0) for tick in ticks))
    assert (log.times["ACC1"], log.notices) == (pytest.approx(ticks / 1e6), "")


@pytest.mark.parametrize(("code", "seconds"), [("Q", [10, 4280]), ("I", [100, 4400])])
def test_a_rare_message_keeps_its_time_in_a_log_about_as_long_as_a_32_bit_clock(
    read, code, seconds
):
    often, rare = Kind(3, "ACC1", f"{code}f", "TimeUS,AccX"), Kind(4, "EV", f"{code}B", "TimeUS,Id")
    wrap = 2 ** (8 * struct.calcsize(code))
    records = ((rare if t in seconds else often)(t * 10**6 % wrap, 10) for t in range(0, 4500, 10))
    assert read(often, rare, *records).times["EV"] == pytest.approx(seconds)


def test_time_runs_on_through_a_reboot_even_if_types_are_renumbered(read):
    again, other = Kind(7, "ATT", "Qc", "TimeUS,Roll"), Kind(1, "BARO", "Qf", "TimeUS,Alt")
    log = read(LOG, again, other, *(again(t * 10**6, 0) for t in (1, 2, 3)), other(4 * 10**6, 9))
    assert log.times == {"ATT": list(range(1, 24)), "BARO": [24]}
    assert "starts again after 19.0 s" in log.notices


def test_a_stray_stamp_is_not_a_reboot(read):
    log = read(ATT, *SAMPLES[:10], ATT(0, 0), *SAMPLES[10:])
    assert (log.times["ATT"][-1], log.notices) == (20, "")


def test_sync_bytes_inside_a_record_do_not_start_one(read):
    blob = Kind(3, "BLOB", "QZ", "TimeUS,Data")
    log = read(LOG, blob, blob(1, SAMPLES[0] * 3), SAMPLES[-1])
    assert (len(log.times["ATT"]), log.notices) == (21, "")


@given(st.integers(0, len(LOG)))
def test_a_log_cut_at_any_byte_keeps_every_whole_record(read, size):
    whole, remainder = divmod(size - len(ATT.definition), len(SAMPLES[0]))
    if whole < 1:
        with pytest.raises(fc.InputError):
            read(LOG[:size])
    else:
        log = read(LOG[:size])
        assert log.times["ATT"] == list(range(1, whole + 1))
        assert ("cut short" in log.notices) == ("end" in log.lost) == (remainder > 0)


@pytest.mark.parametrize("damaged", [SAMPLES[10][:7], SAMPLES[10][:7] + b"\xff" * 40])
def test_a_record_of_the_wrong_size_is_skipped_and_counted(read, damaged):
    log = read(ATT, *SAMPLES[:10], damaged, *SAMPLES[11:])
    assert log.times["ATT"] == [*range(1, 11), *range(12, 21)]
    assert f"1 place(s): {len(damaged)} bytes" in log.notices


def test_the_erased_end_of_a_flash_page_costs_no_record(read):
    assert len(read(LOG, b"\xff" * 300).times["ATT"]) == 20


def test_a_format_with_an_unknown_code_is_named_and_the_rest_is_read(read):
    odd = Kind(3, "ODD", "Qx", "TimeUS,What")
    log = read(ATT, odd, odd(1), *SAMPLES)
    assert list(log.times) == ["ATT"]
    assert "ODD" in log.notices


def test_a_log_is_recognised_by_content_alone():
    assert DataFlash.recognises(Path("anything"), LOG)
    assert not DataFlash.recognises(Path("firmware.bin"), b"\xa3\x95" + bytes(200))


@pytest.mark.parametrize(
    "name", ["ardusub_small.BIN", "log171.bin", "pymavlink_test.BIN", "sample02.bin"]
)
def test_real_logs_give_what_another_reader_found(shared_data, facts, name):
    known = facts[f"dataflash/{name}"]
    log = Readings(DataFlash(), shared_data / "formats" / "dataflash" / name)
    channel = known.get("channel_gps", known["channel"])
    values = log.values(channel["name"].replace(".", "/"))
    assert (len(values), values[0], values[-1]) == tuple(
        map(channel.get, ("count", "first", "last"))
    )
    assert "damaged" not in log.notices
    if fix := known["first_3d_fix"]:
        first = log.times["GPS"][np.argmax(np.array(log.values("GPS/Status")) >= 3)]
        utc = unix(fix["utc_correct_own_calculation"])
        assert log.facts.utc + first == pytest.approx(utc, abs=1e-5)
    else:
        assert log.facts.utc is None
