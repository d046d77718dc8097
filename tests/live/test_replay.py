from threading import Event

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight, registry
from fusion_core.live import replay, window
from live.watches import Heard, assert_same
from monitors.flown import during, hover, stream
from sorties import flight_of, write_sortie

AT_ONCE = float("inf")


@pytest.fixture
def play(model, tmp_path, monkeypatch):
    def played(recorded, stride, config=None, **more):
        monkeypatch.setattr(replay, "LONGEST_STRIDE", stride)
        heard = Heard()
        more = {"tell": heard, "replay": AT_ONCE} | more
        return heard, fc.watch(recorded, model, tmp_path / "out", config, **more)

    return played


@pytest.mark.parametrize("stride", [1.11, 10])
def test_detectors_and_limits_raise_the_events_of_run(play, model, tmp_path, stride):
    table = biased(biased(cruise(20), "oil (psi)", 12, 20, 26), "egt (degC)", 400, 45, 45.3)
    limits = {"egt": {"max": 900}, "hot": {"channel": "ratio", "max": 0.9, "duration": 2.0}}
    limits["hot"] |= {"when": "rpm > 100", "level": "review"}
    config = {"limits": limits, "derived": {"ratio": {"expression": "oil / throttle"}}}
    recorded = flight(tmp_path, "sortie", table)
    heard, _ = play(recorded, stride, config)
    events = fc.run(recorded, model, config).events
    assert {"limits", "residual"} <= {name for event in events for name in event.detectors}
    assert_same(heard.of("ended"), events)
    for message in heard.of("raised"):
        assert message["end"] is None
        assert 0 <= message["time"] - message["raised"] <= stride + 1e-3


def test_an_event_that_outlasts_the_memory_keeps_its_start(play, model, tmp_path):
    table = biased(cruise(21, 200), "oil (psi)", 40, 30, 170)
    recorded, config = flight(tmp_path, "long", table), {"limits": {"oil": {"max": 75}}}
    heard, result = play(recorded, 10, config)
    assert max(event.end - event.start for event in result.events) > 2 * window.MARGIN
    assert_same(heard.of("ended"), result.events)


def test_monitors_raise_the_events_of_run_and_say_when_one_grows_graver(play):
    fire = fc.Column("fire", during(30, 33).astype(int), tag="fault_flag")
    felt = np.where(during(50, 53), 0.05, 1.0) + np.sin(np.arange(900)) / 50
    heard, result = play(flight_of(hover(accel_z=felt), stream("flags", fire=fire)), 1.0)
    assert_same(heard.of("ended"), result.events)
    falls = [it for it in heard.of("raised") if "free fall" in it["summary"]]
    assert [(it["id"], it["level"]) for it in falls] == [
        (falls[0]["id"], level) for level in ("review", "anomalous")
    ]


def test_what_only_the_whole_flight_shows_is_told_afterwards(play):
    dead = fc.Column("fault", np.ones(900, int), tag="fault_flag")
    heard, result = play(flight_of(hover(), stream("flags", fault=dead)), 10)
    (note,) = (event for event in result.events if "fault flag" in event.summary)
    assert not any("fault flag" in it["summary"] for it in heard.of("raised"))
    assert [it["summary"] for it in heard if it.get("afterwards")] == [note.summary] * 2


def test_a_flood_of_one_alarm_is_told_but_not_listed(play):
    pulses = (np.arange(900) % 70 == 0) & during(15, 75)
    flag = fc.Column("fault", pulses.astype(int), tag="fault_flag")
    heard, result = play(flight_of(hover(), stream("flags", fault=flag)), 2)
    assert len(heard.of("raised")) == len(result.events)
    assert len(heard.of("repeated")) == pulses.sum() - 5


def test_nothing_is_read_before_its_time(play, tmp_path, monkeypatch):
    leads, between = [], window.Window._between

    def spy(self, table, start, end):
        leads.append(table.time.rows[-1:].sum() - self.judged)
        return between(self, table, start, end)

    monkeypatch.setattr(window.Window, "_between", spy)
    play(write_sortie(tmp_path / "sortie", seconds=20), 1.0)
    assert len(leads) > 20
    assert max(leads) <= 1.0 + 1e-6


def test_memory_holds_no_more_than_plugins_look_back(play, tmp_path, monkeypatch):
    held, move_on = {}, window.Window.move_on

    def spy(self, judged):
        move_on(self, judged)
        held[round(judged)] = max((len(it.time.rows) for it in self.tables.values()), default=0)

    monkeypatch.setattr(window.Window, "move_on", spy)
    play(flight(tmp_path, "long", cruise(22, 150)), 10)
    assert held[100] == held[140] < 10 * (window.MARGIN + 15)


def test_a_gap_in_a_source_is_reported(play, tmp_path):
    table = cruise(23)
    kept = (table["time (s)"] < 20) | (table["time (s)"] >= 34)
    heard, result = play(flight(tmp_path, "gap", {n: v[kept] for n, v in table.items()}), 10)
    assert [(it["type"], it["since"]) for it in heard if "since" in it] == [
        ("silent", 19.9),
        ("resumed", 34.0),
    ]
    assert any(it.decisive and "no detector had data" in it.why for it in result.not_judged)


def test_a_broken_monitor_is_reported_and_the_rest_go_on(play, tmp_path, caplog):
    class Broken(fc.Monitor):
        name, needs = "broken", fc.Needs(channels=("*",))

        def check(self, block):
            raise RuntimeError("no good")

    recorded = flight(tmp_path, "sortie", biased(cruise(20), "oil (psi)", 12, 20, 26))
    heard, _ = play(recorded, 10, plugins=registry(detectors=[Broken]))
    assert caplog.text.count("broken is not being judged") == 1
    assert heard.of("raised")


def test_a_replay_that_is_stopped_is_judged_as_far_as_it_got(play, tmp_path):
    sortie, stop = write_sortie(tmp_path / "sortie", seconds=40, fault_at=12.0), Event()
    (sortie / "test_points.csv").write_text("name,start,end\nclimb,10,15\n")
    config = {"limits": {"vibration": {"max": 1.0}}}

    def tell(message):
        if message.get("detectors", {}).get("limits"):
            stop.set()

    _, result = play(sortie, 5, config, tell=tell, stop=stop)
    assert (result.verdict, result.flight.duration) == ("anomalous", 15.0)
    assert {name: it.start for name, it in result.flight.sources.items()} == {
        "recorder": 0.0,
        "radar": 1.0,
        "tail": 0.0,
    }
    assert result.flight.sources["tail"].footage.frames == 76
    assert "climb" in {event.test_point for event in result.events}


def test_an_earlier_result_is_never_replaced(play, tmp_path):
    recorded = flight(tmp_path, "sortie", cruise(24, 10))
    assert [play(recorded, 10)[1].name for _ in range(2)] == ["sortie", "sortie-2"]
    assert len([*(tmp_path / "out").glob("*/verdict.json")]) == 2
    assert not [*(tmp_path / "out").glob("*/live.json")]


@pytest.mark.parametrize("options", [{"replay": 0}, {"replay": np.nan}, {"patience": -1}])
def test_a_senseless_setting_is_refused(play, tmp_path, options):
    with pytest.raises(fc.InputError, match=next(iter(options))):
        play(tmp_path, 10, **options)
