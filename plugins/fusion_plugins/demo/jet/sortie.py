"""A jet's sortie as its recorder keeps it, and the true spans of its engine's states."""

from pathlib import Path

import numpy as np
import polars as pl

import fusion_core as fc

from ..recorder import Sensor, read
from .engine import RATE
from .flying import fly

RECORDED_RATE = 4  # Hz, as in the paper
SPIKES = 0.001  # the share of each engine sensor's samples that are wild
ENGINE = (
    Sensor("lever", "deg", 0.5),
    Sensor("n1", "%", 0.3),
    Sensor("n2", "%", 0.3),
    Sensor("oil_pressure", "MPa", 0.008),
    Sensor("fuel_flow", "kg/h", 60, 3600 * 0.4536),
    Sensor("turbine_temperature", "degC", 5),
    Sensor("turbine_pressure", "kPa", 2),
    Sensor("exhaust_temperature", "degC", 12),
    Sensor("nozzle_area", "cm^2", 40),
)
AIR_DATA = (Sensor("altitude", "ft", 5), Sensor("airspeed", "kt", 0.5))

CONFIG = """\
[derivers.engine_state]
states = "states.csv"
channels = ["engine/*"]

[limits.oil_pressure_at_full_power]
channel = "oil_pressure"
min = 0.35
duration = 2
when = "full_afterburner"
"""


def record_sortie(seed: int, duration: float) -> tuple[dict[str, pl.DataFrame], pl.DataFrame]:
    """A table for each stream, and the `time` and true `state` of their rows."""
    rng = np.random.default_rng(seed)
    truth = fly(rng, duration).gather_every(RATE // RECORDED_RATE)
    engine = [read(sensor, _misread(sensor, truth[sensor.name], rng), rng) for sensor in ENGINE]
    air_data = [read(sensor, truth[sensor.name], rng) for sensor in AIR_DATA]
    streams = {"engine": [*engine, truth["afterburner_switch"]], "air_data": air_data}
    tables = {name: pl.DataFrame([truth["time"], *columns]) for name, columns in streams.items()}
    return tables, truth.select("time", "state")


def fly_sortie(folder: Path, seed: int, duration: float) -> pl.DataFrame:
    """Write one sortie into `folder`, and give its states as rows of a states file."""
    tables, truth = record_sortie(seed, duration)
    for stream, table in tables.items():
        with fc.new_file(folder / "recorder" / f"{stream}.csv") as draft:
            table.rename({"time": "time (s)"}).write_csv(draft)
    changes = truth.filter(pl.col("state").ne_missing(pl.col("state").shift()))
    end = pl.col("time").shift(-1, fill_value=duration)
    return changes.select(flight=pl.lit(folder.name), start="time", end=end, label="state")


def agreement(judged: fc.Flight, true: pl.DataFrame) -> float:
    """The share of a sortie's steps whose derived state is the one in `fly_sortie`'s rows."""
    (channel,) = (c for name, c in judged.channels.items() if name.endswith("/engine_state"))
    found = judged.channel(channel.name)
    spans = np.searchsorted(true["start"], found["time"].values + 1e-6) - 1
    right = np.array(channel.states)[found.values.astype(int)] == true["label"].to_numpy()[spans]
    return float(right.sum() / (1 + round(judged.duration * judged.contents.rate)))


def _misread(sensor: Sensor, true: pl.Series, rng: np.random.Generator) -> pl.Series:
    """With a calibration error that lasts the sortie, as large as the noise, and wild samples."""
    wild = (rng.random(len(true)) < SPIKES) * rng.uniform(-1, 1, len(true)) * true.to_numpy().max()
    return true + pl.Series(wild) + rng.normal(0, sensor.noise / sensor.scale)
