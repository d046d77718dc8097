"""The examples, and the packages that `plugins new` writes."""

import inspect
import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core import testing
from sorties import write_table

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def run_tests(project, tmp_path):
    (file,) = Path(project).glob("tests/test_*.py")
    tests = [it for name, it in runpy.run_path(str(file)).items() if name.startswith("test_")]
    for test in tests:
        test(*[tmp_path] * len(inspect.signature(test).parameters))
    return len(tests)


@pytest.mark.parametrize("kind", ["adapter", "deriver", "detector", "assessor"])
def test_a_new_package_installs_and_passes_its_tests(kind, flightfuse, install, tmp_path, request):
    if kind != "assessor":  # which needs a detector's events
        request.getfixturevalue("alone")
    flightfuse(f"plugins new {kind} my-{kind}")
    install(f"my-{kind}")
    listed = json.loads(flightfuse("plugins list --json").stdout)["plugins"]
    (mine,) = (each for each in listed if each["origin"] == f"flightfuse-my-{kind} 0.1.0")
    assert (mine["kind"], mine["name"], len(mine["options"])) == (kind, f"my_{kind}", 1)
    assert run_tests(f"my-{kind}", tmp_path) == 2
    if kind == "adapter":  # the quickest to check, as its folder may be spelled
        assert "passed" in flightfuse("plugins check My-Adapter").stdout


@pytest.mark.parametrize(
    ("name", "message"), [("../up", "cannot name"), ("cnn", "already"), ("healthy", "exists")]
)
def test_a_new_package_overwrites_nothing_and_takes_no_used_name(flightfuse, logs, name, message):
    before = set(Path().rglob("*"))
    assert message in flightfuse(f"plugins new detector {name}", expect=2).stderr
    assert set(Path().rglob("*")) == before


def test_the_tdms_adapter_takes_over_from_the_built_in_one_once_installed(install, tmp_path):
    sample = next((EXAMPLES / "tdms_adapter").rglob("*.tdms"))
    assert fc.open_flight(sample).sources["recorder"].format == "tdms"
    install(EXAMPLES / "tdms_adapter")
    assert fc.open_flight(sample).sources["recorder"].format == "tdms_waveforms"
    assert run_tests(EXAMPLES / "tdms_adapter", tmp_path) == 1


def test_the_tdms_adapter_agrees_with_the_built_in_one_on_real_files(install, shared_data):
    files = sorted((shared_data / "formats/tdms").glob("*.tdms"))
    built_in = [fc.open_flight(file) for file in files]
    install(EXAMPLES / "tdms_adapter")
    testing.assert_conforms("tdms_waveforms", files)
    for file, theirs in zip(files, built_in, strict=True):
        ours = fc.open_flight(file)
        assert ours.duration == pytest.approx(theirs.duration, abs=1e-5)
        for name, same in zip(ours.channels, theirs.channels, strict=True):
            np.testing.assert_array_equal(ours.channel(name), theirs.channel(same))


def test_the_one_file_detector_conforms_and_finds_a_stuck_channel(flightfuse, logs, alone):
    file, table = EXAMPLES / "stuck_channel.py", cruise(101, 20)
    flightfuse(f"plugins check '{file}'")
    table["oil (psi)"][100:] = table["oil (psi)"][100]
    model = fc.fit(Path("healthy").iterdir(), plugins=file)
    assert fc.run(fc.flight_from(table, "stuck"), model).evidence["stuck_channel"][-1] > 0.9


def test_the_campaign_script_judges_what_it_can(logs, monkeypatch, capsys):
    write_table(Path("new/leak.csv"), biased(cruise(101, 20), "oil (psi)", -9, 10))
    Path("new/empty.csv").touch()
    monkeypatch.setattr(sys, "argv", ["campaign.py", "healthy", "new", "out"])
    runpy.run_path(str(EXAMPLES / "campaign.py"))
    said = capsys.readouterr().out
    assert "empty: not judged" in said and "leak: anomalous" in said
    assert Path("out/leak/report.html").exists()


def test_the_flight_from_memory_is_found_to_leak(alone):
    result = runpy.run_path(str(EXAMPLES / "in_memory.py"))["result"]
    assert result.verdict == "anomalous" and result.evidence["local_outlier_factor"][-1] > 0.9


def test_each_package_ships_its_types():
    packages = ("fusion_core", "adapters/fusion_adapters", "plugins/fusion_plugins")
    assert all((ROOT / package / "py.typed").exists() for package in packages)
