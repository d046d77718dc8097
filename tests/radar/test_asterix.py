import struct
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.radar.asterix import Asterix
from radar.records import block, plot, position, record

NORTH_MARKER = block(b"\xc0\x14\x81\x01", category=34)
BLOCKS = [block(plot(time), plot(time + 1), plot(time + 2)) for time in range(0, 30, 3)]
FILE = b"".join(BLOCKS)


@pytest.fixture(scope="module")
def read(read_as):
    return lambda *pieces: read_as(Asterix(), b"".join(pieces))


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
        "altitude": (-30.48, "m"),
        "ground_speed": (225, "kt"),
        "heading": (180, "deg"),
        "address": ("3C6589", ""),
        "callsign": ("ABC123", ""),
        "mode_3a": ("7700", ""),
    }
    assert radar.time_of_day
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
    assert radar.metadata["sensors"] == ["20/129", "25/12"]


def test_plots_with_no_track_number_are_kept(read):
    radar = read(block(plot(0, None, address="AAAAAA"), plot(1, None), plot(2, None)))
    assert radar.times == {"AAAAAA": [0], "untracked": [1, 2]}
    assert "2 plot(s) have no track number" in radar.notices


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
    assert radar.metadata["skipped_blocks"] == {"CAT253": 1}
    assert radar.metadata["records"] == {"CAT034": 2, "CAT048": 30}


def test_a_file_without_targets_names_what_it_holds(read):
    with pytest.raises(fc.InputError, match="CAT034, CAT065"):
        read(NORTH_MARKER, block(b"\x80\x01\x02", category=65))


def test_a_file_decoded_in_pieces_gives_the_same_streams(read, monkeypatch):
    monkeypatch.setattr("fusion_adapters.radar.asterix.recording._RECORDS_AT_ONCE", 4)
    radar = read(FILE, block(plot(30, address="AAAAAA")))
    assert radar.times == {"412": list(range(31))}
    assert radar["address"] == [None] * 30 + ["AAAAAA"]


def test_tracks_and_days_run_on_into_a_sources_next_file(read_as):
    evening = block(plot(86_000, 7), plot(86_399, address="AAAAAA"))
    night = block(plot(3), plot(4, 7))
    radar = read_as(Asterix(), evening, night)
    assert radar.times == {"7": [86_000], "412": [86_399, 86_403], "7-2": [86_404]}
    before, after = ([c.name for c in b.columns] for b in radar.batches if b.stream == "412")
    assert before == after


def test_a_later_file_that_brings_more_channels_starts_another_stream(read_as):
    radar = read_as(Asterix(), block(plot(0)), block(plot(4, address="AAAAAA")))
    assert radar.times == {"412": [0], "412+2": [4]}


def test_plots_with_only_a_code_of_their_own_are_sorted_by_it(read):
    codes = [0o3550, 0o7000] * 5 + [0o3551]
    radar = read(block(*(plot(t, None, more={5: c.to_bytes(2)}) for t, c in enumerate(codes))))
    assert radar.times == {"squawk-3550": [0, 2, 4, 6, 8], "untracked": [1, 3, 5, 7, 9, 10]}
    assert radar.columns["untracked/range"].tag == ""


def test_a_repeated_report_counts_once_but_different_ones_may_share_a_stamp(read):
    radar = read(block(plot(5)), block(plot(5)), block(plot(5, miles=11)))
    assert radar.times == {"412": [5, 5]}
    assert radar.metadata["repeats"] == 1


def test_the_site_is_that_of_the_radar_whose_streams_have_no_suffix(read):
    def north_marker(sensor, latitude):
        site = (-12).to_bytes(2, signed=True) + position(latitude, -67.5, 3, 23)
        return block(record({1: bytes(sensor), 2: b"\1", 11: site}), category=34)

    radar = read(north_marker((25, 12), 45), north_marker((20, 129), -22.5), FILE)
    assert radar.metadata["site"] == {"latitude": -22.5, "longitude": -67.5, "altitude": -12}
    assert radar.metadata["sites"]["25/12"]["latitude"] == 45
    assert "site" not in read(north_marker((25, 12), 45), FILE).metadata


def test_two_feeds_whose_clocks_disagree_are_reported(read):
    radar = read(*(block(plot(t)) + block(plot(t + 40, sensor=(25, 12))) for t in range(9)))
    assert "sensor 25/12 is 40.0 s ahead of that of sensor 20/129" in radar.notices


@given(st.integers(3 + len(plot(0)), len(FILE)))
def test_a_file_cut_at_any_byte_keeps_every_whole_record(read, size):
    blocks, remainder = divmod(size, len(BLOCKS[0]))
    radar = read(FILE[:size])
    assert radar.times["412"] == list(range(3 * blocks + max(remainder - 3, 0) // len(plot(0))))
    assert ("cut short" in radar.notices) == ("end" in radar.lost) == (remainder > 0)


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
    assert radar.metadata["plots"] >= 24
