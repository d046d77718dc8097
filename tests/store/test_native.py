import json
import re
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import fusion_core as fc
from fusion_core.store.arrays import Arrays
from fusion_core.store.writers import FootageWriter
from sorties import batch, flight_of, write_recorder, write_sortie, write_video

EXTREMES = {
    "int64": [2**53 + 1, -(2**63) + 1, 2**63 - 1],
    "uint64": [2**64 - 1, 2**53 + 1, 0],
    "int32": [2**24 + 1, -(2**31), 2**31 - 1],
    "uint8": [0, 255, 7],
    "bool": [True, False, True],
    "float64": [40.581053123456789, -5e-324, 1e150],
    "float32": [0.1, -3.4e38, 1e-45],
}


def test_every_type_comes_back_exactly():
    columns = {name: np.array(values, name) for name, values in EXTREMES.items()}
    flight = flight_of(batch([0, 1, 2], **columns))
    for name, values in columns.items():
        channel = flight.channel(f"recorder/data/{name}")
        assert (channel.dtype, channel.values.tolist()) == (values.dtype, values.tolist())


def test_text_comes_back_exactly_and_an_empty_string_is_no_sample():
    words = ["ok", "", "Überlast 🔥\nsecond line", "x" * 5000]
    flight = flight_of(batch([0, 1], note=words[:2]), batch([2, 3], note=words[2:]))
    channel = flight.channel("recorder/data/note")
    assert channel.values.tolist() == [word for word in words if word]
    assert channel.time.values.tolist() == [0, 2, 3]


def test_repeated_and_late_stamps_are_all_kept_and_read_in_time_order():
    flight = flight_of(batch([10, 12, 12, 11, 13], x=[0.0, 2.0, 2.5, 1.0, 3.0]))
    channel = flight.channel("recorder/data/x")
    assert channel.time.values.tolist() == [0, 1, 2, 2, 3]
    assert channel.values.tolist() == [0, 1, 2, 2.5, 3]
    time, values = flight.reader.native(flight.channels["recorder/data/x"], 1, 1.5)
    assert (time.tolist(), values.tolist()) == ([1], [1])


@pytest.mark.parametrize(
    ("values", "code"),
    [
        (np.array([1.0, -3.375, 1.25]), -3.375),
        (np.array([1, -99.9, 2], np.float32), -99.9),
        (np.array([1, 65535, 2], np.uint16), np.uint16(65535)),
        (np.array([2**64 - 3, 2**64 - 1, 2**64 - 2], np.uint64), 2**64 - 1),
        (np.array([1.0, np.nan, 2.0]), np.nan),
    ],
)
def test_an_invalid_code_is_masked_and_nothing_else_is(values, code):
    flight = flight_of(batch([0, 1, 2], x=fc.Column("x", values, invalid=(code,))))
    assert flight.channel("recorder/data/x").values.tolist() == values[[0, 2]].tolist()
    summary = flight.channels["recorder/data/x"]
    assert (summary.samples, summary.min, summary.max) == (2, float(values[0]), float(values[2]))


def test_a_position_of_zero_before_the_first_fix_is_missing():
    latitude = fc.Column("lat", np.array([0, 0, 40.58105312]), "deg")
    assert flight_of(batch([0, 1, 2], lat=latitude)).channels["recorder/data/lat"].min > 40


@pytest.mark.parametrize("length", [2 * 2**16, 2 * 2**16 + 777])
def test_a_long_stream_comes_back_whole_across_chunks_and_batches(length):
    time, values = np.arange(length) / 500, np.random.default_rng(0).normal(size=(10, length))
    words = np.where(np.arange(length) % 9999, "", "tick")
    pieces = np.split(np.arange(length), [5, 40_000, 40_001, 100_000])
    flight = flight_of(
        *(
            batch(time[rows], note=words[rows], **{f"c{n}": values[n, rows] for n in range(10)})
            for rows in pieces
        )
    )
    for row in (0, 7, 9):
        channel = flight.channel(f"recorder/data/c{row}")
        assert np.array_equal(channel, values[row]) and np.allclose(channel.time, time)
    assert np.allclose(flight.channel("recorder/data/note").time, time[::9999])


