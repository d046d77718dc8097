"""Any bytes give a table or a clear error, and what is past a limit is refused in little memory."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from contextlib import suppress

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.tabular.recorder import RecorderTable

TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", 60))
FUZZ = settings(
    derandomize=True, deadline=None, max_examples=TRIALS, suppress_health_check=list(HealthCheck)
)
CAPPED = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
import fusion_core as fc
def outcome(path):
    try:
        return f"lasts {fc.open_flight(path).duration:g} s"
    except fc.InputError as error:
        return error.cause
print(json.dumps([*map(outcome, sys.argv[1:])]))
"""
HEADERS = ["time", "time (ms)", "t", "date", "a [m]", "a", "parameter", "value", "", "^a$", "hour"]
CELLS = [
    *["", " ", "0", "1", "-2.5", "1,250", "1e308", "-1e999", "nan", "inf", "9" * 25, "true", "x"],
    *['"', '"a\nb"', "# ", "\0", "\r", "é", "5 m", "12:00:01", "99:99", "075:12:00:00.5"],
    *["2024-03-15T12:00:00Z", "31/02/24 1:00:00", "0000-00-00 00:00:00", '%N(0:0="A")', "DATA"],
]


def table(columns, stamps):
    header = ",".join(["time (s)", *(f"c{n}" for n in range(columns))])
    return "\n".join([header, *(f"{stamp}" + ",1" * columns for stamp in stamps), ""]).encode()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO(), row_group_size=10**6)
    return file.getvalue()


def rezipped(book, alter):
    with (
        zipfile.ZipFile(book) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, alter(old.read(name)) if "sheet1" in name else old.read(name))
    return file.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_a_small_file_that_asks_for_too_much_is_refused_within_a_memory_cap(tmp_path, workbook):
    book, sound = workbook(log=[["time", "a"], [0, 1], [1, 2]]), table(2, range(300))
    cases = {
        "stray.csv": (table(2, [*range(100), 3e8, *range(100, 200)]), "lasts 199 s"),
        "years.csv": (table(2, [0, 1, 3e8]), "the limit is 7"),
        "empty grid.csv": (table(500, [0, 1, 5e5]), "need a grid of 250,000,000 cells"),
        "wide.csv": (table(20_000, range(3)), "the limit is 20,000"),
        "line.csv": (sound + b"1" * 2**21, "a line is longer than 1 MB"),
        "line.csv.gz": (gzip.compress(sound) + gzip.compress(b"1" * 2**22) * 2000, "than 1 MB"),
        "zeros.csv.gz": (gzip.compress(sound) + gzip.compress(bytes(2**22)) * 2000, "500 times"),
        "rows.parquet": (
            parquet(pl.select(pl.zeros(10**7, pl.Int8).alias(f"c{n}") for n in range(21))),
            "1,000 for each byte",
        ),
        "text.parquet": (
            parquet(pl.select(time=pl.int_range(600), note=pl.repeat("x" * 2**19, 600))),
            "over 256 MB of text",
        ),
        "far.xlsx": (rezipped(book, lambda it: it.replace(b'r="B3"', b'r="XFD999999"')), "spans"),
        "padded.xlsx": (rezipped(book, lambda it: it + b" " * (65 << 20)), "200 times its size"),
    }
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)
    few_threads = {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # each reserves memory
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *(tmp_path / name for name in cases)],
        capture_output=True,
        text=True,
        env=os.environ | few_threads,
    )
    assert done.returncode == 0, done.stderr
    for (name, (_, expected)), outcome in zip(cases.items(), json.loads(done.stdout), strict=True):
        assert expected in outcome, name


def test_short_rows_under_a_wide_header_come_in_small_frames(save, monkeypatch):
    monkeypatch.setattr("fusion_core.tables.text._MOST_CELLS", 100_000)
    content = table(50, range(300)) + b"".join(b"%d\n" % n for n in range(300, 20_000))
    heights = [frame.height for frame in fc.open_table(save(content)).batches()]
    assert sum(heights) == 20_000 and max(heights) < 3000


@pytest.mark.parametrize("what", ["STREAMS", "CHANNELS"])
def test_a_flight_of_too_many_streams_or_channels_is_refused(tmp_path, monkeypatch, what):
    monkeypatch.setattr(f"fusion_core.store.limits._MOST_{what}", 2)
    for n in range(3):
        (tmp_path / f"{n}.csv").write_text(f"time,c{n}\n0,1\n1,2\n")
    with pytest.raises(fc.InputError, match=rf"2\.csv: .* over 2 {what.lower()}"):
        fc.open_flight(tmp_path)


def read_or_refuse(path):
    """By the adapter itself, since the engine would word any exception as an error."""
    with suppress(fc.InputError):
        RecorderTable.recognises(path, path.read_bytes()[: 2**16])
        for batch in (it for it in RecorderTable().read(path) if isinstance(it, fc.Batch)):
            assert all(len(column.values) == len(batch.time) for column in batch.columns)


@FUZZ
@given(
    st.lists(st.sampled_from(HEADERS), min_size=1, max_size=4),
    st.lists(st.lists(st.sampled_from(CELLS), min_size=1, max_size=5), max_size=8),
    st.sampled_from(",;\t|"),
    st.booleans(),
)
def test_any_cells_give_a_table_or_a_clear_error(save, header, rows, separator, counted):
    if counted:
        header, rows = ["time", *header], [[str(n), *row] for n, row in enumerate(rows)]
    read_or_refuse(save("\n".join(map(separator.join, [header, *rows])).encode()))


@FUZZ
@given(
    st.sampled_from(["csv", "csv.gz", "parquet", "xlsx"]),
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 8), st.binary(max_size=8)), max_size=4),
)
def test_any_damage_gives_a_table_or_a_clear_error(tmp_path, workbook, kind, edits):
    text = table(3, range(20))
    content = bytearray(
        {
            "csv": lambda: text,
            "csv.gz": lambda: gzip.compress(text, mtime=0),
            "parquet": lambda: parquet(pl.read_csv(text)),
            "xlsx": lambda: workbook(log=[["time", "a"], [0, 1], [1, "x"]]).read_bytes(),
        }[kind]()
    )
    for place, length, other in edits:
        at = int(place * len(content))
        content[at : at + length] = other if length % 2 else other.ljust(length)[:length]
    (path := tmp_path / f"log.{kind}").write_bytes(content)
    read_or_refuse(path)
