"""A fitted deriver's states join the flight that is judged."""

import numpy as np
import pytest

import fusion_core as fc
from campaigns import cruise, flight, registry

fits = []


class Half(fc.Deriver):
    name = "half"
    labels_flights = True

    def fit(self, baseline):
        fits.append(self)
        self.middle_ = float(np.median(np.concatenate([block.time for block in baseline])))

    def derive(self, block):
        channels = [fc.Channel("time"), fc.Channel("half", "", "discrete", None, ("early", "late"))]
        return fc.Derived(channels, np.column_stack([block.time, block.time > self.middle_]))


PLUGINS = registry(derivers=[Half])


@pytest.fixture(scope="module")
def fitted(baseline):
    fits.clear()
    model = fc.fit(baseline[:3], config={"rate": 4}, plugins=PLUGINS)
    assert len(fits) == 1
    return model


def test_states_reach_the_verdict_and_the_limits_at_the_flights_own_rate(fitted, tmp_path):
    limit = {"channel": "rpm", "max": 0, "when": "late"}
    sortie = flight(tmp_path, "new", cruise(20))
    result = fc.run(sortie, fitted, {"limits": {"rpm": limit}}, plugins=PLUGINS)
    early, late = result.to_dict()["states"]["half"]
    assert (early["name"], late["name"]) == ("early", "late")
    assert late["start"] == pytest.approx(sortie.duration / 2, abs=0.5)
    assert result.events[0].start == pytest.approx(late["start"], abs=0.2)
    assert sum(result.overview.summary["seconds_in"]["half"].values()) == late["end"]
    assert not any(name.endswith("derived/time") for name in result.flight.channels)


def test_states_are_renamed_and_merged_without_fitting_again(fitted, baseline, caplog):
    names = {"half": {"early": "all", "late": "all", "lat": "x"}, "hlaf": {}}
    result = fc.run(baseline[4], fitted, {"states": names}, plugins=PLUGINS)
    assert [span["name"] for span in result.flight.states()["half"]] == ["all"]
    assert "no state 'lat'" in caplog.text
    assert "states.hlaf" in caplog.text


def test_a_run_without_a_model_is_labelled_too(baseline):
    assert "half" in fc.run(baseline[0], plugins=PLUGINS).flight.states()
