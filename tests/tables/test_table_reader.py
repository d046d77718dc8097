import gzip
import subprocess
import sys
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.tabular.recorder import RecorderTable

BODY = "0,999.5,Manual\n0.5,-2.25,Auto\n1,1234.5,Auto\n"
HEADER = "time (s),alt (m),mode\n"
CLEAN = HEADER + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1234", "1.234"),
    "thousands spaces": EUROPEAN.replace("1234", "1\N{NO-BREAK SPACE}234"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "accountant's minus": CLEAN.replace("-2.25", "(2.25)"),
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "title": "Sortie 12, morning\n\n" + CLEAN,
    "export details": "Aircraft,C172,\nExported,2024-03-15,\n,,\n" + CLEAN,
    "comments": "# logger 1.2\n" + CLEAN.replace("0.5,", "# paused, briefly\n0.5,"),
    "commented header": "# " + CLEAN,
    "group names": "Clock,Air data,Autopilot\n" + CLEAN,
    "separator hint": "sep=;\n" + EUROPEAN,
    "units below": "time,alt,mode\ns,m,\n" + BODY,
    "units in brackets": "time,alt,mode\n[s],[m],[-]\n" + BODY,
    "units above": "#s,m,-\ntime,alt,mode\n" + BODY,
    "units in cells": "time,alt,mode\n0 s,999.5 m,Manual\n0.5 s,-2.25 m,Auto\n1 s,1234.5 m,Auto\n",
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "padding": CLEAN.replace(",", " ,  "),
    "quotes": '"' + CLEAN.replace(",", '", "').replace("\n", '"\n"')[:-1],
    "no last line end": CLEAN.rstrip(),
    "a zero after each row": CLEAN.replace("\n", "\n\0"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(how, read, save):
    path = save(SAVED_AS[how], "table.txt")
    table = read(path)
    assert RecorderTable.recognises(path, path.read_bytes())
    assert {name: it.unit for name, it in table.columns.items()} == {"alt": "m", "mode": ""}
    assert table.time == [0, 0.5, 1]
    assert table["alt"] == [999.5, -2.25, 1234.5]
    assert table["mode"] == ["Manual", "Auto", "Auto"]
    assert not table.notices


def whole(path, decimal=None, text=()):
    return pl.concat(fc.open_table(path, decimal=decimal).batches(text))


@given(
    rows=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
)
def test_floats_come_back_exactly_in_any_dialect(rows, dialect, save):
    separator, mark = dialect
    lines = [f"a{separator}b", *(f"{a!r}{separator}{b!r}".replace(".", mark) for a, b in rows)]
    assert whole(save("\n".join(lines) + "\n"), decimal=mark).rows() == rows


@given(st.integers(25, 300))
def test_a_file_cut_at_any_byte_keeps_whole_rows_only(read, cut):
    text = "t,a,b\n" + "".join(f"{i},{i}.25,{i + 10}.125\n" for i in range(40))
    table = read(text[:-cut])
    rows = len(table.time)
    assert table["b"] == [i + 10.125 for i in range(rows)]
    assert rows == text[: len(text) - cut + 1].count("\n") - 1
    assert ("cut short" in table.notices) == ("\n" not in text[-cut - 1 : -cut + 1])


@pytest.mark.parametrize("blank", [bytes(512), b"\xff" * 2**21], ids=["zeros", "erased flash"])
@pytest.mark.parametrize("after", [b"", b"2,7\n"], ids=["at the end", "in the middle"])
def test_a_part_that_was_never_written_is_a_loss(read, blank, after):
    table = read(b"t,a\n0,5\n1,6\n" + blank + after)
    assert table["a"] == [5, 6, 7][: 2 + bool(after)]
    assert "never written" in table.notices


def test_a_cut_gzip_keeps_the_rows_before_the_break(read):
    packed = gzip.compress(("t,a\n" + "".join(f"{i},{i * 7}\n" for i in range(5000))).encode())
    table = read(packed[: len(packed) // 2])
    assert len(table.time) > 2000
    assert table["a"] == [7 * time for time in table.time]
    assert "cut short" in table.notices


def test_headers_give_names_and_units(read):
    table = read(
        "t,speed(mph),alt [m],alt (ft),q[0],q[1] (1/s),pos[x],pos[y],,a,a\n0" + ",1" * 10 + "\n"
    )
    assert [(name, it.unit) for name, it in table.columns.items()] == [
        ("speed", "mph"), ("alt", "m"), ("alt_2", "ft"), ("q[0]", ""), ("q[1]", "1/s"),
        ("pos[x]", ""), ("pos[y]", ""), ("column_9", ""), ("a", ""), ("a_2", ""),
    ]  # fmt: skip


def test_a_header_that_is_not_in_utf8_is_reported(read):
    table = read("t,oil (°C)\n0,80\n".encode("cp1252"))
    assert table["oil"] == [80]
    assert "UTF-8" in table.notices


def test_one_column_is_a_table(read):
    assert read("alt (m)\n1,5\n2,5\n", rate=1)["alt"] == [1.5, 2.5]


def test_channels_may_be_numbered(read):
    assert read("time,1,2,3\n0,4,5,6\n1,7,8,9\n")["2"] == [5, 8]


def test_words_among_numbers_are_missing_and_reported(read):
    table = read("t,a\n0,ERR\n1,NA\n2,2.5\n3,\n4,#N/A\n5,3\n6,inf\n7,4\n")
    assert table["a"] == [None, None, 2.5, None, None, 3, None, 4]
    assert "2 unreadable cell(s), such as 'ERR'" in table.notices


def test_booleans_are_discrete_numbers(read):
    table = read("t,armed\n0,FALSE\n1,\n2,True\n")
    assert (table["armed"], table.columns["armed"].kind) == ([0, None, 1], "discrete")


def test_only_integers_too_large_for_a_float_stay_integers(read):
    table = read(f"t,small,large\n0,1,{2**60 + 1}\n1,2,\n")
    assert table.columns["small"].values.dtype == np.float64
    assert table["large"] == [2**60 + 1, *table.columns["large"].invalid]


def test_columns_keep_one_type_when_their_cells_change_late(read, small_batches):
    text = "t,a,note,fix\n" + "".join(f"{i},{i},,no fix\n" for i in range(300))
    table = read(text + '300,0.5,"hello,\nthere",1.5\n301,1.5,bye,2.5\n')
    assert len(table.batches) > 5
    assert table["a"][-3:] == [299, 0.5, 1.5]
    assert table["note"][-3:] == ["", "hello,\nthere", "bye"]
    assert table["fix"][-3:] == [None, 1.5, 2.5]
    assert table.batches[-1].progress == 1


def test_a_comma_that_may_mark_thousands_needs_the_decimal_key(read):
    text = "t;alt\n0;1,250\n1;1,375\n"
    with pytest.raises(fc.InputError, match='decimal = ","'):
        read(text)
    assert read(text, decimal=",")["alt"] == [1.25, 1.375]
    assert read(text, decimal=".")["alt"] == [1250, 1375]
    assert read(text.replace("1;", "0,5;"))["alt"] == [1.25, 1.375]


def test_two_rows_run_together_are_left_out_and_reported(read):
    table = read("t,a,b\n0,1,2\n1,12,1,2\n3,1,2\n4,1,2\n5,1,2\n")
    assert table.time == [0, 3, 4, 5]
    assert "more cells than the header" in table.notices


@pytest.mark.parametrize("name", ["|accel|", "left;right"])
def test_another_separator_inside_a_name_is_part_of_the_name(name, read):
    assert read(f"time,{name}\n0,1.5\n1,2.5\n2,3.5\n")[name] == [1.5, 2.5, 3.5]


def test_a_stray_quote_loses_no_rows(read):
    assert read('t,note\n0,ok\n1,5" prop\n2,ok\n')["note"] == ["ok", '5" prop', "ok"]


def test_named_columns_stay_as_typed(save):
    path = save("Flight;start (s);label\n007;1,5;NA\n010;2;gps\n")
    frame = whole(path, text=["flight", "label", "absent"])
    assert frame.columns == ["Flight", "start", "label"]
    assert frame.rows() == [("007", 1.5, "NA"), ("010", 2, "gps")]


@pytest.mark.parametrize("first", ["alfa,,,nominal,r1", "alfa,,,min"])
def test_a_first_row_of_words_is_not_taken_for_names_or_units(first, save):
    path = save(f"flight,start,end,label,recording\n{first}\n007,1,2,gps\n008,1,2,gps")
    assert whole(path, text=["flight"])["flight"].to_list() == ["alfa", "007", "008"]


def test_a_header_alone_is_an_empty_frame(save):
    frame = whole(save("flight,start\n"), text=["flight"])
    assert (frame.height, frame.dtypes) == (0, [pl.String, pl.Float64])


@pytest.mark.parametrize(
    ("cell", "value", "notice"),
    [
        ("", None, ""),
        ("NaN", None, ""),
        ("N/A", None, ""),
        (" 7.5 ", 7.5, ""),
        ('"7.5"', 7.5, ""),
        ("−7.5", -7.5, ""),
        ("inf", None, "'inf'"),
        ("soon", None, "'soon'"),
        ("7.5.1", None, "'7.5.1'"),
        ("7 m", None, "'7 m'"),
    ],
)
def test_an_odd_cell_reads_the_same_late_in_a_clean_file(cell, value, notice, read, small_batches):
    rows = [f"{row},{cell if row == 150 else row + 0.5},ok{row}" for row in range(200)]
    table = read("\n".join(["t,x,note", *rows, ",,", ""]))
    assert table["x"] == [value if row == 150 else row + 0.5 for row in range(200)]
    assert notice in table.notices and bool(notice) == bool(table.notices)


def test_parquet_keeps_its_types_in_every_batch(read, small_batches):
    frame = pl.DataFrame(
        {
            "time_ms": range(100),
            "a (g)": pl.Series(range(100), dtype=pl.Float32),
            "whole": pl.Series(range(100), dtype=pl.UInt8),
            "gappy": pl.Series([*range(99), None], dtype=pl.Int16),
            "exact": [Decimal("1.5")] * 100,
            "mode": pl.Series(["x"] * 100, dtype=pl.Categorical),
            "nested": [[1]] * 100,
        }
    )
    table = read(frame)
    assert len(table.batches) > 1
    assert table.columns["a"].values.dtype == np.float32
    assert table.columns["whole"].values.dtype == np.uint8
    assert (table["gappy"][-2:], table["exact"][0], table["mode"][0]) == ([98, None], 1.5, "x")
    assert "nested" in table.notices


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("time,alt\n", "no rows"),
        ("0,1\n1,2\n", "column names"),
        ("time,alt\n0,1,5\n1,2,5\n", "column names"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"PAR1 and no more", "Parquet"),
        (b"\x1f\x8b" + b"junk" * 9, "cannot be read"),
        ("parameter,value\nalt,1\nias,2\n", "no time column"),
    ],
)
def test_an_unreadable_table_is_refused_with_its_cause(content, cause, read):
    with pytest.raises(fc.InputError, match=cause):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        "We flew twice, then landed.\nWind was 5, gusting 12.\nAll well, mostly.\n",
        '{"names": ["t", "a", "b"], "rows": [\n[0, 1, 2],\n[1, 2, 3],\n[2, 3, 4]]}',
        'names = ["t", "a", "b"]\nx = [1, 2, 3]\ny = [1, 2, 3]\nz = [1, 2, 3]\n',
        "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n| 5 | 6 |\n",
        np.random.default_rng(0).bytes(5000),
        gzip.compress(b"just words\n" * 9),
    ],
    ids=["prose", "json", "toml", "markdown", "binary", "gzipped prose"],
)
def test_other_files_are_not_claimed(content, save):
    path = save(content, "notes.txt")
    assert not RecorderTable.recognises(path, path.read_bytes())