def test_memory_does_not_grow_with_the_length_of_a_stream():
    spans = ((start + np.arange(2**14)) / 1000 for start in range(0, 2**19, 2**14))
    tracemalloc.start()
    try:
        flight_of(batch(time, **{f"c{n}": time + n for n in range(64)}) for time in spans)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.7 * 2**19 * 64 * 8


def test_hostile_names_stay_inside_the_store_and_apart(tmp_path):
    names = ["../x", "a/b", "zarr.json", "IMU", "imu", "..", "time", "é", "è", "n" * 400, "\0"]
    batches = [
        fc.Batch(stream, np.arange(2.0), [fc.Column(n, np.full(2, i + 0.5)) for n in names])
        for i, stream in enumerate(names)
    ]
    flight = flight_of(*batches, store=tmp_path / "deep" / "s.zarr")
    assert [path.name for path in (*tmp_path.iterdir(), *(tmp_path / "deep").iterdir())] == [
        "deep",
        "s.zarr",
    ]
    paths = [str(path).lower() for path in flight.store.rglob("*")]
    assert len(set(paths)) == len(paths)
    for i, stream in enumerate(names):
        for name in ("../x", "IMU", "imu"):
            assert flight.channel(f"recorder/{stream.replace('/', '.')}/{name}")[0] == i + 0.5


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (batch([2], y=[1.0]), "change part-way"),
        (batch([2], x=[1.0, 2.0]), "differ in length"),
        (batch([2], x=[1.5]), "cannot be read as scripted"),
    ],
)
def test_an_adapter_that_changes_its_columns_is_refused(second, cause):
    with pytest.raises(fc.InputError, match=cause):
        flight_of(batch([0, 1], x=[1, 2]), second)


@pytest.fixture(scope="module")
def sound_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    return fc.ingest(write_sortie(folder / "sortie", seconds=6), folder / "sortie.zarr").store


@pytest.fixture
def store(sound_store, tmp_path):
    return shutil.copytree(sound_store, tmp_path / "sortie.zarr")


def read_everything(store):
    flight = fc.open_flight(store)
    for name in flight.channels:
        flight.channel(name)
    flight.reader.aligned([*flight.channels.values()], range(10), flight.contents.rate)
    flight.reader.frames(flight.sources["tail"], 0, 10)


READ_ARRAYS = [
    "native/recorder/data/float64",
    "native/radar/412/time",
    "aligned/spread",
    "frames/tail/image",
]


@pytest.mark.parametrize("array", READ_ARRAYS)
@pytest.mark.parametrize("part", ["c.*", "zarr.json"])
@pytest.mark.parametrize("harm", ["flipped", "deleted", "emptied"])
def test_damage_is_found_and_named(store, array, part, harm):
    (file,) = (store / array).glob(part)
    content = bytearray(file.read_bytes())
    # In the metadata, a digit of the shape: that leaves it valid JSON.
    content[re.search(rb"\d", content).start() if part == "zarr.json" else len(content) // 2] ^= 1
    file.unlink()
    if harm != "deleted":
        file.write_bytes(content if harm == "flipped" else b"")
    with pytest.raises(fc.InputError, match=f"{array}: is damaged"):
        read_everything(store)


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [("format", 2, "format 2.*Upgrade"), ("duration", 7.0, "checksum does not match")],
)
def test_a_newer_or_altered_table_of_contents_is_refused(store, key, value, cause):
    root = json.loads((store / "zarr.json").read_text())
    root["attributes"]["flightfuse"][key] = value
    (store / "zarr.json").write_text(json.dumps(root))
    with pytest.raises(fc.InputError, match=cause):
        fc.open_flight(store)


