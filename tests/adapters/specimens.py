"""Sound files of every format, to be spoilt: each adapter's sample, and some with more in them."""

import gzip
import struct
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import fusion_adapters
from instrumentation import recordings, test_arinc717, test_chapter10_channels
from radar import records, test_adsb, test_asterix_categories, test_captures
from recorder import (
    test_dataflash,
    test_hdf5,
    test_matlab,
    test_ros,
    test_tdms,
    test_tlog,
    test_ulog,
)

SAMPLES = Path(fusion_adapters.__file__).with_name("samples")
TIME = np.arange(20) / 4


@cache
def specimens(name):
    samples = [path.read_bytes() for path in sorted((SAMPLES / name).iterdir())]
    return [*samples, *RICHER.get(name, list)()]


def dataflash():
    kinds = [
        ("IMU QBfa TimeUS,I,AccX,Raw", 0, 1.5, *range(32)),
        ("GPS QBIHLL TimeUS,Status,GMS,GWk,Lat,Lng", 3, 1000, 2200, 10**8, 10**8),
        ("FMTU QBNN TimeUS,FmtType,UnitIds,MultIds", 0, b"s#o-", b"F-0B"),
        ("UNIT QbZ TimeUS,Id,Label", 111, b"m/s/s"),
        ("MULT Qbd TimeUS,Id,Mult", 66, 0.01),
        ("PARM QNf TimeUS,Name,Value", b"SERVO1_FUNCTION", 4),
        ("RCOU QH TimeUS,C1", 1500),
        ("MSG QZ TimeUS,Message", b"ArduCopter V4.5"),
        ("MODE QM TimeUS,Mode", 5),
        ("EV QB TimeUS,Id", 10),
        ("ERR QBB TimeUS,Subsys,ECode", 12, 1),
    ]
    made = [(test_dataflash.Kind(n, *text.split()), it) for n, (text, *it) in enumerate(kinds)]
    body = (kind(second * 10**6, *values) for second in (1, 2, 3) for kind, values in made)
    yield b"".join([*(kind.definition for kind, _ in made), *body])


def ulog():
    make = test_ulog
    yield b"".join(
        [
            make.HEADER + make.flags(0) + make.keyed("I", "char[3] sys_name", b"PX4"),
            make.keyed("P", "int32_t MAV_TYPE", b"\2\0\0\0"),
            make.layout("fix:uint8_t[2] _padding0;char[2] tag;"),
            make.layout(
                "sensor_gps:uint64_t timestamp;uint64_t time_utc_usec;uint8_t fix_type;fix[2] f;"
            ),
            make.layout("actuator_motors:uint64_t timestamp;float[2] control;"),
            make.subscription("sensor_gps") + make.subscription("actuator_motors", 1),
            *(make.sample("QQB8s", n * 10**6, 16 * 10**14, 3, b"..ab..cd") for n in (1, 2)),
            *(make.sample("Q2f", n * 10**6, 0.5, 0.5, message_id=1) for n in (1, 2)),
            make.keyed("P", "float GAIN", bytes(4)) + make.message("O", b"\5\0"),
            make.message("L", b"3" + bytes(8) + b"Failed") + make.message("M", b"\0\x09char[1] xy"),
        ]
    )


def tlog():
    payloads = [
        (2, 137, struct.pack("<QI", 17 * 10**14, 1000)),
        (22, 220, struct.pack("<f2H16sB", 4, 1, 0, b"SERVO1_FUNCTION", 9)),
        (253, 83, struct.pack("<B50sHB", 4, b"x" * 50, 1, 0)),
        (251, 170, struct.pack("<If10s", 1000, 0.5, b"Tilt")),
    ]
    packets = (test_tlog.packet(n, *it, signed=n == 2) for n in (1, 2) for it in payloads)
    yield b"".join([test_tlog.heartbeat(version=1), *packets, *test_tlog.SAMPLES[2:6]])


def chapter10():
    """With no checksums over their data, which would keep damage from the channels' readers."""
    for packets in test_chapter10_channels.SAMPLES:
        content = recordings.time(0, date=(2024, 5, 1))
        for old in packets:
            number, _, size, _, _, _, kind = struct.unpack_from("<HIIBBBB", old, 2)
            spec, body = int.from_bytes(old[24:28], "little"), old[28 : 24 + size]
            content += recordings.packet(number, kind, 0, spec, body, checksum=0)
        yield content


def asterix():
    make = test_asterix_categories
    plots = [records.block(records.plot(n, address="3C6589")) for n in (1, 5)]
    yield b"".join([*plots, make.system_track(6), make.adsb("2.7", 7), make.system_track(9)])
    yield test_captures.pcap(test_captures.packets(range(4)))
    yield test_captures.pcapng(test_captures.packets(range(4)))


def ros(*kinds):
    messages = [
        *(test_ros.probe(n, note="é", cells=[1.5], points=[{"x": 1.0}] * n) for n in (1, 2, 3)),
        ("/fix", "sensor_msgs/msg/NavSatFix", 2, {"latitude": 50.0}),
    ]
    with tempfile.TemporaryDirectory() as folder:
        return [test_ros.written(Path(folder, it), it, messages).read_bytes() for it in kinds]


def matlab():
    rows = [{"t": 1.0, "x": 2.0}, {"t": 2.0, "x": 3.0}]
    speed = {"data": TIME, "rate": 4.0, "units": "kt"}
    variables = {"log": {"t": TIME, "gyro": np.ones((20, 3))}, "rows": rows, "speed": speed}
    return [test_matlab.version_5(variables, False), test_matlab.version_7_3(variables)]


def hdf5():
    table = np.rec.fromarrays([TIME, TIME], names="time,alt")
    items = {"table": table, "a/t": TIME, "a/mode": [b"hover"] * 20, "b": np.ones((9, 2), "i2")}
    about = {"columns": ["x", "y"], "fs": 4.0, "scale_factor": 0.5, "_FillValue": -1}
    yield test_hdf5.hdf5(items, {"b": about, "a/t": {"units": "s since 2024-05-01"}})


def tdms():
    scale = {"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "Linear"}
    scale |= {"NI_Scale[0]_Linear_Slope": 2.0, "NI_Scale[0]_Linear_Y_Intercept": 1.0}
    time = test_tdms.START + np.arange(3) * 10**6
    yield test_tdms.tdms([("time", time), ("mode", ["a", "b", "c"]), ("x", TIME[:3], scale)])


RICHER = {each.__name__: each for each in (dataflash, ulog, tlog, chapter10, asterix)}
RICHER |= {each.__name__: each for each in (matlab, hdf5, tdms)}
RICHER |= {
    "arinc717": lambda: [test_arinc717.packed(test_arinc717.subframes(6), lead=5)],
    "mcap": lambda: ros("mcap", "mcap-zstd"),
    "rosbag": lambda: ros("bag", "bag-lz4"),
    "rosbag2": lambda: ros("db3"),
    "readsb": lambda: [gzip.compress(test_adsb.TRACE.encode(), mtime=0)],
}
