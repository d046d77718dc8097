import json
import subprocess
import sys

import pytest

import fusion_core as fc

MAIN = [sys.executable, "-c", "from fusion_core.cli import main; main()"]


def test_the_barcelona_hour_gives_the_counts_of_another_reader(shared_data):
    name = "asterix/230502-est-080001_BCN_60MN_08_09.ast"
    known = json.loads((shared_data / "formats/facts.json").read_text())[name]
    printed = subprocess.check_output([*MAIN, "info", shared_data / "formats" / name, "--json"])
    (radar,) = json.loads(printed)["sources"]

    def named(ending):
        return [channel for channel in radar["channels"] if channel["name"].endswith(ending)]

    levels = named("/flight_level")
    assert sum(c["samples"] for c in named("/range")) == known["cat048_records"]
    assert sum(c["samples"] for c in levels) == known["with_flight_level"]
    extremes = [min(c["min"] for c in levels), max(c["max"] for c in levels)]
    assert extremes == known["flight_level_min_max"]
    assert radar["metadata"]["addresses"] == known["aircraft_addresses"]
    assert radar["end"] == pytest.approx(known["max_tod_s"] - known["min_tod_s"])


@pytest.mark.parametrize(
    ("name", "seconds", "utc_start"),
    [
        ("gps_interference", 62.3, None),
        ("motor_failure", 44.0, "2019-05-13T14:09:15.223Z"),
        ("sample_appended_multiple", 9.8, None),
        ("sample_log_small", 6.5, "2021-04-21T06:30:58.438Z"),
    ],
)
def test_each_ulog_alone_gets_a_verdict_and_a_report(
    shared_data, tmp_path, name, seconds, utc_start
):
    # Judging every channel of every topic would take these tests over a minute.
    config = {"channels": {"exclude": ["actuator*/*", "e*/*", "vehicle*/*", "*status*/*"]}}
    report = fc.run(shared_data / "formats/ulog" / f"{name}.ulg", config=config).save(tmp_path)
    verdict = json.loads(report.with_name("verdict.json").read_text())
    assert (verdict["verdict"], verdict["utc_start"]) == ("inconclusive", utc_start)
    assert verdict["duration"] == pytest.approx(seconds, abs=0.05)
    assert "Timeline" in report.read_text() and "damaged" not in " ".join(verdict["warnings"])


def test_a_range_flight_has_its_three_sources_in_the_store(shared_data, tmp_path):
    folder = shared_data / "range/flights/range-02"
    fc.ingest(folder, tmp_path / "s.zarr")
    flight = fc.open_flight(tmp_path / "s.zarr")
    kinds = {name: source.kind for name, source in flight.sources.items()}
    assert kinds == {"recorder": "recorder", "radar": "radar", "tail_camera": "video"}
    assert flight.duration == pytest.approx(48.428)
    assert flight.sources["radar"].settings["site"]["altitude"] == 269.2
    plots = len((folder / "radar.csv").read_text().splitlines()) - 1
    assert sum(c.samples for c in flight.sources["radar"].channels if c.tag == "range") == plots
    stamps, images = flight.reader.frames(flight.sources["tail_camera"], 10, 12)
    assert len(stamps) == len(images) >= 10 and images.std() > 10
