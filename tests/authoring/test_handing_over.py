"""Plugins as files, modules, classes and instances, and what happens when they clash or break."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import cloudpickle
import pytest

import fusion_core as fc
from campaigns import cruise, flight

PEAK = '''
from __future__ import annotations
from dataclasses import dataclass
from typing import Literal
import fusion_core as fc

@dataclass(eq=False)
class Peak(fc.Detector):
    """Scores the highest value."""
    name = "peak"
    gain: float = 1.0
    side: Literal["high", "low"] = "high"

    def score(self, block):
        return fc.Scores.per_channel(block, block.values * self.gain)
'''
CLAIM = """
import fusion_core as fc
class Mine(fc.Adapter):
    name, kind, replaces = "{name}", "recorder", {replaces}
    recognises = classmethod(lambda cls, path, head: path.name == "new.csv")
    def read(self, path):
        import numpy as np
        yield fc.Batch("", np.arange(9.0), [fc.Column("x", np.arange(9.0))])
"""
COMMAND = "import fusion_core as fc\n@fc.hookimpl\ndef flightfuse_commands(): return [{0}]\n"
COMMAND += "def {0}(word: str): print(word * 2)"


def write(name, code):
    Path(name).write_text(code)
    return name


@pytest.fixture
def peak():
    return fc.Registry(write("peak.py", PEAK)).detectors["peak"]


def test_a_plugin_may_be_a_path_a_class_or_a_configured_instance(peak):
    for offer in ("peak.py", [Path("peak.py"), "peak.py"], peak, [peak]):
        assert fc.Registry(offer).detectors["peak"] is peak
    assert fc.Registry(peak(gain=3)).detectors["peak"](side="low").gain == 3
    built_in = fc.Registry().detectors["density_kmeans"]
    assert fc.Registry(built_in(neighbours=4)).detectors["density_kmeans"]().neighbours == 4


@pytest.mark.parametrize(
    ("offer", "message"),
    [("gone.py", "not a Python file"), (dict, "offers no plugin"), (json, "offers no plugin")],
)
def test_what_is_no_plugin_is_refused(offer, message):
    with pytest.raises(fc.InputError, match=message):
        fc.Registry([offer])


def test_a_model_names_the_file_and_version_that_it_needs_and_never_loads_it(logs, peak, alone):
    fc.fit(Path("healthy").iterdir(), plugins=peak(gain=3)).save("model")
    write("model/peak.py", PEAK)
    with pytest.raises(fc.InputError, match=r"plugin peak, version 1, from peak\.py.*--plugin"):
        fc.load_model("model")
    with pytest.raises(fc.InputError, match="has only version 0"):
        fc.load_model("model", plugins=write("old.py", f"{PEAK}    version = 0"))
    loaded = fc.load_model("model", plugins="peak.py").chain.detectors
    assert [each.gain for each in loaded if each.name == "peak"] == [3]


def test_code_in_a_flights_folder_is_not_run(logs, flightfuse):
    Path("sortie").mkdir()
    Path("new.csv").rename("sortie/new.csv")
    for name in ("sortie/plugin.py", "sortie/conftest.py", "flightfuse_plugin.py"):
        write(name, "open('ran', 'w')")
    flightfuse("info sortie")
    assert not Path("ran").exists()


def test_options_are_listed_with_their_types_and_checked(logs, peak, flightfuse):
    listed = flightfuse("plugins list --plugin peak.py").stdout
    assert "[peak.py]" in listed and "side: 'high' or 'low' = \"high\"" in listed
    assert "neighbours: integer > 0 = 10" in listed
    for line, message in {"gain = 'x'": "valid number", "gian = 2": "mean 'gain'"}.items():
        write("fusion.toml", f"[detectors.peak]\n{line}")
        done = flightfuse("--plugin=peak.py fit healthy/* -o m --config fusion.toml", expect=2)
        assert "fusion.toml, [detectors.peak]" in done.stderr and message in done.stderr


def test_a_file_adds_a_command_but_cannot_take_one_over(logs, flightfuse, caplog):
    write("twice.py", COMMAND.format("twice"))
    for line in ("--plugin twice.py twice ha", "twice ha --plugin twice.py"):
        assert flightfuse(line).stdout == "haha\n"
    write("info.py", COMMAND.format("info"))
    assert "recorder" in flightfuse("info new.csv --plugin info.py").stdout
    assert "already a command" in caplog.text
    assert "needs the name" in flightfuse("info new.csv --plugin", expect=2).stderr


def test_two_plugins_of_one_name_are_both_named(logs, peak, flightfuse):
    write("other.py", PEAK)
    done = flightfuse("run new.csv -o out --plugin peak.py --plugin other.py", expect=2)
    assert "Peak from peak.py, and Peak from other.py" in done.stderr


def test_two_adapters_that_claim_a_file_are_settled_as_the_message_says(logs, flightfuse):
    write("a.py", CLAIM.format(name="a", replaces=()))
    write("b.py", CLAIM.format(name="b", replaces=()))
    write("c.py", CLAIM.format(name="c", replaces=("a",)))
    message = flightfuse("info new.csv --plugin a.py --plugin b.py", expect=2).stderr
    assert "a (from a.py) and b (from b.py)" in message
    Path("sortie").mkdir()
    Path("new.csv").rename("sortie/new.csv")
    write("sortie/flight.toml", "\n".join(message.splitlines()[1:-1]))
    assert fc.open_flight("sortie", plugins=["a.py", "b.py"]).sources["recorder"].format == "a"
    winner = fc.open_flight("sortie/new.csv", plugins=["a.py", "c.py"])
    assert winner.sources["recorder"].format == "c"


FAILING = {
    "import": ("\nimport not_installed", "mine.py", "at line 2"),
    "syntax": ("class", "mine.py", "SyntaxError"),
    "empty": ("x = 1", "mine.py", "offers no plugin"),
    "abstract": (PEAK.replace("def score", "def scores"), "mine.py", "must define score"),
    "option": (PEAK.replace("gain: float", "gain: fc.Flight"), "mine.py", "TOML cannot give"),
    "check": (
        "import fusion_core as fc\nclass M(fc.Monitor):\n name = 'm'\n check = lambda *_: 1 / 0",
        *("m", "ZeroDivisionError"),
    ),
}


@pytest.mark.parametrize("how", FAILING)
def test_a_file_that_fails_is_named_in_the_verdict_which_is_then_not_nominal(model, tmp_path, how):
    code, name, cause = FAILING[how]
    calm = flight(tmp_path, "calm", cruise(101))
    result = fc.run(calm, model, plugins=write("mine.py", code))
    assert result.verdict == "inconclusive" and result.evidence
    (omission,) = (each for each in result.not_judged if each.decisive)
    assert omission.what.startswith(name) and cause in omission.why


def test_a_detector_that_the_model_lacks_is_not_passed_over_in_silence(model, logs, peak, caplog):
    assert "peak" not in fc.run("new.csv", model, plugins=peak).evidence
    assert "peak is not in the model" in caplog.text


def test_an_exporter_may_not_take_a_used_ending_and_its_failure_leaves_no_file(logs):
    class Mine(fc.Exporter):
        name, suffixes = "mine", (".csv", ".mine")

        def write(self, table, flight, path):
            path.write_text(str(1 / 0))

    for name, message in {"a.csv": "csv and mine", "a.mine": "mine failed", "a.x": ".mine"}.items():
        with pytest.raises(fc.InputError, match=message):
            fc.export("new.csv", name, plugins=Mine)
        assert not Path(name).exists()


def test_a_registry_takes_its_files_and_its_trust_to_another_process(peak):
    packed = cloudpickle.dumps((fc.Registry(["peak.py"], trust=True), peak(gain=2)))
    assert len(pickle.dumps(fc.Registry())) < 200
    Path("peak.py").unlink()
    script = (
        "import pickle, sys; registry, fitted = pickle.load(sys.stdin.buffer)\n"
        "assert registry.trust and 'ulog' in registry.adapters and fitted.gain == 2\n"
        "assert registry.detectors['peak']().gain == 1"
    )
    subprocess.run([sys.executable, "-c", script], input=packed, check=True)


def test_a_model_needs_the_monitors_that_it_was_fitted_beside(logs, alone):
    class Rule(fc.Monitor):
        name = "rule"

        def check(self, block):
            return ()

    file = write("odd.py", PEAK.replace("    side:", "    cap: float = float('inf')\n    side:"))
    model = fc.fit(Path("healthy").iterdir(), plugins=[file, Rule])
    model.save("model")
    for given in (model, "model"):
        with pytest.raises(fc.InputError, match="needs the plugin rule"):
            fc.run("new.csv", given, plugins=file)
    assert fc.load_model("model", plugins=[file, Rule]).chain.detectors[0].cap == float("inf")
