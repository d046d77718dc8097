import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from campaigns import biased, cruise, flight
from sorties import write_sortie


@pytest.fixture(scope="module")
def table():
    """Longer than any plugin's history, with a fault, a gap in one channel and a gap in all."""
    made = biased(cruise(50, seconds=420), "oil (psi)", -4, 300, 330)
    made["rpm (rpm)"][2500:2620] = np.nan
    return {name: np.delete(values, range(900, 950)) for name, values in made.items()}


@pytest.fixture(scope="module")
def every_detector(baseline, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    faulty = [flight(folder, f"{n}", biased(cruise(n), "oil (psi)", -4, 30)) for n in (20, 21)]
    return fc.fit([*baseline, *faulty], [fc.Label(f.name, 30, 60, "leak") for f in faulty])


@pytest.fixture(scope="module")
def whole(table, every_detector, tmp_path_factory):
    made = flight(tmp_path_factory.mktemp("long"), "long", table)
    return fc.run(made, every_detector, {"block_seconds": 1000})


def assert_same_evidence(result, reference, steps=None):
    assert result.evidence.keys() == reference.evidence.keys()
    for name, values in result.evidence.items():
        np.testing.assert_allclose(values, reference.evidence[name][:steps], atol=1e-5)


@settings(max_examples=4)
@given(st.floats(20, 400))
def test_scores_and_events_are_the_same_however_time_is_cut(whole, every_detector, seconds):
    cut = fc.run(whole.flight, every_detector, {"block_seconds": seconds})
    assert set(cut.evidence) == {"density_kmeans", "known_faults", "residual", "texture"}
    assert_same_evidence(cut, whole)
    assert [(e.start, e.raised, e.end) for e in cut.events] == [
        (e.start, e.raised, e.end) for e in whole.events
    ]


def test_an_event_keeps_no_more_than_it_shows(whole):
    traces = [trace for traces in whole.traces for trace in traces if trace.expected is not None]
    assert traces
    for values in (each for trace in traces for each in (trace.time, trace.seen, trace.expected)):
        assert values.base is None or values.base.size == values.size


def test_scores_depend_only_on_the_past(table, whole, every_detector, tmp_path):
    shorter = flight(tmp_path, "shorter", {name: values[:3007] for name, values in table.items()})
    result = fc.run(shorter, every_detector)
    assert_same_evidence(result, whole, len(result.time))


def test_the_camera_is_scored_the_same_however_time_is_cut(tmp_path):
    flights = [fc.open_flight(write_sortie(tmp_path / f"{n}", n, seconds=20)) for n in range(3)]
    model = fc.fit(flights[:2], config={"detectors": {"cnn": {"steps": 10}}})
    whole, cut = (fc.run(flights[2], model, {"block_seconds": s}) for s in (100, 1.7))
    assert np.isfinite(whole.evidence["cnn"]).sum() > 50
    assert_same_evidence(cut, whole)
