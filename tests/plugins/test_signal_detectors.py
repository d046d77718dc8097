import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight


def alarms(result):
    return [event for event in result.events if event.level == "anomalous"]


def test_most_healthy_flights_are_nominal(model, tmp_path):
    flights = [flight(tmp_path, f"{seed}", cruise(seed)) for seed in range(100, 120)]
    verdicts = [result.verdict for result in fc.run_all(flights, model)]
    assert verdicts.count("nominal") >= 13
    assert verdicts.count("anomalous") <= 2


@pytest.mark.parametrize("kind", ["bias", "drift", "freeze", "noise"])
def test_a_sensor_fault_within_the_usual_range_is_caught_and_its_channel_named(
    model, tmp_path, kind
):
    table = cruise(101)
    egt = table["egt (degC)"][300:]
    egt[:] = {
        "bias": egt + 15,
        "drift": egt + np.linspace(0, 25, 300),
        "freeze": egt[0],
        "noise": egt + np.random.default_rng(0).normal(0, 15, 300),
    }[kind]
    first = alarms(fc.run(flight(tmp_path, kind, table), model))[0]
    assert 30 <= first.raised < 45
    assert first.channels[0].name == "recorder/data/egt"


def test_an_event_gives_seen_against_expected_and_ends_with_its_fault(model, tmp_path):
    table = biased(cruise(102), "oil (psi)", -6, 30, 40)
    (event,) = alarms(fc.run(flight(tmp_path, "leak", table), model))
    oil = event.channels[0]
    assert (oil.name, oil.unit) == ("recorder/data/oil", "psi")
    assert oil.seen - oil.expected == pytest.approx(-6, abs=1.5)
    assert 29.9 <= event.start <= event.raised < 32 and 40 <= event.end < 45
    assert event.detectors["density_kmeans"] > 0.9 and "then something is wrong" in event.rule


def test_a_fault_that_is_there_from_the_start_is_caught(model, tmp_path):
    result = fc.run(flight(tmp_path, "hot", biased(cruise(101), "egt (degC)", 20, 0)), model)
    assert alarms(result)[0].channels[0].name == "recorder/data/egt"


def test_a_gross_fault_in_one_channel_asks_nothing_impossible_of_the_others(model, tmp_path):
    result = fc.run(flight(tmp_path, "dry", biased(cruise(101), "throttle (%)", -500, 30)), model)
    first, *others = result.traces[result.events.index(alarms(result)[0])]
    assert first.name == "recorder/data/throttle"
    assert all(trace.expected.min() > 0 for trace in others)


def test_vibration_too_fast_for_the_grid_is_caught(tmp_path):
    def shaken(seed, size):
        time = np.arange(3000) / 100
        tone = np.sin(2 * np.pi * 40 * time) * np.where(time > 20, size, 0.1)
        noise = np.random.default_rng(seed).normal(0, 0.05, len(time))
        return flight(tmp_path, f"{seed}", {"time (s)": time, "accel (g)": 1 + tone + noise})

    (event,) = alarms(fc.run(shaken(9, 0.6), fc.fit(shaken(seed, 0.1) for seed in range(6))))
    assert 20 < event.raised < 23 and event.detectors["texture"] > 0.9


def test_a_labelled_fault_is_named_when_it_recurs(baseline, tmp_path):
    faults = {"oil leak": ("oil (psi)", -3), "lean": ("egt (degC)", 20)}

    def faulty(label, seed, start):
        return flight(tmp_path, f"{seed}", biased(cruise(seed), *faults[label], start))

    labels = [fc.Label(f"{20 + i}", 25 + i, 60, label) for i, label in enumerate([*faults] * 3)]
    known = [faulty(label.label, int(label.flight), label.start) for label in labels]
    fc.fit([*baseline, *known], labels).save(tmp_path / "model")
    for seed, label in enumerate(faults, 101):
        first = alarms(fc.run(faulty(label, seed, 40), tmp_path / "model"))[0]
        assert (first.diagnosis, 40 <= first.raised < 43) == (label, True)
        assert first.detectors["known_faults"] > 0.8


def test_the_forest_gives_the_chances_that_scikit_learn_does():
    from sklearn.ensemble import ExtraTreesClassifier

    from fusion_plugins.forest import Forest

    features, unseen = np.random.default_rng(0).normal(size=(2, 300, 5))
    labels = np.array(["a", "b", "c"])[features[:, :3].argmax(axis=1)]
    reference = ExtraTreesClassifier(9, min_samples_leaf=3, max_features=0.3, random_state=4)
    np.testing.assert_allclose(
        Forest.grown(features, labels, 9, 4).chances(unseen),
        reference.fit(features, labels).predict_proba(unseen),
    )


def test_each_regression_is_a_plain_ridge_on_the_other_channels():
    from sklearn.linear_model import Ridge

    from fusion_plugins.residuals.regression import fit_by_fold

    random = np.random.default_rng(0)
    terms = random.normal(size=(400, 2)) @ random.normal(size=(2, 6)) + random.normal(
        0, 1e-2, (400, 6)
    )
    rows = np.column_stack([terms, np.ones(400)])
    matrix, _ = fit_by_fold([part.T @ part for part in np.split(rows, 4)], np.zeros(3))
    others = terms[:, [1, 2, 4, 5]]  # the first channel's terms are 0 and 3
    predicted = Ridge(alpha=400 * 1e-3).fit(others, terms[:, 0]).predict(others)
    np.testing.assert_allclose(rows @ matrix[:, 0], terms[:, 0] - predicted, atol=1e-9)
