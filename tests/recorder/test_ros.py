import sqlite3
from contextlib import closing
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.ros.adapters import Mcap, Ros1Bag, Ros2Database

START = 1_700_000_000
KINDS = {"bag": Ros1Bag, "bag-bz2": Ros1Bag, "bag-lz4": Ros1Bag, "db3": Ros2Database}
KINDS |= {"mcap": Mcap, "mcap-zstd": Mcap}
PROBE = """std_msgs/Header header
uint8 mode
string note
float64[] cells
int16[2] pair
geometry_msgs/Point[] points
float32[] scan
float64 last
"""


@cache
def store(is_ros1):
    types = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    types.register(get_types_from_msg(PROBE, "test/msg/Probe"))
    return types


def built(types, name, values):
    """A message from nested dictionaries, with zeros for what they leave out."""
    fields = {}
    for field, (node, detail) in types.fielddefs[name][1]:
        given = values.get(field)
        if node.name == "NAME":
            fields[field] = built(types, detail, given or {})
        elif node.name == "BASE":
            fields[field] = given or ("" if detail[0] == "string" else 0)
        elif (element := detail[0])[0].name == "NAME":
            fields[field] = [built(types, element[1], each) for each in given or []]
        else:
            fields[field] = np.array(given or [0] * detail[1], element[1][0].replace("string", "O"))
    return types.types[name](**fields)


def written(folder, kind, messages):
    """Each message is its topic, type, seconds after the start, and values."""
    container, _, compression = kind.partition("-")
    types = store(container == "bag")
    folder.mkdir(exist_ok=True)
    if container == "bag":
        writer, serialise = rosbag1.Writer(folder / "log.bag"), types.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        plugin = rosbag2.StoragePlugin["MCAP" if container == "mcap" else "SQLITE3"]
        writer = rosbag2.Writer(folder / "log", version=9, storage_plugin=plugin)
        serialise = types.serialize_cdr
        if compression:
            modes = rosbag2.CompressionMode.STORAGE, rosbag2.CompressionFormat.ZSTD
            writer.set_compression(*modes)
    with writer:
        connect = cache(lambda *topic: writer.add_connection(*topic, typestore=types))
        for topic, name, time, values in messages:
            data = serialise(built(types, name, values), name)
            writer.write(connect(topic, name), round((START + time) * 1e9), data)
    return next(folder.rglob(f"*.{container}"))


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    return lambda kind, messages: written(tmp_path_factory.mktemp("ros"), kind, messages)


@pytest.fixture(scope="module")
def read(write):
    return lambda kind, messages: Readings(KINDS[kind](), write(kind, messages))


def probe(time, **values):
    return "/test/probe", "test/msg/Probe", time, values


def stamped(second):
    return {"stamp": {"sec": second}}


COUNT = [probe(second, last=second) for second in range(1, 21)]


@pytest.mark.parametrize("kind", KINDS)
def test_fields_of_every_shape_are_decoded_whatever_comes_before_them(read, kind):
    points = [{"x": 1.0}, {"y": 2.0}]
    first = probe(1, mode=3, note="é", cells=[1.5], pair=[-1, 2], scan=[0] * 99, last=7.0)
    log = read(kind, [first, probe(2, note="longer", points=points, last=8.0)])
    assert log.times == {"test.probe": [START + 1, START + 2]}
    assert (log.notices, log.facts.utc) == ("", 0)
    expected = {"mode": [3, 0], "note": ["é", "longer"], "pair[0]": [-1, 0], "last": [7, 8]}
    expected |= {"cells[0]": [1.5, np.nan], "points[1].y": [np.nan, 2]}
    np.testing.assert_equal({name: log.values(f"test.probe/{name}") for name in expected}, expected)
    assert "test.probe/scan[0]" not in log.columns


@pytest.mark.parametrize(("lead", "expected"), [(-1, START + 9), (-START, START + 10)])
def test_a_header_gives_the_time_only_if_it_is_on_the_recorders_clock(read, lead, expected):
    log = read("mcap", [probe(10, header=stamped(START + 10 + lead))])
    assert log.times["test.probe"] == [expected]


def test_standard_messages_get_units_and_tags(read):
    fix = "/fix", "sensor_msgs/msg/NavSatFix", 1, {"latitude": 47.3, "status": {"status": -1}}
    log = read("bag", [fix, ("/imu", "sensor_msgs/msg/Imu", 1, {})])
    rate, latitude = log.columns["imu/angular_velocity.x"], log.columns["fix/latitude"]
    assert (rate.unit, rate.tag, latitude.unit, latitude.tag) == (
        "rad/s",
        "roll_rate",
        "deg",
        "latitude",
    )
    assert log.values("fix/fix") == [0]


@pytest.mark.parametrize(
    ("kind", "name", "level"), [("bag", "rosgraph_msgs", 8), ("db3", "rcl_interfaces", 40)]
)
def test_rosout_is_logged_text(read, kind, name, level):
    log = read(kind, [("/rosout", f"{name}/msg/Log", 1, {"level": level, "msg": "Motor hot"})])
    assert log.values("logged_messages/text") == ["Motor hot"]
    assert log.values("logged_messages/level") == [3]


