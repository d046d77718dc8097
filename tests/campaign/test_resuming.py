import json
import os
import shutil

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core.campaign import provenance
from fusion_core.engine import opening
from fusion_core.review.corrections import Corrections
from sorties import write_table

MONITOR = """
import numpy as np
import fusion_core as fc

class Hot(fc.Monitor):
    name = "hot"
    needs = fc.Needs(channels=("*/egt",))

    def check(self, block):
        yield fc.Breach("Too hot", block.names, block.values[:, 0] / LIMIT)
"""


@pytest.fixture
def flights(tmp_path):
    folders = [tmp_path / "flights" / name for name in ("one", "two")]
    for seed, folder in enumerate(folders):
        write_table(folder / "log.csv", cruise(40 + seed, 40))
    return folders


def skipped(*arguments, **options):
    return [outcome.skipped for outcome in fc.run_campaign(*arguments, **options)]


def test_a_rerun_keeps_what_is_unchanged_and_finishes_the_rest(flights, model, tmp_path):
    out = tmp_path / "out"
    (first,) = fc.run_campaign(flights[0], out, model)
    written = first.report.stat().st_mtime_ns
    os.utime(flights[0] / "log.csv")
    kept, new = fc.run_campaign(flights, out, model)
    assert (kept.skipped, kept.verdict, new.skipped) == (True, first.verdict, False)
    assert first.report.stat().st_mtime_ns == written
    assert "two" in (out / "index.html").read_text()
    assert skipped(flights[0], out, model, force=True) == [False]


def test_an_edit_that_keeps_the_size_and_the_date_is_judged_again(flights, model, tmp_path):
    log, out = flights[0] / "log.csv", tmp_path / "out"
    fc.run_campaign(flights[0], out, model)
    before, text = log.stat(), log.read_text()
    log.write_text(text.replace(",6", ",9"))
    os.utime(log, ns=(before.st_atime_ns, before.st_mtime_ns))
    (outcome,) = fc.run_campaign(flights[0], out, model)
    assert log.stat().st_size == before.st_size
    assert (outcome.skipped, outcome.verdict) == (False, "anomalous")


@pytest.mark.parametrize(
    "path, text",
    [
        ("flights/one/flight.toml", '[aircraft]\ntail = "N1"'),
        ("flights/one/test_points.csv", "name,start,end\nclimb,1,20"),
        ("flights/one/notes.dat", "?"),
        ("fusion.toml", "[limits.egt]\nmax = 600"),
        ("hot.py", f"LIMIT = 600{MONITOR}"),
        ("out/one/report.html", None),
        ("out/one/verdict.json", "{}"),
    ],
)
def test_anything_that_a_result_rests_on_has_it_made_again(flights, model, tmp_path, path, text):
    (config := tmp_path / "fusion.toml").write_text("")
    (plugin := tmp_path / "hot.py").write_text(f"LIMIT = 2000{MONITOR}")
    given = flights[0], tmp_path / "out", model, config
    assert skipped(*given, plugins=plugin) + skipped(*given, plugins=plugin) == [False, True]
    if path.endswith("verdict.json"):
        text = (tmp_path / path).read_text().replace('"score": ', '"score": 1', 1)
    (tmp_path / path).unlink() if text is None else (tmp_path / path).write_text(text)
    assert skipped(*given, plugins=plugin) == [False]


def test_another_model_judges_again_and_the_same_one_from_disk_does_not(
    flights, model, baseline, tmp_path
):
    model.save(tmp_path / "model")
    models = model, tmp_path / "model", fc.fit(baseline[:2])
    found = [skipped(flights[0], tmp_path / "out", each) for each in models]
    assert found == [[False], [True], [False]]


def test_without_a_model_every_verdict_rests_on_all_the_flights(flights, tmp_path):
    out = tmp_path / "out"
    assert skipped(flights, out) + skipped(flights, out) == [False, False, True, True]
    shutil.rmtree(out / "two")
    assert skipped(flights, out) == [True, False]
    write_table(flights[1] / "log.csv", biased(cruise(41, 40), "oil (psi)", 9, 20))
    assert skipped(flights, out) == [False, False]


