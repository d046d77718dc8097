import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from campaigns import registry
from fusion_core.clock import matching
from fusion_core.clock.matching import matches
from scenes import Scene
from sorties import batch, flight_of, write_table


def two_recorders(folder, first, second):
    write_table(folder / "a.csv", first)
    write_table(folder / "b.csv", second)
    (folder / "flight.toml").write_text('sources.a.path = "a.csv"\nsources.b.path = "b.csv"')
    return folder


@pytest.mark.parametrize(
    ("one", "other"), [("altitude (m)", "AltMSL (ft)"), ("Strain 4 (ue)", "strain_4 (V)")]
)
def test_two_recorders_line_up_by_a_quantity_that_they_share(tmp_path, one, other):
    scene, quick, slow = Scene(1), np.arange(6000) / 50, np.arange(500) / 5
    noisy = scene.noise.normal(scene.angles(slow + 11.37)[:, 0], 0.003)
    two_recorders(
        tmp_path,
        {"time (s)": quick, one: scene.angles(quick)[:, 0]},
        {"time (s)": slow + 30_000, other: 3.28 * noisy + 500},
    )
    second = fc.open_flight(tmp_path).sources["b"]
    assert second.clock.method == "shared_quantity"
    assert second.start == pytest.approx(11.37, abs=0.02)


def test_a_third_party_adds_a_cue(tmp_path):
    class Lamp(fc.Cue):
        name = "lamp"

        def likenesses(self, own, other):
            if "b/data/light" in own.samples:
                light, volts = (each.samples.series(each.samples.channels) for each in (own, other))
                yield fc.Likeness(light, volts, span=5.0)

    scene, time = Scene(2), np.arange(900) / 10
    two_recorders(
        tmp_path,
        {"time (s)": time, "volts": scene.angles(time)[:, 0]},
        {"time (s)": time, "light": scene.angles(time - 4.25)[:, 0]},
    )
    assert fc.open_flight(tmp_path).sources["b"].clock.method == "assumed"
    second = fc.open_flight(tmp_path, plugins=registry(cues=[Lamp])).sources["b"]
    assert (second.clock.method, second.start) == ("lamp", pytest.approx(-4.25, abs=0.01))


def test_the_parts_of_one_file_share_its_clock():
    inner = fc.Batch("data", np.arange(103.0, 120), [fc.Column("y", np.ones(17))], part="bus")
    flight = flight_of(batch(np.arange(100.0, 120), x=np.ones(20)), inner)
    part = flight.sources["recorder_bus"]
    assert (part.clock.method, part.start, flight.contents.warnings) == ("shared", 3, ())


@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6),
    start=st.floats(-100, 350),
    noise=st.sampled_from([0.001, 0.01, 0.05]),
    drift=st.sampled_from([0, 5e-4, -3e-4]),
    gap=st.floats(0, 150),
)
def test_a_match_is_never_confidently_wrong(seed, start, noise, drift, gap):
    scene, time, own = Scene(seed), np.arange(4000) / 10, np.arange(1000) / 5
    own = own[(own < gap) | (own > gap + 20)]
    true = start + own * (1 + drift)
    mixed = scene.angles(true) @ scene.noise.normal(size=(3, 2))
    seen = fc.Series(own, scene.noise.normal(mixed, noise))
    found = matches([fc.Likeness(seen, fc.Series(time, scene.angles(time)), 3.0)])
    shared = (true > 0) & (true < 400)
    if noise < 0.05 and shared.mean() > 0.5:
        assert len(found) == 1
    if len(found) == 1:
        errors = np.abs(found[0].line(own) - true)[shared]
        assert errors.max() < 0.05 + 4 * found[0].line.uncertainty


def test_a_long_loose_likeness_does_not_crowd_out_a_sharp_one(monkeypatch):
    monkeypatch.setattr(matching, "_MOST_FITS", 1)
    random = np.random.default_rng(0)

    def likeness(seconds, noise):
        time = np.arange(seconds * 5) / 5
        true = random.normal(size=(len(time), 1))
        seen = true + random.normal(0, noise, true.shape)
        return fc.Likeness(fc.Series(time - 7, seen), fc.Series(time, true), 5.0)

    loose, sharp = likeness(600, 1.3), likeness(60, 0.3)
    assert not matching.matches([loose])
    (found,) = matching.matches([loose, sharp])
    assert found.line.offset == pytest.approx(7, abs=0.05)
