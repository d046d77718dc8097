"""On a real scheduler with two worker processes."""

import json
import logging
import os
import signal
from pathlib import Path
from types import SimpleNamespace

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core.report.scores import read_scores
from fusion_core.work import cluster
from sorties import write_table


@pytest.fixture(scope="module")
def scheduler():
    quiet = {"dashboard_address": "127.0.0.1:0", "silence_logs": logging.CRITICAL}
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", **quiet) as started,
    ):
        yield started.scheduler_address


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flights")
    tables = {"sound": cruise(30), "leaking": biased(cruise(31), "oil (psi)", -9, 30)}
    (folder / "broken.csv").write_text("")
    return [
        *(write_table(folder / f"{n}.csv", t) for n, t in tables.items()),
        folder / "broken.csv",
    ]


def verdicts(out):
    found = {file.parent.name: json.loads(file.read_text()) for file in out.glob("*/verdict.json")}
    return {
        name: (it["verdict"], it["reason"], it["not_judged"], [e["raised"] for e in it["events"]])
        for name, it in found.items()
    }


def assert_alike(one, other):
    assert verdicts(one) == verdicts(other) != {}
    for name in verdicts(one):
        scores = (read_scores(out / name, name)[1] for out in (one, other))
        np.testing.assert_allclose(*scores, atol=1e-6)


def spy(act):
    """A monitor that calls `act` with each block, in whichever process has it."""

    class Spy(fc.Monitor):
        name = "spy"

        def check(self, block):
            act(block)
            return []

    Spy.needs = fc.Needs(channels=("*",))
    return Spy


def test_a_cluster_fits_and_judges_as_one_process_does(
    scheduler, baseline, model, flights, tmp_path
):
    fitted = fc.fit(baseline, scheduler=scheduler, scratch=tmp_path)
    alone = fc.run_campaign(flights, tmp_path / "alone", model)
    spread = fc.run_campaign(flights, tmp_path / "spread", fitted, scheduler=scheduler)
    assert [each.verdict for each in spread[:2]] == ["nominal", "anomalous"]
    assert str(spread[2].error) == str(alone[2].error)
    assert_alike(tmp_path / "alone", tmp_path / "spread")
    assert not [*tmp_path.rglob(".flightfuse-*")]


def test_flights_are_held_against_each_other_alike(scheduler, flights, tmp_path):
    fc.run_campaign(flights, tmp_path / "alone")
    fc.run_campaign(flights, tmp_path / "spread", scheduler=scheduler)
    assert_alike(tmp_path / "alone", tmp_path / "spread")


def test_a_long_flight_is_shared_out_by_blocks(scheduler, baseline, flights, tmp_path):
    class Witness(fc.Detector):
        name = "witness"

        def score(self, block):
            (tmp_path / f"{os.getpid()}.pid").touch()
            return fc.Scores(block.values[:, 0] * 0)

    given = fc.fit(baseline[:2], plugins=Witness), {"block_seconds": 2}
    fc.run_campaign(flights[1], tmp_path / "alone", *given)
    fc.run_campaign(flights[1], tmp_path / "spread", *given, scheduler=scheduler)
    assert len({file.stem for file in tmp_path.glob("*.pid")} - {str(os.getpid())}) == 2
    assert_alike(tmp_path / "alone", tmp_path / "spread")


def test_warnings_and_relative_paths_are_the_callers(
    scheduler, model, flights, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(flights[0].parent)
    config = {"limits": {"flaps": {"max": 30}}}
    (filed,) = fc.run_campaign("sound.csv", tmp_path, model, config, scheduler=scheduler)
    assert filed.verdict == "inconclusive" and "flaps" in caplog.text


def test_killing_a_worker_loses_nothing(scheduler, model, flights, tmp_path):
    def die_once(_):
        if not (killed := tmp_path / "killed").exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)

    fc.run_campaign(flights, tmp_path / "alone", model)
    fc.run_campaign(flights, tmp_path / "spread", model, plugins=spy(die_once), scheduler=scheduler)
    assert (tmp_path / "killed").exists()
    assert_alike(tmp_path / "alone", tmp_path / "spread")


def test_a_flight_that_kills_every_worker_fails_alone(scheduler, model, flights, tmp_path):
    deadly = spy(lambda block: "leaking" in block.flight_names and os._exit(1))
    filed, lost = fc.run_campaign(flights[:2], tmp_path, model, plugins=deadly, scheduler=scheduler)
    assert filed.verdict == "nominal" and "leaking.csv: stopped every worker" in str(lost.error)


def test_jobs_start_their_own_workers(model, flights, tmp_path, monkeypatch):
    monkeypatch.delenv("MKL_NUM_THREADS", raising=False)
    plugin = spy(lambda _: (tmp_path / f"{os.getpid()}.pid").touch())
    fc.run_campaign(flights[:2], tmp_path / "out", model, plugins=plugin, jobs=2)
    assert "MKL_NUM_THREADS" not in os.environ  # or it would set the next run's share too
    pids = {int(file.stem) for file in tmp_path.glob("*.pid")} - {os.getpid()}
    assert len(pids) == 2 and not any(Path(f"/proc/{pid}/fd/0").exists() for pid in pids)
    assert [
        verdict for verdict, *_ in map(verdicts(tmp_path / "out").get, ("sound", "leaking"))
    ] == [
        "nominal",
        "anomalous",
    ]


def test_a_worker_without_the_callers_folder_reads_no_namesake(
    scheduler, model, flights, tmp_path, monkeypatch
):
    with Client(scheduler) as client:
        client.run(os.chdir, flights[0].parent)
    monkeypatch.setattr(cluster, "Path", SimpleNamespace(cwd=lambda: tmp_path / "not-shared"))
    (failure,) = fc.run_campaign("sound.csv", tmp_path, model, scheduler=scheduler)
    assert "no such file" in str(failure.error)


def test_a_worker_with_other_plugins_is_refused(scheduler, model, flights, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "installed", lambda: "flightfuse 0, ours 2")
    with pytest.raises(fc.InputError, match="Install flightfuse 0, ours 2, as here"):
        fc.run_campaign(flights, tmp_path, model, scheduler=scheduler)


def test_a_scheduler_that_has_no_workers_and_then_dies_is_named(model, flights, tmp_path, caplog):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as idle:
        caplog.handler.addFilter(lambda it: "no workers" not in it.msg or idle.close() or True)
        with pytest.raises(fc.InputError, match="scheduler has gone"):
            fc.run_campaign(flights, tmp_path, model, scheduler=idle.scheduler_address)
        caplog.handler.filters.clear()
    assert not [*tmp_path.iterdir()]


def test_an_address_that_is_none_is_named(model, flights, tmp_path):
    with pytest.raises(fc.InputError, match="nonsense://x: no Dask scheduler"):
        fc.run_campaign(flights, tmp_path, model, scheduler="nonsense://x")
