import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.radar import asterix
from fusion_adapters.radar.asterix import Asterix


def plot(time, track=412, *, address=None, sensor=(20, 129), miles=10, more=()):
    """A CAT048 record. Items are keyed by their field reference number."""
    items = {1: bytes(sensor), 4: struct.pack(">HH", miles * 256, 0x4000), **dict(more)}
    if time is not None:
        items[2] = round(time * 128).to_bytes(3)
    if address is not None:
        items[8] = bytes.fromhex(address)
    if track is not None:
        items[11] = track.to_bytes(2)
    specification = bytearray([1, 1, 0])
    for number in items:
        specification[(number - 1) // 7] |= 0x80 >> (number - 1) % 7
    return bytes(specification) + b"".join(items[number] for number in sorted(items))


def block(*records, category=48):
    body = b"".join(records)
    return struct.pack(">BH", category, 3 + len(body)) + body


NORTH_MARKER = block(b"\xc0\x14\x81\x01", category=34)
BLOCKS = [block(plot(time), plot(time + 1), plot(time + 2)) for time in range(0, 30, 3)]
FILE = b"".join(BLOCKS)


@pytest.fixture(scope="module")
def read(as_file):
    return lambda *pieces: Readings(Asterix(), as_file(b"".join(pieces)))


@pytest.mark.parametrize(
    "head",
    [BLOCKS[0], FILE[:70], NORTH_MARKER + FILE, block(*[plot(t) for t in range(900)])[:9000]],
    ids=["one block", "cut", "service message first", "one long block"],
)
def test_blocks_are_recognised_without_a_suffix(head):
    assert Asterix.recognises(Path("feed"), head)


def test_a_plot_gives_every_channel_in_its_unit(read):
    items = {
        5: (0o7700).to_bytes(2),
        6: (-6 & 0x3FFF).to_bytes(2),
        9: bytes.fromhex("0420f1cb3820"),
        13: struct.pack(">HH", 1024, 0x8000),
        19: (-4 & 0x3FFF).to_bytes(2),
    }
    radar = read(block(plot(100.5, address="3C6589", more=items)))
    assert radar.times == {"412": [100.5]}
    assert {c.name: (c.values[0], c.unit) for c in radar.columns.values()} == {
        "range": (18_520, "m"),
        "azimuth": (90, "deg"),
        "flight_level": (-1.5, "FL"),
        "height": (-100, "ft"),
        "ground_speed": (225, "kt"),
        "heading": (180, "deg"),
        "address": ("3C6589", ""),
        "callsign": ("ABC123", ""),
        "mode_3a": ("7700", ""),
    }
    assert radar.facts.time_of_day
    assert not radar.notices


def test_channels_that_a_target_never_reports_are_left_out(read):
    assert {name: c.tag for name, c in read(FILE).columns.items()} == {
        "412/range": "range",
        "412/azimuth": "azimuth",
    }


@pytest.mark.parametrize(
    "plots",
    [
        [plot(0, address="AAAAAA"), plot(4, address="BBBBBB")],
        [plot(0), plot(600)],
        [plot(0), plot(4, miles=90)],
        [plot(0, more={14: b"\x01\x80"}), plot(4)],
    ],
    ids=["another address", "long silence", "impossible jump", "track ended"],
)
def test_a_track_number_given_to_another_aircraft_starts_another_stream(read, plots):
    assert list(read(block(*plots)).times) == ["412", "412-2"]


def test_an_aircraft_keeps_its_stream_through_a_missing_address_or_a_silence(read):
    plots = [plot(0), plot(4, address="AAAAAA"), plot(8), plot(600, address="AAAAAA")]
    assert read(block(*plots)).times == {"412": [0, 4, 8, 600]}


def test_sensors_do_not_share_streams(read):
    radar = read(block(plot(0)), block(plot(1, sensor=(25, 12))), block(plot(4)))
    assert radar.times == {"412": [0, 4], "412@25-12": [1]}
    assert radar.facts.metadata["sensors"] == ["20/129", "25/12"]


def test_plots_with_no_track_number_are_kept(read):
    radar = read(block(plot(0, None, address="AAAAAA"), plot(1, None), plot(2, None)))
    assert radar.times == {"AAAAAA": [0], "untracked": [1, 2]}
    assert "2 plot(s) have neither" in radar.notices


def test_plots_with_no_time_borrow_a_neighbours(read):
    radar = read(block(plot(None), plot(7), plot(0xFFFFFF / 128), plot(9)))
    assert radar.times == {"412": [7, 7, 7, 9]}
    assert "2 plot(s) have no time" in radar.notices


def test_a_file_with_no_time_at_all_is_refused(read):
    with pytest.raises(fc.InputError, match="time of day"):
        read(block(plot(None)))


def test_time_runs_on_past_midnight_and_a_late_plot_is_not_a_new_day(read):
    radar = read(block(*map(plot, (86_398, 86_397, 1, 86_399, 3, 2))))
    assert radar.times == {"412": [86_398, 86_397, 86_401, 86_399, 86_403, 86_402]}


def test_other_categories_are_skipped_and_counted(read):
    radar = read(NORTH_MARKER, FILE, NORTH_MARKER, block(b"private", category=253))
    assert len(radar.times["412"]) == 30
    assert radar.facts.metadata["skipped_blocks"] == {"CAT034": 2, "CAT253": 1}


def test_a_file_without_cat048_names_what_it_holds(read):
    with pytest.raises(fc.InputError, match="CAT034, CAT062"):
        read(NORTH_MARKER, block(b"\x80\x01\x02", category=62))


def test_a_long_file_comes_in_batches_with_the_same_columns(read, monkeypatch):
    monkeypatch.setattr(asterix, "_PLOTS_IN_MEMORY", 20)
    radar = read(FILE, block(plot(30, address="AAAAAA")))
    first, second = ([(c.name, c.values.dtype) for c in b.columns] for b in radar.batches)
    assert first == second
    assert radar.times == {"412": list(range(31))}


@given(st.integers(3 + len(plot(0)), len(FILE)))
def test_a_file_cut_at_any_byte_keeps_every_whole_record(read, size):
    blocks, remainder = divmod(size, len(BLOCKS[0]))
    radar = read(FILE[:size])
    assert radar.times["412"] == list(range(3 * blocks + max(remainder - 3, 0) // len(plot(0))))
    assert ("cut short" in radar.notices) == (remainder > 0)


@pytest.mark.parametrize(
    "damage", [bytes(9), b"\xff" * 9, b"\x22\x00\x70", b"\x30\x00\x70", block(b"\xff" * 6)]
)
def test_reading_resumes_after_damage(read, damage):
    radar = read(*BLOCKS[:4], damage, *BLOCKS[4:])
    assert radar.times == {"412": list(range(30))}
    assert f"1 place(s): {len(damage)} bytes" in radar.notices


@given(st.integers(0, len(FILE) - 1), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_costs_only_the_blocks_it_touches(read, at, junk):
    radar = read(FILE[:at], junk, FILE[at + len(junk) :])
    assert radar.facts.metadata["plots"] >= 24


def test_the_barcelona_hour_gives_the_known_counts(shared_data):
    path = shared_data / "formats" / "asterix" / "230502-est-080001_BCN_60MN_08_09.ast"
    radar = Readings(Asterix(), path)

    def channels(name):
        return [column.values for column in radar.columns.values() if column.name == name]

    levels = np.concatenate(channels("flight_level"))
    assert np.isfinite(np.concatenate(channels("range"))).sum() == 44_085
    assert (np.isfinite(levels).sum(), (levels < 0).sum()) == (42_143, 9_291)
    assert radar.facts.metadata["addresses"] == 177
    assert all(len(set(addresses) - {""}) == 1 for addresses in channels("address"))
    assert not radar.notices
