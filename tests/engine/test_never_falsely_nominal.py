import numpy as np
import pytest

import fusion_core as fc
from campaigns import cruise, doubts, flight, registry
from sorties import write_radar, write_sortie, write_table

SEED = 25


def test_the_flight_that_these_tests_spoil_is_nominal(model, tmp_path):
    assert fc.run(flight(tmp_path, "a", cruise(SEED)), model).verdict == "nominal"


@pytest.mark.parametrize("lost_at", [0, 400, 545])
def test_a_channel_without_samples_is_inconclusive_and_raises_no_alarm(model, tmp_path, lost_at):
    table = cruise(SEED)
    table["throttle (%)"][lost_at:] = np.nan
    result = fc.run(flight(tmp_path, "a", table), model)
    assert result.verdict == "inconclusive"
    assert "recorder/data/throttle" in doubts(result)


def test_a_long_gap_is_named(model, tmp_path):
    table = {name: np.delete(values, range(200, 400)) for name, values in cruise(SEED).items()}
    assert "20.3 to 40.0 s" in doubts(fc.run(flight(tmp_path, "a", table), model))


def test_another_aircraft_is_not_judged(model, tmp_path):
    other = {"time": np.arange(600) / 10, "rotor (rpm)": cruise(SEED)["rpm (rpm)"]}
    result = fc.run(flight(tmp_path, "a", other), model)
    assert "no detector had anything to judge" in doubts(result)
    assert result.score is None
    assert "inconclusive" in result.save(tmp_path / "out").read_text()


def test_a_unit_that_cannot_be_converted_is_not_guessed(model, tmp_path):
    table = cruise(SEED)
    table["oil (V)"] = table.pop("oil (psi)")
    assert "V cannot be converted to psi" in doubts(fc.run(flight(tmp_path, "a", table), model))


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_small_baseline_says_so(baseline, tmp_path, count):
    result = fc.run(flight(tmp_path, "a", cruise(SEED)), fc.fit(baseline[:count]))
    assert f"the model has {count}" in doubts(result)
    assert result.to_dict()["false_alarms"]["supported"] == 2 / (count + 1)


def test_five_moments_are_no_baseline(tmp_path):
    *moments, new = (flight(tmp_path, f"{seed}", cruise(seed, seconds=2)) for seed in range(6))
    assert "it takes 20 s of baseline" in doubts(fc.run(new, fc.fit(moments)))


def test_a_missing_camera_is_named(tmp_path):
    sorties = [write_sortie(tmp_path / f"{seed}", seed, seconds=20) for seed in range(3)]
    model = fc.fit(sorties[:2], config={"detectors": {"cnn": {"steps": 10}}})
    result = fc.run(sorties[2] / "recorder.csv", model)
    assert "tail: this flight does not have that camera" in doubts(result)
    assert np.isnan(result.evidence["cnn"]).all()


@pytest.mark.parametrize("rows", [1, 3, 30])
def test_a_flight_too_short_to_judge_is_inconclusive(model, tmp_path, rows):
    short = flight(tmp_path, "a", {name: values[:rows] for name, values in cruise(SEED).items()})
    for result in (fc.run(short), fc.run(short, model)):
        assert result.verdict == "inconclusive"
        assert result.save(tmp_path / "out").exists()


def test_a_radar_track_alone_is_inconclusive_and_cannot_be_a_baseline(tmp_path):
    radar = write_radar(tmp_path / "radar.csv", np.arange(100.0))
    assert "no detector had anything" in doubts(fc.run(radar))
    with pytest.raises(fc.InputError, match="no detector can be fitted"):
        fc.fit(radar)


def test_wild_values_are_anomalous_and_break_nothing(model, tmp_path):
    table = cruise(SEED)
    table["egt (degC)"][300:320] = 1e300
    result = fc.run(write_table(tmp_path / "a.csv", table), model)
    assert (result.verdict, result.events[0].channels[0].name) == ("anomalous", "recorder/data/egt")
    assert "NaN" not in (result.save(tmp_path / "out").parent / "verdict.json").read_text()


def test_a_stub_in_the_baseline_is_no_recording_and_excuses_no_short_flight(baseline, tmp_path):
    model = fc.fit([*baseline[:4], flight(tmp_path, "stub", cruise(20, seconds=2))])
    reasons = doubts(fc.run(flight(tmp_path, "a", cruise(SEED, seconds=3)), model))
    assert "far shorter" in reasons and "the model has 4" in reasons


def test_a_recorder_that_stalls_for_a_second_is_anomalous(model, tmp_path):
    table = cruise(SEED)
    for values in list(table.values())[1:]:
        values[-10:] = values[-11]
    assert fc.run(flight(tmp_path, "a", table), model).verdict == "anomalous"


def test_a_few_dropped_rows_are_no_stall(model, tmp_path):
    table = {name: np.delete(values, [300, 301, 302]) for name, values in cruise(25).items()}
    assert fc.run(flight(tmp_path, "a", table), model).verdict == "nominal"


