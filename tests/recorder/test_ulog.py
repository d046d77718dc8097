import json
import math
import struct
from datetime import datetime

import numpy as np
import pytest
import pyulog
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.ulog.adapter import ULog

HEADER = b"ULog\x01\x12\x35\x01" + struct.pack("<Q", 500_000)


def message(kind, payload):
    return struct.pack("<H", len(payload)) + kind.encode() + payload


def layout(text):
    return message("F", text.encode())


def keyed(kind, key, value):
    return message(kind, bytes([len(key)]) + key.encode() + value)


def subscription(topic, message_id=0, instance=0):
    return message("A", struct.pack("<BH", instance, message_id) + topic.encode())


def sample(packing, *values, message_id=0):
    return message("D", struct.pack(f"<H{packing}", message_id, *values))


def flags(incompatible, appended_at=0):
    return message("B", struct.pack("<8xQ3Q", incompatible, appended_at, 0, 0))


DEFINITIONS = (
    layout("sensor_accel:uint64_t timestamp;float x;")
    + keyed("P", "float GAIN", struct.pack("<f", 0.5))
    + subscription("sensor_accel")
)
SAMPLES = [sample("Qf", second * 1_000_000, second / 4) for second in range(1, 21)]
LOG = HEADER + DEFINITIONS + b"".join(SAMPLES)


@pytest.fixture(scope="module")
def read(as_file):
    return lambda *pieces: Readings(ULog(), as_file(b"".join(pieces)))


def test_a_sound_log_gives_seconds_and_no_notice(read):
    log = read(LOG)
    assert log.times == {"sensor_accel": list(range(1, 21))}
    assert (log.facts.began, log.facts.utc, log.notices) == (0.5, None, "")


def test_fields_keep_their_names_and_types_without_padding_or_stamp(read):
    log = read(
        HEADER,
        layout("motor:int32_t esc_rpm;uint8_t[2] _padding0;"),
        layout("esc_status:uint8_t mode;uint64_t timestamp;motor[2] esc;char[4] tag;double[1] q;"),
        subscription("esc_status"),
        sample("BQi2xi2x4sd", 3, 2_000_000, 900, 2**24 + 1, b"ab\0z", 0.1),
    )
    assert log.times == {"esc_status": [2.0]}
    assert [(c.name, c.values.dtype, c.values[0], c.kind) for c in log.columns.values()] == [
        ("mode", np.uint8, 3, "discrete"),
        ("esc[0].esc_rpm", np.int32, 900, None),
        ("esc[1].esc_rpm", np.int32, 2**24 + 1, None),
        ("tag", "U2", "ab", "text"),
        ("q[0]", np.float64, 0.1, None),
    ]


def test_a_second_instance_is_not_confused_with_a_numbered_topic(read):
    log = read(
        HEADER,
        *(layout(f"{topic}:uint64_t timestamp;float x;") for topic in ("controls", "controls_1")),
        subscription("controls", 0, instance=1),
        subscription("controls_1", 1),
        sample("Qf", 1, 1.0, message_id=0),
        sample("Qf", 1, 2.0, message_id=1),
    )
    assert (log.values("controls.1/x"), log.values("controls_1/x")) == ([1.0], [2.0])


@pytest.mark.parametrize(
    ("topic", "field", "unit", "tag"),
    [
        ("vehicle_gps_position", "int32_t lat", "1e-7 deg", "latitude"),
        ("vehicle_gps_position", "int32_t alt", "mm", "altitude"),
        ("vehicle_global_position", "float alt", "m", "altitude"),
        ("vehicle_local_position", "float heading", "rad", "heading"),
        ("vehicle_gps_position", "int32_t fix_type", "", "gps_fix"),
        ("vehicle_land_detected", "int32_t landed", "", "on_ground"),
        ("vehicle_rates_setpoint", "float yaw", "rad/s", "yaw_rate_command"),
        ("vehicle_attitude", "float[1] q", "", "quaternion"),
        ("vehicle_attitude_setpoint", "float[1] q_d", "", "quaternion"),
        ("actuator_motors", "float[1] control", "", "actuator"),
        ("home_position", "float lat", "deg", "position"),
        ("sensor_combined", "float[1] gyro_rad", "rad/s", "roll_rate"),
        ("sensor_gyro", "float x", "rad/s", "redundant"),
        ("anything", "float speed_m_s", "m/s", None),
        ("anything", "int32_t protocol_v", "", None),
        ("anything", "float x", "", None),
    ],
)
def test_units_and_tags_follow_px4_conventions(read, topic, field, unit, tag):
    definition = layout(f"{topic}:uint64_t timestamp;{field};")
    (column,) = read(HEADER, definition, subscription(topic), sample("Qi", 1, 0)).columns.values()
    assert (column.unit, column.tag) == (unit, tag)


