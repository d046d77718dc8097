"""The commands that have no peer: how soon they start, and how they grow with their input."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from .harness import Cost, Work, apart, bounded, command, compare, cost, growth, program
from .logs import write_log

_CHANNELS, _RATE = 20, 10
_LATE = 37.3  # seconds after the recorder, at which the other source starts


def starting(scratch: Path) -> None:
    numpy = cost(partial(program, sys.executable, "-c", "import numpy"), 5)
    peer = '`python -c "import numpy"`'
    usage = cost(command("--help"), 5)
    compare("`flightfuse --help`", usage, peer, numpy, same="run" in usage.result, target=1 / 3)
    for channels in (200, 2000):
        listed = cost(command("info", apart(partial(_store, scratch, 60, channels))), 5)
        same, title = f"signal_{channels - 1} " in listed.result, f"{channels:,} channels"
        compare(f"`info` on a store of {title}", listed, peer, numpy, same=same, target=1 / 8)
    bounded("`plugins list`", cost(command("plugins", "list")))


def exporting(scratch: Path) -> None:
    stores = [apart(partial(_store, scratch, seconds, 200)) for seconds in (600, 6000)]
    for name in ("table.csv", "table.parquet"):
        work = [command("export", store, "-o", scratch / name) for store in stores]
        _grows(f"`export` to {name[6:]}: 10 minutes of 200 channels", work)
    work = [partial(_export, store, scratch / "table.parquet") for store in stores]
    _grows("`fc.export` to parquet: the same", work, runs=2)


def campaigns(scratch: Path) -> None:
    model = apart(partial(_model, scratch))
    flights = apart(partial(_flights, scratch, range(10, 50)))
    work = [command("run", *flights[:n], "-m", model, "-o", scratch / f"{n}") for n in (4, 40)]
    _grows("`run` on 4 flights of a minute", work)
    again = _grows("The same again, unchanged", work)
    assert again.result.count("(unchanged)") == 40
    outs = [_repeated(scratch / "40", times) for times in (1, 10)]
    work = [command("evaluate", out, "--labels", out / "labels.csv", "--json") for out in outs]
    assert json.loads(_grows("`evaluate` on 40 flights", work).result)["fused"]["flights"] == 400
    usual, larger = map(_reviewed, outs)
    for what in usual:
        growth(f"`review` among 40 flights: {what}", usual[what], larger[what])


def replaying(scratch: Path) -> None:
    options = "-m", apart(partial(_model, scratch)), "-o", scratch / "out", "--replay", "inf"
    stores = [apart(partial(_store, scratch, seconds, _CHANNELS)) for seconds in (360, 3600)]
    work = [command("watch", store, *options) for store in stores]
    lines = _grows(f"`watch --replay inf`: 6 minutes of {_CHANNELS} channels", work).result
    assert json.loads(lines.splitlines()[-1])["type"] == "verdict"


def clocks(scratch: Path) -> None:
    for title, sizes in {
        "a second recorder: 6 minutes at 50 Hz": [(360, 0), (3600, 0)],
        "a radar with 5 tracks: 6 minutes": [(360, 5), (3600, 5)],
        "a radar, for 10 minutes: 20 tracks": [(600, 20), (600, 200)],
    }.items():
        flights = [apart(partial(_two_sources, scratch, *size)) for size in sizes]
        _grows(f"Reading and lining up {title}", [partial(_line_up, it) for it in flights], runs=2)


def limits(scratch: Path) -> None:
    for title, sizes in {
        "Limits and the summary: 6 minutes of 50 channels at 100 Hz": [(360, 5), (3600, 5)],
        "The same, with 30 test points": [(360, 30), (360, 300)],
    }.items():
        stores = [apart(partial(_store, scratch, s, 50, 100, points)) for s, points in sizes]
        _grows(title, [partial(_check_limits, store) for store in stores], runs=2)


def _grows(title: str, work: list[Work], runs: int = 1) -> Cost:
    usual, larger = (cost(each, runs) for each in work)
    growth(title, usual, larger)
    return larger


def _store(scratch: Path, seconds: int, channels: int, rate: int = _RATE, points: int = 0) -> Path:
    import fusion_core as fc

    (folder := scratch / f"{seconds}-{channels}-{points}").mkdir()
    write_log(folder / "log.csv", seconds, channels, rate)
    if points:
        rows = (f"p{n},{n * seconds / points},{(n + 1) * seconds / points}" for n in range(points))
        (folder / "test_points.csv").write_text("\n".join(["name,start,end", *rows, ""]))
    return fc.ingest(folder, folder.with_suffix(".zarr")).store


def _flights(scratch: Path, seeds: range) -> list[Path]:
    return [write_log(scratch / f"f{seed}.csv", 60, _CHANNELS, _RATE, seed) for seed in seeds]


def _model(scratch: Path) -> Path:
    import fusion_core as fc

    fc.fit(_flights(scratch, range(1, 6))).save(scratch / "model")
    return scratch / "model"


def _export(store: Path, table: Path) -> None:
    import fusion_core as fc

    fc.export(store, table)


def _repeated(results: Path, times: int) -> Path:
    """A folder in which each result stands so many times, and has a labelled fault."""
    out, names = results.with_name(f"times-{times}"), [it.name for it in results.glob("f*[0-9]")]
    for name in names:
        for copy in range(times):
            shutil.copytree(results / name, out / f"{name}-{copy}", copy_function=os.link)
    rows = (f"{name},{copy},{copy + 1},leak" for name in names for copy in range(times))
    (out / "labels.csv").write_text("\n".join(["flight,start,end,label", *rows, ""]))
    return out


def _reviewed(out: Path) -> dict[str, Cost]:
    """The time that the browser waits, beside the server's whole CPU time and peak."""
    served = cost(partial(_review, out), 1)
    return {what: replace(served, seconds=seconds) for what, seconds in served.result.items()}


