"""A model vouches only for a whole flight, of its own aircraft, with all that was recorded."""

import numpy as np
import polars as pl
import pytest

import fusion_core as fc
from campaigns import cruise, doubts, flight
from fusion_core.engine.ends import End, Glance
from sorties import write_radar, write_table, write_video

AIRCRAFT = '[aircraft]\ntail = "N123"\nballast = 40\n'


def sortie(seed, seconds=70):
    """The engine idles on the ground for five seconds at either end."""
    table = cruise(seed, seconds)
    time = table["time (s)"]
    idle = np.interp(np.minimum(time, time[-1] - time), [5, 12], [1, 0])
    follows = {"throttle (%)": 1, "rpm (rpm)": 18, "egt (degC)": 3, "oil (psi)": 0.4}
    closed = (table["throttle (%)"] - 5) * idle
    for name, gain in (follows | {"airspeed (kt)": 0.5}).items():
        table[name] = table[name] - gain * closed + gain * np.sin(7 * time + seed) * idle
    steady = {"hydraulic (psi)": 3000.0 + seed, "bus (V)": 28.0, "chip_detect": 0, "ratio": 0.5}
    table |= {name: np.full(len(time), value) for name, value in steady.items()}
    table["heading (deg)"] = 180 + 90 * np.sin(time / 9 + seed)
    return table | {"on_ground": (idle == 1) * 1, "weight (kg)": 900 - time / 10}


def filed(folder, table, aircraft=AIRCRAFT):
    write_table(folder / "log.csv", table)
    (folder / "flight.toml").write_text(aircraft)
    return folder


def rows(table, kept):
    return {name: values[kept] for name, values in table.items()}


