from pathlib import Path
from types import SimpleNamespace

import pytest

import fusion_core as fc
from fusion_core.labels import load_labels

HEADER = "flight,start,end,label"


def flight(file):
    return SimpleNamespace(duration=1000, name=Path(file).stem, origin=Path(file))


@pytest.fixture
def load(tmp_path):
    def load(*lines, end="\n"):
        (tmp_path / "labels.csv").write_text("\n".join(lines) + end)
        return load_labels(tmp_path / "labels.csv")

    return load


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, "007,1.5,90,engine"],
        ["\ufeffFlight;Start;End;Label\r", "007;1,5;90;Engine \r", ";;;\r"],
        ["Faults of March", "", "label, end, start, flight", "engine, 90, 1.5, 007"],
        ["flight,start (ms),end (min),label", "007,1500,1.5,engine"],
        [f"{HEADER},notes", '007,1.5,90,engine,"1,250"'],
        [f"{HEADER},severity", "007,1.5,90,engine,high", *(f"x,0,1,nominal,{n}" for n in range(9))],
    ],
)
def test_labels_read_the_same_however_they_were_saved(load, lines):
    assert load(*lines).of(flight("007")) == [fc.Label("007", 1.5, 90, "engine")]


def test_a_last_row_needs_no_line_end(load):
    labels = load(f"{HEADER},recording", "a,0,1,nominal,r1", "b,2,3,engine,", end="")
    assert labels.faults(flight("b")) == [fc.Label("b", 2, 3, "engine")]


def test_a_flight_is_matched_in_any_case_with_or_without_its_ending(load):
    labels = load(HEADER, "Sortie-1,0,5,nominal", "sortie-1.ulg,5,9,engine", "sortie-10,0,1,gps")
    assert [label.label for label in labels.of(flight("sortie-1.ulg"))] == ["nominal", "engine"]
    assert [label.label for label in labels.faults(flight("sortie-1.ulg"))] == ["engine"]


def test_a_flight_is_matched_however_its_accents_are_stored(load):
    labels = load(HEADER, "vol-\u00e9t\u00e9,0,5,gps", "vol-\u00e9t\u00e9,5,9,Nominal.")
    assert [it.label for it in labels.faults(flight("vol-e\u0301te\u0301.ulg"))] == ["gps"]


def test_a_flight_whose_name_is_not_in_utf8_is_refused(tmp_path):
    (tmp_path / "labels.csv").write_bytes(f"{HEADER}\nvol-été,0,5,gps\n".encode("cp1252"))
    with pytest.raises(fc.InputError, match="UTF-8"):
        load_labels(tmp_path / "labels.csv")


def test_a_flight_belongs_to_one_recording_by_default_its_own(load):
    rows = ["a,0,1,nominal,01", "a,1,2,gps,", "b,0,1,nominal,", "c,0,1,gps,01", "c,1,2,gps,02"]
    labels = load(f"{HEADER},recording", *rows)
    assert [labels.recording(flight(name)) for name in "abz"] == ["01", "b", "z"]
    with pytest.raises(fc.InputError, match="puts c in the recordings"):
        labels.recording(flight("c"))


@pytest.mark.parametrize(
    "row", ["b,5,4,gps", "b,,4,gps", "b,1,inf,gps", "b,0:01,0:04,gps", "b,1,4,", ",1,4,gps"]
)
def test_a_bad_row_is_named(load, row):
    with pytest.raises(fc.InputError, match=r"labels\.csv: (row 2 |.* such as 'inf')"):
        load(HEADER, "a,0,1,nominal", row, "c,0,1,nominal")


def test_no_row_is_lost_in_silence(load):
    with pytest.raises(fc.InputError, match="cannot be read whole"):
        load(HEADER, "a,0,1,nominal", "b,0,1,engine, left", "c,0,1,nominal")


def test_another_word_for_healthy_is_not_learned_as_a_fault(load):
    assert load(HEADER, *(f"a,0,1,{word}" for word in ("nominal", "abnormal", "unhealthy")))
    for word in ("Normal", "nominl"):
        with pytest.raises(fc.InputError, match=f"{word.lower()}' would count as a fault"):
            load(HEADER, f"a,0,1,{word}")


def test_a_missing_column_is_named(load):
    with pytest.raises(fc.InputError, match="no column 'end'"):
        load("flight,start,stop,label", "a,0,1,nominal")


def test_a_header_alone_is_no_labels(load):
    assert not load(HEADER)
