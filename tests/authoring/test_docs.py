"""The code in the manual runs, and the manual leaves out no hook and no public name."""

import gzip
import json
import re
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core import hooks, testing
from sorties import write_radar, write_table

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, languages="python"):
    return re.findall(rf"^```({languages})\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def run_python(page, **names):
    names |= {"fc": fc, "__name__": __name__}
    for _, code in blocks(page):
        exec(compile(code, page, "exec"), names)
    return names


@pytest.fixture
def sorties():
    for number in (1, 2, 3, 4, 5, 11, 12):
        table = biased(cruise(number, 20), "oil (psi)", -9 * (number == 12), 10)
        write_table(Path(f"sortie-{number:02}/engine.csv"), table)
        imu = {"time (s)": table["time (s)"], "accel_x (g)": table["pitch (deg)"] / 57}
        write_table(Path(f"sortie-{number:02}/imu.csv"), imu)


def test_every_hook_has_a_section_in_the_reference():
    documented = re.findall(r"^## `(\w+)`$", (ROOT / "docs/hooks.md").read_text(), re.M)
    assert sorted(documented) == [name for name in dir(hooks) if name.startswith("flightfuse_")]


def test_every_public_name_is_documented_and_every_documented_name_exists():
    def named(pages):
        return {name for page in pages for name in re.findall(r"\bfc\.(\w+)", page.read_text())}

    assert named([ROOT / "docs/hooks.md", ROOT / "docs/python.md"]) == {*fc.__all__}
    assert named(PAGES) <= {*fc.__all__}


def test_the_tutorial_can_be_followed_from_top_to_bottom(flightfuse, install, alone):
    names = {}
    for language, code in blocks("docs/plugins.md", "python|toml|sh"):
        if file := re.match(r"# (\w+\.\w+)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(code, names)
        else:
            for program, _, rest in (line.partition(" ") for line in code.splitlines()):
                install(rest.split()[-1]) if program == "pip" else flightfuse(rest)
    verdict = json.loads(Path("results/leak/verdict.json").read_text())
    assert verdict["verdict"] == "anomalous"
    assert min(verdict["detectors"][name]["peak"] for name in ("far_out", "lonely")) > 0.9


def test_the_references_plugins_conform_and_work_as_one_file(flightfuse, alone):
    Path("all.py").write_text("\n".join(code for _, code in blocks("docs/hooks.md")))
    (sample := Path("samples/thermocouple/a.tc")).parent.mkdir(parents=True)
    sample.write_bytes(b"TC01" + np.arange(700, 751, dtype="<f4").tobytes())
    assert flightfuse("plugins check all.py").stdout.count(": passed") == 5
    assert flightfuse(f"duration {sample} --plugin all.py").stdout == "5.0\n"
    flightfuse(f"export {sample} -o a.jsonl --plugin all.py")
    assert pl.read_ndjson("a.jsonl")["recorder/derived/hottest (K)"][0] == pytest.approx(973.15)


def test_the_python_page_runs(sorties):
    names = run_python("docs/python.md")
    assert names["result"].verdict == "anomalous" and "sortie-12" in {*names["events"].flight}


def test_the_readmes_python_runs(sorties):
    assert run_python("README.md")["result"].verdict == "anomalous"


def test_the_store_page_reads_a_channel_without_flightfuse():
    write_radar(Path("sortie/radar.csv"), np.arange(500.0, 520))
    fc.ingest("sortie", "sortie.zarr")
    assert run_python("docs/store.md")["flight_time"].values.tolist() == [*range(20)]


def test_the_tables_page_runs():
    Path("long.csv.gz").write_bytes(gzip.compress(b"flight,egt (degC)\n007,700\n007,701\n"))
    pl.DataFrame({"time": [0, 1, 2], "egt": [1, 2, 3]}).write_excel("trial.xlsx", "Engine")
    assert run_python("docs/tables.md")["frame"]["flight"][0] == "007"


def test_the_estimators_pages_run():
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1], 40)
    table = random.normal(size=(80, 3)) + 9 * labels[:, None]
    assert len({*run_python("docs/regimes.md", table=table, new=table)["labels"]}) == 2
    run_python("docs/engine-state.md", X=table, y=labels, X_new=table)
    images = (random.random((8, 32, 32, 3)) * 99 + 150 * labels[::10, None, None, None]).astype(
        "u1"
    )
    names = run_python("docs/images.md", images=images, labels=labels[::10], others=images)
    assert names["model"].predict(images).tolist() == labels[::10].tolist()


def test_the_prediction_page_runs():
    engines, failing = np.divmod(np.arange(60), 10)[0], np.arange(60) % 10 > 6
    table = np.random.default_rng(0).normal(size=(60, 2)) + 9 * failing[:, None]
    run_python(
        "docs/prediction.md", X=table, y=failing, engines=engines, new=table, new_engines=engines
    )
    assert Path("stack/estimator.json").exists()


def test_the_diagnosis_page_runs():
    labels = np.repeat(["smooth", "rough"], 8)
    windows = np.random.default_rng(0).normal(size=(16, 64, 2))
    windows[8:] *= 9
    given = {"new_windows": windows, "windows_of_one_flight": windows[8:]}
    names = run_python(
        "docs/diagnosis.md", windows=windows, labels=labels, flights=np.arange(16) // 4, **given
    )
    assert names["model"].predict(windows).tolist() == labels.tolist()


def test_the_clocks_pages_cue_runs():
    cue = run_python("docs/clocks.md")["Lamp"]
    assert "untried" in str(testing.check(type("Lamp", (cue,), {"__doc__": "A lamp."})))


def test_the_live_pages_source_yields_what_its_bench_gives():
    bench = SimpleNamespace(new_samples=lambda: (np.arange(3.0), np.ones(3)))
    source = run_python("docs/live.md", open_bench=lambda _: nullcontext(bench))["Bench"]
    (batch,) = source().listen("rig", iter([True, False]).__next__)
    assert batch.columns[0].unit == "kN" and testing.check(source).passed


def test_every_page_with_python_is_run_here():
    pages = {page.relative_to(ROOT).as_posix() for page in PAGES if blocks(page)}
    assert pages <= {*re.findall(r'"([\w/-]+\.md)"', Path(__file__).read_text())}