def test_each_frame_of_tf_is_a_stream_and_pictures_are_named_but_not_read(read):
    frames = [{"transforms": [{"child_frame_id": name}]} for name in ("/base", "camera")]
    transforms = [("/tf", "tf2_msgs/msg/TFMessage", 1, frame) for frame in frames]
    log = read("mcap", [*transforms, ("/image", "sensor_msgs/msg/Image", 1, {})])
    assert set(log.times) == {"tf.base", "tf.camera"}
    assert "large messages were skipped: /image" in log.notices


def test_an_old_database_without_definitions_gives_the_standard_types(write):
    path = write("db3", [probe(1), ("/air", "sensor_msgs/msg/Temperature", 1, {"temperature": 9})])
    with closing(sqlite3.connect(path)) as database:
        database.executescript("DROP TABLE message_definitions")
    log = Readings(Ros2Database(), path)
    assert log.values("air/temperature") == [9]
    assert "no definition that fits their messages were skipped: /test/probe" in log.notices


def test_a_definition_is_parsed_and_never_made_into_code(write, monkeypatch):
    path = write("bag", COUNT)
    monkeypatch.delattr("rosbags.typesys.store.Typestore.register")  # which generates Python
    monkeypatch.delattr("rosbags.typesys.store.Typestore.get_msgdef")
    assert len(Readings(Ros1Bag(), path).times["test.probe"]) == len(COUNT)


def test_the_files_of_a_split_bag_give_the_same_columns(write):
    adapter = Mcap()
    first = Readings(adapter, write("mcap", [probe(1, cells=[1, 2])]))
    second = Readings(adapter, write("mcap", [probe(2, cells=[3])]))
    assert list(first.columns) == list(second.columns)
    third = Readings(adapter, write("mcap", [probe(3, cells=[4, 5, 6])]))
    assert list(third.columns) == [*first.columns, "test.probe.cells[2]/cells[2]"]
    assert third.values("test.probe.cells[2]/cells[2]") == [6]


@pytest.fixture(scope="module")
def contents(write):
    return cache(lambda kind: write(kind, COUNT).read_bytes())


@pytest.mark.parametrize("kind", ["bag", "mcap"])
@given(st.floats(0, 0.999))
def test_a_file_cut_at_any_byte_keeps_every_whole_message(contents, as_file, kind, share):
    content = contents(kind)
    size = int(share * len(content))
    ends = [content.index(np.float64(second).tobytes()) + 8 for second in range(1, 21)]
    if whole := sum(end <= size for end in ends):
        log = Readings(KINDS[kind](), as_file(content[:size]))
        assert log.values("test.probe/last") == list(range(1, whole + 1))
        assert "cut short" in log.notices
    else:
        with pytest.raises(fc.InputError):
            Readings(KINDS[kind](), as_file(content[:size]))


def test_a_cut_database_keeps_the_messages_of_its_whole_pages(write, as_file):
    content = write("db3", [probe(n, last=n, note="x" * 200) for n in range(300)]).read_bytes()
    log = Readings(Ros2Database(), as_file(content[: len(content) * 2 // 3 + 100]))
    kept = log.values("test.probe/last")
    assert len(kept) > 100
    assert (kept, "cut short" in log.notices) == (list(range(len(kept))), True)


def test_a_database_that_was_not_closed_gives_its_write_ahead_log_and_stays_unchanged(write):
    path = write("db3", COUNT)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp, data FROM messages"
        )
        before = path.read_bytes()
        assert len(Readings(Ros2Database(), path).times["test.probe"]) == 40
        assert path.read_bytes() == before


@pytest.mark.parametrize("kind", ["bag", "mcap"])
def test_reading_resumes_after_damage(contents, as_file, kind):
    content = contents(kind)
    at = content.index(np.float64(10).tobytes()) + 8
    log = Readings(KINDS[kind](), as_file(content[:at] + b"\xff" * 12 + content[at + 12 :]))
    assert log.values("test.probe/last") == [*range(1, 11), *range(12, 21)]
    assert "damaged in 1 place(s)" in log.notices


@pytest.mark.parametrize(
    ("adapter", "name", "topic", "field"),
    [
        (Ros1Bag, "tilt_laser.bag", "position_gps", "altitude"),
        (Mcap, "talker.mcap", "topic", "data"),
    ],
)
def test_real_bags_give_what_another_reader_finds(shared_data, adapter, name, topic, field):
    path = shared_data / "formats" / "ros" / name
    with AnyReader([path]) as reader:
        messages = reader.messages(reader.topics[f"/{topic}"].connections)
        known = [getattr(reader.deserialize(data, c.msgtype), field) for c, _, data in messages]
    log = Readings(adapter(), path)
    assert (log.values(f"{topic}/{field}"), log.notices) == (known, "")
