"""Tables into a store, and reading a store."""

import sys
from functools import partial
from pathlib import Path

from .harness import Cost, apart, bounded, command, compare, cost, growth, program
from .logs import repeated, write_log

_RATE = 100
_PEER = "pandas, then xarray's `to_zarr`"
# One array of all the channels, which is faster than a variable for each.
_SCRIPT = """
import pandas, xarray
table = pandas.read_csv(source, index_col=0)
values = xarray.DataArray(table.to_numpy().T, {"time": table.index.to_numpy()}, ["channel", "time"])
values.to_dataset(name="values").to_zarr(store, mode="w", consolidated=False)
"""


def csv(scratch: Path) -> None:
    ours, theirs = scratch / "ours.zarr", scratch / "theirs.zarr"
    sizes = {"a minute of 20 channels": (60, 20, 5), "an hour of 200 channels": (3600, 200, 2)}
    for title, (seconds, channels, runs) in sizes.items():
        log, script = _log(scratch, seconds, channels), "import sys; _, source, store = sys.argv"
        ways = {
            "Python": (partial(_ingest, log, ours), partial(_by_pandas, log, theirs)),
            "the command line": (
                command("ingest", log, "-o", ours),
                partial(program, sys.executable, "-c", script + _SCRIPT, log, theirs),
            ),
        }
        for way, works in ways.items():
            own, other = (cost(work, runs) for work in works)
            same = apart(partial(_hold_the_same, ours, theirs))
            row = f"CSV to store from {way}: {title} at {_RATE} Hz"
            compare(row, own, _PEER, other, same=same, target=2)
    read = cost(partial(_one_channel, ours), 5)
    assert read.result == 3600 * _RATE
    bounded("Opening that store of an hour, and reading one channel", read, seconds=0.05)


def other_tables(scratch: Path) -> None:
    for name, seconds, channels in ("csv.gz", 60, 200), ("parquet", 60, 200), ("xlsx", 20, 20):
        costs = []
        for length in (seconds, 10 * seconds):
            table = apart(partial(_saved_as, _log(scratch, length, channels), name))
            costs.append(_checked(table, length, runs=2))
        growth(f"`.{name}` to store: {seconds} s of {channels} channels at {_RATE} Hz", *costs)


def huge(scratch: Path) -> None:
    seed = _log(scratch, 600, 200)
    usual = _checked(apart(partial(repeated, seed, 6, _RATE)), 3600)
    longest = _checked(log := apart(partial(repeated, seed, 60, _RATE)), 36_000)
    title = f"ten hours of 200 channels at {_RATE} Hz, {log.stat().st_size / 1e9:.1f} GB"
    bounded(f"CSV to store: {title}", longest, megabytes=2000)
    growth("CSV to store: one hour of them", usual, longest)
    seed = _log(scratch, 600, 2000, rate=10)
    wide = _checked(apart(partial(repeated, seed, 6, 10)), 3600, rate=10)
    bounded("CSV to store: an hour of 2,000 channels at 10 Hz", wide, megabytes=2000)


def _log(scratch: Path, seconds: int, channels: int, rate: int = _RATE) -> Path:
    return apart(partial(write_log, scratch / "log.csv", seconds, channels, rate))


def _saved_as(log: Path, ending: str) -> Path:
    import gzip

    import polars as pl

    path = log.with_suffix(f".{ending}")
    if ending == "csv.gz":
        path.write_bytes(gzip.compress(log.read_bytes(), 1))
    else:
        table = pl.read_csv(log)
        (table.write_excel if ending == "xlsx" else table.write_parquet)(path)
    return path


def _checked(table: Path, seconds: int, rate: int = _RATE, runs: int = 1) -> Cost:
    spent = cost(partial(_ingest, table, table.with_name("ours.zarr")), runs)
    assert spent.result == {seconds * rate}
    return spent


def _ingest(table: Path, store: Path) -> set[int]:
    import fusion_core as fc

    table.touch()  # so that nothing is remembered of it from the run before
    return {channel.samples for channel in fc.ingest(table, store).channels.values()}


def _by_pandas(table: Path, store: Path) -> None:
    exec(_SCRIPT, {"source": str(table), "store": store})


def _hold_the_same(ours: Path, theirs: Path) -> bool:
    import numpy as np
    import xarray

    import fusion_core as fc

    flight, other = fc.open_flight(ours), xarray.open_zarr(theirs, consolidated=False, chunks=None)
    rows = zip(flight.channels, other["values"].to_numpy(), strict=True)
    # By default, pandas may be wrong in a number's last bit.
    return all(np.allclose(flight.channel(name), row, 1e-12, 0) for name, row in rows)


def _one_channel(store: Path) -> int:
    import fusion_core as fc

    return len(fc.open_flight(store).channel("recorder/data/signal_117"))


GROUPS = (csv, other_tables, huge)
