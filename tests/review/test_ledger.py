"""The review's CSV files."""

import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_core.labels import label_ledger, load_labels
from fusion_core.review.ledger import Ledger

TEXT = st.text(st.sampled_from("=+-@'\"\t\r\n ,;#a1é\0"), max_size=6)


@given(TEXT)
@example("=HYPERLINK(1)")
@example("-1+1")
def test_any_text_reads_back_unchanged_and_is_no_formula(tmp_path_factory, text):
    ledger = Ledger(tmp_path_factory.mktemp("ledger") / "notes.csv", ("flight", "note"), 2)
    with ledger.editing() as rows:
        rows.append({"flight": "a", "note": text})
    assert [(row["note"], ledger.is_altered(row)) for row in ledger.read()] == [(text, False)]
    with ledger.path.open(newline="") as file:
        cell = [*csv.reader(file)][1][1]
    assert not cell.lstrip().startswith((*"=+-@",)) or float(cell.replace(",", ".")) < 0


@pytest.mark.parametrize("name", ["=1+1", "-a", "# 1", 'a, "b"', "'=x", "007", "a;b"])
def test_labels_are_loaded_under_the_name_that_was_saved(tmp_path, name):
    with label_ledger(tmp_path / "labels.csv").editing() as rows:
        rows.append({"flight": name, "start": "-0.5", "end": "2", "label": "@engine"})
    assert [*load_labels(tmp_path / "labels.csv")] == [fc.Label(name, -0.5, 2, "@engine")]


def test_rows_and_columns_from_a_spreadsheet_are_kept(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("\ufeffFlight;Start;End;Label;Recording\r\na;1,5;2;gps;r1\r\n")
    with label_ledger(path).editing() as rows:
        rows.append({"flight": "b", "start": "3", "end": "4", "label": "engine"})
    expected = [fc.Label("a", 1.5, 2, "gps", "r1"), fc.Label("b", 3, 4, "engine")]
    assert [*load_labels(path)] == expected


@pytest.mark.parametrize(
    "content",
    [b"flight,start (ms),end,label\n", b"flight,start,end,label\na,1,2,x,y\n", b"\xe9", b'"a'],
)
def test_a_file_that_is_not_understood_is_not_overwritten(tmp_path, content):
    (path := tmp_path / "labels.csv").write_bytes(content)
    with pytest.raises(fc.InputError, match=r"labels\.csv"), label_ledger(path).editing() as rows:
        rows.append({"flight": "b"})
    assert path.read_bytes() == content


def test_writers_at_once_lose_nothing(tmp_path):
    def add(number):
        with Ledger(tmp_path / "a.csv", ("flight",), 1).editing() as rows:
            rows.append({"flight": str(number)})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(16)))
    rows = Ledger(tmp_path / "a.csv", ("flight",), 1).read()
    assert sorted(int(row["flight"]) for row in rows) == [*range(16)]