def test_utc_comes_from_the_first_gps_time_with_a_fix(read):
    log = read(
        HEADER,
        layout("sensor_gps:uint64_t timestamp;uint64_t time_utc_usec;uint8_t fix_type;"),
        subscription("sensor_gps"),
        sample("QQB", 1_000_000, 1_500_000_000_000_000, 0),
        sample("QQB", 2_000_000, 0, 3),
        sample("QQB", 3_000_000, 1_600_000_003_000_000, 3),
    )
    assert log.facts.utc == 1_600_000_000


def test_metadata_is_strict_json(read):
    odd = keyed("P", "float UNSET", struct.pack("<f", math.nan)) + keyed("I", "uint8_t[1] id", b"z")
    change = keyed("P", "float GAIN", struct.pack("<f", 2))
    metadata = read(HEADER, odd, DEFINITIONS, SAMPLES[0], change).facts.metadata
    assert json.loads(json.dumps(metadata, allow_nan=False)) == {
        "info": {"id": "7a"},
        "parameters": {"UNSET": None, "GAIN": 0.5},
        "parameter_changes": [{"time": 1.0, "name": "GAIN", "value": 2.0}],
    }


def test_logged_text_is_a_stream_and_dropouts_are_reported(read):
    log = read(
        LOG,
        message("L", b"3" + struct.pack("<Q", 4_000_000) + b"Motor 2 failed"),
        message("C", b"6" + struct.pack("<HQ", 7, 5_000_000) + b"Landed"),
        *[message("O", struct.pack("<H", 15))] * 2,
    )
    assert log.values("logged_messages/text") == ["Motor 2 failed", "Landed"]
    assert log.values("logged_messages/level") == [3, 6]
    assert "2 dropout(s), in which it lost 30 ms" in log.notices


@given(st.integers(0, len(LOG)))
def test_a_log_cut_at_any_byte_keeps_every_whole_sample(read, size):
    whole, remainder = divmod(size - len(HEADER + DEFINITIONS), len(SAMPLES[0]))
    if whole < 1:
        with pytest.raises(fc.InputError):
            read(LOG[:size])
    else:
        log = read(LOG[:size])
        assert log.times["sensor_accel"] == list(range(1, whole + 1))
        assert ("cut short" in log.notices) == ("end" in log.lost) == (remainder > 0)


@pytest.mark.parametrize(
    "damage",
    [
        bytes(50),
        b"\xff" * 7,
        b"\x40\x00D\0\0",
        keyed("P", "float GAIN", b"\0"),
        message("O", b"\0"),
    ],
)
def test_reading_resumes_after_damage(read, damage):
    log = read(HEADER, DEFINITIONS, *SAMPLES[:10], damage, *SAMPLES[10:])
    assert log.times["sensor_accel"] == list(range(1, 21))
    assert f"1 place(s): {len(damage)} bytes" in log.notices


def test_a_damaged_size_that_ends_on_a_later_message_hides_none(read):
    hidden = b"".join(SAMPLES * 4)
    log = read(HEADER, DEFINITIONS, message("D", hidden), *SAMPLES)
    assert len(log.times["sensor_accel"]) == 100


def test_a_long_message_whose_bytes_look_like_a_header_is_not_damage(read):
    # These three bytes, read as a message, would end just where a later sample starts.
    lookalike = struct.pack("<H", 1100 + len(SAMPLES[0])) + b"L"
    blob = message("M", b"\0" + bytes([15]) + b"uint8_t[1103] z" + lookalike + bytes(1100))
    log = read(HEADER, DEFINITIONS, blob, *SAMPLES)
    assert (log.times["sensor_accel"], log.notices) == (list(range(1, 21)), "")


