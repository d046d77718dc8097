import json

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier

from fusion_core.cli import build_app
from fusion_plugins.demo import command
from fusion_plugins.demo.jet import engine, flying
from fusion_plugins.demo.jet.sortie import record_sortie
from fusion_plugins.engine_state import EngineStateClassifier

STATES = {"idle", "throttled", "intermediate", "minimum_afterburner", "full_afterburner"}


@pytest.fixture(scope="module")
def sorties():
    recorded = [record_sortie(seed, 300) for seed in range(4)]
    return [(t["engine"].drop("time"), truth["state"], t["air_data"]) for t, truth in recorded]


def test_sorties_have_ten_parameters_and_five_states_and_differ(sorties):
    assert {parameters.width for parameters, _, _ in sorties} == {10}
    assert {state for _, states, _ in sorties for state in states} == STATES
    heights = np.array([air["altitude (ft)"] for _, _, air in sorties])
    assert heights.min() > 2000 and np.ptp(heights[:, 0]) > 5000


def test_no_single_channel_tells_when_the_state_changes(sorties):
    X, y = (pl.concat(part) for part in list(zip(*sorties, strict=True))[:2])
    changing = np.convolve(y.ne_missing(y.shift()).to_numpy(), np.ones(4), "same") > 0
    for column in X.to_numpy().T[:, :, None]:
        thresholds = DecisionTreeClassifier(max_leaf_nodes=5).fit(column, y)
        assert thresholds.score(column[changing], y.filter(changing)) < 0.9


def test_after_a_slam_the_engine_passes_through_every_state(monkeypatch):
    slam = lambda rng, time: np.where(time < 2, engine.IDLE, engine.FULL)  # noqa: E731
    monkeypatch.setattr(flying, "_schedule", slam)
    truth = flying.fly(np.random.default_rng(0), 15).unique("state", keep="first").sort("time")
    assert len(truth) == 5 and truth["state"][-1] == "full_afterburner"
    assert truth["time"][2] > 3.5 and truth["afterburner_switch"][1] == 1


def test_the_state_of_an_unseen_sortie_is_recognised(sorties):
    X, y = (pl.concat(part) for part in list(zip(*sorties[:3], strict=True))[:2])
    assert EngineStateClassifier().fit(X, y).score(*sorties[3][:2]) > 0.97


def test_the_demo_names_the_jets_engine_states(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(command, "_HEALTHY_SORTIES", 3)
    build_app()(["demo", "-o", str(tmp_path), "--aircraft", "jet"], standalone_mode=False)
    said = capsys.readouterr().out.splitlines()
    assert "simulated" in said[0]
    assert 90 < float(said[-1].partition("right at ")[2].partition("%")[0]) <= 100
    verdict = json.loads((tmp_path / "results/simulated-jet-new/verdict.json").read_text())
    assert {span["name"] for span in verdict["states"]["engine_state"]} == STATES
