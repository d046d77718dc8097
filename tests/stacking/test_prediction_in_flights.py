import json

import numpy as np
import pytest

import fusion_core as fc
from campaigns import cruise, flight
from fusion_core.report.trends import trends
from fusion_plugins.stacking.assessor import FaultPrediction
from fusion_plugins.stacking.calibration import outcomes
from fusion_plugins.stacking.symptoms import Examples, symptoms

HORIZON = 20


def wearing(seed, fails_at, seconds=40):
    """The oil pressure sags over the half minute before the fault."""
    table = cruise(seed, seconds)
    sag = 4 * np.clip(1 - (fails_at - table["time (s)"]) / 30, 0, 1)
    return table | {"oil (psi)": table["oil (psi)"] - sag}


def fitted(folder, aircraft, warned=True):
    """Each aircraft flies two sorties, and fails early in its second."""
    flights, rows = [], ["flight,start,end,label,recording"]
    for tail in range(aircraft):
        for sortie, fails_at in ((9, 45 + tail), (10, 5 + tail)):
            name, seed = f"tail{tail}-{sortie}", 20 * tail + sortie
            table = wearing(seed, fails_at if warned else np.inf, 40 if sortie == 9 else 15)
            flights.append(flight(folder, name, table))
            span = "0,40,nominal" if sortie == 9 else f"{fails_at},15,pump"
            rows.append(f"{name},{span},tail{tail}")
    (folder / "labels.csv").write_text("\n".join(rows))
    config = {"assessors": {"fault_prediction": {"horizon": HORIZON}}}
    config["detectors"] = {it: {"enabled": False} for it in ("known_faults", "density_kmeans")}
    return fc.fit(flights, folder / "labels.csv", config)


@pytest.fixture(scope="module")
def predicting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prediction")
    fitted(folder, 6).save(folder / "model")
    return fc.load_model(folder / "model")


def found(model, folder, table, name="new"):
    return fc.run(flight(folder, name, table), model).findings["fault_prediction"]


def test_the_chance_rises_before_a_fault_and_reaches_the_pages(predicting, tmp_path):
    verdicts = {}
    for name, fails_at in (("sortie-9", 200), ("sortie-10", 45)):
        report = fc.run(flight(tmp_path, name, wearing(500, fails_at)), predicting).save(
            tmp_path / "o"
        )
        verdicts[name] = json.loads(report.with_name("verdict.json").read_text())
    sound, worn = (verdict["findings"]["fault_prediction"] for verdict in verdicts.values())
    assert 0 < sound["chance"] < 0.2 < 0.8 < worn["chance"] < 1
    assert [it["verdict"] for it in verdicts.values()] == ["nominal", "review"]
    assert "chance of beginning within 20 s" in verdicts["sortie-10"]["reason"]
    assert worn["course"]["chance"][len(worn["course"]["time"]) // 4] < 0.2
    assert worn["calibration"]["brier"] < worn["calibration"]["brier_of_base_rate"] / 2
    assert f"more of flying: {worn['chance']:.1%}" in report.read_text()
    first = trends(verdicts)["measures"][0]
    assert first["values"] == pytest.approx([sound["chance"], worn["chance"]], abs=1e-5)
    assert first["name"] in (tmp_path / "o/index.html").read_text()


def test_a_long_healthy_flight_is_not_feared_for_its_length(predicting, tmp_path):
    assert found(predicting, tmp_path, cruise(501, 500))["chance"] < 0.2


@pytest.mark.parametrize("lost_at", [0, 25])
def test_a_flight_that_lacks_a_channel_gets_no_chance(predicting, tmp_path, lost_at):
    table = wearing(502, 45)
    table["oil (psi)"][10 * lost_at :] = np.nan
    findings = found(predicting, tmp_path, table)
    assert findings["chance"] is None
    assert "lacks recorder/data/oil" in findings["why_not"]


def test_too_few_faults_give_no_chance_and_say_so(tmp_path, caplog):
    findings = found(fitted(tmp_path, 3), tmp_path, cruise(503))
    assert findings["chance"] is None
    assert "it takes 5 recordings" in findings["why_not"]
    assert findings["why_not"] in caplog.text


def test_it_is_off_without_a_horizon():
    with pytest.raises(fc.NothingToLearn, match="no horizon"):
        FaultPrediction().fit([])


def test_the_base_rate_allows_for_recordings_that_end_within_the_horizon():
    random = np.random.default_rng(0)
    to_fault, to_end = random.exponential(100, 20_000), random.uniform(0, 60, 20_000)
    came, known, rate = outcomes(np.where(to_fault < to_end, to_fault, np.inf), to_end, 30)
    assert rate == pytest.approx(1 - np.exp(-0.3), abs=0.015)
    assert came[known].mean() > rate + 0.05


def blocks(values, length):
    channels = [fc.Channel("a/b/c", tag="residual")]
    for start in range(0, len(values), length):
        steps = np.arange(max(0, start - 1), min(start + length, len(values)))
        derived = {"residuals": fc.Derived(channels, values[steps])}
        rows = values[steps], values[steps] * np.nan
        yield fc.Block(steps / 10, 0.1, min(start, 1), channels, *rows, derived=derived)


def test_symptoms_do_not_depend_on_how_time_is_cut_or_on_the_future():
    values = np.random.default_rng(0).normal(size=(500, 1))
    whole, cut = (
        next(symptoms(blocks(values, 500), 20)),
        next(symptoms(blocks(values[:300], 37), 20)),
    )
    np.testing.assert_allclose(cut.rows, whole.rows[:30], atol=1e-9)


def test_a_long_baseline_is_thinned_evenly():
    flights = (block for _ in range(9) for block in blocks(np.zeros((9000, 1)), 4096))
    assert 10_000 < len(Examples.of(symptoms(flights, 2)).rows) <= 20_000


def test_faults_that_give_no_warning_leave_the_chance_near_the_usual_rate(tmp_path):
    findings = found(fitted(tmp_path, 6, warned=False), tmp_path, cruise(505, 40))
    assert findings["chance"] == pytest.approx(findings["calibration"]["base_rate"], abs=0.25)
