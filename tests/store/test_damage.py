"""Whatever happens to a store's files is found and named, and its names lead nowhere else."""

import json
import os
import shutil
import struct
from contextlib import contextmanager

import google_crc32c
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fusion_core as fc
from fusion_core.documents import STORE
from fusion_core.store.arrays import Arrays

TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", 150))


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """Long enough for several chunks an array."""
    folder = tmp_path_factory.mktemp("damage")
    rows = (f"{n},{n % 97},{n % 89 / 7},{'ab'[n % 2]}\n" for n in range(70_000))
    (folder / "log.csv").write_text("time (s),x,y,mode\n" + "".join(rows))
    return fc.ingest(folder / "log.csv", folder / "log.zarr").store


def files(store, pattern="*"):
    return sorted(path for path in store.rglob(pattern) if path.is_file())


@contextmanager
def changed(contents):
    """These files with other contents, or with None for none."""
    before = {file: file.read_bytes() for file in contents}
    try:
        for file, content in contents.items():
            file.unlink() if content is None else file.write_bytes(content)
        yield
    finally:
        for file, content in before.items():
            file.write_bytes(content)


def read_all(store):
    flight = fc.open_flight(store)
    paths = {*flight.contents.arrays}
    for array in sorted(paths - {path.rpartition("/")[0] for path in paths}):
        flight.arrays.read(array)


@settings(derandomize=True, deadline=None, max_examples=TRIALS)
@given(
    st.data(), st.sampled_from(["flipped", "cut", "missing"]), st.sampled_from(["c.*", "*.json"])
)
def test_harm_to_any_file_is_found_and_its_place_named(store, data, harm, kind):
    file = data.draw(st.sampled_from(files(store, kind)))
    sound, content = STORE.read(store), bytearray(file.read_bytes())
    at = data.draw(st.integers(0, len(content) - 1))
    content[at] ^= 1 << data.draw(st.integers(0, 7))
    with changed({file: {"flipped": content, "cut": content[:at], "missing": None}[harm]}):
        try:
            read_all(store)
        except fc.InputError as error:
            assert str(file.parent) in str(error)
            assert file.name in str(error) or file.parent == store
        else:  # only another spelling of the same contents, such as 1E-6 for 1e-6
            assert file.parent == store and STORE.read(store) == sound


@settings(derandomize=True, deadline=None, max_examples=TRIALS // 5)
@given(st.data())
def test_two_chunks_that_changed_places_are_found(store, data):
    array = data.draw(st.sampled_from(["aligned/value", "native/recorder/data/float64"]))
    one = data.draw(st.sampled_from(files(store / array, "c.*")))
    other = data.draw(st.sampled_from(files(store / array, "c.*") + files(store, "c.*")))
    assume(one.read_bytes() != other.read_bytes())
    with (
        changed({one: other.read_bytes(), other: one.read_bytes()}),
        pytest.raises(fc.InputError, match=r"is damaged \(the chunk c[.\d]+ belongs elsewhere"),
    ):
        read_all(store)


def test_a_damaged_store_is_not_ingested_over_a_sound_one(store, tmp_path):
    fc.ingest(store, sound := tmp_path / "sound.zarr")
    for chunk in files(store, "c.0*"):
        with changed({chunk: None}), pytest.raises(fc.InputError, match=str(chunk.parent)):
            fc.ingest(store, sound)
    read_all(sound)


def forged(store, folder, alter):
    """A copy whose contents were altered by someone who knows how to seal them."""
    shutil.copytree(store, folder)
    alter(contents := STORE.read(store))
    Arrays(folder).describe("", {"flightfuse": STORE.seal(contents)})
    return folder


@pytest.mark.parametrize(
    "name", ["../log.zarr/aligned", "/etc", "a/../..", "C:\\x", "s3://b/k", ""]
)
@pytest.mark.parametrize("key", ["group", "array"])
def test_a_name_that_leads_outside_the_store_is_refused(store, tmp_path, key, name):
    def alter(contents):
        stream = contents["sources"][0]["streams"][0]
        (stream if key == "group" else stream["channels"][0])[key] = name

    with pytest.raises(fc.InputError, match=r"zarr\.json: is not laid out"):
        fc.open_flight(forged(store, tmp_path / "theirs.zarr", alter))


@pytest.mark.parametrize("claim", [{"duration": 1e12}, {"rate": 1e9}, {"sources": []}])
def test_contents_that_no_flight_has_are_refused(store, tmp_path, claim):
    with pytest.raises(fc.InputError, match=r"zarr\.json: is not laid out"):
        fc.open_flight(forged(store, tmp_path / "theirs.zarr", lambda it: it.update(claim)))


def grid(size):
    return {"shape": [size], "chunk_grid": {"configuration": {"chunk_shape": [size]}}}


@pytest.mark.parametrize(
    ("claim", "unpacked", "cause"),
    [
        ({"codecs": [{"name": "numcodecs.pickle"}]}, 72, "not packed as Flightfuse"),
        ({"data_type": "object"}, 72, "impossible"),
        ({"shape": [10**15]}, 72, "more than 4,194,304 chunks"),
        ({}, 2**30, "not of the size that it claims"),
        (grid(2**27), 2**30, "not of the size that it claims"),
    ],
)
def test_an_array_runs_no_code_and_unpacks_no_more_than_it_holds(tmp_path, claim, unpacked, cause):
    Arrays(tmp_path).write("a", ["time"], np.arange(9.0))
    document, chunk = tmp_path / "a" / "zarr.json", tmp_path / "a" / "c.0"
    document.write_text(json.dumps(json.loads(document.read_text()) | {"attributes": {}} | claim))
    packed = chunk.read_bytes()[:4] + struct.pack("<I", unpacked) + chunk.read_bytes()[8:-4]
    chunk.write_bytes(packed + struct.pack("<I", google_crc32c.value(packed)))
    with pytest.raises(fc.InputError, match=cause):
        Arrays(tmp_path).read("a")
