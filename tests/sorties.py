"""Builders of small synthetic flights."""

import tempfile
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import polars as pl

import fusion_core as fc

FAULT_SECONDS = 6.0


def write_table(path, columns):
    """A CSV file from {header: values}."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame(columns).write_csv(path)
    return path


def saver(folder, usual_name):
    """Writes scratch files. Unlike `tmp_path`, it can serve a hypothesis test."""

    def save(content, name=usual_name):
        path = folder / name
        if hasattr(content, "write_parquet"):
            content.write_parquet(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def write_recorder(path, seed=0, seconds=60.0, fault_at=None, start=0.0, loud="vibration (g)"):
    """A steady cruise at 10 Hz. In a fault, the channel `loud` lies 50 deviations too high."""
    time = np.arange(round(seconds * 10)) / 10
    noise = np.random.default_rng(seed).normal(size=(4, len(time)))
    faulty = fault_at is not None and (fault_at <= time) & (time < fault_at + FAULT_SECONDS)
    columns = {
        "time (s)": start + time,
        "airspeed (kt)": 90 + noise[0],
        "egt (degC)": 700 + 3 * noise[1],
        "oil_pressure (psi)": 60 + noise[2],
        loud: 0.5 + 0.02 * (noise[3] + 50 * faulty),
    }
    return write_table(path, columns)


def write_radar(path, time):
    """One track, flying away from the radar. `time` holds seconds, clock times or date-times."""
    steps = np.arange(len(time), dtype=float)
    columns = {"time": list(time), "track": ["412"] * len(time)}
    return write_table(path, columns | {"range (m)": 1000 + 40 * steps, "azimuth (deg)": steps / 9})


def write_video(path, seconds=4.0, seed=0, created=None):
    """Five frames a second of a noisy grey ramp. `created` is the camera's own ISO date-time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    with av.open(str(path), "w") as container:
        if created:
            container.metadata["creation_time"] = created
        stream = container.add_stream("mpeg4", rate=5)
        stream.cctx.width, stream.cctx.height = 64, 48
        stream.cctx.bit_rate = 1_000_000  # or the noise is lost, and the camera seems frozen
        for index in range(round(seconds * 5)):
            picture = np.linspace(60, 180, 64)[:, None] + rng.normal(0, 3, (48, 64, 3))
            frame = av.VideoFrame.from_ndarray(picture.astype(np.uint8), format="rgb24")
            frame.pts, frame.time_base = index, Fraction(1, 5)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_sortie(folder, seed=0, seconds=60.0, fault_at=None):
    """A recorder, a radar and a camera, with a flight.toml that declares their starts."""
    write_recorder(folder / "recorder.csv", seed, seconds, fault_at)
    write_radar(folder / "radar.csv", np.arange(500.0, 498 + seconds))
    write_video(folder / "tail.mp4", seconds, seed)
    (folder / "flight.toml").write_text(
        '[sources.radar]\nstart = 1.0\n\n[sources.tail]\npath = "tail.mp4"\nstart = 0.0\n'
    )
    return folder


def flight_of(*readings, store=None):
    """The flight whose recorder yields these readings, or those of these generators."""

    class Scripted(fc.Adapter):
        name, kind = "scripted", "recorder"

        @classmethod
        def recognises(cls, path, head):
            return head == b"script"

        def read(self, path):
            for item in readings:
                yield from item if isinstance(item, Iterator) else [item]

    class Plugin:
        @fc.hookimpl
        def flightfuse_adapters(self):
            return [Scripted]

    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "scripted")).write_bytes(b"script")
        registry = fc.Registry([Plugin()])
        if store:
            return fc.ingest(path, store, plugins=registry)
        return fc.open_flight(path, plugins=registry)


def batch(time, stream="data", **columns):
    """Each keyword is a channel: its values, or a whole `fc.Column`."""
    made = [
        values if isinstance(values, fc.Column) else fc.Column(name, np.asarray(values))
        for name, values in columns.items()
    ]
    return fc.Batch(stream, np.asarray(time, float), made)
