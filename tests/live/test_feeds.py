from threading import Event

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight
from live.watches import Heard, assert_same, rows, scripted
from monitors.flown import hover
from sorties import batch, write_table

FAULTY = biased(cruise(20), "oil (psi)", 12, 20, 26)


@pytest.fixture
def watch(model, tmp_path):
    def watched(heard, manifest=None, config=None, **scripts):
        given = "script://recorder"
        if manifest:
            (given := tmp_path / "sortie").mkdir(exist_ok=True)
            (given / "flight.toml").write_text(manifest)
        return fc.watch(
            given, model, tmp_path / "out", config, tell=heard, plugins=scripted(**scripts)
        )

    return watched


def steadily(table, start=0, stop=600, size=20):
    def script(pause):
        for at in range(start, stop, size):
            yield rows(table, slice(at, at + size))
            pause()

    return script


def test_repeats_and_disorder_change_nothing(watch, model, tmp_path):
    def recorder(pause):
        for at in range(0, 600, 20):
            yield rows(FAULTY, np.r_[at + 5 : at + 20, at : at + 7, max(0, at - 3) : at])
            pause()

    result = watch(heard := Heard(), recorder=recorder)
    assert_same(heard.of("ended"), fc.run(flight(tmp_path, "clean", FAULTY), model).events)
    assert result.flight.channels["recorder/data/oil"].samples == 600
    assert "147 repeated sample(s)" in " ".join(result.flight.contents.warnings)


def test_late_samples_are_stored_and_judged_in_the_verdict(watch):
    def recorder(pause):
        yield rows(FAULTY, np.r_[0:200, 260:600])
        heard.wait_for("silent", pause)
        yield rows(FAULTY, slice(200, 260))

    result = watch(heard := Heard(), config={"limits": {"oil": {"max": 65}}}, recorder=recorder)
    assert {it["detectors"].get("limits") for it in heard if it.get("afterwards")} >= {1.0}
    assert any("limits" in event.detectors for event in result.events)
    assert "60 sample(s) came too late" in " ".join(result.flight.contents.warnings)


def test_a_stray_stamp_does_not_carry_flight_time_away(watch):
    table = FAULTY | {"time (s)": np.where(np.arange(600) == 99, 5e5, FAULTY["time (s)"])}
    result = watch(heard := Heard(), recorder=steadily(table))
    assert [it["channels"][0]["name"] for it in heard.of("ended")] == ["recorder/data/oil"]
    assert result.flight.duration == pytest.approx(59.9)


TWO = '[sources.recorder]\nlisten = "script://recorder"\n'
TWO += '[sources.probe]\nlisten = "script://probe"\nstart = 0.5\n'


def test_a_silent_source_is_reported_and_holds_up_no_other(watch):
    def probe(pause):
        yield batch(np.arange(50) / 10, load=np.sin(np.arange(50)))
        heard.wait_for("ended", pause)

    def recorder(pause):
        yield rows(FAULTY, slice(None))
        heard.wait_for("ended", pause)
        heard.wait_for("silent", pause, 2)

    result = watch(heard := Heard(), TWO, recorder=recorder, probe=probe)
    assert {it["source"]: it["since"] for it in heard.of("silent")}["probe"] == 5.4
    assert heard.of("ended")[0]["start"] == pytest.approx(20, abs=1)
    assert [(it.what, it.decisive) for it in result.not_judged if "silent" in it.why] == [
        ("probe", True)
    ]


def test_a_source_that_never_sends_or_breaks_rules_out_nominal(watch, tmp_path):
    def probe(pause):
        raise ConnectionError("unplugged")

    alone = watch(Heard(), recorder=steadily(cruise(25), size=200))
    result = watch(Heard(), TWO, recorder=steadily(cruise(25), size=200), probe=probe)
    assert (alone.verdict, result.verdict) == ("nominal", "inconclusive")
    assert "probe" in result.reason
    assert "unplugged" in " ".join(result.flight.contents.warnings)


