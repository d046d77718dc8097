"""The figures in docs/cluster.md. The flights are simulated, but for the last part's.

python benchmarks/cluster.py [scaling] [memory] [costs DATA]
"""

import logging
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from distributed import LocalCluster

import fusion_core as fc

PROGRAM = shutil.which("flightfuse", path=Path(sys.executable).parent)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"), "1")


def simulated(folder, count, seconds, channels=30, rate=10, first_seed=0):
    """Logs whose channels are noisy mixtures of six slow causes."""
    folder.mkdir()
    mixing = np.random.default_rng(0).normal(size=(6, channels))
    stamps = np.arange(seconds * rate) / rate
    for seed in range(first_seed, first_seed + count):
        random = np.random.default_rng(seed + 1)
        periods, phases = random.uniform(8, 90, (3, 1, 6)), random.uniform(0, 7, (3, 1, 6))
        causes = np.sin(2 * np.pi * stamps[:, None] / periods + phases).sum(axis=0)
        values = causes @ mixing + random.normal(0, 0.05, (len(stamps), channels))
        table = pl.DataFrame(values.astype(np.float32), [f"s{n} (V)" for n in range(channels)])
        table.insert_column(0, pl.Series("time (s)", stamps))
        table.write_parquet(folder / f"flight-{seed}.parquet")
    return sorted(folder.iterdir())


def timed(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def scaling(scratch):
    """Each cluster first judges two flights, so that its workers have done their imports."""
    baseline = simulated(scratch / "baseline", 10, 600)
    campaign = simulated(scratch / "campaign", 40, 900, first_seed=100)
    long = simulated(scratch / "long", 1, 5 * 3600, first_seed=200)
    model, seconds = fc.fit(baseline), {}
    for workers in (1, 2):
        quiet = {"dashboard_address": None, "silence_logs": logging.ERROR}
        with LocalCluster(n_workers=workers, threads_per_worker=1, **quiet) as cluster:
            given = {"scheduler": cluster.scheduler_address}
            fc.run_campaign(baseline[:2], scratch / f"warm-{workers}", model, **given)
            seconds[workers] = [
                timed(fc.run_campaign, campaign, scratch / f"out-{workers}", model, **given),
                timed(fc.run_campaign, campaign, scratch / f"out-{workers}", model, **given),
                timed(fc.run_campaign, long, scratch / f"long-{workers}", model, **given),
                timed(fc.fit, baseline, scratch=scratch, **given),
            ]
    jobs = "40 flights of 15 min", "the same again, unchanged", "one of 5 h", "fit on 10 of 10 min"
    for job, one, two in zip(jobs, seconds[1], seconds[2], strict=True):
        print(f"{job}: {one:.1f} s with one worker, {two:.1f} s with two, {one / two:.2f}x")


def memory(scratch):
    flights = simulated(scratch / "fleet", 1000, 200)
    for count in (100, 1000):
        start = time.perf_counter()
        command = [PROGRAM, "fit", *flights[:count], "-o", scratch / "fleet-model"]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        seconds = time.perf_counter() - start
        print(f"fit on {count} flights: {usage.ru_maxrss / 1024:.0f} MB, {seconds:.0f} s")


def costs(scratch, data):
    """Processor time and disk space for an hour of flight, from files to a report."""
    kinds = {
        "30 channels at 10 Hz": simulated(scratch / "narrow", 4, 3600),
        "200 channels at 100 Hz": simulated(scratch / "wide", 3, 1800, 200, 100),
        "range: recorder, camera and radar": sorted(Path(data, "range/flights").iterdir())[:6],
    }
    for number, (kind, (first, second, *rest)) in enumerate(kinds.items()):
        model, out = fc.fit([first, second]), scratch / f"costs-{number}"
        hours = sum(fc.open_flight(flight).duration for flight in rest) / 3600
        before = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
        fc.run_campaign(rest, out, model)
        seconds = sum(resource.getrusage(resource.RUSAGE_SELF)[:2]) - before
        size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
        print(f"{kind}: {seconds / hours:.0f} CPU s and {size / hours / 1e6:.0f} MB a flight hour")


if __name__ == "__main__":
    os.environ.update(ONE_THREAD)
    with tempfile.TemporaryDirectory() as temporary:
        for part in (scaling, memory):
            if part.__name__ in sys.argv:
                part(Path(temporary))
        if "costs" in sys.argv:
            costs(Path(temporary), sys.argv[-1])
