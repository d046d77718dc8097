"""Fly a simulated sortie and leave the files that a test team would have afterwards."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import fusion_core as fc
from fusion_plugins.demo import aircraft, camera, radar, recorder
from fusion_plugins.demo.aircraft import Condition

USUAL = Condition()
FIRST_SORTIE = datetime(2025, 6, 2, 14, tzinfo=UTC)

MANIFEST = """\
# This sortie is simulated: JSBSim flew it, and no real aircraft or sensor took part.
reference = "recorder"

[sources.recorder]
path = "recorder"

[sources.radar]
path = "radar.csv"
site = {{ latitude = {site[0]}, longitude = {site[1]}, altitude = {site[2]} }}

[sources.tail_camera]
path = "tail_camera.mp4"
"""


@dataclass(frozen=True)
class Fault:
    """What went wrong, from a flight time to the sortie's end."""

    start: float
    label: str


def fly_sortie(
    folder: Path,
    seed: int,
    *,
    duration: float = 60.0,
    fault_at: float | None = None,
    condition: Condition = USUAL,
) -> Fault | None:
    """Write one sortie into `folder`. With `fault_at`, the engine loses power at that time."""
    if fault_at is not None and not 0 <= fault_at < duration:
        raise ValueError(f"fault_at is {fault_at} s, outside a sortie of {duration} s")
    rng = np.random.default_rng(seed)
    truth = aircraft.fly(rng, duration, fault_at, condition)
    began = FIRST_SORTIE + timedelta(days=seed % 365, seconds=int(rng.integers(4 * 3600)))
    camera_start = round(rng.uniform(0.8, 1.6), 2)

    for stream, table in recorder.record(truth, rng).items():
        _write_table(folder / "recorder" / f"{stream}.csv", table, began)
    _write_table(folder / "radar.csv", radar.track(truth, rng), began)
    with fc.new_file(folder / "tail_camera.mp4") as draft:
        camera.film(draft, truth.filter(pl.col("time") >= camera_start), rng)
    with fc.new_file(folder / "flight.toml") as draft:
        draft.write_text(MANIFEST.format(site=radar.SITE))
    return None if fault_at is None else Fault(fault_at, "engine_power_loss")


def _write_table(path: Path, table: pl.DataFrame, began: datetime) -> None:
    utc = pl.lit(began) + pl.duration(milliseconds=(pl.col("time") * 1000).round())
    with fc.new_file(path) as draft:
        table.with_columns(time=utc).write_csv(draft, datetime_format="%Y-%m-%dT%H:%M:%S%.3fZ")
