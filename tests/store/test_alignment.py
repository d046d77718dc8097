import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from fusion_core.store.aligned import all_steps
from sorties import batch, flight_of

RATES = st.sampled_from([0.5, 3.0, 10.0, 25.0])
few = settings(max_examples=20)


def view(flight, rate=10.0, steps=None):
    """Values and spreads, (channel, time)."""
    steps = all_steps(flight.duration, rate) if steps is None else steps
    return np.array(flight.reader.aligned([*flight.channels.values()], steps, rate))


@st.composite
def recordings(draw):
    """Twelve seconds with jitter, repeated stamps, missing values and a pause."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rate, jitter = draw(st.sampled_from([2, 10, 37, 200])), draw(st.sampled_from([0, 0.3]))
    count = 12 * rate
    time = np.sort((np.arange(count) + jitter * rng.uniform(size=count)) / rate)
    time[0], time[7] = 0, time[6]
    pause = draw(st.floats(2, 8))
    time = time[(time < pause) | (time > pause + draw(st.floats(0, 2)))]
    values = np.array(
        [
            rng.normal(size=len(time)),
            rng.normal(0, 4, len(time)) % 360,
            rng.choice([0.0, 3.0, 8.0], len(time)),
        ]
    )
    values[0, rng.uniform(size=len(time)) < draw(st.sampled_from([0, 0.1]))] = np.nan
    return time, values


def recorded(time, values):
    kinds = {"level": "continuous", "heading": "angle", "mode": "discrete"}
    columns = [
        fc.Column(name, row, "deg" * (kind == "angle"), kind)
        for (name, kind), row in zip(kinds.items(), values, strict=True)
    ]
    return flight_of(fc.Batch("data", time, columns))


@few
@given(recordings(), RATES, st.floats(0, 11))
def test_no_grid_point_depends_on_a_later_sample(recording, rate, now):
    time, values = recording
    changed = np.where(time > now + 1e-9, values + 77, values)
    steps = all_steps(now, rate)
    before, after = (view(recorded(time, each), rate, steps) for each in (values, changed))
    np.testing.assert_allclose(before, after, atol=1e-9)


@few
@given(recordings(), RATES, st.integers(1, 40))
def test_the_view_is_the_same_however_time_is_cut_and_whether_stored_or_not(recording, rate, size):
    flight = recorded(*recording)
    for each in (rate, flight.contents.rate):
        steps, channels = all_steps(flight.duration, each), [*flight.channels.values()]
        pieces = [
            flight.reader.resampled(channels, steps[at : at + size], each) for at in steps[::size]
        ]
        np.testing.assert_allclose(np.concatenate(pieces, 2), view(flight, each), atol=1e-9)


@few
@given(recordings(), RATES)
def test_discretes_hold_angles_wrap_and_nothing_leaves_its_range(recording, rate):
    time, values = recording
    level, heading, mode = view(recorded(time, values), rate)[0]
    latest = np.searchsorted(time, np.arange(len(mode)) / rate + 1e-9) - 1
    known = ~np.isnan(mode)
    assert known.mean() > 0.7 and np.array_equal(mode[known], values[2, latest][known])
    assert ((heading[known] >= 0) & (heading[known] <= 360)).all()
    assert (np.minimum(heading, 360 - heading)[known] < 25).all()
    assert np.nanmin(values[0]) <= np.nanmin(level) <= np.nanmax(level) <= np.nanmax(values[0])


@few
@given(st.sampled_from([2, 10, 200]), st.floats(2, 9), st.sampled_from(["absent", "nan", "code"]))
def test_a_gap_stays_a_gap(rate, length, how):
    time = np.arange(20 * rate) / rate
    lost = (time > 5) & (time < 5 + length)
    values = np.where(lost, -999.0 if how == "code" else np.nan, 1.0)
    kept = ~lost if how == "absent" else slice(None)
    column = fc.Column("x", values[kept], "m", invalid=(-999,))
    (aligned,), _ = view(flight_of(batch(time[kept], x=column)))
    at, age = np.arange(len(aligned)) / 10, 3 * max(1 / rate, 0.1)
    assert np.isnan(aligned[(at > 5.01 + age) & (at < 5 + length)]).all()
    assert (aligned[(at <= 5) | (at > 5 + length + 1 / rate)] == 1).all()


@few
@given(st.one_of(st.floats(20, 180), st.sampled_from([20.05, 50.0, 100.1])), st.floats(0, 6))
def test_a_fast_tone_does_not_alias_and_its_spread_is_kept(hertz, phase):
    time = np.arange(4000) / 400
    tone = np.sin(2 * np.pi * hertz * time + phase)
    (value,), (spread,) = view(flight_of(batch(time, x=tone)))[:, :, 2:]
    assert np.abs(value).max() < 0.025
    assert spread.mean() == pytest.approx(tone.std(), rel=0.05)


def test_a_slow_signal_is_one_step_late_when_thinned_and_exact_when_not():
    fast, slow = np.arange(1000) / 100, np.arange(100) / 10
    flight = flight_of(batch(fast, "fast", x=fast), batch(slow, "slow", x=slow))
    thinned, held = view(flight)[0]
    np.testing.assert_allclose(thinned[2:], slow[2:] - 0.1, atol=1e-9)
    assert held.tolist() == slow.tolist()


def test_a_frozen_sensor_stays_exactly_frozen():
    time = np.sort(np.random.default_rng(0).uniform(0, 10, 1000))
    (value,), (spread,) = view(flight_of(batch(time, x=np.full(1000, 1013.37))))
    assert set(value.tolist()) == {1013.37} and np.nanmax(spread) == 0


@pytest.mark.parametrize(
    ("unit", "half_turn"),
    [("deg", 180), ("rad", np.pi), ("", 180), ("", np.pi), ("mil", 3200), ("1e-7 deg", 1.8e9)],
)
def test_an_angle_that_jitters_about_south_never_points_north(unit, half_turn):
    jitter = np.random.default_rng(0).normal(0, 0.01, 500)
    yaw = fc.Column("yaw", (jitter % 2 - 1) * half_turn, unit, "angle")
    (value,), _ = view(flight_of(batch(np.arange(500) / 100, yaw=yaw)))
    assert (np.abs(np.abs(value) / half_turn - 0.97) <= 0.03 + 1e-12).all()


def test_a_longitude_in_fine_units_is_not_wrapped_at_360_of_them():
    time = np.arange(500) / 50
    longitude = fc.Column("lon", 8e7 + 12_500 * time, "1e-7 deg", tag="longitude")
    (value,), _ = view(flight_of(batch(time, lon=longitude)))
    np.testing.assert_allclose(np.diff(value[2:]), 1250)


def test_the_stored_view_of_a_long_wide_flight_equals_the_resampled_one():
    time = np.arange(34_000) / 20
    values = np.random.default_rng(0).normal(size=(66, len(time)))
    flight = flight_of(batch(time, **{f"c{n}": row for n, row in enumerate(values)}))
    chosen = [flight.channels[f"recorder/data/c{n}"] for n in (65, 0, 64, 63)]
    for steps in (range(4090, 4100), range(16_380, 17_000)):
        stored = flight.reader.aligned(chosen, steps, 10.0)
        np.testing.assert_allclose(stored, flight.reader.resampled(chosen, steps, 10.0), atol=1e-9)


def test_unix_stamps_land_on_their_own_grid_points():
    count = np.arange(600.0)
    flight = flight_of(batch(1_700_000_000.123 + count / 10, x=count + 0.5))
    assert view(flight)[0, 0].tolist() == (count + 0.5).tolist()