def reservations(result):
    return [omission for omission in result.not_judged if omission.decisive]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A model of whole flights of many lengths, as it is after saving."""
    folder = tmp_path_factory.mktemp("whole")
    flights = [filed(folder / f"{seed}", sortie(seed, 50 + 8 * seed)) for seed in range(6)]
    fc.fit(flights).save(folder / "model")
    return fc.load_model(folder / "model")


@pytest.fixture
def table():
    return sortie(25, 100)


def test_a_whole_flight_leaves_no_doubt_though_its_crew_and_spelling_differ(whole, table, tmp_path):
    table["bus (mV)"] = table.pop("bus (V)") * 1000
    aircraft = '[aircraft]\ntail = "n-123"\nballast = 40\npilot = "Jo"'
    assert not reservations(fc.run(filed(tmp_path, table, aircraft), whole))


@pytest.mark.parametrize(("kept", "verb"), [(slice(750), "stops"), (slice(250, None), "begins")])
def test_a_recorder_that_runs_for_part_of_a_flight_is_not_nominal(
    whole, table, tmp_path, kept, verb
):
    reasons = doubts(fc.run(filed(tmp_path, rows(table, kept)), whole))
    assert f"{verb} in the air, unlike the baseline's" in reasons
    assert f"{verb} in a state unlike any" in reasons  # which needs no sign of being airborne


def test_a_watch_whose_recorder_stops_in_the_air_is_not_nominal(whole, table, tmp_path):
    cut = filed(tmp_path / "a", rows(table, slice(450)))
    assert "stops in the air" in doubts(fc.watch(cut, whole, tmp_path / "out", replay=1e6))


def test_a_flight_shorter_than_a_baseline_of_one_length_is_not_nominal(model, tmp_path):
    short = flight(tmp_path, "a", cruise(25, seconds=45))
    assert "flights like the baseline's last over 53.9 s" in doubts(fc.run(short, model))


def test_a_flight_is_short_by_how_much_the_baselines_differ_in_length(tmp_path):
    lengths = enumerate([52, 54, 58, 62, 66, 69])
    model = fc.fit(flight(tmp_path, f"{seed}", cruise(seed, seconds)) for seed, seconds in lengths)
    assert not reservations(fc.run(flight(tmp_path, "whole", cruise(25, 49)), model))
    assert "only part" in doubts(fc.run(flight(tmp_path, "part", cruise(25, 36)), model))


def test_four_flights_in_six_that_happen_to_end_alike_set_no_custom():
    middles = np.linspace(0, 100, 72).repeat(2).reshape(-1, 2)

    def marks(*levels):
        glances = [Glance(np.full(2, level), None, 0.0) for level in levels]
        return End.of("end", glances, middles).marks

    assert not marks(10, 50, 51, 52, 53, 90)
    assert marks(10, 50, 51, 52, 53, 54, 90)


def test_a_script_that_runs_for_longer_than_the_baselines_may_end_in_another_state(tmp_path):
    def scripted(seed, seconds):
        time, random = np.arange(10 * seconds) / 10, np.random.default_rng(seed)
        waves = {f"s{n} (V)": np.sin(time / n) + random.normal(0, 0.02, len(time)) for n in (1, 2)}
        return flight(tmp_path, f"{seed}", {"time (s)": time} | waves)

    model = fc.fit(scripted(seed, 40) for seed in range(5))
    assert "stops in a state unlike any" in doubts(fc.run(scripted(8, 37), model))
    assert not reservations(fc.run(scripted(9, 43), model))


@pytest.mark.parametrize(
    ("recorded", "filmed", "is_whole"), [(100, 130, True), (100, 170, False), (3, 60, False)]
)
def test_a_camera_may_run_on_a_little_but_only_after_a_landing(
    whole, table, tmp_path, recorded, filmed, is_whole
):
    write_video(tmp_path / "tail.mp4", filmed)
    camera = '[sources.tail]\npath = "tail.mp4"\nstart = 0'
    result = fc.run(filed(tmp_path, rows(table, slice(10 * recorded)), AIRCRAFT + camera), whole)
    assert any("judged for" in each.why for each in reservations(result)) != is_whole
    assert bool(reservations(result)) != is_whole


def test_a_radar_that_the_baseline_always_had_is_missed_though_nothing_judged_it(tmp_path):
    def tracked(seed):
        write_radar(tmp_path / f"{seed}/radar.csv", np.arange(20.0))
        return filed(tmp_path / f"{seed}", cruise(seed, 20), "[sources.radar]\nstart = 0")

    model = fc.fit(map(tracked, range(5)))
    assert not reservations(fc.run(tracked(25), model))
    assert "its radars: this flight has 0" in doubts(fc.run(tracked(25) / "log.csv", model))


def test_a_radar_or_a_test_card_that_goes_on_shows_that_the_recorder_stopped(model, tmp_path):
    write_radar(tmp_path / "radar.csv", np.arange(90.0))
    (tmp_path / "test_points.csv").write_text("name,start,end\nclimb,5,50\nstall,55,85\n")
    radar = '[sources.radar]\npath = "radar.csv"\nstart = 0\ntrack = "412"\n'
    site = "site = { latitude = 50, longitude = 8 }"
    reasons = doubts(fc.run(filed(tmp_path, cruise(25), radar + site), model))
    assert "a radar tracks it for 29 s after its recording stops" in reasons
    assert "test point stall: it was flown outside the recording" in reasons


def test_a_file_cut_in_a_record_is_not_nominal_unless_the_baselines_are_too(model, tmp_path):
    def cut(seed):
        log = write_table(tmp_path / f"{seed}.csv", cruise(seed))
        log.write_bytes(log.read_bytes()[:-60])
        return log

    assert "recorder: 25.csv" in doubts(fc.run(cut(25), model))
    result = fc.run(cut(25), fc.fit(map(cut, range(2))))
    assert [each.decisive for each in result.not_judged if each.what == "recorder"] == [False]


def test_an_unread_log_beside_the_one_that_was_read_is_not_nominal(model, tmp_path):
    folder = filed(tmp_path, cruise(25), '[sources.recorder]\npath = "log.csv"')
    (folder / "notes.txt").write_text("Smooth air.")
    assert not reservations(fc.run(folder, model))
    write_table(folder / "log-2.csv", cruise(26))
    assert "log-2.csv lies beside it and was not read" in doubts(fc.run(folder, model))


def test_another_aircraft_with_the_same_channels_is_not_vouched_for(whole, table, tmp_path):
    result = fc.run(filed(tmp_path, table, '[aircraft]\ntail = "N999"\nballast = 90'), whole)
    assert "its tail is N999, and the model was fitted on N123" in doubts(result)
    assert "its ballast is 90" in doubts(result)


def test_channels_that_no_detector_judges_may_not_change_or_go_missing(whole, table, tmp_path):
    table["hydraulic (psi)"] = np.linspace(3000, 0, 1000)
    table["ratio"] = np.linspace(0.5, 0.7, 1000)
    table["bus (V)"][:] = 0
    table["chip_detect"][500:] = 1
    table["weight (kg)"][:] = np.nan
    reasons = doubts(fc.run(filed(tmp_path, table), whole))
    for name in ("hydraulic", "ratio", "bus", "chip_detect", "weight"):
        assert f"recorder/data/{name}" in reasons


def test_a_heading_or_a_total_may_not_be_frozen_or_lost_midway(whole, table, tmp_path):
    table["heading (deg)"][:] = 12.5
    table["weight (kg)"][500:] = np.nan
    reasons = doubts(fc.run(filed(tmp_path, table), whole))
    assert "heading: it holds one value throughout" in reasons
    assert "weight: it has samples for only 50%" in reasons


def test_a_real_flight_is_told_from_its_parts_and_from_the_baselines_own(shared_data, tmp_path):
    def opened(name, table):
        folder = filed(tmp_path / name, table, "[sources.recorder]\nrate = 1")
        return fc.open_flight(folder)

    columns = ["AltMSL", "IAS", "E1_RPM", "E1_FFlow", "E1_OilP", "E1_EGT1", "Pitch"]
    paths = sorted((shared_data / "ngafid").glob("*.csv"))
    *tables, new = (pl.read_csv(path, columns=columns) for path in paths[:6])
    config = {"detectors": {name: {"enabled": False} for name in ("density_kmeans", "texture")}}
    model = fc.fit((opened(f"{at}", table) for at, table in enumerate(tables)), config=config)
    assert not reservations(fc.run(opened("whole", new), model))
    assert "stops in the air" in doubts(fc.run(opened("cut", new[:2800]), model))
    resaved = tables[2][700:].with_columns(pl.all().round_sig_figs(3))
    assert "baseline, as 2" in doubts(fc.run(opened("resaved", resaved), model))
