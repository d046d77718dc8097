import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nptdms import ChannelObject, TdmsWriter

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.recorder.trees.tdms import Tdms

START = np.datetime64("2024-01-01T00:00:00", "us")
WAVEFORM = {"wf_increment": 0.25, "wf_start_time": START, "wf_start_offset": 1.0}


def tdms(*segments):
    with TdmsWriter(file := io.BytesIO()) as writer:
        for channels in segments:
            writer.write_segment([ChannelObject("Wing", *channel) for channel in channels])
    return file.getvalue()


SEGMENTS = [
    [("strain", np.arange(first, first + 10.0), WAVEFORM | {"unit_string": "V"})]
    for first in (0, 10, 20)
]
FILE = tdms(*SEGMENTS)


@pytest.fixture(scope="module")
def read(as_file):
    return lambda content: Readings(Tdms(), as_file(content))


def test_a_waveform_is_joined_across_segments_and_dated(read):
    log = read(FILE)
    assert log.times == {"Wing.4Hz": (1_704_067_201 + np.arange(30) / 4).tolist()}
    assert log.values("Wing.4Hz/strain") == list(range(30))
    assert (log.columns["Wing.4Hz/strain"].unit, log.facts.utc, log.notices) == ("V", 0, "")


def test_a_start_in_1904_means_relative_time(read):
    relative = {"wf_increment": 0.5, "wf_start_time": np.datetime64("1904-01-01", "us")}
    log = read(tdms([("x", np.arange(3.0), relative)]))
    assert (log.times, log.facts.utc) == ({"Wing.2Hz": [0, 0.5, 1]}, None)


def test_a_channel_of_time_stamps_times_its_group(read):
    stamps = START + np.array([0, 1, 5], "timedelta64[s]")
    log = read(tdms([("When", stamps), ("x", np.arange(3.0), {"wf_increment": 1.0})]))
    assert log.times == {"Wing": [1_704_067_200, 1_704_067_201, 1_704_067_205]}


@given(st.integers(0, len(FILE)))
def test_a_file_cut_at_any_byte_keeps_every_whole_sample(read, size):
    ends = [len(tdms(*SEGMENTS[:count])) for count in (1, 2, 3)]
    whole = sum(end - 8 * back <= size for end in ends for back in range(10))
    if whole < 2:
        with pytest.raises(fc.InputError):
            read(FILE[:size])
    else:
        log = read(FILE[:size])
        assert log.values("Wing.4Hz/strain") == list(range(whole))
        assert ("cut short" in log.notices) == ("end" in log.lost) == (size not in ends)


@pytest.mark.parametrize(
    ("name", "stream", "channels", "samples"),
    [
        ("big_endian", "Measured Data.1000Hz", 2, 3500),
        ("raw1", "Layer Data.50000Hz", 7, 2000),
        ("raw_timestamps", "Untitled.1000Hz", 1, 128),
    ],
)
def test_real_files_give_every_channel(shared_data, name, stream, channels, samples):
    log = Readings(Tdms(), shared_data / "formats" / "tdms" / f"{name}.tdms")
    assert (len(log.columns), len(log.times[stream]), log.notices) == (channels, samples, "")
