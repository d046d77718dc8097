"""Recorder logs to time things on."""

from pathlib import Path

_ROWS_AT_A_TIME = 20_000


def write_log(
    path: Path, seconds: int, channels: int, rate: int, seed: int = 0, fault: range = range(0)
) -> Path:
    """A CSV file of channels that mix eight slow causes, with noise. Each seed is a flight.

    In the seconds of `fault`, a tenth of the channels read far too high.
    """
    import numpy as np
    import polars as pl

    aircraft, flight = np.random.default_rng(1), np.random.default_rng([2, seed])
    periods, mixture = aircraft.uniform(1, 9, 8), aircraft.normal(size=(8, channels))
    phases, rows = flight.uniform(0, 7, 8), seconds * rate
    with path.open("wb") as file:
        for first in range(0, rows, _ROWS_AT_A_TIME):
            stamps = np.arange(first, min(first + _ROWS_AT_A_TIME, rows)) / rate
            values = np.sin(stamps[:, None] / periods + phases) @ mixture
            values += 0.05 * flight.standard_normal(values.shape, np.float32)
            values[(stamps >= fault.start) & (stamps < fault.stop), ::10] += 15
            table = pl.DataFrame(values, [f"signal_{n} (V)" for n in range(channels)], orient="row")
            table.insert_column(0, pl.Series("time (s)", stamps))
            table.write_csv(file, include_header=not first, float_precision=4)
    return path


def repeated(log: Path, times: int, rate: int) -> Path:
    """Its rows again and again, with time running on. Formatting new ones would take minutes."""
    header, *lines = log.read_bytes().splitlines(keepends=True)
    rows = [line.partition(b",")[2] for line in lines]
    with (path := log.with_name("long.csv")).open("wb", buffering=2**22) as file:
        file.write(header)
        file.writelines(b"%.2f,%b" % (n / rate, row) for n, row in enumerate(rows * times))
    return path
