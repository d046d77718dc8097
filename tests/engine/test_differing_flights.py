import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight
from sorties import write_table


@pytest.fixture(scope="module")
def table():
    return biased(cruise(101), "oil (psi)", -5, 30)


@pytest.fixture(scope="module")
def plain(table, model, tmp_path_factory):
    return fc.run(flight(tmp_path_factory.mktemp("plain"), "plain", table), model)


def renamed(table, old, new, convert=lambda values: values):
    return {
        new if name == old else name: convert(v) if name == old else v for name, v in table.items()
    }


def test_other_units_spellings_order_and_clock_origin_give_the_same_scores(
    table, plain, model, tmp_path
):
    other = renamed(table, "egt (degC)", "E.G.T. (deg F)", lambda celsius: celsius * 1.8 + 32)
    other = renamed(other, "airspeed (kt)", "AirSpeed (km/h)", lambda knots: knots * 1.852)
    other["time (s)"] = other["time (s)"] + 5000
    result = fc.run(flight(tmp_path, "other", dict(reversed(other.items()))), model)
    np.testing.assert_allclose(result.scores, plain.scores, atol=1e-5)
    adapted = result.to_dict()["channels"]["adapted"]
    assert adapted["recorder/data/egt"].endswith("converted from deg F to degC")


def test_channels_are_found_in_other_streams(table, plain, model, tmp_path):
    columns = list(table)
    for stream, names in (("controls", columns[1:3]), ("engine", columns[3:])):
        write_table(tmp_path / f"a/{stream}.csv", {n: table[n] for n in ("time (s)", *names)})
    result = fc.run(tmp_path / "a", model)
    np.testing.assert_allclose(result.scores, plain.scores, atol=1e-5)
    assert result.events[-1].channels[0].name == "recorder/engine/oil"


def test_a_new_name_is_not_guessed_but_can_be_declared(table, plain, model, tmp_path):
    other = flight(tmp_path, "other", renamed(table, "oil (psi)", "lube (psi)"))
    unsure = fc.run(other, model)
    assert unsure.verdict == "inconclusive"
    assert {"recorder/data/oil", "recorder/data/lube"} <= {o.what for o in unsure.not_judged}
    config = {"channels": {"rename": {"recorder/data/lube": "recorder/data/oil"}}}
    np.testing.assert_allclose(fc.run(other, model, config).scores, plain.scores, atol=1e-5)


@pytest.mark.parametrize("every", [2, 5])
def test_a_slower_recorder_is_judged_on_the_models_grid(model, tmp_path, every):
    def slower(name, table):
        return flight(tmp_path, name, {header: values[::every] for header, values in table.items()})

    faulty = fc.run(slower("faulty", biased(cruise(101), "oil (psi)", -5, 30)), model)
    first = next(event for event in faulty.events if event.level == "anomalous")
    assert 30 <= first.raised < 35 and first.channels[0].name == "recorder/data/oil"
    healthy = fc.run(slower("healthy", cruise(101)), model)
    assert healthy.verdict != "anomalous"
    assert any(it.decisive and "more slowly" in it.why for it in healthy.not_judged) == (every > 3)


def test_a_fast_recorder_at_half_its_rate_is_said_to_be_slower(tmp_path):
    def fast(seed, every=1):
        table = cruise(seed, seconds=200) | {"time (s)": np.arange(2000) / 100}
        return flight(tmp_path, f"{seed}", {name: v[::every] for name, v in table.items()})

    result = fc.run(fast(9, every=2), fc.fit(fast(seed) for seed in range(5)))
    assert "2 times more slowly" in result.view.adaptations["recorder/data/egt"]
    assert result.verdict != "anomalous"


def with_housekeeping(seed):
    random, steps = np.random.default_rng(seed), np.arange(600)
    return cruise(seed) | {
        "latitude (deg)": 40 + seed + random.normal(0, 1e-3, 600),
        "heading (deg)": random.uniform(0, 360, 600),
        "gps_time (s)": steps * 0.1 + seed,
        "pos_covariance": random.random(600),
        "device_id": random.integers(0, 1000, 600),
        "frames": steps * 3 + 1000 * seed,
        "ballast (kg)": np.full(600, 900.0 + 30 * seed),
        "mode": steps // 250,
        "target (kt)": np.where(steps % 200 == 7, 90.01, 90.0) + seed,
        "coarse_flow": random.integers(30, 34, 600),
        "lat_stick (deg)": random.normal(size=600),
    }


@pytest.fixture(scope="module")
def cluttered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluttered")
    return [flight(folder, f"{seed}", with_housekeeping(seed)) for seed in range(3)]


def test_what_is_not_health_is_left_out_with_its_reason(cluttered):
    left_out = fc.fit(cluttered).chain.schema.left_out
    assert {name.rpartition("/")[2]: why for name, why in left_out.items()} == {
        "latitude": "an absolute position",
        "heading": "a heading",
        "gps_time": "a clock",
        "pos_covariance": "an estimate's uncertainty",
        "device_id": "an identifier",
        "frames": "only counts up or down",
        "ballast": "constant within every flight",
        "mode": "a state, not a measurement",
        "target": "a setting, constant for most of most flights",
    }


def test_the_user_can_overrule_the_choice(cluttered):
    config = {"channels": {"include": ["heading"], "exclude": ["*/data/e*"]}}
    schema = fc.fit(cluttered, config=config).chain.schema
    assert "recorder/data/heading" in schema.signals
    assert schema.left_out["recorder/data/egt"] == "excluded by the configuration"
    with pytest.raises(fc.InputError, match="no channel matches 'nothing'"):
        fc.fit(cluttered, config={"channels": {"exclude": ["nothing"]}})
