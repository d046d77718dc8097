"""Writes the small made-up file that ships with each built-in adapter, for `plugins check`."""

import tempfile
from pathlib import Path

import numpy as np

from instrumentation import recordings, test_arinc717
from radar import records, test_adsb
from recorder import (
    test_dataflash,
    test_hdf5,
    test_matlab,
    test_ros,
    test_tdms,
    test_tlog,
    test_ulog,
)
from video import clips, test_stills

SAMPLES = Path(__file__).parents[1] / "adapters/fusion_adapters/samples"
TIME = np.arange(20) / 4


def table(header, row):
    return "\n".join([header, *(row(n) for n in range(20)), ""]).encode()


def ros(kind):
    return test_ros.written(Path(tempfile.mkdtemp()), kind, test_ros.COUNT).read_bytes()


FILES = {
    "arinc717/frames.dat": test_arinc717.aligned(test_arinc717.subframes()),
    "asterix/plots.ast": b"".join(records.block(records.plot(100 + n)) for n in range(20)),
    "chapter10/discretes.c10": recordings.setup("G/PN:trial")
    + recordings.time(50)
    + b"".join(recordings.discretes(50 + n, n, sequence=n) for n in range(20)),
    "dataflash/log.bin": test_dataflash.LOG,
    "flightradar24/track.csv": table(
        test_adsb.FR24.partition("\n")[0],
        lambda n: (
            f'{test_adsb.NOON + n},2024-01-02T12:00:{n:02}Z,AB1,"42.{n:03},14.25",550,144,172'
        ),
    ),
    "hdf5/arrays.h5": test_hdf5.hdf5(
        {"imu/time": TIME, "imu/ax": np.sin(TIME)}, {"imu/ax": {"units": "g"}}
    ),
    "matlab/vectors.mat": test_matlab.version_5({"time": TIME, "ax": np.sin(TIME), "ay": TIME**2}),
    "mcap/log.mcap": ros("mcap"),
    "opensky/states.csv": table(
        test_adsb.OPENSKY.partition("\n")[0],
        lambda n: (
            f"{test_adsb.NOON + n},00e123,51.{n:03},-1,92.6,90,-2,AB1,False,74.0,3048,3100,"
            f"{test_adsb.NOON + n - 0.5}"
        ),
    ),
    "radar_table/plots.csv": table(
        "time (s),track,range (m),azimuth (deg)", lambda n: f"{n},412,{1000 + 41 * n},{10.125 + n}"
    ),
    "readsb/trace.json": test_adsb.TRACE.encode(),
    "rosbag/log.bag": ros("bag"),
    "rosbag2/log.db3": ros("db3"),
    "sbs/messages.txt": test_adsb.SBS.encode(),
    "stills/picture.jpg": test_stills.still(second=1),
    "table/recorder.csv": table(
        "time (s),airspeed (kt),egt (degC)", lambda n: f"{n / 4},{90.125 + n},{700.25 - n}"
    ),
    "tdms/waveform.tdms": test_tdms.FILE,
    "tlog/log.tlog": test_tlog.LOG,
    "ulog/log.ulg": test_ulog.LOG,
    "video/clip.ts": clips.clip("mpegts"),
}

if __name__ == "__main__":
    for name, content in FILES.items():
        (SAMPLES / name).parent.mkdir(parents=True, exist_ok=True)
        (SAMPLES / name).write_bytes(content)
