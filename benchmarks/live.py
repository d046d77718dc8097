"""How `flightfuse watch` keeps up with 200 simulated channels at 100 Hz and a 720p camera.

python benchmarks/live.py latency [SECONDS]    a growing CSV file and H.264 video, in real time
python benchmarks/live.py memory [HOURS]       a replay at full speed

It reads /proc, so it needs Linux. `--keep FOLDER` keeps the model for the next time.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from threading import Thread
from typing import Any

import av
import cv2
import numpy as np
import polars as pl

import fusion_core as fc

RATE, FRAME_RATE, LOOP = 100, 30, 4  # Hz, Hz, and seconds of video that are repeated
MOTION = {"roll (deg)": 0.0, "pitch (deg)": 2, "roll_command (deg)": 0, "pitch_command (deg)": 2}
MOTION |= {f"{axis}_rate (deg/s)": 0 for axis in ("roll", "pitch", "yaw")}
MOTION |= {f"accel_{axis} (m/s^2)": 9.8 * (axis == "z") for axis in "xyz"}
MOTION |= {"airspeed (kt)": 120, "ground_speed (kt)": 125, "altitude (m)": 2000}
FLAGS = [f"pump_{letter}_fault" for letter in "abcdefghijklmnop"]
LIMITED = [f"load_{letter} (kN)" for letter in "abcdefghijklmnop"]
LEVELS = MOTION | dict.fromkeys([*FLAGS, *LIMITED], 0)
LEVELS |= {f"gauge_{number} (kPa)": 100 for number in range(200 - len(LEVELS))}
NAMES = list(LEVELS)
# No plugin looks back further than PAST, and none at more than a few channels beyond BACKLOG.
PAST, BACKLOG = 2100, 240
CONFIG = '[detectors.cnn]\nsteps = 10\n[channels]\nexclude = ["load_*"]\n'
CONFIG += '[limits.load]\nchannel = "load_*"\nmax = 50\n'
MANIFEST = '[channels."pump_*"]\ntag = "fault_flag"\n[sources.video]\npath = "camera.ts"\nstart = '


def samples(seed: int, start: float, end: float) -> tuple[fc.Floats, fc.Floats]:
    """Every channel follows a few slow causes."""
    stamps = np.arange(round(start * RATE), round(end * RATE)) / RATE
    phases = np.random.default_rng(seed).uniform(0, 7, 4)
    causes = np.sin(stamps[:, None] * [0.9, 0.53, 0.37, 0.23] + phases)
    mix = np.random.default_rng(0).normal(0, 0.4, (4, len(NAMES)))
    noise = np.random.default_rng([seed, round(start)]).normal(0, 0.05, (len(stamps), len(NAMES)))
    moves = [name not in FLAGS for name in NAMES]
    return stamps, [*LEVELS.values()] + (causes @ mix + noise) * moves


def as_csv(stamps: fc.Floats, values: fc.Floats, header: bool = False) -> bytes:
    table = pl.DataFrame(np.column_stack([stamps, values]), ["time (s)", *NAMES], orient="row")
    return table.write_csv(include_header=header, float_precision=3).encode()


def pictures(rate: int, width: int) -> Iterator[Any]:
    scenery = np.random.default_rng(0).integers(0, 255, (45, 80, 3), np.uint8)
    wide = cv2.resize(scenery, (width, width * 9 // 16), interpolation=cv2.INTER_CUBIC)
    return (np.roll(wide, at * width // (rate * LOOP), 1) for at in range(rate * LOOP))


def film(path: Path, loop: Path, frames: int) -> Iterator[None]:
    """Writes one more frame for each step of the iterator."""
    with av.open(loop) as source, av.open(path, "w", options={"flush_packets": "1"}) as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        contents = [bytes(packet) for packet in source.demux(video=0) if packet.size]
        for number in range(frames):
            packet = av.Packet(contents[number % len(contents)])
            packet.stream, packet.time_base = stream, Fraction(1, FRAME_RATE)
            packet.pts = packet.dts = number
            target.mux(packet)
            yield


def fit(folder: Path) -> None:
    with av.open(folder / "loop.ts", "w") as loop:
        stream = loop.add_stream("h264", FRAME_RATE, {"tune": "zerolatency", "preset": "veryfast"})
        stream.cctx.width, stream.cctx.height, stream.cctx.bit_rate = 1280, 720, 4_000_000
        for picture in pictures(FRAME_RATE, 1280):
            loop.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        loop.mux(stream.encode())
    flights = [folder / f"healthy-{seed}" for seed in range(1, 4)]
    for seed, flight in enumerate(flights, 1):
        flight.mkdir()
        (flight / "flight.toml").write_text(MANIFEST + "0")
        (flight / "recorder.csv").write_bytes(as_csv(*samples(seed, 0, 120), header=True))
        list(film(flight / "camera.ts", folder / "loop.ts", 20 * FRAME_RATE))
    (folder / "fusion.toml").write_text(CONFIG)
    fc.fit(flights, config=folder / "fusion.toml").save(folder / "model")


class Watch:
    def __init__(self, flight: Path, model: Path, *more: str) -> None:
        self._snapshot = flight.parent / "out" / flight.stem / "live.json"
        program, out = Path(sys.executable).with_name("flightfuse"), flight.parent / "out"
        command = [*map(str, (program, "watch", flight, "-m", model, "-o", out, *more))]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.printed: list[tuple[float, dict[str, Any]]] = []
        Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        for line in self.process.stdout or ():
            self.printed.append((time.monotonic(), json.loads(line)))

    def until(self, flight_time: float) -> Iterator[float]:
        """The flight time that it has judged, a few times a second."""
        while self.process.poll() is None:
            state = json.loads(self._snapshot.read_bytes()) if self._snapshot.exists() else {}
            yield (now := state.get("time", 0.0))
            if now >= flight_time:
                return
            time.sleep(0.2)
        raise SystemExit("The watch ended early.")

    def usage(self) -> tuple[float, float]:
        """Its CPU seconds, and its resident megabytes."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
        return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def latency(folder: Path, scratch: Path, seconds: float) -> None:
    """From the writing of the sample that decides an event to the reading of its line."""
    stamps, values = samples(9, PAST, PAST + seconds)
    random, onsets = np.random.default_rng(1), {}
    for name in (*FLAGS, *LIMITED):
        starts = np.arange(5, seconds - 4, 6) * RATE
        rows = (starts + random.integers(0, 2 * RATE, len(starts))).astype(int)
        values[rows, NAMES.index(name)] = 1 if name in FLAGS else 99
        onsets[f"recorder/data/{name.split()[0]}"] = rows
    for column, start in enumerate(range(8 * RATE, len(stamps) - RATE, 12 * RATE), 1):
        values[start : start + RATE // 2, -column] += 30
    lines = as_csv(stamps, values).splitlines(keepends=True)
    (flight := scratch / "sortie").mkdir()
    (flight / "flight.toml").write_text(f"{MANIFEST}{PAST}.01")
    with (flight / "recorder.csv").open("wb", buffering=0) as table:
        table.write(as_csv(*samples(9, 0, 10), header=True))
        table.write(as_csv(*samples(9, PAST - BACKLOG, PAST)))
        watch = Watch(flight, folder / "model")
        list(watch.until(PAST - 1))
        camera = film(flight / "camera.ts", folder / "loop.ts", len(lines))
        began, cpu, written, frames = time.monotonic(), watch.usage()[0], [], 0
        for row, line in enumerate(lines):
            time.sleep(max(0.0, began + row / RATE - time.monotonic()))
            table.write(line)
            written.append(time.monotonic())
            if frames / FRAME_RATE + 0.01 <= row / RATE:
                frames, _ = frames + 1, next(camera)
    cores = (watch.usage()[0] - cpu) / seconds
    watch.process.kill()
    delays: dict[str, list[float]] = {"limits": [], "monitors": [], "detectors": []}
    for at, event in watch.printed:
        if event["type"] in ("raised", "repeated") and event["raised"] > PAST + 5:
            row = round((event["raised"] - PAST) * RATE)
            if len(planted := onsets.get(event["channels"][0]["name"], ())):
                row = planted[planted <= row][-1]
            kind = "monitors" if event["summary"] else "detectors"
            delays["limits" if "limits" in event["detectors"] else kind].append(at - written[row])
    delays["all"] = [delay for some in delays.values() for delay in some]
    for kind, own in delays.items():
        middle, high, worst = 1000 * np.percentile(own or [np.nan], [50, 99, 100])
        print(f"{len(own):4} {kind:9} median {middle:.0f}, 99% {high:.0f}, worst {worst:.0f} ms")
    print(f"{cores:.2f} cores over {seconds:g} s")


def memory(folder: Path, scratch: Path, hours: float) -> None:
    class Endless(fc.Adapter):
        name, kind = "endless", "recorder"

        @classmethod
        def recognises(cls, path: Path, head: bytes) -> bool:
            return head == b"endless"

        def read(self, path: Path) -> Iterator[fc.Reading]:
            small = np.array([*pictures(5, 128)] * (60 // LOOP))  # as a store keeps any video
            yield fc.SourceFacts(kind="video", part="camera")
            for start in range(0, round(hours * 3600), 60):
                stamps, values = samples(9, start, start + 60)
                values[1000:1050, [NAMES.index(FLAGS[0]), NAMES.index(LIMITED[0]), -1]] += 99
                columns = [
                    fc.Column(name.split()[0], own, name.partition("(")[2][:-1], tag=tag)
                    for name, own in zip(NAMES, values.T.astype(np.float32), strict=True)
                    for tag in ["fault_flag" if name in FLAGS else None]
                ]
                yield fc.Batch("data", stamps, columns)
                yield fc.Frames(start + np.arange(len(small)) / 5, small, part="camera")

    (script := scratch / "endless").write_bytes(b"endless")
    fc.ingest(script, scratch / "sortie.zarr", plugins=[Endless])
    watch = Watch(scratch / "sortie.zarr", folder / "model", "--replay", "inf")
    seen = np.array([(now, watch.usage()[1]) for now in watch.until(hours * 3600 - 90)])
    cpu = watch.usage()[0]
    watch.process.kill()
    for tenth in range(10):
        sizes = seen[seen[:, 0] * 10 // (hours * 3600) == tenth, 1]
        until = (tenth + 1) * hours / 10
        print(f"to {until:4.1f} h: {np.median(sizes):.0f} MB, peak {max(sizes):.0f}")
    print(f"{len(watch.printed):,} lines printed, {cpu:.0f} CPU seconds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["latency", "memory"])
    parser.add_argument("length", nargs="?", type=float)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        if not (folder / "model").exists():
            fit(folder)
        measure, usual = {"latency": (latency, 60), "memory": (memory, 10)}[arguments.part]
        measure(folder, Path(scratch), arguments.length or usual)


if __name__ == "__main__":
    main()
