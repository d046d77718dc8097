import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fusion_core as fc
from campaigns import cruise
from campaigns import flight as table_flight
from fusion_core.config import load_config
from fusion_core.engine.deriving import Derivations
from fusion_core.engine.survey import Surveyor
from fusion_core.limits.bounds import held_for
from sorties import batch, flight_of

TIME = np.arange(6000) / 100


def during(start, end):
    return (start <= TIME) & (end > TIME)


@pytest.fixture(scope="module")
def flight():
    """At 100 Hz: one sample of 5 g at 10.03 s, and 3 g from 20 to 24 s and from 40 to 41 s."""
    load = 1 + 4.0 * (np.arange(6000) == 1003) + 2 * during(20, 24) + 2 * during(40, 41)
    columns = {
        "load": fc.Column("load", load, "g"),
        "oil_1": fc.Column("oil_1", np.where(during(30, 31), 110.0, 100), "degC"),
        "oil_2": fc.Column("oil_2", np.full(6000, 212.0), "degF"),
        "trim": fc.Column("trim", np.full(6000, 0.1, np.float32)),
        "brief": fc.Column("brief", np.where(during(0, 15), 1.0, NAN := np.nan), "m"),
        "never": fc.Column("never", np.full(6000, NAN), "m"),
    }
    flaps = batch(range(60), "slow", flaps=(np.arange(60) >= 35) * 1.0, note=["a"] * 60)
    return flight_of(batch(TIME, "fast", **columns), flaps)


def survey(flight, derived=None, **limits):
    config = load_config({"limits": limits, "derived": derived or {}})
    return Surveyor([], config).survey(Derivations(config, fc.Registry()).added_to(flight), ())


def spans(found):
    return [(event.start, event.end) for event in found.events]


def test_a_peak_of_one_sample_is_not_averaged_away(flight):
    found = survey(flight, load={"max": 4, "level": "review"})
    (event,) = found.events
    assert (event.start, event.level, event.channels[0].seen) == (10.03, "review", 5)
    assert event.summary == "recorder/fast/load reached 5 g, above 4 g (the limit load)"
    (row,) = found.overview.summary["limits"]
    assert (row["margin"], row["time"], row["unit"]) == (-1, 10.03, "g")


def test_a_peak_survives_in_a_derived_channel(flight):
    found = survey(flight, {"extra": "load - 1 + 0 * flaps"}, extra={"max": 3.5})
    assert spans(found) == [(10.03, 10.03)]


def test_a_limit_with_a_duration_excuses_shorter_excursions(flight):
    found = survey(flight, load={"max": 2, "duration": 2})
    assert spans(found) == [(20, 23.99)]
    assert found.events[0].raised == 22
    found = survey(flight, load={"max": 2, "duration": 5})
    assert not found.events
    assert found.overview.summary["limits"][0]["margin"] == 1


@pytest.mark.parametrize(
    ("when", "expected", "margin"),
    [("flaps == 1", [(40, 40.99)], -1), ("flaps > 1", [], None), ("oil_1 > 105", [], 1)],
)
def test_a_limit_applies_only_while_its_condition_holds(flight, when, expected, margin):
    found = survey(flight, load={"max": 2, "when": when})
    assert (spans(found), found.omissions) == (expected, [])
    assert found.overview.summary["limits"][0]["margin"] == margin


def test_a_limit_that_is_passed_again_and_again_gives_no_flood_and_loses_no_peak():
    time = np.arange(500.0)
    found = survey(flight_of(batch(time, x=time * (time % 10 == 5))), x={"max": 1})
    assert len(found.events) == 20
    assert (found.events[-1].end, found.events[-1].channels[0].seen) == (495, 495)


def test_a_condition_may_start_a_moment_after_the_channel_that_it_guards():
    oil, running = batch(range(60), "a", oil=np.arange(60.0)), batch(range(1, 60), "b", on=[0] * 59)
    found = survey(flight_of(oil, running), oil={"min": 20, "when": "on"})
    assert (found.events, found.omissions) == ([], [])


def test_one_limit_covers_channels_in_different_units(flight):
    found = survey(flight, oil={"channel": "oil_*", "min": 300, "max": 378.15, "unit": "K"})
    assert spans(found) == [(30, 30.99)]
    margins = [row["margin"] for row in found.overview.summary["limits"]]
    assert margins == pytest.approx([-5, 5])


def test_a_value_at_its_limit_is_within_it(flight):
    assert not survey(flight, trim={"max": 0.1}, oil_2={"min": 100, "max": 100, "unit": "C"}).events