def test_samples_that_match_no_layout_are_counted(read):
    log = read(
        HEADER,
        layout("unstamped:float x;"),
        DEFINITIONS,
        subscription("unstamped", 1),
        *(sample("f", 0, message_id=1), sample("Qd", 1, 0), sample("Qf", 1, 0, message_id=9)),
        *SAMPLES,
    )
    assert len(log.times["sensor_accel"]) == 20
    assert "3 sample(s)" in log.notices


def test_samples_appended_after_a_cut_message_are_kept(read):
    body = DEFINITIONS + SAMPLES[0] + SAMPLES[1][:5]
    log = read(HEADER, flags(1, len(HEADER + flags(1) + body)), body, SAMPLES[2])
    assert log.times["sensor_accel"] == [1, 3]


def test_a_hard_fault_report_means_that_the_flights_end_is_lost(read):
    key = b"char[4] hardfault_plain"
    log = read(LOG, message("M", bytes([0, len(key)]) + key + b"dump"))
    assert ("processor crashed" in log.notices, log.lost) == (True, {"end"})


def test_a_log_from_an_incompatible_future_is_refused(read):
    with pytest.raises(fc.InputError, match="not supported"):
        read(HEADER, flags(2), DEFINITIONS, *SAMPLES)


@pytest.mark.parametrize(
    "fields", ["odd inner", "huge[65535] inner", "empty[65535] inner", "float x;float x", "float"]
)
def test_an_impossible_layout_costs_only_its_own_topic(read, fields):
    texts = f"odd:uint64_t timestamp;{fields};", "huge:double[65535] x;", "empty:"
    odd = *map(layout, texts), subscription("odd", 1), sample("Qff", 1, 0, 0, message_id=1)
    log = read(HEADER, *odd, DEFINITIONS, *SAMPLES)
    assert list(log.times) == ["sensor_accel"]
    assert "1 sample(s)" in log.notices


def test_a_number_that_passes_to_another_topic_keeps_the_samples_of_both(read):
    gyro = layout("gyro:uint64_t timestamp;float x;")
    log = read(HEADER, gyro, DEFINITIONS, SAMPLES[0], subscription("gyro"), SAMPLES[1])
    assert log.times == {"sensor_accel": [1], "gyro": [2]}


def test_every_number_of_a_real_log_is_what_pyulog_reads(shared_data):
    path = shared_data / "formats" / "ulog" / "gps_interference.ulg"
    ours = Readings(ULog(), path).columns
    for topic in pyulog.ULog(str(path)).data_list:
        stream = f"{topic.name}.{topic.multi_id}".removesuffix(".0")
        for field in topic.field_data:
            name = field.field_name
            if field.type_str != "char" and name != "timestamp" and "_padding" not in name:
                assert ours[f"{stream}/{name}"].values.tobytes() == topic.data[name].tobytes()


@pytest.mark.parametrize(
    "name", ["gps_interference", "motor_failure", "sample_appended_multiple", "sample_log_small"]
)
def test_real_logs_give_what_another_reader_found(shared_data, facts, name):
    known = facts[f"ulog/{name}.ulg"]
    log = Readings(ULog(), shared_data / "formats" / "ulog" / f"{name}.ulg")
    topics = [time for stream, time in log.times.items() if stream != "logged_messages"]
    assert len(topics) == known["topic_instances"]
    assert sum(map(len, topics)) == known["data_messages"]
    assert log.values("vehicle_attitude/q[0]")[-1] == known["channel"]["last"]
    assert len(log.facts.metadata["parameters"]) == known["parameters"]
    assert ("dropout" in log.notices) == (known["dropouts"] > 0)
    assert "damaged" not in log.notices
    if gps := known["first_gps_time"]:
        start = datetime.fromisoformat(gps["header_start_utc_derived"]).timestamp()
        assert log.facts.utc + log.facts.began == pytest.approx(start, abs=1e-5)
    else:
        assert log.facts.utc is None


def test_a_stray_stamp_and_stale_samples_leave_the_span_of_a_real_flight_alone(shared_data):
    flight = fc.open_flight(shared_data / "formats" / "ulog" / "sample_log_small.ulg")
    assert 6.4 < flight.duration < 7
    assert flight.channel("recorder/vehicle_attitude/q[0]").time[0] == pytest.approx(0.017634)
