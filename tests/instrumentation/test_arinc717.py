from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.instrumentation.arinc717 import Arinc717
from instrumentation import recordings
from instrumentation.decoded import Decoded

SYNC = (0x247, 0x5B8, 0xA47, 0xDB8)


def subframes(count=12, first=0, rate=64, **words):
    """Word 2 counts the subframes. Others are given as w3=[...], and repeat."""
    rows = np.random.default_rng(0).integers(0, 4096, (count, rate))
    rows[:, 0] = np.resize(np.roll(SYNC, -first), count)
    rows[:, 1] = np.arange(count)
    for name, values in words.items():
        rows[:, int(name[1:]) - 1] = np.resize(values, count)
    return rows


def aligned(rows, dtype="<u2"):
    return rows.astype(dtype).tobytes()


def packed(rows, word_order="little", byte_order="little", lead=0):
    bits = rows.reshape(-1, 1) >> np.arange(12) & 1
    bits = (bits if word_order == "little" else bits[:, ::-1]).ravel()
    return np.packbits(np.r_[[0] * lead, bits].astype(bool), bitorder=byte_order).tobytes()


WRITERS = {
    "little-endian": aligned,
    "big-endian": lambda rows: aligned(rows, ">u2"),
    "left-justified": lambda rows: aligned(rows << 4),
    "with flags above": lambda rows: aligned(rows | 0xA000),
    "packed": packed,
    "packed from bit 5": lambda rows: packed(rows, lead=5),
    "packed from the top": lambda rows: packed(rows, "big", "big"),
    "packed as on the wire": lambda rows: packed(rows, "little", "big"),
}


@pytest.mark.parametrize("rate", [64, 1024])
@pytest.mark.parametrize("writer", WRITERS)
def test_words_are_the_same_however_they_were_written(decode, writer, rate):
    rows = subframes(first=2, rate=rate)
    content = WRITERS[writer](rows)
    read = decode(Arinc717, content)
    assert Arinc717.recognises(Path("flight.dat"), content[: 2**16])
    assert read[f"subframes/word_{rate}"] == rows[:, -1].tolist()
    assert read["subframes/subframe"][:4] == [3, 4, 1, 2]
    assert read.time("subframes/word_2").tolist() == list(range(12))
    assert "whole subframe" not in read.notices


def test_other_files_are_not_claimed():
    carried = recordings.packet(5, recordings.PCM, 0, 1 << 20, aligned(subframes()))
    noise = np.random.default_rng(1).bytes(2**16)
    for head in (b"a", bytes(2**16), noise, b"time,x\n" * 900, carried):
        assert not Arinc717.recognises(Path("flight.dat"), head)


@given(st.sampled_from(["little-endian", "big-endian", "packed"]), st.integers(1, 12 * 96))
def test_a_file_cut_at_any_byte_keeps_its_whole_subframes(decode, writer, size):
    content = WRITERS[writer](subframes())
    whole, spare = divmod(size, len(content) // 12)
    if size < 3 * len(content) // 12 + 2:
        with pytest.raises(fc.InputError, match="no four"):
            decode(Arinc717, content[:size])
        return
    read = decode(Arinc717, content[:size])
    assert read["subframes/word_2"] == list(range(whole))
    assert ("cut short" in read.notices) == ("end" in read.lost) == bool(spare)


@pytest.mark.parametrize("writer", ["little-endian", "packed"])
@pytest.mark.parametrize("lost", [1, 37, 200])
def test_after_lost_bytes_sync_returns_and_time_stays_true(decode, writer, lost):
    content = WRITERS[writer](subframes(20))
    at = len(content) * 27 // 80
    read = decode(Arinc717, content[:at] + content[at + lost :])
    kept = read["subframes/word_2"]
    assert 6 not in kept and len(kept) >= 17
    assert read.time("subframes/word_2").tolist() == kept
    assert "sync is lost in 1 place(s), first after 6 s" in read.notices


def test_a_blank_stretch_counts_as_time(decode):
    rows = subframes(30)
    rows[8:19] = 0xFFF
    read = decode(Arinc717, aligned(rows))
    assert read.time("subframes/word_2").tolist() == [*range(7), *range(19, 30)]


def test_each_sample_is_stamped_when_its_word_was_sent(decode):
    rows = subframes(w17=800, w49=808)
    read = decode(Arinc717, aligned(rows), "name,word,scale,unit,tag\nCAS,17 49,1/8,kt,airspeed")
    assert read["CAS/CAS"][:3] == [100, 101, 100]
    assert read.time("CAS/CAS")[:3].tolist() == [0.25, 0.75, 1.25]
    assert (read.columns["CAS/CAS"].unit, read.columns["CAS/CAS"].tag) == ("kt", "airspeed")
    assert list(read.columns) == ["CAS/CAS"]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("unsigned", [0x23, 0xFE, 0x80]),
        ("signed", [0x23, -2, -128]),
        ("ones_complement", [0x23, -1, -127]),
        ("sign magnitude", [0x23, -126, 0]),
        ("inverted_sign_magnitude", [-0x23, 126, 0]),
        ("offset_binary", [0x23 - 128, 126, 0]),
        ("BCD", [23, None, 80]),
    ],
)
def test_number_formats(decode, kind, expected):
    rows = subframes(w3=np.array([0x23, 0xFE, 0x80]) << 2 | 0xC03)
    read = decode(Arinc717, aligned(rows), f"name,word,lsb,msb,type\nx,3,3,10,{kind}")
    assert read["x/x"][:3] == expected