@pytest.mark.parametrize(
    ("limit", "why"),
    [
        ({"channel": "lod"}, "no channel matches 'lod'. Did you mean 'load'?"),
        ({"channel": "load", "unit": "kt"}, "in g, which cannot be converted to kt"),
        ({"channel": "trim", "unit": "deg"}, "states no unit"),
        ({"channel": "oil_*"}, "differ in unit"),
        ({"channel": "note"}, "holds text"),
        ({"channel": "load", "when": "flap"}, "no channel matches 'flap'"),
        ({"channel": "never"}, "no data for 100%"),
        ({"channel": "brief"}, "no data for 74%"),
        ({"channel": "load", "when": "never > 0", "max": 2}, "when the condition had no data"),
    ],
)
def test_a_limit_that_cannot_be_checked_rules_out_nominal(flight, limit, why, caplog):
    (omission,) = survey(flight, mine={"max": 500} | limit).omissions
    assert omission.decisive
    assert omission.what.startswith("limits.mine")
    assert why in omission.why
    assert why in caplog.text


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"a": {"channel": "load"}}, r"limits\.a: it needs a min or a max"),
        ({"a": {"min": 2, "max": 1}}, "min must not be above max"),
        ({"a": {"maximum": 2}}, r"unknown key 'limits\.a\.maximum'"),
        ({"a": {"max": 2, "when": "flaps ="}}, r"limits\.a\.when"),
        ([{"max": 2}], r"\[limits\.never_exceed\]"),
    ],
)
def test_a_badly_written_limit_is_an_error(limits, message):
    with pytest.raises(fc.InputError, match=message):
        load_config({"limits": limits})


def test_states_serve_as_conditions():
    time = np.arange(400.0)
    climb = np.interp(time, [0, 100, 160, 240, 300, 400], [0, 0, 300, 300, 0, 0])
    speed = np.interp(time, [0, 80, 100, 300, 320, 400], [0, 0, 70, 70, 0, 0])
    columns = [
        fc.Column("airspeed", speed, "kt"),
        fc.Column("altitude", climb + 100, "m"),
        fc.Column("oil", np.where(np.isin(time, (20, 200)), 5.0, 60), "psi"),
    ]
    flight = flight_of(fc.Batch("data", time, columns))
    assert spans(survey(flight, oil={"min": 25, "when": "airborne"})) == [(200, 200)]
    found = survey(flight, oil={"min": 25, "when": "ground"})
    assert spans(found) == [(20, 20)]
    assert found.overview.summary["takeoffs"] == pytest.approx([100], abs=12)
    assert found.overview.summary["landings"] == pytest.approx([300], abs=12)


def test_limits_are_given_and_changed_without_fitting_again(model, tmp_path):
    flight = table_flight(tmp_path, "new", cruise(30))
    assert fc.run(flight, model).verdict == "nominal"
    power = {"derived": {"power": "rpm * throttle"}, "limits": {"power": {"max": 1}}}
    result = fc.run(flight, model, power)
    assert result.verdict == "anomalous"
    assert "recorder/derived/power reached" in result.reason
    assert fc.run(flight, model, {"limits": {"rmp": {"max": 9000}}}).verdict == "inconclusive"


def test_a_later_limit_replaces_its_namesake_whole_and_leaves_the_others():
    fitted = load_config(
        {"limits": {"a": {"max": 1, "unit": "g"}, "b": {"min": 0}, "c": {"min": 0}}}
    )
    later = load_config({"limits": {"a": {"min": 2}, "c": {"enabled": False}}})
    a, b, c = fitted.overlaid_with(later).limits.values()
    assert (a.min, a.max, a.unit, b.min, c.enabled) == (2, None, "", 0, False)


@given(
    st.lists(st.tuples(st.integers(0, 4), st.sampled_from([-2, -1, 1, 2, np.nan])), max_size=40),
    st.integers(1, 12),
)
def test_the_margin_held_for_a_duration_is_that_of_a_plain_search(samples, seconds):
    steps, room = np.array(samples, float).reshape(-1, 2).T
    time, expected = steps.cumsum(), np.full(len(room), np.nan)
    for last in range(len(time)):
        first = max(np.flatnonzero(time <= time[last] - seconds), default=None)
        if first is not None and (np.diff(time[first : last + 1]) <= 3).all():
            expected[last] = room[first : last + 1].max()
    np.testing.assert_array_equal(held_for(seconds, time, room, 3), expected)