def test_a_store_needs_neither_its_files_nor_its_place(tmp_path):
    before = fc.ingest(write_recorder(tmp_path / "a.csv"), tmp_path / "a.zarr")
    expected = before.channel("recorder/data/egt")
    (tmp_path / "a.csv").unlink()
    moved = fc.open_flight((tmp_path / "a.zarr").rename(tmp_path / "b [1]"))
    assert moved.channel("recorder/data/egt").equals(expected)


def test_a_new_store_keeps_the_users_additions_but_nothing_of_the_old_flight(store, tmp_path):
    (store / "notes.txt").write_text("mine")
    fc.ingest(write_recorder(tmp_path / "other.csv"), store)
    assert {p.name for p in store.iterdir()} == {"aligned", "native", "notes.txt", "zarr.json"}
    flight = fc.ingest(write_video(tmp_path / "alone.mp4"), store)
    assert {p.name for p in (store / "native").iterdir()} == {"video", "zarr.json"}
    assert (store / "notes.txt").exists() and flight.sources["video"].footage.frames == 20


def test_the_documented_recipe_reads_a_store_without_flightfuse(store):
    manual = (Path(__file__).parents[2] / "docs" / "store.md").read_text()
    (recipe,) = re.findall(r"```python\n(.*?)```", manual, re.S)
    report = (
        "import json, sys; assert not any(name.startswith('fusion') for name in sys.modules); "
        "print(json.dumps([a.values.tolist() for a in (aligned, native, flight_time)]))"
    )
    run = [sys.executable, "-W", "error::RuntimeWarning", "-c", f"{recipe}\n{report}"]
    done = subprocess.run(run, cwd=store.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    aligned, native, time = json.loads(done.stdout)
    expected = fc.open_flight(store).channel("radar/412/range")
    assert (native, time) == (expected.values.tolist(), [1, 2, 3, 4])
    assert np.isnan(aligned[9]) and aligned[10::10] == [1000, 1040, 1080, 1120, 1120]


def test_a_channel_whose_type_grows_part_way_comes_back_exactly():
    count = np.array([2**40])
    flight = flight_of(
        batch([0], count=count, x=np.array([7], np.uint8), y=np.array([1], np.float16)),
        batch([1], count=count, x=np.array([-300], np.int16), y=np.array([1e6], np.float32)),
    )
    assert flight.channel("recorder/data/x").values.tolist() == [7, -300]
    assert flight.channel("recorder/data/y").values.tolist() == [1, 1e6]


def test_an_adapter_may_fill_one_array_with_frame_after_frame(tmp_path):
    images = np.zeros((1, 4, 4, 3), np.uint8)
    writer = FootageWriter(arrays := Arrays(tmp_path), "camera", fc.Frames(np.zeros(1), images))
    for number in range(3):
        images[:] = number
        writer.append(fc.Frames(np.array([number]), images))
    writer.finish()
    assert arrays.read("camera/image")[:, 0, 0, 0].tolist() == [0, 1, 2]


def test_the_copy_of_a_write_protected_store_can_be_added_to(tmp_path):
    store = fc.ingest(flight_of(batch([0, 1], x=[1.0, 2.0])), tmp_path / "archived.zarr").store
    for path in (store, *store.rglob("*")):
        path.chmod(0o555)
    fc.open_flight(store).copy_store(copy := tmp_path / "copy.zarr")
    assert all(path.stat().st_mode & 0o200 for path in (copy, *copy.rglob("*")))


def test_a_store_that_replaces_a_results_keeps_none_of_its_derived_channels(tmp_path):
    flight = flight_of(batch([0, 1], x=[1.0, 2.0]))
    derived = fc.Derived([fc.Channel("y", "", "continuous")], np.ones((2, 1)))
    flight.with_derived(derived).copy_store(store := tmp_path / "it.zarr")
    assert (store / "derived").exists()
    assert not (fc.ingest(flight, store).store / "derived").exists()
