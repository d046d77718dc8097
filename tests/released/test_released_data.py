"""What a release wrote must open in every later one. The archives are never made again."""

import json
import shutil
from pathlib import Path

import pytest

import fusion_core as fc


@pytest.fixture(scope="module", params=sorted(Path(__file__).parent.glob("format-*.zip")))
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(request.param, folder)
    return folder


def test_a_released_store_opens_whole(released):
    flight = fc.open_flight(released / "out/sortie/sortie.zarr")
    assert {name: len(flight.channel(name)) for name in flight.channels} == {
        name: channel.samples for name, channel in flight.channels.items()
    }
    flight.check_store()
    assert len(flight.channel("recorder/data/oil")) == 240
    assert len(flight.reader.frames(flight.sources["video"], 0, 24)[1]) == 10


def test_a_released_model_reaches_the_verdict_that_it_reached_then(released):
    then = json.loads((released / "out/sortie/verdict.json").read_text())
    now = fc.run(released / "out/sortie/sortie.zarr", released / "model").to_dict()
    assert now["verdict"] == then["verdict"] == "anomalous"
    for name, detector in then["detectors"].items():
        assert now["detectors"][name] == pytest.approx(detector, abs=1e-3)


def test_released_verdicts_and_labels_can_be_evaluated(released):
    assert fc.evaluate(released / "out", released / "labels.csv").fused.caught == 1
