"""Several writers in one folder, and things in it that are not Flightfuse's to replace."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fusion_core as fc
from browsing import serving
from campaigns import cruise
from fusion_core.documents import MODEL
from fusion_core.outputs import new_folder
from fusion_core.report.index import read_results
from fusion_core.scratch import Scratch, sweep
from mishaps import command
from sorties import write_table

LABELS = "flight,start,end,label\na,3,4,typed\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "temporary").mkdir()
    model.save("model")
    for seed, name in enumerate("abc"):
        write_table(tmp_path / f"{name}.csv", cruise(seed + 50, 20))
    return tmp_path


def test_two_runs_beside_a_review_and_a_watch_lose_no_flight_and_no_decision(here, trial):
    fc.run_campaign("a.csv", "out", "model")
    lines = "run a.csv b.csv a.csv --force", "run a.csv c.csv --force", "watch b.csv --replay inf"
    with ThreadPoolExecutor() as pool, serving(Path("out")) as client:
        trials = [(f"{line} -m model -o out".split(), here) for line in lines]
        running, saved = pool.submit(trial, *trials), []
        while not (saved and running.done()):
            mark = {"result": client.ask("a", "standing")["result"], "start": 1, "end": 2}
            status, text = client.send("/a/api/mark", mark | {"label": f"mark {len(saved)}"})
            assert status in (200, 409), text
            saved += [f"mark {len(saved)}"] * (status == 200)
            time.sleep(0.5)
    for outcome in running.result():
        assert outcome["code"] == 0 or "is being watched" in outcome["said"], outcome["said"]
    assert [label.label for label in fc.read_labels("out/labels.csv")] == saved
    verdicts, failures = read_results(Path("out"))
    assert {"a", "b", "c"} <= {*verdicts} and not failures
    assert Path("out/junit.xml").read_text().count("<testcase") == len(verdicts)
    assert all(fc.open_flight(f"out/{name}/{name}.zarr").duration > 19 for name in verdicts)


def test_a_failure_does_not_hide_the_verdict_that_another_run_has_since_reached(model):
    def other_run(outcome):
        if outcome.name == "a":
            fc.run_campaign("a.csv", "out", model)

    write_table(Path("bad/a.csv"), {"time": []})
    fc.run_campaign(["bad/a.csv", "b.csv"], "out", model, on_each=other_run)
    assert 'tests="2"' in (junit := Path("out/junit.xml").read_text()) and 'errors="0"' in junit


def test_the_later_of_two_writers_of_one_output_wins_whole(here):
    with new_folder(here / "it", MODEL) as later:
        MODEL.write(later, {"who": "later"})
        with new_folder(here / "it", MODEL) as earlier:
            MODEL.write(earlier, {"who": "earlier"})
    assert MODEL.read(here / "it") == {"who": "later"}


def test_a_folder_that_the_user_makes_meanwhile_is_not_replaced(here):
    with pytest.raises(fc.InputError, match="exists"), new_folder(here / "it", MODEL):
        write_table(here / "it/mine.csv", {"a": [1]})
    assert (here / "it/mine.csv").exists()


def test_only_scratch_that_is_provably_abandoned_is_cleared(here):
    with Scratch(here) as alive:
        (foreign := here / ".flightfuse-00000000-1").mkdir()
        Path(f"{foreign}.lock").touch()
        (abandoned := Path(f"{alive.parent}0")).mkdir()
        Path(f"{abandoned}.lock").touch()
        sweep(here)
        assert alive.exists() and foreign.exists() and not [*here.glob(f"{abandoned.name}*")]


@pytest.mark.parametrize(
    "words",
    [
        "export a.csv -o out/labels.csv",
        "export a.csv -o b.csv",
        "export a.csv -o mine.parquet",
        "ingest a.csv -o out",
        "fit a.csv -o out",
        "fit a.csv -o out/labels.csv",
        "run a.csv -m model -o out --force",
        "run a.csv -m model -o theirs",
        "watch a.csv -m model -o theirs --replay inf",
        "ingest a.csv -o theirs",
        "ingest a.csv -o model",
        "fit a.csv -o theirs",
        "demo -o out",
        "run labels.csv.csv -m model -o out",
        "run ...csv -m model -o out/inner",
    ],
)
def test_nothing_of_the_users_is_replaced(here, words):
    def files():
        return {file: file.read_bytes() for file in here.rglob("*") if file.is_file()}

    Path("out/a").mkdir(parents=True)
    for name in ("out/labels.csv", "mine.parquet", "out/a/live.json", "out/a/report.html"):
        Path(name).write_text(LABELS)
    for name in ("labels.csv.csv", "...csv"):
        shutil.copy("a.csv", name)
    Path("theirs").mkdir()  # other programs use these names too
    for name in ("zarr.json", "model.json", "index.html"):
        Path("theirs", name).write_text('{"zarr_format": 3, "format": 1, "attributes": {}}')
    before = files()
    assert command(words.split())[0] == 2
    assert files() == before


def test_an_export_replaces_an_earlier_export():
    for name in ("it.csv", "it.parquet"):
        assert [command(["export", it, "-o", name])[0] for it in ("a.csv", "b.csv")] == [0, 0]


def test_a_table_replaces_only_one_like_it(here):
    for value in (1, 2):
        fc.write_csv(here / "it.csv", ["row", "chance"], [{"row": value}])
    (here / "labels.csv").write_text(LABELS)
    with pytest.raises(fc.InputError, match=r"labels\.csv: exists"):
        fc.write_csv(here / "labels.csv", ["row", "chance"], [])


def test_a_forced_run_and_a_new_model_keep_the_labels(model):
    fc.run_campaign("a.csv", "out", model)
    places = [Path(folder, "labels.csv") for folder in ("out", "out/a", "model")]
    for place in places:
        place.write_text(LABELS)
    fc.run_campaign("a.csv", "out", model, force=True)
    model.save("model")
    assert {place.read_text() for place in places} == {LABELS}
