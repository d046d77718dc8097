"""Radar plots, flight data recorder frames and a ROS bag. Each writer gives its number of rows."""

import shutil
import struct
from pathlib import Path

import numpy as np

from .autopilot_logs import records, signal, stamps

_TARGETS, _SCAN = 150, 4  # in sight at once, and seconds


def write_asterix(path: Path, seconds: int) -> int:
    """CAT048 from a Mode S radar, which sees each aircraft for twenty minutes."""
    plots = np.arange(seconds // _SCAN * _TARGETS)
    time, slot = plots * _SCAN / _TARGETS, plots % _TARGETS
    aircraft = (time + 8 * slot) // 1200 * _TARGETS + slot + 1

    def item(values: np.ndarray, size: int) -> np.ndarray:
        return values.astype(">u8").view("u1").reshape(-1, 8)[:, -size:].copy()

    # Time, range, azimuth, Mode 3/A, level, address, callsign, track number and velocity.
    items = [(128 * time, 3), (5000 + time % 1200 * 9, 2), (400 * slot, 2), (aircraft % 4096, 2)]
    items += [(8 * slot, 2), (aircraft, 3), (0x0420F1CB3820 + 0 * slot, 6), (aircraft % 4096, 2)]
    items += [(2**27 + 400 * slot, 4)]
    header = struct.pack(">BH4B", 48, 7 + sum(size for _, size in items), 0xDD, 0xD4, 20, 129)
    path.write_bytes(records(header, (item(*each) for each in items)).tobytes())
    return len(plots)


def write_arinc717(path: Path, seconds: int) -> int:
    """1,024 words a second."""
    random, time = np.random.default_rng(0), np.arange(seconds) * 10**6
    sync = np.resize(np.array([0x247, 0x5B8, 0xA47, 0xDB8], "u2"), seconds)
    np.column_stack([sync, *(signal(time, "u2", random) for _ in range(1023))]).tofile(path)
    return seconds


def write_mcap(path: Path, seconds: int) -> int:
    """Ten inertial sensors at 50 Hz."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    random, types = np.random.default_rng(0), get_typestore(Stores.ROS2_HUMBLE)
    time, folder = stamps(seconds, 50, random), path.with_suffix("")
    with Writer(folder, version=9, storage_plugin=StoragePlugin.MCAP) as bag:
        topics = [
            bag.add_connection(f"/imu_{n}", "sensor_msgs/msg/Imu", typestore=types)
            for n in range(10)
        ]
        header = b"\0\1\0\0" + struct.pack("<8xI4s", 4, b"imu")
        tables = [records(header, (signal(time, "f8", random) for _ in range(37))) for _ in topics]
        for row, stamp in enumerate(time.tolist()):
            for connection, messages in zip(topics, tables, strict=True):
                bag.write(connection, 1000 * stamp, messages[row].tobytes())
    next(folder.glob("*.mcap")).replace(path)
    shutil.rmtree(folder)
    return len(topics) * len(time)
