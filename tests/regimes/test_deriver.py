import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, flight
from fusion_core.config import load_config
from fusion_core.engine.chain import Chain
from fusion_core.engine.deriving import Derivations
from fusion_core.engine.folds import Study
from fusion_core.engine.labelling import labelled
from fusion_core.engine.recipe import labelling_part, recipe
from fusion_core.labels import Labels
from fusion_core.work.shelf import Shelf
from fusion_plugins.regimes.wording import belied

CLIMB, CRUISE, DESCENT = "climbing, high power", "level", "descending, low power"
LEGS = {CLIMB: (75, 4, 100), CRUISE: (110, 0, 65), DESCENT: (90, -4, 20), "dash": (190, 0, 100)}


def sortie(seed, legs=(CLIMB, CRUISE, DESCENT)):
    """100 s of each leg, at 2 Hz."""
    random = np.random.default_rng(seed)
    speed, climb, throttle = np.repeat([LEGS[leg] for leg in legs], 200, axis=0).T
    noise = random.normal(size=(4, len(speed)))
    return {
        "time (s)": np.arange(len(speed)) / 2,
        "airspeed (kt)": speed + noise[0],
        "altitude (m)": 500 + np.cumsum(climb) / 2 + noise[1] / 2,
        "throttle (%)": throttle + noise[2],
        "egt (degC)": 500 + 3 * throttle + 2 * noise[3],
    }


def spans(flights, judged, **config):
    """The regimes alone, without the cost of the detectors."""
    config, registry = load_config(config), fc.Registry()
    *flights, judged = map(Derivations(config, registry).added_to, (*flights, judged))
    shelf = Shelf()
    study = Study.of([*map(shelf.put, flights)], Labels(), config)
    chain = Chain.fitted(labelling_part(recipe(config, registry)), study.schema, study.spans)
    judged = labelled(judged, chain, config)
    assert not judged.failures
    return judged.states().get("regime", [])


def names(spans):
    return [span["name"] for span in spans]


@pytest.fixture(scope="module")
def sorties(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sorties")
    return [flight(folder, f"sortie-{seed}", sortie(seed)) for seed in range(6)]


@pytest.fixture(scope="module")
def saved(sorties, tmp_path_factory):
    fc.fit(sorties[1:]).save(folder := tmp_path_factory.mktemp("model"))
    return folder


def test_a_saved_model_labels_a_flight_in_words_that_can_be_changed_and_limited(
    sorties, saved, tmp_path
):
    config = {
        "states": {"regime": {CLIMB: "ascent"}},
        "limits": {
            "climb": {"channel": "airspeed", "min": 80, "when": "ascent", "level": "review"},
            "descent": {"channel": "airspeed", "min": 80, "when": f"'{DESCENT}'"},
        },
    }
    result = fc.run(sorties[0], saved, config)
    verdict = result.to_dict()
    assert names(verdict["states"]["regime"]) == ["ascent", CRUISE, DESCENT]
    seconds = verdict["summary"]["seconds_in"]["regime"]
    assert [*seconds.values()] == pytest.approx([100] * 3, abs=12)
    assert '<td>ascent<td class="number">10' in result.save(tmp_path).read_text()
    breaches = [event for event in result.events if "80 kt" in event.rule]
    assert [(event.level, event.start) for event in breaches] == [("review", 0)]


@pytest.mark.parametrize("matcher", ["nearest", "svm", "ica_svm"])
def test_a_condition_that_the_baseline_lacks_is_unknown(sorties, tmp_path, matcher):
    new = flight(tmp_path, "new", sortie(9, (CLIMB, "dash", CRUISE)))
    found = spans(sorties[:2], new, derivers={"regimes": {"matcher": matcher}})
    assert names(found) == [CLIMB, "unknown", CRUISE]


def test_labels_do_not_flicker_or_depend_on_blocks(sorties, tmp_path):
    table, random = sortie(9), np.random.default_rng(0)
    gusts = np.repeat(random.normal(0, 30, 150), 4)
    table["throttle (%)"] = table["throttle (%)"] + gusts
    table["airspeed (kt)"] = np.where(abs(gusts) > 50, np.nan, table["airspeed (kt)"] + gusts)
    new = flight(tmp_path, "gusty", table)
    found = spans(sorties[:2], new)
    assert min(span["end"] - span["start"] for span in found[:-1]) >= 5
    assert found == spans(sorties[:2], new, block_seconds=17)


def test_a_flight_that_lacks_a_channel_is_labelled_by_the_others(sorties, tmp_path):
    table = {name: values for name, values in sortie(9).items() if "throttle" not in name}
    assert names(spans(sorties[:2], flight(tmp_path, "new", table))) == [CLIMB, CRUISE, DESCENT]


def test_a_fault_is_not_excused_as_a_regime_of_its_own(sorties, saved, tmp_path):
    """Not even when it is a long, steady condition in the flights that regimes are found in."""
    faulty = flight(tmp_path, "faulty", biased(sortie(9), "airspeed (kt)", 70, 120, 190))
    among = next(r for r in fc.run_all([*sorties, faulty]) if r.name == "faulty")
    against = fc.run(faulty, saved)
    assert len({*names(among.flight.states()["regime"])} - {"unknown"}) == 4
    assert "unknown" in names(against.flight.states()["regime"])
    plain = fc.run(
        faulty, fc.fit(sorties[1:], config={"derivers": {"regimes": {"enabled": False}}})
    )
    np.testing.assert_array_equal(against.scores, plain.scores)
    for result in (among, against):
        assert any(e.level != "note" and e.start < 190 and e.end > 120 for e in result.events)


def test_a_name_is_not_given_to_the_opposite_of_what_it_says():
    said = np.array([CLIMB, CLIMB, DESCENT, CRUISE, CLIMB])
    assert belied(said, np.array([-1.5, 0.1, 1.5, 1.5, np.nan])).tolist() == [1, 0, 1, 0, 0]


@pytest.mark.parametrize("width", [1, 3, 300])
def test_channels_of_no_known_meaning_give_regimes_too(tmp_path, width):
    random, level = np.random.default_rng(0), np.repeat([0, 1, 0], 100)
    table = {f"c{i}": level * (i < 2) + random.normal(0, 0.02, 300) for i in range(width)}
    rig = flight(tmp_path, "rig", {"time (s)": np.arange(300.0)} | table)
    low, high = (
        ", ".join(f"{word} c{i}" for i in range(min(2, width))) for word in ("low", "high")
    )
    assert names(spans([rig], rig)) == [low, high, low]


def test_the_user_can_choose_the_channels(sorties):
    found = spans(sorties[:2], sorties[2], derivers={"regimes": {"channels": ["egt"]}})
    assert names(found) == ["high egt", "medium egt", "low egt"]


@pytest.mark.parametrize("values", [np.arange(5.0), np.ones(99), np.r_[1, 2, [np.nan] * 97]])
def test_finding_no_regime_is_no_error(tmp_path, values):
    table = {"time (s)": np.arange(len(values) * 1.0), "airspeed (kt)": values}
    poor = flight(tmp_path, "poor", table)
    assert spans([poor], poor) == []
