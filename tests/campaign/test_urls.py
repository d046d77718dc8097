"""Against a real S3-compatible server on loopback."""

import json
import logging
import subprocess
import sys
import uuid
from pathlib import Path

import fsspec
import numpy as np
import pytest
import xarray
from distributed import LocalCluster
from moto.server import ThreadedMotoServer

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core import outputs
from fusion_core.locations import copy_files, is_remote
from sorties import write_table


@pytest.fixture(scope="module")
def s3():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            patch.setenv(name, "test")
        yield fsspec.filesystem("s3", use_listings_cache=False)
    server.stop()


@pytest.fixture
def bucket(s3):
    s3.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    table = biased(cruise(31), "oil (psi)", -9, 30)
    return write_table(tmp_path_factory.mktemp("logs") / "leak[1].csv", table)


def test_a_store_is_read_where_it_lies(bucket, log):
    fc.ingest(log, url := f"{bucket}/stores/leak.zarr")
    there, here = (fc.open_flight(each).channel("recorder/data/oil") for each in (url, log))
    np.testing.assert_array_equal(there, here)
    assert xarray.open_zarr(f"{url}/aligned", consolidated=False)["value"].shape == (6, 600)


def test_the_command_line_takes_stores_models_and_results_at_urls(s3, bucket, log, model):
    fc.ingest(log, f"{bucket}/stores/{log.stem}.zarr")
    model.save(f"{bucket}/model")
    command = [sys.executable, "-c", "from fusion_core.cli import main; main()", "run"]
    command += [f"{bucket}/stores", "-m", f"{bucket}/model", "-o", f"{bucket}/out"]
    first, again = (subprocess.run(command, capture_output=True, text=True) for _ in range(2))
    assert f"{bucket}/out/leak[1]/report.html" in first.stdout, first.stderr
    assert "leak[1]: anomalous (unchanged)" in again.stdout
    verdict = json.loads(s3.cat_file(f"{bucket}/out/leak[1]/verdict.json"))
    assert verdict["score"] == pytest.approx(fc.run(log, model).score)
    assert b"leak[1]" in s3.cat_file(f"{bucket}/out/index.html")
    assert fc.evaluate(f"{bucket}/out", [fc.Label("leak[1]", 30, 60, "leak")]).fused.caught == 1


def test_workers_that_share_only_a_bucket_fit_and_judge(s3, bucket, baseline, log):
    config = {"derivers": {"regimes": {"enabled": False}}}
    with LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address="127.0.0.1:0"
    ) as cluster:
        scheduler = cluster.scheduler_address
        model = fc.fit(baseline[:2], config=config, scheduler=scheduler, scratch=bucket)
        given = fc.open_flight(log), f"{bucket}/out", model, {"block_seconds": 7}
        (filed,) = fc.run_campaign(*given, scheduler=scheduler)
    assert isinstance(filed, fc.Filed), filed.error
    assert filed.summary == fc.run(log, fc.fit(baseline[:2], config=config)).summary()
    assert not [name for name in s3.find(bucket) if ".flightfuse" in name]


def test_an_upload_that_is_cut_short_leaves_the_old_store_and_can_be_done_again(
    s3, bucket, log, monkeypatch, tmp_path
):
    def failing(source, *others):
        return copy_files(source, *others) if is_remote(source) else 1 / 0

    fc.ingest(log, url := f"{bucket}/a[1].zarr")
    s3.pipe_file(f"{url}/mine.txt", b"kept")
    s3.pipe_file(f"{url}/native/stale", b"")
    s3.pipe_file(neighbour := f"{bucket}/a1.zarr/zarr.json", b"kept")
    short = write_table(tmp_path / "short.csv", cruise(1, 20))
    for _ in range(2):
        with monkeypatch.context() as patch, pytest.raises(fc.InputError, match="be reached"):
            patch.setattr(outputs, "copy_files", failing)
            fc.ingest(short, url)
        assert len(fc.open_flight(url).channel("recorder/data/oil")) == 600
    assert fc.ingest(short, url).duration == pytest.approx(19.9)
    assert s3.cat_file(f"{url}/mine.txt") == s3.cat_file(neighbour) == b"kept"
    assert not [name for name in s3.find(bucket) if "stale" in name or ".flightfuse" in name]


def test_a_flight_that_now_fails_loses_its_verdict(s3, bucket, log, model, tmp_path):
    (copy := tmp_path / log.name).write_bytes(log.read_bytes())
    fc.run_campaign(copy, f"{bucket}/out", model)
    copy.write_text("")
    (failure,) = fc.run_campaign(copy, f"{bucket}/out", model)
    names = {name.rpartition("/")[2] for name in s3.ls(f"{bucket}/out/{failure.name}")}
    assert "earlier-verdict.json" in names and "verdict.json" not in names


def test_a_place_that_cannot_take_results_is_named_before_any_work(s3, log, model):
    for out, cause in {
        "S3://missing/out": "s3://missing/out: cannot be reached: .* bucket does not exist",
        "s3://": "names no place",
        "memory://out": "lies in this process alone",
    }.items():
        with pytest.raises(fc.InputError, match=cause):
            fc.run_campaign(log, Path(out), model, jobs=2)


def test_a_missing_chunk_is_named(s3, bucket, log):
    flight = fc.ingest(log, url := f"{bucket}/leak.zarr")
    s3.rm_file(f"{url}/{flight.channels['recorder/data/oil'].array}/c.0.0")
    with pytest.raises(fc.InputError, match=r"leak\.zarr/native.*chunk c\.0\.0 is missing"):
        fc.open_flight(url).channel("recorder/data/oil")


def test_other_peoples_objects_are_never_replaced(s3, bucket, model):
    s3.pipe_file(f"{bucket}/thesis/draft.txt", b"mine")
    with pytest.raises(fc.InputError, match="is not a Flightfuse model"):
        model.save(f"{bucket}/thesis")


def test_what_a_url_cannot_do_is_said(s3, bucket, log):
    s3.pipe_file(f"{bucket}/log.csv", log.read_bytes())
    with pytest.raises(fc.InputError, match=r"log\.csv: is no store"):
        fc.open_flight(f"{bucket}/log.csv")
    with pytest.raises(fc.InputError, match=r"s4://b/a\.zarr: cannot be reached"):
        fc.ingest(log, "s4://b/a.zarr")
