import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.radar.adsb.readsb import ReadsbTrace
from fusion_adapters.radar.adsb.sbs import Sbs
from fusion_adapters.radar.adsb.tables import Flightradar24, OpenSky

NOON = 1_704_196_800  # 2024-01-02


def message(second, fields, address="4ca7a8"):
    stamps = f"2024/01/02,12:00:{second:06.3f},2024/01/09,08:00:00.000"
    return f"MSG,3,1,1,{address},1,{stamps},{fields}\r\n"


def trace(*points):
    return json.dumps({"icao": "ac671b", "r": "N899DN", "timestamp": NOON, "trace": points})


MESSAGES = [message(n, f",3000,,,5{n}.125,-1.5,,,,,,0") for n in range(6)]
SBS = "".join(MESSAGES)
POINTS = [[n, 50 + n, -1.5, 3000, 200, 90, 0, 0, {"nav_modes": ["lnav"]}] for n in range(6)]
TRACE = trace(*POINTS)
OPENSKY = (
    "time,icao24,lat,lon,velocity,heading,vertrate,callsign,onground,squawk,baroaltitude,"
    "geoaltitude,lastposupdate\n"
    f"{NOON},00e123,51,-1,92.6,90,-2,BOX413  ,False,74.0,3048,3100,{NOON - 1.5}\n"
    f"{NOON + 10},00e123,51,-1,92.6,90,-2,BOX413  ,False,74.0,3048,3100,{NOON - 1.5}\n"
    f"{NOON + 20},00e123,,,92.6,90,-2,BOX413  ,True,,3000,,\n"
)
FR24 = (
    "Timestamp,UTC,Callsign,Position,Altitude,Speed,Direction\n"
    f'{NOON},2024-01-02T12:00:00Z,JAL516,"-42.5,141.25",0,0,73\n'
    f'{NOON + 9},2024-01-02T12:00:09Z,JAL516,"-42.75,141.25",550,144,172\n'
)
SAMPLES = {Sbs: SBS, ReadsbTrace: TRACE, OpenSky: OPENSKY, Flightradar24: FR24}


@pytest.mark.parametrize("adapter", SAMPLES)
def test_each_format_claims_only_its_own_and_refuses_the_others(adapter, recognises, read_as):
    assert recognises(adapter, SAMPLES[adapter])
    assert recognises(adapter, gzip.compress(SAMPLES[adapter].encode()))
    others = [text for owner, text in SAMPLES.items() if owner is not adapter]
    for text in (*others, "time,lat,lon,altitude\n0,51,-1,300\n1,52,-1,300\n", "\0" * 99):
        assert not recognises(adapter, text)
        with pytest.raises(fc.InputError):
            read_as(adapter(), text)


def test_each_sbs_message_gives_what_it_carries(read_as):
    lines = [
        message(0, "RYR174C ,,,,,,,,,,,"),
        message(1, ",3000,,,51.5,-1.5,,,,,,0"),
        message(2, ",,200,90,,,-1000,0074,,,,-1"),
        message(3, ",1000H"),
        message(4, ",,,,,,,,,,,"),
        "STA,,1,1,4CA7A8,1,2024/01/02,12:00:05.000,2024/01/02,12:00:05.000,RM\n",
    ]
    radar = read_as(Sbs(utc_offset=0), "".join(lines))
    assert radar.times == {"4CA7A8": [NOON + n for n in range(4)]}
    assert radar["callsign"] == ["RYR174C", None, None, None]
    assert radar["latitude"] == [None, 51.5, None, None]
    assert radar["flight_level"] == [None, 30, None, None]
    assert radar["altitude"] == [None, None, None, 304.8]
    assert radar["climb_rate"] == [None, None, pytest.approx(-5.08), None]
    assert radar["on_ground"] == [None, 0, 1, None]
    assert (radar.samples("mode_3a"), radar.notices) == (["0074"], "")


def test_sbs_time_is_utc_only_when_the_user_gives_the_zone(read_as):
    unmarked, marked = read_as(Sbs(), SBS), read_as(Sbs(utc_offset=5.5), SBS)
    assert (unmarked.utc, unmarked.time_of_day) == (None, False)
    assert "utc_offset" in unmarked.notices
    assert marked.utc + marked.times["4CA7A8"][0] == NOON - 5.5 * 3600


def test_sbs_messages_logged_twice_count_once(read_as):
    assert len(read_as(Sbs(), SBS + SBS.replace("08:00", "08:01"))["latitude"]) == 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sbs_text_saved_on_windows_is_read_in_any_pieces(read_as, monkeypatch, encoding):
    monkeypatch.setattr("fusion_adapters.radar.adsb.text._PIECE_SIZE", 101)
    assert read_as(Sbs(), SBS.encode(encoding))["latitude"] == [50.125 + n for n in range(6)]


