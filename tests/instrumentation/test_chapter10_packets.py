import struct
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.instrumentation.chapter10.adapter import Chapter10
from instrumentation.recordings import DISCRETE, NOON, discretes, packet, setup, time

BIT = "discrete_5/bit_1"
PACKETS = [setup("G/PN:trial"), time(50), *(discretes(50 + n, n, sequence=n) for n in range(8))]


def began(read):
    moment = datetime.fromtimestamp(read.facts.utc + read.time(BIT)[0], UTC)
    return moment.isoformat(timespec="milliseconds")[:-6]


@given(st.integers(1, len(b"".join(PACKETS))))
def test_a_file_cut_at_any_byte_keeps_its_whole_packets(decode, size):
    ends = np.cumsum([len(it) for it in PACKETS])
    if size < ends[0]:
        with pytest.raises(fc.InputError, match="no whole Chapter 10 packet"):
            decode(Chapter10, b"".join(PACKETS)[:size])
        return
    read = decode(Chapter10, b"".join(PACKETS)[:size])
    assert len(read[BIT]) == (ends[2:] <= size).sum()
    assert ("cut short" in read.notices) == ("end" in read.lost) == (size not in ends)


@pytest.mark.parametrize(
    ("spoil", "notice"),
    [
        (lambda it: it[:5] + b"\xff" + it[6:], "damaged in 1 place(s)"),
        (lambda it: it[:30], "damaged in 1 place(s): 30 bytes"),
        (lambda it: b"\x25\xeb" * 20 + b"odd", "damaged in 1 place(s): 43 bytes"),
        (lambda it: it[:37] + b"\xff" + it[38:], "1 packet(s) with a wrong checksum"),
        (lambda it: b"", "1 break(s) in the numbering"),
    ],
)
def test_damage_costs_only_the_packet_that_it_touches(decode, spoil, notice):
    read = decode(Chapter10, b"".join([*PACKETS[:5], spoil(PACKETS[5]), *PACKETS[6:]]))
    assert (read.time(BIT) - NOON).tolist() == [0, 1, 2, 4, 5, 6, 7]
    assert notice in read.notices


def test_a_file_that_begins_mid_packet_is_recognised_but_a_capture_is_not():
    tail = b"".join(PACKETS)[10:]
    assert Chapter10.recognises(Path("part2"), tail)
    assert not Chapter10.recognises(Path("net.pcap"), b"\xd4\xc3\xb2\xa1" + tail)
    assert not Chapter10.recognises(Path("other"), b"\x25\xeb" * 500)


@pytest.mark.parametrize("checksum", [0, 1, 2, 4])
def test_a_secondary_header_is_read_once_whatever_the_checksum(decode, checksum):
    content = time(0) + discretes(1, 1, 0, checksum=checksum, secondary=123)
    read = decode(Chapter10, content)
    assert read[BIT] == [1, 0]
    assert read.time(BIT) - NOON == pytest.approx([1, 1.01])


@pytest.mark.parametrize(
    ("form", "first", "second"),
    [
        (0, 70_000 << 32 | 9_000 << 16, 70_025 << 32 | 9_000 << 16),
        (1, 1_600_000_000 << 32 | 900_000_000, 1_600_000_001 << 32 | 150_000_000),
        (2, 2**60, 2**60 + 250_000_000),
    ],
)
def test_stamps_may_be_in_the_secondary_headers_format(decode, form, first, second):
    body = struct.pack("<QIQI", first, 1, second, 0)
    data = packet(5, DISCRETE, 2, 0, body, flags=0x40 | form << 2, secondary=first)
    assert decode(Chapter10, time(0) + data).time(BIT) - NOON == pytest.approx([2, 2.25])


@pytest.mark.parametrize(
    ("attribute", "day", "year", "expected"),
    [
        ("R-1/RI4:04-09-2020-11-58-00", 100, None, "2020-04-09"),
        ("R-1/RI4:01-01-2021-00-02-00", 366, None, "2020-12-31"),
        ("G/OD:11-20-2018", 10, None, "2019-01-10"),
        ("G/OD:11-20-2018", 100, 2021, "2021-04-10"),
    ],
)
def test_the_year_comes_from_the_user_or_the_setup_record(decode, attribute, day, year, expected):
    read = decode(Chapter10, setup(attribute) + time(5, day=day) + discretes(6.5, 1), year=year)
    assert began(read) == f"{expected}T12:00:01.500"
    assert ("taken from its setup record" in read.notices) == (day == 10)


