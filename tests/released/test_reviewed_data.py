"""What format-1.zip lacks: a review's files, a watch's journal and a predictor. Never remade."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import fusion_core as fc
from fusion_core.report.index import read_results
from fusion_core.report.parts import saved_figures
from fusion_core.review.standing import Review
from fusion_plugins.stacking.command import predict
from fusion_plugins.stacking.records import RecordsModel


@pytest.fixture(autouse=True)
def released(tmp_path, monkeypatch):
    for name in ("format-1.zip", "reviewed-1.zip"):
        shutil.unpack_archive(Path(__file__).with_name(name), tmp_path / name.removesuffix(".zip"))
    monkeypatch.chdir(tmp_path / "reviewed-1")


def standing():
    return Review(Path("out")).of(read_results(Path("out"))[0]["sortie"])


def test_a_released_review_still_stands(caplog):
    review = standing()
    assert review.decisions[0].row["label"] == "leak"
    assert review.notes[0][0].row["note"] == "Seen on the bench too"
    assert review.signed == "rejected" and [*review.corrections] == ["video"]
    assert fc.evaluate("out", "out/labels.csv", "review").fused.faults == 1
    assert saved_figures(Path("out/sortie"), read_results(Path("out"))[0]["sortie"])
    assert not caplog.text


def test_a_released_journal_opens():
    assert fc.open_flight("watched").channel("recorder/data/oil").sum() == 200


def test_a_released_predictor_predicts_what_it_did_then():
    predict(Path("records.csv"), Path("predictor"), Path("now.csv"))
    now, then = (pl.read_csv(name)["chance of hot"] for name in ("now.csv", "predictions.csv"))
    assert now.to_list() == pytest.approx(then.to_list(), abs=1e-3)


@pytest.mark.parametrize(
    "file, read",
    [
        ("out/sortie/sortie.zarr/zarr.json", lambda: fc.open_flight("out/sortie/sortie.zarr")),
        ("../format-1/model/model.json", lambda: fc.load_model("../format-1/model")),
        ("predictor/estimator.json", lambda: RecordsModel.load("predictor")),
        ("out/sortie/verdict.json", lambda: fc.evaluate("out", "out/labels.csv")),
        ("watched/watched.zarr/journal/contents.json", lambda: fc.open_flight("watched")),
        ("out/labels.csv", lambda: fc.read_labels("out/labels.csv")),
    ],
)
def test_a_newer_format_is_refused(file, read):
    text = Path(file).read_text()
    if file.endswith(".json"):
        text = json.dumps(json.loads(text))
    Path(file).write_text(text.replace('"format": 1', '"format": 2').replace(",v1 ", ",v2 "))
    with pytest.raises(fc.InputError, match=r"of format 2, .* Upgrade Flightfuse"):
        read()


@pytest.mark.parametrize("name", ["notes.csv", "signatures.csv", "clock_corrections.csv"])
def test_a_newer_review_is_reported_and_not_misread(name):
    (file := Path("out", name)).write_text(file.read_text().replace(",v1 ", ",v2 "))
    assert f"{name}: is a table of format 2" in standing().problem
