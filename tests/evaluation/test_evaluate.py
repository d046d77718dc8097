import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight
from fusion_core.evaluation.measures import Trial, measure

TIME = np.arange(100.0)


def trial(name, faults, *events, score=TIME):
    made = [fc.Event(start, 99, raised, "anomalous", 1, diagnosis=d) for start, raised, d in events]
    return Trial(name, [fc.Label(name, *fault) for fault in faults], made, TIME, score)


def evaluate(*arguments):
    command = [Path(sys.executable).with_name("flightfuse"), "evaluate", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_only_the_moment_of_raising_decides_between_a_catch_and_a_false_alarm():
    found = measure(
        [
            trial("caught", [(50, 70, "engine")], (40, 53, "engine"), (60, 60, "flap")),
            trial("misnamed", [(50, 70, "engine")], (55, 57, "flap")),
            trial("early", [(50, 70, "engine")], (45, 49, "engine"), (80, 80, None)),
            trial("quiet", []),
        ]
    )
    assert (found.faults, found.caught, found.named, found.median_delay) == (3, 2, 1, 5)
    assert (found.flights, found.false_alarm_flights, found.event_precision) == (4, 1, 3 / 5)
    assert (found.missed, found.false_alarms) == (["early at 50 s"], ["early"])


def test_one_high_step_earns_no_credit_for_the_rest_of_its_fault():
    found = measure([trial("a", [(50, 99, "engine")], score=(TIME == 60) * 1.0)])
    assert found.auroc == pytest.approx(0.51)


@pytest.fixture(scope="module")
def results(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    leak = biased(cruise(101), "oil (psi)", -5, 30)
    for name, table in {"leak": leak, "unseen": cruise(101), "unlisted": leak}.items():
        fc.run(flight(folder, name, table), model).save(folder / "out")
    (folder / "labels.csv").write_text(
        "Flight;Start;End;Label\nLEAK.csv;30;60;oil\nunseen;10,5;20;x\nlost;1;2;x\n"
    )
    return folder


def test_the_command_measures_the_verdict_and_each_detector(results):
    arguments = results / "out", "--labels", results / "labels.csv"
    found = json.loads(evaluate(*arguments, "--json").stdout)
    fused = found["fused"]
    assert (fused["caught"], fused["missed"]) == (1, ["unseen at 10.5 s"])
    assert fused["false_alarms"] == found["unlabelled"] == ["unlisted"]
    assert found["without_result"] == ["lost"]
    assert 0 <= fused["median_delay"] < 3
    assert found["detectors"]["residual"]["caught"] == 1
    assert "1 of 2" in evaluate(*arguments).stdout.splitlines()[1]


def test_nothing_to_measure_is_an_error(results, tmp_path):
    done = evaluate(tmp_path, "--labels", results / "labels.csv")
    assert (done.returncode, done.stderr.count("holds no results")) == (2, 1)
    with pytest.raises(fc.InputError, match="names none of the flights"):
        fc.evaluate(results / "out", [fc.Label("other", 0, 1, "x")])
    with pytest.raises(fc.InputError, match="Labels are in flight time"):
        fc.evaluate(results / "out", [fc.Label("leak", 5000, 6000, "x")])