def _review(out: Path) -> dict[str, float]:
    words = [Path(sys.executable).with_name("flightfuse"), "review", out, "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            (address,) = re.findall(r"http://\S+/", server.stdout.readline())

            def fetch(path: str, change: object = None) -> bytes:
                body = json.dumps(change).encode() if change else None
                request = Request(address + path, body, {"Content-Type": "application/json"})
                return bytes(build_opener(ProxyHandler({})).open(request).read())

            result = json.loads(fetch("f10-0/api/standing"))["result"]
            label = {"result": result, "start": 20, "end": 30, "label": "noticed"}
            waits = {
                "the index": _quickest(partial(fetch, "")),
                "a flight's page": _quickest(partial(fetch, "f10-0/report.html")),
                "saving a decision, after another": _quickest(
                    partial(fetch, "f10-0/api/mark", label)
                ),
            }
        finally:
            server.send_signal(signal.SIGINT)
    assert (out / "labels.csv").read_text().count("noticed") == 3
    return waits


def _quickest(request: Callable[[], object]) -> float:
    """Of two, after one that loads what they need."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        request()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def _two_sources(scratch: Path, seconds: int, tracks: int) -> Path:
    """A recorder and a radar or, with no tracks, a second recorder. Neither states the time."""
    import numpy as np
    import polars as pl

    def place(stamps: np.ndarray, aircraft: int) -> dict[str, np.ndarray]:
        periods = np.random.default_rng(aircraft).uniform(8, 90, (3, 6, 1))
        north, east, up = (periods * np.sin(stamps / periods + periods)).sum(axis=1)
        degrees = {"latitude (deg)": 40 + north / 5e3, "longitude (deg)": east / 4e3 - 79}
        return degrees | {"altitude (m)": 2000 + up}

    def record(name: str, start: float) -> None:
        stamps = np.arange(0, seconds - start, 0.02)
        noise = np.random.default_rng(round(start)).normal(0, 0.05, len(stamps))
        gusts = np.random.default_rng(0).normal(size=2 * seconds)
        gyro = np.interp(stamps + start, np.arange(2 * seconds) / 2, gusts) + noise
        table = {"time (s)": stamps, "roll_rate (deg/s)": gyro, **place(stamps + start + noise, 0)}
        pl.DataFrame(table).write_parquet(folder / name)

    (folder := scratch / f"{seconds}-{tracks}").mkdir()
    record("recorder.parquet", 0)
    if tracks:
        turns = np.arange(0.0, seconds - _LATE)
        jitter = np.random.default_rng(0).normal(0, 0.05, len(turns))
        plots = [
            pl.DataFrame({"time (s)": turns, "track": n + 1, **place(turns + _LATE + jitter, n)})
            for n in range(tracks)
        ]
        pl.concat(plots).sort("time (s)").write_parquet(folder / "other.parquet")
    else:
        record("other.parquet", _LATE)
    (folder / "flight.toml").write_text(
        'reference = "recorder"\n[sources.recorder]\npath = "recorder.parquet"\n'
        '[sources.other]\npath = "other.parquet"\n' + 'format = "radar_table"\n' * bool(tracks)
    )
    return folder


def _line_up(flight: Path) -> None:
    import fusion_core as fc

    assert abs(fc.open_flight(flight).sources["other"].start - _LATE) < 0.1


def _check_limits(store: Path) -> None:
    """This part of `run` alone: the detectors would hide how it grows."""
    import fusion_core as fc
    from fusion_core.config import load_config
    from fusion_core.limits.checking import LimitCheck
    from fusion_core.limits.quantities import Quantities
    from fusion_core.summary.overview import Overview

    flight, limit = fc.open_flight(store), {"max": 3, "duration": 2, "when": "signal_0 > 0"}
    config = load_config({"limits": {"signal_*": limit}})
    check = LimitCheck(Quantities(flight, config))
    check.apply("signal_*", config.limits["signal_*"])
    assert check.events and Overview.of(flight, check).test_points


GROUPS = (starting, exporting, campaigns, replaying, clocks, limits)