def test_parts_in_different_subframes_are_joined_but_never_across_a_gap(decode):
    rows = subframes(24, w3=[0x1F, 0, 0, 0], w4=[0, 0, 0xF9C, 0])
    rows[9:13] = 0
    table = "name,part,word,subframe,lsb,msb,type\nalt,2,4,3,,,\nalt,1,3,1,1,5,signed"
    read = decode(Arinc717, aligned(rows), table)
    assert read["alt/alt"] == [-100] * 4
    assert read.time("alt/alt").astype(int).tolist() == [0, 4, 16, 20]


def test_a_superframe_parameter_follows_the_counter_of_its_own_frame(decode):
    rows = subframes(140, w3=np.repeat(np.arange(5, 21) % 16, 4))
    table = (
        "name,word,subframe,superframe,type,part\nframe,3,4,,frame_counter\n"
        "early,2,1,6\nweight,2,2,6,,1\nweight,2,1,7,,2"
    )
    read = decode(Arinc717, aligned(rows), table)
    assert read["early/early"] == [4, 68, 132]
    assert read["weight/weight"] == [n + 1 << 12 | n + 4 for n in (4, 68, 132)]


@pytest.mark.parametrize("running", [True, False])
def test_a_recorded_utc_clock_gives_the_time_of_day_unless_it_is_stuck(decode, running):
    seconds = 5 * 3600 + 3590 + np.arange(40) * running
    rows = subframes(40, w3=seconds // 3600, w4=seconds // 60 % 60, w5=seconds % 60)
    read = decode(Arinc717, aligned(rows), "name,word\nGMT_HOURS,3\nGMT_MIN,4\nGMT_SEC,5")
    assert read.facts.time_of_day == running
    assert read.facts.began == pytest.approx(seconds[0] + 0.5 if running else 0, abs=0.1)


def test_a_parameter_outside_the_frame_is_reported(decode):
    read = decode(Arinc717, aligned(subframes()), "name,word\nin,3\nout,65", raw_words=True)
    assert "no valid sample was found of out" in read.notices
    assert read["in/in"] == read["subframes/word_3"]


PRM = """HDR03 00 00 01Jan2020 000000 QAR
SUP1 00 016 1    0003 01 04 00
PA11 000001 000001 OAT          Outside air temperature
PA12 0 DITS     BNR      Y °C                        01Jan20   0
PA17 OUTSIDE_AIR_TEMP
PA21 002         02 01 00 000000 00
PA31 001        1,3  0004 01 12 00 1,3  0005 01 02 00
PA41 01 -009999  009999 0001 001  1.000000e+00  5.000000e-01             0
PA11 000002 000002 FLAP         Flap angle
PA12 0 ANALOG   BNR      N deg                       01Jan20   0
PA21 001         01 00 00 000000 00
PA31 001 000000 2    0002 01 12 00
PA41 01  000000  000009 0001 002             0             0  1.000000e+00
PA41 02  000010  004095 0001 001  1.000000e+02  1.000000e+00             0
PA11 000003 000003 DAY          Day
PA12 0 DITS     BCD      N                           01Jan20   0
PA21 001 24      01 00 00 000000 00
PA31 001 000000 2    0006 01 06 00
PA70 01         002
PA11 000004 000004 FROM         Origin
PA12 0 DITS     ISO      N                           01Jan20   0
PA21 001 7       01 00 00 000000 00
PA31 001 000000 1    0007 01 07 00
"""


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8-sig"])
def test_a_prm_file_serves_as_the_table(decode, encoding):
    rows = subframes(16, w3=np.repeat(range(4), 4), w4=0xFFC, w5=3, w6=[0] * 5 + [0x27] + [0] * 10)
    read = decode(Arinc717, aligned(rows), PRM.replace("\n", "\r\n").encode(encoding))
    assert read["OUTSIDE_AIR_TEMP/OUTSIDE_AIR_TEMP"] == [-1] * 8
    assert read.columns["OUTSIDE_AIR_TEMP/OUTSIDE_AIR_TEMP"].unit == "°C"
    assert read["FLAP/FLAP"] == [1, 25, 81, 113]
    assert read["DAY/DAY"] == [27]
    assert "left out: FROM" in read.notices


@given(st.integers(0, len(PRM) - 1), st.sampled_from(["", "0", "9", " ", "\n", "x", "-"]))
def test_a_spoilt_prm_file_gives_data_or_an_input_error(decode, at, text):
    try:
        read = decode(Arinc717, aligned(subframes()), PRM[:at] + text + PRM[at + 1 :])
    except fc.InputError as error:
        assert "table.csv" in str(error)
    else:
        assert read.columns


def test_the_real_take_off_agrees_with_another_decoder(real):
    path, facts = real("arinc717/raw320.dat")
    read = Decoded(Arinc717(path.with_name("320.PRM"), raw_words=True), path)
    speed, expected = read["CAS/CAS"], facts["channel"]
    assert (len(speed), speed[0], speed[-1]) == tuple(
        expected[k] for k in ("count", "first", "last")
    )
    assert len(read["subframes/subframe"]) == facts["subframes"]
    assert read.facts.metadata["words_per_second"] == facts["words_per_second"]
    # The altitude's two parts join smoothly as the fine one rolls over.
    assert np.abs(np.diff(read["ALT_BARO_ADC1/ALT_BARO_ADC1"])).max() < 100
    assert np.median(read["VRTG/VRTG"]) == pytest.approx(1, abs=0.1)
    assert read.facts.time_of_day and not read.notices
