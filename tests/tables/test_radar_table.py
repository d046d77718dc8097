import polars as pl
import pytest

import fusion_core as fc
from fusion_adapters.radar.table import RadarTable


def recognised(path):
    return RadarTable.recognises(path, path.read_bytes())


def test_each_track_is_a_stream_named_as_typed(read):
    text = "time,Track,range (m),az (deg),snr (dB)\n0,007,1,2,3\n0,412.0,4,5,6\n1,007,7,8,9\n"
    plots = read(text + "2,,1,1,1\n", RadarTable)
    assert {it.stream: it.time.tolist() for it in plots.batches} == {
        "007": [0, 1],
        "412": [0],
        "untracked": [2],
    }
    assert [(it.name, it.tag, it.unit, *it.values) for it in plots.batches[1].columns] == [
        ("range", "range", "m", 4),
        ("azimuth", "azimuth", "deg", 5),
        ("snr", None, "dB", 6),
    ]


def test_coordinates_become_metres_and_degrees(read):
    plots = read("t,Slant Range (NM),azimuth [mil],el_rad\n0,2,1600,0.5\n", RadarTable)
    assert plots.batches[0].stream == ""
    values = [plots[name][0] for name in ("range", "azimuth", "elevation")]
    assert values == pytest.approx([3704, 90, 28.64789])
    assert not plots.notices


def test_assumed_units_are_reported(read):
    plots = read("t,range,bearing\n0,2,3\n", RadarTable)
    assert "'range' states no unit; it was read as m" in plots.notices


def test_a_unit_that_cannot_be_converted_is_refused(read):
    with pytest.raises(fc.InputError, match="'range' is in 'gates'"):
        read("t,range (gates),azimuth\n0,2,3\n", RadarTable)


def test_plots_sorted_by_track_are_not_a_clock_reset(read):
    rows = [f"{time},{track},1,2\n" for track in (1, 2) for time in range(100)]
    plots = read("t,track,range,azimuth\n" + "".join(rows), RadarTable)
    assert [batch.time.tolist() for batch in plots.batches] == [list(range(100))] * 2


def test_seconds_of_the_day_run_on_past_midnight(read):
    plots = read("time (s),range,azimuth\n86398,1,2\n2,1,2\n", RadarTable)
    assert plots.time == [86398, 86402]


def test_parquet_plots_are_recognised_and_read(read, save):
    path = save(pl.DataFrame({"t": [0], "track_id": [412], "range_km": [2], "az": [3]}))
    assert recognised(path)
    plots = read(path, RadarTable)
    assert (plots.batches[0].stream, plots["range"]) == ("412", [2000])


def test_a_wide_recorder_table_with_a_range_and_a_bearing_is_not_claimed(save):
    def table(others):
        names = ["t", "range", "bearing", *(f"c{i}" for i in range(others))]
        return save(",".join(names) + "\n" + ",".join("1" * len(names)) + "\n")

    assert recognised(table(3))
    assert not recognised(table(30))
