import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight, registry
from fusion_core.decision.sequences import sequence_numbers

TAKE_OFF = 30.0


class Wheels(fc.Deriver):
    name, published = "wheels", True

    def derive(self, block):
        channel = fc.Channel("airborne", "", "discrete", "airborne", ("ground", "airborne"))
        return fc.Derived([channel], (block.time[:, None] >= TAKE_OFF) * 1.0)


PLUGINS = {"plugins": registry(derivers=[Wheels])}
CONFIG = {"derivers": {"airborne": {"enabled": False}}}


def with_taxi(seed):
    """On the ground the oil pressure wanders, ten times as far as anything does in the air."""
    table = cruise(seed, 120)
    time, phase = table["time (s)"], np.random.default_rng(seed).uniform(0, 7)
    wander = 4 * np.sin(time / 2 + phase) * np.clip((TAKE_OFF - 15 - time) / 3, 0, 1)
    return table | {"oil (psi)": table["oil (psi)"] + wander}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxiing")
    flights = [flight(folder, str(seed), with_taxi(seed)) for seed in range(8)]
    return fc.fit(flights, config=CONFIG, **PLUGINS)


@pytest.mark.parametrize(("size", "start", "state"), [(2, 80, "airborne"), (25, 12, "ground")])
def test_each_state_is_judged_by_its_own_standard(model, tmp_path, size, start, state):
    faulty = biased(with_taxi(20), "oil (psi)", size, start, start + 15)
    events = fc.run(flight(tmp_path, "faulty", faulty), model, **PLUGINS).events
    first = next(event for event in events if event.level == "anomalous")
    assert first.state == state and start <= first.raised < start + 15


def test_usual_taxiing_raises_nothing(model, tmp_path):
    assert fc.run(flight(tmp_path, "usual", with_taxi(21)), model, **PLUGINS).verdict == "nominal"


def test_a_lone_flight_has_notes_for_both_states(tmp_path):
    events = fc.run(flight(tmp_path, "lone", with_taxi(22)), config=CONFIG, **PLUGINS).events
    assert {event.state for event in events} == {"ground", "airborne"}


def test_related_events_share_a_sequence_and_notes_link_nothing():
    def event(start, end, channel, level="anomalous"):
        return fc.Event(start, end, start, level, 0.9, channels=(fc.Suspect(channel, 1.0),))

    events = [
        event(0, 900, "gps", "note"),
        event(100, 103, "roll"),
        event(108, 109, "accel"),
        event(150, 151, "roll", "review"),
        event(190, 191, "oil"),
        event(400, 401, "oil"),
    ]
    assert list(sequence_numbers(events)) == [1, 2, 2, 2, 3, 4]
