"""Where a detector looked, in the verdict and in the report."""

import json
import re

import numpy as np
import pytest

import fusion_core as fc
from sorties import write_recorder, write_video

HEAT = np.zeros((10, 20))
HEAT[2:4, 10:15], HEAT[3, 12], HEAT[8, 1] = 2, 3, 2


class Watcher(fc.Detector):
    """Alarmed from 20 to 26 s, most of all at 23 s, in a flight that is filmed for that long."""

    name, source, needs = "watcher", "video", fc.Needs(frames=True)
    heat = HEAT

    def score(self, block):
        (name,) = block.cameras
        filming = block.cameras[name].showing >= 0
        total = np.sin(block.time) / 100 + np.maximum(3 - abs(block.time - 23), 0) * filming
        return fc.Scores(total, [name], np.ones((len(total), 1)))

    def locate(self, block):
        return dict.fromkeys(block.cameras, self.heat)

    @fc.hookimpl
    def flightfuse_detectors(self):
        return [Watcher]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder, registry = tmp_path_factory.mktemp("regions"), fc.Registry([Watcher()])
    for seed, seconds in enumerate([15, 15, 15, 15, 30]):
        write_recorder(folder / f"f{seed}" / "log.csv", seed, seconds)
        write_video(folder / f"f{seed}" / "tail.mp4", seconds)
    *healthy, faulty = (fc.open_flight(path) for path in sorted(folder.iterdir()))
    config = {"detectors": {name: {"enabled": name == "watcher"} for name in registry.detectors}}
    model = fc.fit(healthy, config=config, plugins=registry)
    return lambda: fc.run(faulty, model)


def test_the_box_holds_the_peak_and_what_joins_it(judge, tmp_path):
    report = judge().save(tmp_path)
    events = json.loads(report.with_name("verdict.json").read_text())["events"]
    region = max(events, key=lambda event: event["score"])["channels"][0]["region"]
    assert region == {
        "left": 0.5,
        "top": 0.2,
        "right": 0.75,
        "bottom": 0.4,
        "time": pytest.approx(23, abs=0.2),
    }
    page = report.read_text()
    assert 'class="region" style="inset: 20% 25% 60% 50%"' in page
    assert {"before", "where it looked"} <= {*re.findall(r'alt="\w+, ([a-z ]+):', page)}


@pytest.mark.parametrize("heat", [None, np.ones((4, 4)), "a bug"], ids=["none", "flat", "broken"])
def test_an_event_stands_without_a_usable_map(judge, monkeypatch, heat):
    monkeypatch.setattr(Watcher, "heat", heat)
    result = judge()
    assert result.verdict == "anomalous"
    assert {suspect.region for event in result.events for suspect in event.channels} == {None}
