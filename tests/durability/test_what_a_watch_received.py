"""A watch's store may be the only copy of a flight, so no result ever takes it away."""

import json
import shutil
from pathlib import Path

import pytest

import fusion_core as fc
from campaigns import cruise
from fusion_core.flight.manifest import SourceEntry
from fusion_core.live.recording import Recording
from fusion_core.live.snapshot import SNAPSHOT
from fusion_core.report import folder
from sorties import write_table


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log(path, seconds):
    return write_table(Path(path), cruise(seconds, seconds))


def record(recording, seconds):
    """As a watch does with what arrives."""
    (recording.journal.parents[1] / SNAPSHOT).write_text("{}")
    recording.add_source("recorder", "table", "recorder", SourceEntry())
    flight = fc.open_flight(log("feed/a.csv", seconds))
    recording.write("recorder", flight.reader.batch(flight.contents.reference.streams[0], 0, 99))
    return recording


def kept():
    return {it.name: round(fc.open_flight(it).duration) for it in Path("out/a").glob("rec*.zarr")}


@pytest.mark.parametrize("place", ["logged/a.csv", "out/a/a.csv"])
def test_it_outlives_runs_of_its_namesake(model, place):
    fc.watch(log("a.csv", 20), model, "out", until_silent=0.2)
    fc.run_campaign("out/a", "out", model, force=True)
    assert not kept()
    namesake = log(place, 30)
    for _ in range(2):
        fc.run_campaign(namesake, "out", model, force=True)
    assert json.loads(Path("out/a/verdict.json").read_text())["duration"] == pytest.approx(29.9)
    assert kept() == {"received.zarr": 20}


def test_a_second_watchs_does_not_take_the_place_of_the_first(model):
    for out, seconds in (("out", 20), ("other", 25)):
        record(Recording(Path(out, "a")), seconds).close()
    for _ in range(2):
        fc.run_campaign("other/a", "out", model, force=True)
    shutil.rmtree("other")
    fc.run_campaign(log("a.csv", 30), "out", model)
    assert kept() == {"received.zarr": 20, "received-2.zarr": 25}


def test_a_watch_that_begins_while_a_result_is_being_written_goes_on(model, monkeypatch):
    watches, write_scores = [], folder.write_scores

    def begin_a_watch(*arguments):
        watches.append(record(Recording(Path("out/a")), 20))
        write_scores(*arguments)

    monkeypatch.setattr(folder, "write_scores", begin_a_watch)
    with pytest.raises(fc.InputError, match="is being watched"):
        fc.run(log("a.csv", 30), model).save("out")
    watches[0].close()
    assert round(fc.open_flight("out/a").duration) == 20


def test_a_replays_journal_opens_until_its_result_takes_its_place(model, monkeypatch):
    durations, write_scores = [], folder.write_scores

    def open_the_journal(*arguments):
        durations.append(round(fc.open_flight("out/a").duration))
        write_scores(*arguments)

    monkeypatch.setattr(folder, "write_scores", open_the_journal)
    fc.watch(log("a.csv", 20), model, "out", replay=float("inf"))
    assert durations == [20] and not kept()
