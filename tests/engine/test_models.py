import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight
from fusion_core.config import load_config
from fusion_core.engine.recipe import recipe
from sorties import write_sortie


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_gives_the_same_verdict(model, saved, tmp_path):
    faulty = flight(tmp_path, "a", biased(cruise(101), "oil (psi)", -5, 30))
    assert fc.run(faulty, fc.load_model(saved)).to_dict() == fc.run(faulty, model).to_dict()


def test_judging_signals_loads_neither_torch_nor_scikit_learn(saved, tmp_path):
    script = "import sys, fusion_core as fc; fc.run(*sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, flight(tmp_path, "a", cruise(101)).origin, saved]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "fusion_plugins.residuals" in loaded and not {"torch", "sklearn"} & set(loaded)


def test_the_order_of_the_baseline_does_not_matter(baseline, model):
    assert fc.fit(baseline[::-1]).standard == model.standard


def test_damage_to_a_model_is_named(saved):
    packed = bytearray((saved / "arrays.npz").read_bytes())
    packed[len(packed) // 2] ^= 1
    (saved / "arrays.npz").write_bytes(packed)
    with pytest.raises(fc.InputError, match=r"arrays\.npz: is missing or damaged"):
        fc.load_model(saved)


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 2}, "Upgrade"), ({"unused": {}}, "checksum")]
)
def test_a_newer_or_edited_model_is_refused(saved, change, message):
    document = json.loads((saved / "model.json").read_text())
    (saved / "model.json").write_text(json.dumps(document | change))
    with pytest.raises(fc.InputError, match=message):
        fc.load_model(saved)


def test_labelled_spans_are_not_learned_as_healthy(baseline, tmp_path):
    leaks = [
        flight(tmp_path, f"{n}", biased(cruise(n), "oil (psi)", -5, 30)) for n in (20, 21, 22, 101)
    ]
    labels = [fc.Label(leak.name, 30, 60, "leak") for leak in leaks[:3]]
    config = {"detectors": {"known_faults": {"enabled": False}}}
    verdicts = [
        fc.run(leaks[3], fc.fit([*baseline, *leaks[:3]], given, config)).verdict
        for given in (labels, None)
    ]
    assert verdicts[0] == "anomalous" != verdicts[1]


def test_a_label_outside_its_flight_is_an_error(baseline):
    with pytest.raises(fc.InputError, match="healthy-0 from 5000 to 5010 s"):
        fc.fit(baseline, [fc.Label("healthy-0", 5000, 5010, "stall")])


def test_a_camera_with_an_assumed_clock_is_not_learned_from_beside_a_fault(tmp_path, caplog):
    sorties = [write_sortie(tmp_path / f"{seed}", seed, seconds=20) for seed in range(2)]
    for sortie in sorties:
        (sortie / "flight.toml").unlink()
    model = fc.fit(sorties, [fc.Label(sortie.name, 15, 20, "smoke") for sortie in sorties])
    assert "healthy footage" in model.chain.unused["cnn"]
    assert "assumed clock" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[false_alarm]\nreview = 0.3", "Did you mean 'false_alarms'"),
        ("[detectors.density_kmean]", "Did you mean 'density_kmeans'"),
        ("[detectors.density_kmeans]\nneighbors = 3", "Did you mean 'neighbours'"),
        ("[detectors.density_kmeans]\nneighbours = 0", "neighbours: Input should be greater"),
        ("[false_alarms]\nanomalous = 5", "false_alarms.anomalous: Input should be less than 1"),
    ],
)
def test_a_mistake_in_the_configuration_is_named(baseline, tmp_path, text, message):
    (tmp_path / "fusion.toml").write_text(text)
    with pytest.raises(fc.InputError, match=rf"fusion\.toml.*{message}"):
        fc.fit(baseline, config=tmp_path / "fusion.toml")


def test_the_configuration_chooses_detectors_and_the_form_and_stays_with_the_model(
    baseline, tmp_path
):
    off = {"enabled": False}
    config = {"detectors": {"texture": off, "residual": off}, "decision": {"form": "weighted"}}
    fc.fit(baseline, config=config).save(tmp_path / "model")
    faulty = flight(tmp_path, "a", biased(cruise(101), "oil (psi)", -5, 30))
    result = fc.run(faulty, tmp_path / "model", config)
    assert (result.verdict, list(result.evidence)) == ("anomalous", ["density_kmeans"])
    assert result.events[-1].rule.startswith("If 0.30 × the signal evidence")
    with pytest.raises(fc.InputError, match=r"false_alarms\.review is not what the model"):
        fc.run(faulty, tmp_path / "model", {"false_alarms": {"review": 0.5}})


def test_without_a_model_one_flight_gets_notes_on_its_most_unusual_spans(tmp_path):
    result = fc.run(flight(tmp_path, "a", biased(cruise(101, 120), "oil (psi)", -5, 80, 86)))
    top = max(result.events, key=lambda event: event.score)
    assert (result.verdict, {event.level for event in result.events}) == ("inconclusive", {"note"})
    assert 80 <= top.peak <= 87 and top.channels[0].name == "recorder/data/oil"
    assert "flightfuse fit" in result.reason


def test_without_a_model_several_flights_are_held_against_each_other(baseline, tmp_path):
    odd = flight(tmp_path, "odd", biased(cruise(101), "oil (psi)", -5, 30))
    outcomes = {o.name: o for o in fc.run_all([*baseline, odd, tmp_path / "absent.csv"])}
    assert "no such file" in str(outcomes.pop("absent").error)
    assert np.argmax([result.score for result in outcomes.values()]) == list(outcomes).index("odd")
    assert outcomes.pop("odd").verdict == "anomalous"
    assert "nominal" not in {result.verdict for result in outcomes.values()}
    assert all(name not in result.standard.flights for name, result in outcomes.items())


def test_the_manuals_configuration_is_valid_and_shows_the_defaults(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    (tmp_path / "fusion.toml").write_text(manual.split("```toml")[1].split("```")[0])
    shown, default = load_config(tmp_path / "fusion.toml"), load_config(None)
    assert recipe(shown, fc.Registry()) == recipe(default, fc.Registry())
    assert (shown.false_alarms, shown.decision) == (default.false_alarms, default.decision)


def test_the_range_of_a_baseline_too_large_to_sample_whole_is_still_exact(
    baseline, model, monkeypatch
):
    monkeypatch.setattr("fusion_core.engine.sample._MOST_STEPS", 1000)
    sampled, whole = (fitted.chain.assessors[-1] for fitted in (fc.fit(baseline), model))
    np.testing.assert_array_equal([sampled.low_, sampled.high_], [whole.low_, whole.high_])