def test_an_sbs_line_spliced_into_another_is_skipped(read_as):
    radar = read_as(Sbs(), MESSAGES[0][:-18] + "".join(MESSAGES[1:]))
    assert radar["latitude"] == [50.125 + n for n in range(2, 6)]
    assert "1 line(s) that are not SBS" in radar.notices


@given(st.integers(len(MESSAGES[0]), len(SBS)))
def test_sbs_text_cut_at_any_byte_keeps_every_whole_message(read_as, size):
    radar = read_as(Sbs(), SBS[:size])
    whole, remainder = divmod(size + len("0\r\n"), len(MESSAGES[0]))
    assert radar["latitude"] == [50.125 + n for n in range(whole)]
    assert radar["longitude"] == [-1.5] * whole
    assert ("cut short" in radar.notices) == ("end" in radar.lost) == (remainder > 3)


def test_a_trace_tells_barometric_from_geometric_altitude_and_the_ground(read_as):
    details = {"flight": "DAL1812 ", "squawk": "4637"}
    points = [
        [0.5, 51, -1, 3000, 200, 90, 1, 1000, details, "adsb_icao", 1000, None, 280, 0],
        [2, 52, -1, 2000, None, None, 8, None, None],
        [3, 53, -1, "ground", 5, 90, 0, None, None],
    ]
    radar = read_as(ReadsbTrace(), trace(*points))
    assert (radar.utc, radar.times) == (0, {"AC671B": [NOON + 0.5, NOON + 2, NOON + 3]})
    assert radar["latitude"] == [51, 52, 53]
    assert (radar["flight_level"], radar["altitude"]) == ([30, None, None], [304.8, 609.6, None])
    assert (radar["on_ground"], radar.samples("callsign")) == ([0, 0, 1], ["DAL1812"])
    assert (radar.metadata["registration"], radar.notices) == ("N899DN", "")


@given(st.integers(len(trace(POINTS[0])) - 2, len(TRACE)))
def test_a_trace_cut_at_any_byte_keeps_every_whole_point(read_as, size):
    radar = read_as(ReadsbTrace(), TRACE[:size])
    assert radar["latitude"] == [50 + n for n in range(TRACE[:size].count("]}]"))]
    assert ("cut short" in radar.notices) == ("end" in radar.lost) == (size < len(TRACE))


def test_a_gzipped_trace_that_is_cut_keeps_what_precedes_the_cut(read_as):
    radar = read_as(ReadsbTrace(), gzip.compress(TRACE.encode(), compresslevel=0)[:-40])
    assert radar["latitude"] == [50, 51, 52, 53, 54]
    assert "cut short" in radar.notices


def test_a_trace_is_read_on_past_damage(read_as):
    radar = read_as(ReadsbTrace(), TRACE.replace("52,", "5\0"))
    assert radar["latitude"] == [50, 51, 53, 54, 55]
    assert "damaged in 1 place(s)" in radar.notices


@pytest.mark.parametrize("is_live", [False, True])
def test_an_opensky_position_counts_once_at_its_own_time(read_as, is_live):
    live = (
        "last_contact,icao24,latitude,longitude,velocity,true_track,vertical_rate,callsign,"
        "on_ground,squawk,baro_altitude,geo_altitude,time_position"
    )
    radar = read_as(OpenSky(), live + OPENSKY[OPENSKY.index("\n") :] if is_live else OPENSKY)
    assert (radar.utc, radar.times) == (0, {"00E123": [NOON - 1.5, NOON + 20]})
    assert radar["on_ground"] == [0, 1]
    assert radar.first == pytest.approx(
        {"latitude": 51, "longitude": -1, "altitude": 3100, "flight_level": 100}
        | {"ground_speed": 180, "heading": 90, "climb_rate": -2, "on_ground": 0}
        | {"address": "00E123", "callsign": "BOX413", "mode_3a": "0074"}
    )


def test_flightradar24s_altitude_of_zero_is_the_ground_not_a_level(read_as):
    radar = read_as(Flightradar24(), FR24)
    assert (radar.utc, radar.times) == (0, {"": [NOON, NOON + 9]})
    assert (radar["latitude"], radar["longitude"]) == ([-42.5, -42.75], [141.25] * 2)
    assert (radar["flight_level"], radar["on_ground"]) == ([None, 5.5], [1, 0])