def test_flights_that_were_compared_without_one_are_judged_again_with_it(
    flights, tmp_path, monkeypatch
):
    def breaking(flight, **options):
        return 1 / 0 if flight.name == "one" else fc.open_flight(flight, **options)

    monkeypatch.setattr(opening, "open_flight", breaking)
    twice = [fc.run_campaign(flights, tmp_path / "out")[1].skipped for _ in range(2)]
    monkeypatch.undo()
    assert twice + skipped(flights, tmp_path / "out") == [False, True, False, False]


def test_a_verdict_that_a_plugin_failed_in_is_not_kept(flights, model, tmp_path):
    (plugin := tmp_path / "hot.py").write_text(
        MONITOR.replace("LIMIT", "np.load(__file__ + '.npy')")
    )
    (first,) = fc.run_campaign(flights[0], tmp_path / "out", model, plugins=plugin)
    np.save(f"{plugin}.npy", 600)
    (second,) = fc.run_campaign(flights[0], tmp_path / "out", model, plugins=plugin)
    assert (first.verdict, second.verdict) == ("inconclusive", "anomalous")


def test_a_folder_that_the_models_settings_name_counts(flights, baseline, tmp_path):
    option = """
    def __init__(self, tables: Path | None = None):
        self.tables = tables
"""
    code = MONITOR.replace("LIMIT", "int((self.tables / 'egt').read_text())")
    (plugin := tmp_path / "hot.py").write_text(f"from pathlib import Path{code}{option}")
    (tables := tmp_path / "tables").mkdir()
    (tables / "egt").write_text("2000")
    config = {"detectors": {"hot": {"tables": str(tables)}}}
    given = flights[0], tmp_path / "out", fc.fit(baseline[:2], config=config, plugins=plugin)
    assert skipped(*given, plugins=plugin) + skipped(*given, plugins=plugin) == [False, True]
    (tables / "egt").write_text("600")
    assert fc.run_campaign(*given, plugins=plugin)[0].verdict == "anomalous"


def test_included_files_and_the_names_of_links_count(flights, tmp_path):
    def checksum():
        return provenance.of_flight(fc.Registry(), Corrections(None), ("one", flights[0]))

    (flights[0] / "flight.toml").write_text('[sources.recorder]\ndialect = "../../ours.xml"')
    (tmp_path / "ours.xml").write_text("<mavlink><include>base.xml</include></mavlink>")
    (tmp_path / "base.xml").write_text("<mavlink><include>ours.xml</include></mavlink>")
    (link := flights[0] / "left.csv").symlink_to(flights[1] / "log.csv")
    seen = {checksum(), checksum()}
    (tmp_path / "base.xml").write_text("<mavlink/>")
    seen.add(checksum())
    link.rename(link.with_stem("light"))
    assert len({*seen, checksum()}) == 3


def test_the_index_is_true_after_an_interruption(flights, model, tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    fc.run_campaign(flights, out := tmp_path / "out", model)
    write_table(flights[0] / "log.csv", biased(cruise(40, 40), "oil (psi)", -9, 20))
    with pytest.raises(KeyboardInterrupt):
        fc.run_campaign(flights, out, model, on_each=interrupt)
    assert "one,anomalous" in (out / "events.csv").read_text()


def test_a_flight_that_breaks_an_adapter_fails_alone(flights, model, tmp_path, monkeypatch):
    def breaking(flight, **options):
        return 1 / 0 if flight.name == "one" else fc.open_flight(flight, **options)

    monkeypatch.setattr(opening, "open_flight", breaking)
    failure, filed = fc.run_campaign(flights, tmp_path / "out", model)
    assert "one: failed (ZeroDivisionError" in str(failure.error)
    assert json.loads(filed.report.with_name("verdict.json").read_text())["flight"] == "two"
    monkeypatch.undo()
    assert skipped(flights, tmp_path / "out", model) == [False, True]
    assert "one" not in (tmp_path / "out" / "failures.csv").read_text()
