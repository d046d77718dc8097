import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion_core.config import FalseAlarms, Fusion
from fusion_core.decision.calibration import upper_bound
from fusion_core.decision.events import find_events
from fusion_core.decision.layer import DecisionLayer, Witness
from fusion_core.decision.network import ANOMALOUS


def fitted(healthy, form="fuzzy"):
    detectors = [Witness(f"d{i}", ("recorder", "video")[i % 2]) for i in range(healthy.shape[2])]
    return DecisionLayer.fitted(detectors, list(healthy), [], Fusion(form=form), FalseAlarms())


def peaks(layer, flights):
    scores = layer.fuse(layer.evidence(flights.reshape(-1, flights.shape[2])))
    return scores.reshape(len(flights), -1).max(axis=1)


@pytest.mark.parametrize(
    ("detectors", "recordings", "form"),
    [(1, 60, "fuzzy"), (5, 60, "fuzzy"), (1, 8, "fuzzy"), (5, 20, "fuzzy"), (2, 60, "weighted")],
)
def test_new_healthy_flights_alarm_at_about_the_rates_asked_for(detectors, recordings, form):
    random, rates = np.random.default_rng(0), []
    for _ in range(25):
        flights = random.normal(size=(recordings + 200, 60, detectors)) * np.arange(
            1, detectors + 1
        )
        layer = fitted(flights[:recordings], form)
        reached = peaks(layer, flights[recordings:])
        rates.append([(reached >= ANOMALOUS).mean(), (reached >= layer.review).mean()])
    anomalous, review = np.mean(rates, axis=0)
    assert 0.02 < anomalous < 0.09
    assert 0.13 < review < 0.27


@given(st.lists(st.floats(-1e3, 1e3), min_size=2, max_size=60), st.sampled_from([0.01, 0.05]))
def test_a_bound_is_never_below_the_second_highest_until_ranks_allow_it(values, rate):
    allowed = max(1, int((len(values) + 1) * rate))
    assert (np.array(values) > upper_bound(values, rate)).sum() <= allowed


def test_one_incident_in_the_baseline_does_not_hide_smaller_faults():
    flights = np.random.default_rng(0).normal(size=(20, 300, 1))
    flights[3, 100] = 500
    assert peaks(fitted(flights), np.full((1, 1, 1), 7.0)) >= ANOMALOUS


def test_evidence_keeps_rising_far_beyond_the_baseline():
    layer = fitted(np.random.default_rng(0).normal(size=(10, 100, 1)))
    evidence = layer.evidence(10.0 ** np.arange(12)[:, None])[:, 0]
    assert (np.diff(evidence) > 0).all() and evidence[0] > 0 and evidence[-1] < 1


def test_a_detector_that_is_always_zero_on_healthy_flights_is_quiet_until_it_is_not():
    layer = fitted(np.zeros((10, 100, 1)))
    quiet, loud = peaks(layer, np.array([0.0, 1.0]).reshape(2, 1, 1))
    assert quiet < layer.review <= ANOMALOUS <= loud


def test_an_event_is_raised_when_it_reaches_its_level_and_outlasts_a_short_lull():
    score = np.zeros(40)
    score[[5, 6, 7, 10, 30]] = 0.6, 0.6, 0.9, 0.6, 0.6
    found = find_events(np.arange(40.0), score, review=0.5)
    assert [(e.start, e.raised, e.end, e.level) for e in found] == [
        (5, 7, 10, "anomalous"),
        (30, 30, 30, "review"),
    ]


def test_a_detector_taught_by_labels_clears_no_flight_that_the_others_would_flag():
    detectors = [Witness("a", "recorder"), Witness("b", "recorder")]
    taught_one = Witness("taught", "recorder", caution=-1.0)
    flights = np.random.default_rng(0).normal(size=(1040, 60, 3))
    healthy, settings = list(flights[:40]), (Fusion(learn=False), FalseAlarms())
    plain = DecisionLayer.fitted(detectors, [it[:, :2] for it in healthy], [], *settings)
    taught = DecisionLayer.fitted([*detectors, taught_one], healthy, [], *settings)
    before = peaks(plain, flights[40:, :, :2]) >= plain.review
    after = peaks(taught, flights[40:]) >= taught.review
    assert before.any() and after[before].all()
    assert after.mean() < before.mean() + 0.08
