"""A stranger's plugins, using nothing but the public API."""

from collections import Counter

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise, flight, registry

calls = Counter()


class Power(fc.Deriver):
    name = "power"
    needs = fc.Needs(channels=("rpm",))
    history = 1.0

    def derive(self, block):
        calls["power"] += 1
        mean = fc.trailing_mean(block.values, block.steps(1.0))
        return fc.Derived([fc.Channel("power", "kW")], mean / 20)


class Overspeed(fc.Detector):
    name = "overspeed"
    needs = fc.Needs(derivers=("power",))

    def __init__(self, margin: float = 1.0):
        self.margin = margin

    def fit(self, baseline):
        self.most_ = np.max([block.derived["power"].values.max() for block in baseline])
        self.seen_ = {"faults": sorted({block.label for block in baseline.faults}), "gap": np.nan}

    def score(self, block):
        return fc.Scores(block.derived["power"].values[:, 0] / self.most_ / self.margin)


class Underspeed(Overspeed):
    name = "underspeed"

    def score(self, block):
        return fc.Scores(-super().score(block).total)


class Logbook(fc.Assessor):
    name = "logbook"
    needs = fc.Needs(native=("egt",))

    def assess(self, blocks, events):
        samples = sum(len(block.native["recorder/data/egt"][0]) for block in blocks)
        extra = fc.Event(start=1, end=2, raised=2, level="review", score=0.5, rule="Oil is due.")
        return fc.Assessment(
            dict.fromkeys(range(len(events)), "governor"), [extra], {"samples": samples}
        )


PLUGINS = registry(derivers=[Power], detectors=[Overspeed, Underspeed], assessors=[Logbook])


@pytest.fixture(scope="module")
def saved(baseline, tmp_path_factory):
    config, folder = {"detectors": {"overspeed": {"margin": 2}}}, tmp_path_factory.mktemp("m")
    fc.fit(baseline, [fc.Label("healthy-0", 50, 60, "bump")], config, plugins=PLUGINS).save(folder)
    return folder


def test_all_three_kinds_take_part_after_saving_and_loading(saved, tmp_path):
    racing = flight(tmp_path, "racing", biased(cruise(101), "rpm (rpm)", 2000, 30, 40))
    result = fc.run(racing, saved, plugins=PLUGINS)
    note, alarm, *_ = result.events
    assert (note.rule, alarm.diagnosis) == ("Oil is due.", "governor")
    assert alarm.detectors["overspeed"] > 0.9
    assert result.to_dict()["findings"] == {"logbook": {"samples": 600}}


def test_options_and_what_was_learned_come_back(saved):
    detectors = fc.load_model(saved, plugins=PLUGINS).chain.detectors
    overspeed = next(detector for detector in detectors if detector.name == "overspeed")
    assert (overspeed.margin, overspeed.seen_["faults"]) == (2, ["bump"])
    assert 100 < overspeed.most_ < 140 and np.isnan(overspeed.seen_["gap"])


def test_a_deriver_runs_once_a_block_however_many_use_it(saved, tmp_path):
    calm = flight(tmp_path, "calm", cruise(101))
    calls.clear()
    result = fc.run(calm, saved, {"block_seconds": 20}, plugins=PLUGINS)
    explained = [event for event in result.events if event.detectors]
    assert calls["power"] == 3 + len(explained)  # each event's span is scored again


def test_a_model_names_the_plugin_that_it_lacks(saved):
    with pytest.raises(fc.InputError, match="needs the plugin power"):
        fc.load_model(saved)


def test_a_plugin_that_breaks_or_keeps_an_object_stops_the_fit_by_name(baseline, tmp_path):
    class Careless(fc.Detector):
        name = "careless"

        def __init__(self, steps: int | None = None):
            self.steps = steps

        def fit(self, baseline):
            self.thing_ = object()

        def score(self, block):
            return fc.Scores(block.values[: self.steps, 0])

    plugins = registry(detectors=[Careless])
    with pytest.raises(fc.InputError, match=r"careless: failed .*one score for each step"):
        fc.fit(baseline[:2], config={"detectors": {"careless": {"steps": 3}}}, plugins=plugins)
    with pytest.raises(fc.InputError, match=r"careless\.thing_: is a object"):
        fc.fit(baseline[:2], plugins=plugins).save(tmp_path / "model")
    assert not (tmp_path / "model").exists()