@pytest.mark.parametrize(
    ("facts", "start", "expected"),
    [
        (fc.SourceFacts(), "start = 10.0", 30.0),
        (fc.SourceFacts(utc=1.7e9 - 95), "", 25.0),
    ],
)
def test_clocks_are_tied_as_declared_or_by_utc(model, tmp_path, facts, start, expected):
    def recorder(pause):
        yield fc.SourceFacts(utc=1.7e9)
        yield rows(cruise(25), slice(None))

    def probe(pause):
        yield facts
        yield batch(100 + np.arange(400) / 10, load=np.arange(400) == 200)

    manifest = TWO.replace("start = 0.5", start)
    (tmp_path / "flight.toml").write_text(manifest)
    config, heard = {"limits": {"load": {"max": 0.5}}}, Heard()
    plugins = scripted(recorder=recorder, probe=probe)
    fc.watch(tmp_path, model, tmp_path / "out", config, tell=heard, plugins=plugins)
    assert [it["start"] for it in heard.of("raised")] == [expected]


def test_our_track_is_found_among_a_radar_s_and_held_against_the_onboard_position(model, tmp_path):
    time = np.arange(900) / 10

    def place(name, time, north):
        latitude = 40 + (2000 * np.sin(time / 30) + north) / 111e3
        longitude = -79 + 2000 * np.cos(time / 30) / 85e3
        columns = [fc.Column("latitude", latitude, "deg"), fc.Column("longitude", longitude, "deg")]
        return fc.Batch(name, time, columns)

    def recorder(pause):
        yield place("gps", time, 60 * (time - 60).clip(0))

    def radar(pause):
        for second in range(90):
            yield place("7", np.array([second + 0.0]), 5000)
            yield place("412", np.array([second + 0.0]), 0)

    sky = '[sources.radar]\nlisten = "sky://radar"\nstart = 0.0\n'
    (tmp_path / "flight.toml").write_text(TWO.partition("[sources.probe]")[0] + sky)
    plugins = scripted(recorder=recorder, radar=radar)
    result = fc.watch(tmp_path, model, tmp_path / "out", tell=(heard := Heard()), plugins=plugins)
    (alarm,) = heard.of("raised")
    assert alarm["summary"] == "The onboard position moves away from the radar's track"
    assert_same(heard.of("ended"), result.events)


def test_a_source_that_stops_after_the_landing_is_no_loss(watch):
    def recorder(pause):
        yield hover()

    def probe(pause):
        yield batch(np.arange(860) / 10, load=np.sin(np.arange(860)))

    result = watch(Heard(), TWO, recorder=recorder, probe=probe)
    assert [it.decisive for it in result.not_judged if "silent" in it.why] == [False]


def test_files_are_followed_from_when_they_appear(model, tmp_path):
    whole = write_table(tmp_path / "whole.csv", FAULTY).read_bytes()
    (folder := tmp_path / "sortie").mkdir()
    heard, stop = Heard(), Event()

    def tell(message):
        heard(message)
        if message["type"] == "watching":
            (folder / "log.csv").write_bytes(whole[: len(whole) * 2 // 5])
        elif message["type"] == "raised" and len(heard.of("raised")) == 1:
            with (folder / "log.csv").open("ab") as file:
                file.write(whole[len(whole) * 2 // 5 :])
        elif message["type"] == "ended":
            stop.set()

    result = fc.watch(folder, model, folder / "out", tell=tell, stop=stop, until_silent=60)
    assert_same(heard.of("ended"), fc.run(tmp_path / "whole.csv", model).events)
    assert (result.verdict, result.flight.duration) == ("anomalous", 59.9)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("mavlnk://:14550", "Did you mean"),
        ("mavlink://nowhere", "not a UDP address"),
        ("missing.csv", "no such file"),
    ],
)
def test_what_cannot_be_watched_is_refused_and_leaves_nothing(model, tmp_path, given, cause):
    with pytest.raises(fc.InputError, match=cause):
        fc.watch(given, model, tmp_path / "out")
    assert {it.name for it in tmp_path.glob("out/*")} <= {".flightfuse.lock"}
