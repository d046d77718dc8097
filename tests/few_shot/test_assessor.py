import json

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight, registry

FAULTS = ("chipped", "bent")


def hover(folder, kind, seed, seconds=20):
    """At 100 Hz. A chipped blade sings at 40 Hz, in place of noise that is just as loud."""
    random, time = np.random.default_rng(seed), np.arange(100 * seconds) / 100
    noise = random.normal(size=(4, len(time)))
    shaking = np.sqrt(2) * np.sin(80 * np.pi * time) if kind == "chipped" else noise[0]
    table = {
        "time (s)": time,
        "accel (g)": 1 + 0.1 * shaking + 0.02 * noise[3],
        "torque": noise[1] + (kind == "bent"),
        "thrust": 50 + noise[2] * (2 if kind == "loose" else 1),
        "battery (V)": 4 - seed / 500 + 0.01 * noise[3],
    }
    return flight(folder, f"{kind}-{seed}", table)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hovers")
    kinds = [*["nominal"] * 6, *FAULTS * 2]
    flights = [hover(folder, kind, seed) for seed, kind in enumerate(kinds)]
    labels = [fc.Label(it.name, 0, 20, kind) for it, kind in zip(flights, kinds, strict=True)]
    fc.fit(flights, labels).save(folder / "model")
    return folder / "model"


def whole(result):
    return [event for event in result.events if event.end - event.start > 19 and event.summary]


@pytest.mark.parametrize(("kind", "channel"), [("chipped", "accel"), ("bent", "torque")])
def test_a_fault_that_lasts_the_flight_is_raised_named_and_reported(saved, tmp_path, kind, channel):
    result = fc.run(hover(tmp_path, kind, 100), saved)
    (event,) = whole(result)
    assert (result.verdict, event.diagnosis) == ("anomalous", kind) and event.confidence > 0.8
    assert kind in result.reason and event.channels[0].name.endswith(channel)
    assert fc.evaluate([result], [fc.Label(result.name, 0, 20, kind)]).fused.named == 1
    report = result.save(tmp_path / "out")
    written = json.loads(report.with_name("verdict.json").read_text())["events"]
    nearest = written[result.events.index(event)]["similar"][0]
    assert (nearest["label"], nearest["start"], nearest["end"]) == (kind, 0, 20)
    assert f"<td>{nearest['flight']}<td>" in report.read_text()


def test_a_healthy_flight_gets_no_lasting_fault_whatever_its_battery(saved, tmp_path):
    result = fc.run(hover(tmp_path, "nominal", 200), saved)
    assert not whole(result) and result.findings["few_shot"]["label"] == fc.NOMINAL


def test_a_lasting_fault_of_a_new_kind_is_unknown_and_not_nominal(saved, tmp_path):
    result = fc.run(hover(tmp_path, "loose", 101), saved)
    assert {event.diagnosis for event in result.events} == {fc.UNKNOWN} and whole(result)
    assert result.verdict != "nominal" and "known fault" not in result.reason


def test_a_flight_too_short_to_check_is_not_passed(saved, tmp_path):
    assert "too little data" in fc.run(hover(tmp_path, "bent", 102, 2), saved).events[0].summary


def test_without_a_labelled_fault_there_is_nothing_to_learn(model):
    assert model.chain.unused["few_shot"] == "no fault is labelled"


def test_a_fault_that_began_in_flight_lists_its_like_and_another_kind_is_unknown(
    baseline, tmp_path
):
    def faulty(seed, column, by):
        return flight(tmp_path, f"{seed}", biased(cruise(seed), column, by, 30))

    known = [faulty(seed, "oil (psi)", -3) for seed in (20, 21)]
    model = fc.fit([*baseline[:5], *known], [fc.Label(it.name, 30, 60, "leak") for it in known])
    leak, other = (
        next(event for event in fc.run(it, model).events if event.level == "anomalous")
        for it in (faulty(101, "oil (psi)", -5), faulty(102, "egt (degC)", 40))
    )
    assert (leak.diagnosis, other.diagnosis) == ("leak", fc.UNKNOWN)
    assert {case.flight for case in leak.similar} == {"20", "21"} and leak.confidence > 0.5


@pytest.mark.parametrize(
    "answer", [None, fc.Assessment({99: "leak"}), fc.Assessment(findings={"odd": {1}})]
)
def test_an_answer_that_cannot_be_used_is_the_assessors_failure(baseline, answer):
    class Careless(fc.Assessor):
        name = "careless"

        def assess(self, blocks, events):
            return answer

    model = fc.fit(baseline[:2], plugins=(plugins := registry(assessors=[Careless])))
    omissions = fc.run(baseline[3], model, plugins=plugins).not_judged
    assert any(it.what == "careless" and it.decisive for it in omissions)
