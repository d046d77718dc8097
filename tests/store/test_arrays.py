"""Arrays are read and written without Zarr's machinery, and must be what it would have made."""

import json

import numpy as np
import pytest
import zarr
from hypothesis import given, settings
from hypothesis import strategies as st
from zarr.codecs import BloscCodec, Crc32cCodec

from fusion_core.store.arrays import Arrays
from fusion_core.store.growing import GrowingArray

NUMBERS = np.random.default_rng(0).integers(0, 200, (3, 500))
WORDS = np.array([["", "UP", "é°\n"], ["DOWN", "", "x" * 300]])


def files(folder):
    found = {path.name: path.read_bytes() for path in folder.iterdir()}
    found["zarr.json"] = json.loads(found["zarr.json"])
    found["zarr.json"]["attributes"].pop("chunk_crc32c", None)
    return found


@pytest.mark.parametrize(
    "values",
    [
        *(NUMBERS.astype(name) for name in ("f4", "f8", ">f8", "i8", "u8", "u1", "bool")),
        *(WORDS.astype(name) for name in ("O", "U", "T")),
        NUMBERS.T,
        NUMBERS[0, ::2],
        np.full(1, np.nan),
        np.empty((2, 0)),
    ],
    ids=lambda values: f"{values.dtype}{values.shape}",
)
def test_an_array_is_stored_as_zarr_stores_it(tmp_path, values):
    dimensions, about = ["channel", "time"][-values.ndim :], {"units": "°C"}
    chunks, text = [max(1, size * 3 // 4) for size in values.shape], values.dtype.kind in "OUT"
    Arrays(tmp_path).write("ours", dimensions, values, chunks, about)
    zarr.create_array(
        tmp_path / "theirs",
        shape=values.shape,
        chunks=tuple(chunks),
        dtype=str if text else values.dtype.newbyteorder("<"),
        compressors=(BloscCodec(cname="lz4", shuffle="shuffle"), Crc32cCodec()),
        chunk_key_encoding={"name": "default", "separator": "."},
        fill_value="" if text else np.nan if values.dtype.kind == "f" else 0,
        dimension_names=dimensions,
        attributes=about,
        config={"write_empty_chunks": True},
    )[...] = values
    assert files(tmp_path / "ours") == files(tmp_path / "theirs")
    for name in ("ours", "theirs"):
        assert Arrays(tmp_path).read(name).tolist() == values.tolist() or np.isnan(values).all()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder, values = tmp_path_factory.mktemp("table"), np.arange(11 * 23.0).reshape(11, 23)
    Arrays(folder).write("table", ["channel", "time"], values, (4, 5))
    return Arrays(folder), values


@settings(derandomize=True, deadline=None)
@given(st.slices(11) | st.lists(st.integers(0, 10)), st.integers(0, 25), st.integers(0, 25))
def test_any_part_of_an_array_is_read_as_numpy_would_take_it(table, rows, start, stop):
    (arrays, values), index = table, (rows, slice(start, stop))
    np.testing.assert_array_equal(arrays.read("table", index), values[index], strict=True)


def test_a_reader_cannot_alter_what_the_next_one_gets(table):
    (arrays, values), one_chunk = table, (slice(0, 4), slice(0, 5))
    arrays.read("table", one_chunk)[:] = -1
    np.testing.assert_array_equal(arrays.read("table"), values)


def test_a_chunk_is_fetched_once_while_its_store_is_open(tmp_path):
    Arrays(tmp_path).write("time", ["time"], np.arange(9.0))
    (arrays := Arrays(tmp_path)).read("time", slice(3))
    (tmp_path / "time" / "c.0").unlink()
    assert arrays.read("time", slice(7, 9)).tolist() == [7, 8]


def test_an_array_that_arrives_a_sample_at_a_time_comes_back_whole(tmp_path):
    growing = GrowingArray(Arrays(tmp_path), "time", ["time"], [2**15])
    for stamp in (stamps := np.arange(70_000.0)):
        growing.append(stamp[None])
    growing.finish()
    np.testing.assert_array_equal(Arrays(tmp_path).read("time"), stamps)