@given(st.text(alphabet='01.,;:"\n\r\t at-#(\0', max_size=60))
def test_garbled_text_is_read_or_refused_but_never_crashes(read, text):
    try:
        table = read("t,a\n" + text)
    except fc.InputError:
        return
    assert np.isfinite(table.time).all()


def test_recognising_a_file_does_not_import_polars():
    script = """
import pathlib, sys
from fusion_adapters.radar.table import RadarTable
from fusion_adapters.tabular.recorder import RecorderTable
for adapter in RadarTable, RecorderTable:
    adapter.recognises(pathlib.Path("a.csv"), b"t,a\\n0,1\\n")
assert "polars" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("first", ["1/12/2024,1", "1/2/24 10:00,1", "1/12/2024,"])
def test_a_first_row_dated_the_first_is_not_taken_for_units(tmp_path, first):
    (path := tmp_path / "pumps.csv").write_text(f"date,pump\n{first}\n2/12/2024,1\n3/12/2024,2\n")
    table = fc.open_table(path)
    assert table.units == {"date": "", "pump": ""}
    assert sum(map(len, table.batches())) == 3


@pytest.mark.parametrize("size", [300, 2**20])
@pytest.mark.parametrize("odd", ["NaN", "inf", "n/a", "oops", "1,5", " 7 ", str(2**60 + 1)])
def test_numbers_parsed_while_splitting_are_those_parsed_from_text(read, monkeypatch, odd, size):
    rows = [f"{n};{odd if n in (60, 90) else n};1.{n:03}" for n in range(120)]
    text = "\n".join(["time (s);a;b", *rows, ""])
    monkeypatch.setattr("fusion_core.tables.text.PIECE_SIZE", size)
    monkeypatch.setattr("fusion_core.tables.delimited._SAMPLE", 100)
    quick = read(text)
    monkeypatch.setattr("fusion_core.tables.delimited._floats_among", lambda cells: [])
    monkeypatch.setattr("fusion_core.tables.cells.Converter.plain_floats", lambda self: [])
    slow = read(text)
    assert (quick.samples, quick.notices) == (slow.samples, slow.notices)


def test_a_notice_says_whether_rows_were_lost(read):
    readings = read("time,a,b\n0,1,2\n1,2,3,4\n,5,6\n3,oops,7\n4,1,2\n5,2,3\n6,3,4\n7,1").readings
    lost = [it.lost for it in readings if isinstance(it, fc.Notice)]
    assert lost == ["end", "records", None, "records"]


def test_a_nan_among_whole_numbers_does_not_round_later_fractions(read, small_batches):
    rows = "".join(f"{n},{'NaN' if n == 3 else n}\n" for n in range(200))
    assert read(f"time,a\n{rows}200,0.5\n")["a"][-1] == 0.5
