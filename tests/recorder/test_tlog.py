import random
import struct
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.mavlink.adapter import TelemetryLog

START = 1_700_000_000


def checksum(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x8408 * (crc & 1)
    return crc


def packet(time, number, extra, payload, sender=(1, 1), version=2, signed=False):
    if version == 1:
        body = bytes([len(payload), 0, *sender, number]) + payload
    else:
        payload = payload.rstrip(b"\0") or b"\0"
        body = bytes([len(payload), signed, 0, 0, *sender]) + number.to_bytes(3, "little") + payload
    stamp = struct.pack(">QB", round((START + time) * 1e6), 0xFE if version == 1 else 0xFD)
    return stamp + body + struct.pack("<H", checksum(body + bytes([extra]))) + b"s" * 13 * signed


def attitude(time, boot=None, roll=0.5, **framing):
    boot_ms = round((time if boot is None else boot) * 1000) % 2**32
    return packet(time, 30, 39, struct.pack("<I6f", boot_ms, roll, 0, 0, 0, 0, 0), **framing)


def heartbeat(autopilot=3, kind=2, mode=0, **framing):
    return packet(0, 0, 50, struct.pack("<I5B", 0, kind, autopilot, mode, 4, 3), **framing)


SAMPLES = [attitude(second) for second in range(1, 21)]
LOG = b"".join(SAMPLES)


@pytest.fixture(scope="module")
def read(as_file):
    return lambda *pieces, **keys: Readings(TelemetryLog(**keys), as_file(b"".join(pieces)))


def seconds(log, stream="ATTITUDE"):
    return [round(time - START, 3) for time in log.times[stream]]


@pytest.mark.parametrize("framing", [{"version": 1}, {}, {"signed": True}])
def test_each_framing_gives_the_same_samples(read, framing):
    content = b"".join(attitude(time, **framing) for time in (1, 2, 3))
    log = read(content)
    assert TelemetryLog.recognises(Path("anything"), content)
    assert (seconds(log), log.notices, log.facts.utc) == ([1, 2, 3], "", 0)
    assert (log.values("ATTITUDE/roll"), log.values("ATTITUDE/yaw")) == ([0.5] * 3, [0] * 3)
    assert (log.columns["ATTITUDE/roll"].unit, log.columns["ATTITUDE/roll"].tag) == ("rad", "roll")


def test_scaled_integers_become_whole_units_and_keep_their_invalid_codes(read):
    fix = struct.pack("<Q3i4H2B", 0, 473_977_419, 85_455_938, 488_100, 0, 0, 250, 65535, 3, 9)
    log = read(packet(1, 24, 24, fix, version=1))
    latitude, speed, course = (log.columns[f"GPS_RAW_INT/{name}"] for name in ("lat", "vel", "cog"))
    assert (latitude.values[0], latitude.unit, latitude.tag) == (47.3977419, "deg", "latitude")
    assert (speed.values[0], speed.unit) == (2.5, "m/s")
    assert course.values[0] in course.invalid


def test_senders_are_separate_and_the_autopilot_keeps_the_plain_names(read):
    gimbal = [attitude(time, roll=1, sender=(1, 154)) for time in range(1, 9)]
    log = read(heartbeat(8, 6, sender=(255, 190)), heartbeat(mode=129), attitude(1), *gimbal)
    assert set(log.times) == {"HEARTBEAT", "ATTITUDE", "ATTITUDE@1-154", "HEARTBEAT@255-190"}
    assert (log.values("ATTITUDE/roll"), log.values("HEARTBEAT/armed")) == ([0.5], [True])
    assert not log.columns["ATTITUDE@1-154/roll"].tag


def test_a_second_vehicle_is_mentioned_and_can_be_chosen(read):
    both = heartbeat(), heartbeat(sender=(2, 1)), LOG, attitude(21, roll=2, sender=(2, 1))
    assert "system = 2" in read(*both).notices
    assert read(*both, system=2).values("ATTITUDE/roll") == [2]
    with pytest.raises(fc.InputError, match="no system 7, only 1, 2"):
        read(*both, system=7)


def test_named_values_are_a_stream_each(read):
    named = [packet(1, 251, 170, struct.pack("<If10s", 0, v, n)) for n, v in [(b"A", 1), (b"B", 2)]]
    log = read(*named)
    assert [log.values(f"NAMED_VALUE_FLOAT.{name}/value") for name in "AB"] == [[1], [2]]


def test_the_senders_clock_takes_out_the_radios_delays(read):
    delays = [0, 0.7, 0.1, 0.9, 0.3, 0, 0.8, 0.2]
    log = read(*(attitude(time + delay, boot=time + 50) for time, delay in enumerate(delays)))
    assert seconds(log) == list(range(8))


def test_a_simulator_that_runs_fast_keeps_the_ground_stations_time(read):
    assert seconds(read(*(attitude(t, boot=5 * t) for t in range(100)))) == list(range(100))


def test_time_runs_on_through_a_reboot_which_is_reported(read):
    log = read(LOG, *(attitude(time, boot=time - 29) for time in range(30, 35)))
    assert seconds(log) == [*range(1, 21), *range(30, 35)]
    assert "reset 29 s in" in log.notices


def test_packets_from_before_the_ground_station_knew_the_date_are_moved_up_to_it(read):
    early = [attitude(time - START, boot=time) for time in range(1, 6)]
    log = read(*early, *SAMPLES[4:])
    assert (seconds(log), log.facts.utc) == ([*range(1, 6), *range(5, 21)], 0)
    assert "clock was set 1 time(s)" in log.notices


@pytest.mark.parametrize(("row", "error"), [(0, 1e6), (0, -1e6), (9, 30), (9, -1e6), (19, -1e6)])
def test_a_damaged_stamp_moves_no_other_packet(read, row, error):
    log = read(*SAMPLES[:row], attitude(row + error, boot=row + 1), *SAMPLES[row + 1 :])
    assert seconds(log) == [second for second in range(1, 21) if second != row + 1]


def test_a_counter_that_wraps_is_not_a_reboot(read):
    log = read(*(attitude(time, boot=2**32 / 1000 - 5 + time) for time in range(10)))
    assert (seconds(log), log.notices) == (list(range(10)), "")


def test_a_vehicle_whose_utc_differs_is_reported(read):
    clock = packet(21, 2, 137, struct.pack("<QI", (START + 61) * 10**6, 21_000))
    assert "40.0 s ahead of the ground station" in read(LOG, clock).notices


def test_a_text_in_chunks_is_one_logged_message(read):
    chunks = (struct.pack("<B50sHB", 2, text, 7, n) for n, text in enumerate([b"x" * 50, b"end"]))
    log = read(*(packet(1, 253, 83, chunk) for chunk in chunks))
    assert log.values("logged_messages/text") == ["x" * 50 + "end"]
    assert log.values("logged_messages/level") == [2]


@pytest.mark.parametrize(("autopilot", "packing"), [(3, "f"), (12, "i")])
def test_integer_parameters_are_read_as_each_autopilot_sends_them(read, autopilot, packing):
    setting = packet(1, 22, 220, struct.pack(f"<{packing}HH16sB", 42, 1, 0, b"COUNT", 6))
    assert read(heartbeat(autopilot), setting).facts.metadata["parameters"] == {"COUNT": 42}


def test_an_unknown_message_is_counted_until_a_dialect_defines_it(read, tmp_path):
    dialect = tmp_path / "own.xml"
    dialect.write_text(
        '<mavlink><include>common.xml</include><messages><message id="60999" name="LOAD">'
        '<field type="uint8_t" name="cell"/><field type="int16_t" name="sag" units="mm"/>'
        "</message></messages></mavlink>"
    )
    digest = checksum(b"LOAD int16_t sag uint8_t cell ")
    load = packet(21, 60999, digest & 0xFF ^ digest >> 8, struct.pack("<hB", -250, 1))
    assert "1 packet(s) are of unknown types (60999)" in read(LOG, load).notices
    assert read(LOG, load, dialect=dialect).values("LOAD/sag") == [-0.25]


@pytest.mark.parametrize(
    "fields",
    [
        "",
        '<field type="uint8_t[999999999]" name="x"/>',
        '<field type="float" name="x"/>' * 2,
        '<field type="float"/>',
        '<field type="float" name="x">&outside;</field>',
    ],
)
def test_a_dialect_that_cannot_be_or_that_draws_on_another_file_is_refused(read, tmp_path, fields):
    (tmp_path / "other.txt").write_text("words")
    (dialect := tmp_path / "own.xml").write_text(
        f'<!DOCTYPE mavlink [<!ENTITY outside SYSTEM "{tmp_path / "other.txt"}">]>'
        f'<mavlink><message id="60999" name="LOAD">{fields}</message></mavlink>'
    )
    with pytest.raises(fc.InputError, match=r"own\.xml"):
        read(LOG, dialect=dialect)


def test_a_packet_that_fails_its_checksum_is_skipped_and_counted(read):
    log = read(
        *SAMPLES[:5], SAMPLES[5][:-3] + b"?" + SAMPLES[5][-2:].swapcase()[::-1], *SAMPLES[6:]
    )
    assert len(log.times["ATTITUDE"]) == 19
    assert "1 packet(s) fail" in log.notices


@given(st.integers(0, len(LOG)))
def test_a_log_cut_at_any_byte_keeps_every_whole_packet(read, size):
    whole, remainder = divmod(size, len(SAMPLES[0]))
    if not whole:
        with pytest.raises(fc.InputError):
            read(LOG[:size])
    else:
        log = read(LOG[:size])
        assert TelemetryLog.recognises(Path("anything"), LOG[:size])
        assert seconds(log) == list(range(1, whole + 1))
        assert ("cut short" in log.notices) == ("end" in log.lost) == (remainder > 0)


@given(st.integers(0, len(LOG) - 1), st.binary(min_size=1, max_size=8))
def test_damage_costs_only_the_packets_that_it_touches(read, at, junk):
    with suppress(fc.InputError):
        rolls = read(LOG[:at], junk, LOG[at + len(junk) :]).values("ATTITUDE/roll")
        assert rolls in ([0.5] * 18, [0.5] * 19, [0.5] * 20)


def test_other_bytes_are_not_claimed():
    generator = random.Random(1)
    others = [generator.randbytes(2000) for _ in range(300)] + [bytes(8) + b"\xfe" + bytes(8)]
    assert not any(TelemetryLog.recognises(Path("a.tlog"), head) for head in others)


@pytest.mark.parametrize("name", ["ardusub_small", "phoenix_mission1"])
def test_real_logs_give_what_another_reader_found(shared_data, facts, name):
    known = facts[f"tlog/{name}.tlog"]
    log = Readings(TelemetryLog(), shared_data / "formats" / "tlog" / f"{name}.tlog")
    roll, time, channel = log.values("ATTITUDE/roll"), log.times["ATTITUDE"], known["channel"]
    assert (len(roll), roll[0], roll[-1]) == (channel["count"], channel["first"], channel["last"])
    assert (np.diff(time) > 0).all()
    assert time[-1] == pytest.approx(channel["last_unix_us"] / 1e6, abs=2)
    assert log.facts.began == datetime.fromisoformat(known["utc_start_ground_station"]).timestamp()
    senders = {stream.partition("@")[2].replace("-", "/") or "1/1" for stream in log.times}
    assert senders == known["sources"].keys()
    assert ("reset" in log.notices) == (name == "phoenix_mission1")
    assert (f"{known['bad_data']} packet(s) fail" in log.notices) == (known["bad_data"] > 0)