def test_without_a_year_there_is_only_the_time_of_day(decode):
    read = decode(Chapter10, b"".join(PACKETS))
    assert (read.facts.utc, read.facts.time_of_day) == (None, True)
    assert "Set  year" in read.notices


def test_a_clock_that_counts_from_power_on_gets_no_date(decode):
    read = decode(Chapter10, setup("G/OD:06-20-2018") + time(0, 9, 1, source=0) + discretes(1, 1))
    assert read.facts.utc is None
    assert "recorder's own clock" in read.notices


def test_without_time_packets_no_clock_is_claimed(decode):
    read = decode(Chapter10, time(0, form=15) + discretes(7, 1))
    assert (read.facts.utc, read.facts.time_of_day, read.time(BIT)[0]) == (None, False, 7)


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (time(0, NOON + 0.25, date=(2015, 11, 21)), "12:00:00.250"),
        (time(0, date=(2015, 11, 21), form=5), "11:59:43.000"),
        (packet(1, 0x12, 0, 0x01, struct.pack("<II", 3_657_096_000, 2**31)), "12:00:00.500"),
        (packet(1, 0x12, 0, 0x21, struct.pack("<II", 1_448_107_236, 0)), "12:00:00.000"),
    ],
    ids=["UTC", "GPS", "NTP", "PTP"],
)
def test_dated_time_becomes_utc_with_the_leap_seconds_of_its_day(decode, stated, expected):
    assert began(decode(Chapter10, stated + discretes(0, 1))) == f"2015-11-21T{expected}"


def test_time_runs_on_through_new_year_and_the_counters_wrap(decode):
    wrap = 2**48 / 1e7
    content = time(wrap - 1, 86_399, 365) + time(wrap, 0, 1) + discretes(wrap + 1, 1)
    read = decode(Chapter10, content, year=2018)
    assert (began(read), read.notices) == ("2019-01-01T00:00:01.000", "")


def test_the_counters_drift_is_taken_out(decode):
    marks = b"".join(time(n * 1.00005, NOON + n) for n in range(0, 2000, 100))
    read = decode(Chapter10, marks + discretes(2000.1, 1))
    assert read.time(BIT)[0] == pytest.approx(NOON + 2000, abs=1e-4)


def test_a_time_source_that_locks_late_is_followed_from_the_start(decode):
    unset = discretes(0, 1) + time(0, 3, date=(1970, 1, 1))
    locked = b"".join(time(n, NOON + n, date=(2020, 5, 5)) for n in (1, 2, 3))
    read = decode(Chapter10, unset + locked)
    assert began(read) == "2020-05-05T12:00:00.000"
    assert "jumps 1 time(s)" in read.notices


def test_time_keeps_running_when_the_counter_restarts(decode):
    content = b"".join(
        time(count + n, NOON + second + n) + discretes(count + n, 1)
        for count, second in ((900, 0), (2, 60))
        for n in range(3)
    )
    read = decode(Chapter10, content)
    assert read.time(BIT) - NOON == pytest.approx([0, 1, 2, 60, 61, 62])
    assert "restarts 1 time(s)" in read.notices


def test_a_channel_with_a_stuck_counter_does_not_disturb_the_others(decode):
    stuck = discretes(0, 1, channel=6) * 4
    content = b"".join(
        time(900 + n, NOON + n) + discretes(900 + n, 1) * 3 + stuck for n in range(3)
    )
    assert set(decode(Chapter10, content).time(BIT) - NOON) == {0, 1, 2}


def test_what_is_not_read_is_counted(decode):
    content = b"".join([*PACKETS, packet(9, 0x68, 55, 0, b"") * 2, discretes(56, 1, channel=6)])
    assert "2 Ethernet (0x68)" in decode(Chapter10, content).notices
    chosen = decode(Chapter10, content, channels=[6, 7])
    assert (len(chosen["discrete_6/bit_1"]), chosen[BIT]) == (1, [])
    assert "no channel 7" in chosen.notices
