"""Small files that claim much, read under a cap on memory and time."""

import gzip
import io
import json
import sqlite3
import struct
import subprocess
import sys
import zlib
from contextlib import closing

import h5py
import numpy as np
import pytest

from radar.records import block, plot
from recorder import test_matlab, test_tdms, test_ulog
from recorder.test_hdf5 import TIME

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps to the cap")

CAPPED = """
import json, pathlib, resource, sys
import fusion_core as fc
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
adapters, said = fc.Registry().adapters, {}
for path in pathlib.Path(sys.argv[1]).glob("*.*"):
    try:
        readings = list(adapters[path.suffix[1:]]().read(path))
        said[path.name] = " ".join(it.text for it in readings if isinstance(it, fc.Notice))
    except fc.InputError as error:
        said[path.name] = error.cause
print(json.dumps(said))
"""
MEGABYTE = bytes(2**20)
TEXTS = ["x" * 2**20, *["y"] * 2000]


def matlab_zeros():
    packed = zlib.compress(struct.pack("<II", 14, 2**31) + MEGABYTE) + MEGABYTE * 2
    return test_matlab.version_5({}) + struct.pack("<II", 15, len(packed)) + packed


def matlab_nesting():
    tree = {"x": TIME}
    for _ in range(40):
        tree = {"inner": tree}
    return test_matlab.version_5({"t": TIME, "y": TIME, **tree})


def hdf5(fill):
    with h5py.File(file := io.BytesIO(), "w") as root:
        root["t"], root["y"] = TIME, TIME
        fill(root)
    return file.getvalue()


def zeros(root):
    dataset = root.create_dataset("x", (2**31,), "u1", chunks=(2**20,), compression="gzip")
    packed = zlib.compress(MEGABYTE)
    for at in range(0, 2**31, 2**20):
        dataset.id.write_direct_chunk((at,), packed)


def one_long_text(root):
    root["x"] = np.array(TEXTS, h5py.string_dtype())


def one_long_message():
    texts = [b"x" * 60_000, *[b"y"] * 20_000]
    return test_ulog.HEADER + b"".join(test_ulog.message("L", bytes(9) + it) for it in texts) + b"L"


def cells_of_the_same_cells(root):
    cell = root.create_dataset("#0", data=TIME)
    for depth in range(1, 60):
        cell = root.create_dataset(f"#{depth}", data=[cell.ref] * 2, dtype=h5py.ref_dtype)
        cell.attrs["MATLAB_class"] = np.bytes_("cell")
    root["x"] = cell


def mcap(definition, *payloads):
    def text(words):
        return struct.pack("<I", len(words)) + words.encode()

    records = [(3, b"\1\0" + text("a/msg/Top") + text("ros1msg") + text(definition))]
    records += [(4, b"\1\0\1\0" + text("/top") + text("ros1") + bytes(4))]
    records += [(5, b"\1\0" + bytes(20) + payload) for payload in payloads]
    return b"\x89MCAP0\r\n" + b"".join(struct.pack("<BQ", n, len(it)) + it for n, it in records)


def parts(*types):
    return "".join(f"\n{'=' * 80}\nMSG: a/{name}\n{fields}\n" for name, fields in types)


def mcap_zeros():
    import lz4.frame

    packed = lz4.frame.compress(struct.pack("<BQ", 128, 2**24) + MEGABYTE * 16)
    chunk = struct.pack("<16xQ4xI3sQ", 2**24 + 9, 3, b"lz4", len(packed)) + packed
    return b"\x89MCAP0\r\n" + (struct.pack("<BQ", 6, len(chunk)) + chunk) * 100


def endless_view():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(
            "CREATE TABLE topics(id, name, type, serialization_format);"
            "CREATE VIEW messages AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) "
            "SELECT i topic_id, i timestamp, i data FROM n WHERE i < 0"
        )
        return database.serialize()


MAT_7_3 = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + bytes(384)
PLOT = block(plot(1))
TRACE = b'{"icao":"abc123","timestamp":1,"trace":['
DOUBLING = parts(*((f"T{n}", f"T{n + 1} a\nT{n + 1} b") for n in range(40)), ("T40", "uint8 x"))
# By the adapter's name: the file, and what is said of it.
CLAIMS = {
    "zeros.matlab": (matlab_zeros, "the limit is 512 MiB"),
    "nesting.matlab": (matlab_nesting, "cannot be read as channels"),
    "cells.matlab": (lambda: MAT_7_3 + hdf5(cells_of_the_same_cells), "cannot be read as channels"),
    "zeros.hdf5": (lambda: hdf5(zeros), "the limit is 512 MiB"),
    "text.hdf5": (lambda: hdf5(one_long_text), "'x' fit no time vector"),
    "text.matlab": (
        lambda: test_matlab.version_5({"t": TIME, "y": TIME, "x": np.array(TEXTS, object)}),
        "'x' fit no time vector",
    ),
    "text.tdms": (
        lambda: test_tdms.tdms([("t", TIME), ("y", TIME), ("x", np.array(TEXTS, object))]),
        "'Wing.x' fit no time vector",
    ),
    "text.ulog": (one_long_message, "cut short"),
    "hollow.hdf5": (lambda: hdf5(lambda it: it.create_dataset("x", (2**40,), "f8")), "'x' cannot"),
    "zeros.mcap": (mcap_zeros, "200 times a file's size"),
    "doubling.mcap": (lambda: mcap("T0 top" + DOUBLING, bytes(9)), "no definition that fits"),
    "empty.mcap": (lambda: mcap("uint8 x\nE[4000000000] e" + parts(("E", "")), b"\1"), "closed"),
    "endless.asterix": (lambda: PLOT + b"\x15\xff\xff\xff" * 20_000 + PLOT, "damaged"),
    "nested.asterix": (lambda: PLOT + b"\x30\xff\xff\xc0\1\2" * 20_000 + PLOT, "damaged"),
    "view.rosbag2": (endless_view, "no message to read"),
    "spaces.readsb": (lambda: gzip.compress(TRACE) + gzip.compress(MEGABYTE) * 2000, "64 MiB"),
    "brackets.readsb": (lambda: gzip.compress(TRACE + b"[1," * 2**20, 1), "no whole point"),
}


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    for name, (content, _) in CLAIMS.items():
        (folder / name).write_bytes(content())
    done = subprocess.run([sys.executable, "-c", CAPPED, folder], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_file_that_claims_too_much_is_refused_or_read_in_part(said, name):
    assert CLAIMS[name][1] in said[name]