def test_a_value_beyond_the_baseline_that_no_detector_flags_is_for_review(baseline, tmp_path):
    off = {name: {"enabled": False} for name in ("texture", "density_kmeans")}
    model, table = fc.fit(baseline, config={"detectors": off}), cruise(101)
    follows = {"throttle (%)": 1, "rpm (rpm)": 18, "egt (degC)": 3, "oil (psi)": 0.4}
    for name, gain in (follows | {"airspeed (kt)": 0.5}).items():
        table[name][300:303] += gain * 60
    result = fc.run(flight(tmp_path, "a", table), model)
    (event,) = result.events
    assert (result.verdict, event.start, event.end) == ("review", 30.0, 30.2)
    assert event.rule.startswith("Beyond the baseline: ")
    assert event.channels[0].seen > event.channels[0].expected
    assert "Beyond the baseline" in result.save(tmp_path / "out").read_text()


def test_grazing_the_margin_of_the_baseline_counts_only_if_it_lasts(model):
    envelope = next(each for each in model.chain.assessors if each.name == "envelope")
    channels = model.chain.schema.channels

    def events(steps):
        values = np.tile(envelope.high_, (50, 1))
        values[10 : 10 + steps] += 1.15 * envelope.above_
        block = fc.Block(np.arange(50) / 10, 0.1, channels=channels, values=values)
        return [(event.start, event.raised) for event in envelope.assess([block], []).events]

    assert (events(2), events(20)) == ([], [(1.0, 1.6)])


@pytest.fixture(scope="module")
def fragile(baseline):
    """A model with a detector that goes wrong in the way that the flight's name says."""

    class Fragile(fc.Detector):
        name = "fragile"

        def score(self, block):
            mishap, scores = block.flight_names[0], np.sin(block.values[:, 0])
            if mishap == "crash":
                raise RuntimeError("out of cheese")
            return fc.Scores(scores if block.recording else np.full_like(scores, float(mishap)))

    return fc.fit(baseline[:5], plugins=registry(detectors=[Fragile]))


def test_a_detector_that_crashes_is_named_and_the_others_carry_on(fragile, tmp_path):
    result = fc.run(flight(tmp_path, "crash", cruise(SEED)), fragile)
    assert "fragile: it failed (RuntimeError: out of cheese)" in doubts(result)
    assert [omission.what for omission in result.not_judged if omission.failed] == ["fragile"]
    assert np.isfinite(result.evidence["density_kmeans"]).all()


@pytest.mark.parametrize("score", ["nan", "-inf", "inf", "0"])
def test_a_detector_that_gives_one_score_or_none_has_not_judged(fragile, tmp_path, score):
    assert "fragile" in doubts(fc.run(flight(tmp_path, score, cruise(SEED)), fragile))


def test_a_monitor_that_crashes_rules_out_nominal_and_one_switched_off_is_named(model, tmp_path):
    class Blind(fc.Monitor):
        name = "blind"

        def check(self, block):
            raise MemoryError

    config, plugins = {"detectors": {"integrity": {"enabled": False}}}, registry(detectors=[Blind])
    result = fc.run(flight(tmp_path, "a", cruise(SEED)), model, config, plugins=plugins)
    assert "blind: it failed" in doubts(result)
    assert ("integrity", False) in [(each.what, each.decisive) for each in result.not_judged]


def test_a_configuration_that_leaves_nothing_to_judge_gives_no_model(baseline, model):
    off = {name: {"enabled": False} for name in model.standard.layer.detectors}
    for config in ({"channels": {"exclude": ["*"]}}, {"detectors": off}):
        with pytest.raises(fc.InputError, match="no detector can be fitted"):
            fc.fit(baseline[:2], config=config)


def test_faults_labelled_under_other_names_are_not_learned_as_healthy(baseline):
    with pytest.raises(fc.InputError, match="'healthy_0' where they have 'healthy-0'"):
        fc.fit(baseline[:2], [fc.Label("healthy_0", 10, 20, "leak")])


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("air_speed", "airspeed"), ("Actuator", "actuator"), ("fault", "fault_flag")],
)
def test_a_mistyped_tag_is_refused(tmp_path, slip, meant):
    write_table(tmp_path / "a.csv", cruise(SEED, seconds=1))
    (tmp_path / "flight.toml").write_text(f'[channels]\noil = {{ tag = "{slip}" }}')
    with pytest.raises(fc.InputError, match=f"Did you mean '{meant}'"):
        fc.open_flight(tmp_path)


def test_a_plugins_own_tag_is_taken_with_a_warning(tmp_path, caplog):
    write_table(tmp_path / "a.csv", cruise(SEED, seconds=1))
    (tmp_path / "flight.toml").write_text('[channels]\noil = { tag = "lubricant" }')
    assert fc.open_flight(tmp_path).channels["recorder/data/oil"].tag == "lubricant"
    assert "no built-in monitor knows the tag 'lubricant'" in caplog.text
