"""From a flight's files to its verdict, and fitting the model for it."""

import json
from functools import partial
from pathlib import Path

from . import script
from .footage import decode_needed, write_video
from .harness import apart, bounded, command, compare, cost, growth
from .logs import repeated, write_log

_MANIFEST = """
[sources.recorder]
path = "recorder"

[sources.camera]
path = "camera.mp4"
start = 0.0

[sources.radar]
path = "radar.csv"
site = {{ latitude = {}, longitude = {}, altitude = {} }}
start = 0.0
"""
_FAULT = range(70, 90)


def headline(scratch: Path) -> None:
    """200 channels at 100 Hz, 720p video and radar, against five healthy flights of two minutes."""
    baseline = [apart(partial(_write_flight, scratch / f"healthy-{n}", 120, n)) for n in range(5)]
    model, saved, out = scratch / "model", scratch / "script.pickle", scratch / "out"
    command("fit", *baseline, "-o", model)()
    apart(partial(script.fit, baseline, model, saved))
    for length, seconds in (("two minutes", 120), ("one hour", 3600)):
        flight = apart(partial(_write_flight, scratch / "flight", seconds, 9, _FAULT))
        title, runs = f"Files to verdict, {length}", 2 if seconds < 600 else 1
        theirs = cost(partial(script.judge, flight, saved), 1)
        floor = cost(partial(decode_needed, flight / "camera.mp4"), runs)
        ours = cost(command("run", flight, "-m", model, "-o", out, "--force"), 1)
        same = _is_found(out / "flight") and any(int(at) in _FAULT for at in theirs.result)
        compare(f"{title}, command line", ours, "a plain script", theirs, same=same, target=5)
        whole = abs(floor.result - 5 * seconds) < 5
        compare("The same", ours, "only decoding the frames needed", floor, same=whole, target=0.5)
        if runs == 1:
            bounded("The same", ours, megabytes=2000)
        else:
            warm = cost(partial(script.judge, flight, saved), runs)
            ours = cost(partial(_run, flight, model, out / "flight"), runs)
            same = _is_found(out / "flight")
            compare(f"{title}, Python", ours, "a plain script", warm, same=same, target=5)


def scaling(scratch: Path) -> None:
    """Recorders alone, at 10 Hz."""

    def logs(seconds: int, channels: int) -> list[Path]:
        (folder := scratch / f"{seconds}-{channels}").mkdir()
        return [_log(folder / f"{n}.csv", seconds, channels, n) for n in range(6)]

    def costs(flights: list[Path]) -> list:
        model, out = flights[0].with_name("model"), flights[0].with_name("out")
        fitting = cost(partial(_fit, flights[1:], model), 1)
        return [
            fitting,
            cost(partial(_run, flights[0], model, out), 2),
            cost(partial(_run, flights[0], None, out), 1),
        ]

    works = ("`fit` on five flights", "`run` with a model", "`run` without one")
    usual = costs(logs(360, 20))
    for what, size in (("longer", (3600, 20)), ("wider", (360, 200))):
        for work, *both in zip(works, usual, costs(logs(*size)), strict=True):
            growth(f"{work}, six minutes of 20 channels; then {what}", *both)


def huge(scratch: Path) -> None:
    model, out = scratch / "model", scratch / "out"
    wide = [_log(scratch / f"wide-{n}.csv", 300, 2000, n) for n in range(6)]
    fitting = cost(command("fit", *wide[1:], "-o", model), 1)
    bounded("`fit` on five flights of five minutes and 2,000 channels", fitting, seconds=600)
    running = cost(command("run", wide[0], "-m", model, "-o", out), 1)
    bounded("`run` on one of them", running, megabytes=2000)
    first, *baseline = (_log(scratch / f"{n}.csv", 300, 200, n, rate=100) for n in range(6))
    command("fit", *baseline, "-o", model)()
    long = apart(partial(repeated, first, 120, 100))
    running = cost(command("run", long, "-m", model, "-o", out), 1)
    title = (
        f"`run` on ten hours of 200 channels at 100 Hz, {long.stat().st_size / 1e9:.1f} GB of CSV"
    )
    bounded(title, running, megabytes=2000)


def _log(path: Path, seconds: int, channels: int, seed: int, rate: int = 10) -> Path:
    return apart(partial(write_log, path, seconds, channels, rate, seed))


def _write_flight(folder: Path, seconds: int, seed: int, fault: range = range(0)) -> Path:
    import numpy as np
    import polars as pl
    import pymap3d

    (folder / "recorder").mkdir(parents=True, exist_ok=True)
    (folder / "flight.toml").write_text(_MANIFEST.format(*script.SITE))
    write_log(folder / "recorder" / "signals.csv", seconds, 197, 100, seed, fault)
    write_video(folder / "camera.mp4", seconds, seed)
    time, random = np.arange(seconds * 100) / 100, np.random.default_rng(seed)
    turn = time / 50 + seed
    place = 4000 + 2500 * np.cos(turn), 2500 * np.sin(turn), 800 + 50 * np.sin(time / 15)
    gnss = time, *pymap3d.enu2geodetic(*place, *script.SITE)
    names = "time (s)", "latitude (deg)", "longitude (deg)", "altitude (m)"
    pl.DataFrame(gnss, names).write_csv(folder / "recorder" / "gnss.csv", float_precision=7)
    plots = random.normal(np.transpose(pymap3d.enu2aer(*place))[::50], (0.03, 0.04, 4))
    names = "time (s)", "azimuth (deg)", "elevation (deg)", "range (m)"
    pl.DataFrame([time[::50], *plots.T], names).write_csv(folder / "radar.csv", float_precision=3)
    return folder


def _fit(flights: list[Path], model: Path) -> None:
    import fusion_core as fc

    fc.fit(flights).save(model)


def _run(flight: Path, model: Path | None, out: Path) -> None:
    import fusion_core as fc

    fc.run(flight, model).save(out)


def _is_found(result: Path) -> bool:
    """The planted fault, by a verdict in which every source was judged."""
    verdict = json.loads((result / "verdict.json").read_text())
    alarms = [event for event in verdict["events"] if event["level"] == "anomalous"]
    found = any(int(event["start"]) in _FAULT for event in alarms)
    return found and {"cnn", "residual", "radar_disagreement"} <= verdict["detectors"].keys()


GROUPS = headline, scaling, huge
