from collections import Counter
from datetime import UTC, datetime
from functools import cache

import numpy as np
import pytest

import fusion_core as fc
from fusion_adapters.instrumentation.chapter10.adapter import Chapter10
from fusion_adapters.instrumentation.chapter10.packets import scan
from instrumentation.decoded import Decoded

YEARS = {"discrete": 2018, "ethernet": 2018, "pcm": 2009, "sample": None}


@pytest.fixture(scope="module")
def opened(real):
    @cache
    def read(name):
        path, facts = real(f"chapter10/{name}.c10")
        decoded = Decoded(Chapter10(), path)
        first = decoded.time("time/time_of_day")[0]

        def counts(channel):
            """A channel's times, as the relative time counter had them."""
            ticks = np.round((decoded.time(channel) - first) * 1e7).astype(int)
            return (ticks + facts["first_time_packet"]["rtc"]).tolist()

        return path, facts, decoded, counts

    return read


@pytest.mark.parametrize(("name", "year"), YEARS.items())
def test_packets_and_time_agree_with_other_readers(opened, name, year):
    path, facts, read, _ = opened(name)
    with path.open("rb") as file:
        assert Counter(map(hex, scan(file).headers["type"].tolist())) == facts["packets_by_type"]
    cut = facts["trailing_partial_bytes"]
    assert (f"its last {cut:,} bytes" in read.notices) == bool(cut)
    assert "checksum" not in read.notices
    start = datetime.fromtimestamp((read.facts.utc or 0) + read["time/time_of_day"][0], UTC)
    assert start.strftime("%H:%M:%S.%f") == facts["first_time_packet"]["time"]
    if year:
        assert (start.year, start.timetuple().tm_yday) == (
            year,
            facts["first_time_packet"]["day_of_year"],
        )
    else:
        assert read.facts.time_of_day and read.facts.utc is None


@pytest.mark.parametrize(("name", "channel"), [("pcm", "1553_87"), ("sample", "1553_2")])
def test_1553_commands_agree_with_other_readers(opened, name, channel):
    _, facts, read, counts = opened(name)
    commands, ticks = read[f"{channel}/command"], counts(f"{channel}/command")
    found = [len(commands), commands[0], commands[-1], ticks[0], ticks[-1]]
    assert found == [
        facts["channel"][k] for k in ("count", "first", "last", "first_rtc", "last_rtc")
    ]


def test_the_pcm_frame_length_comes_from_the_setup_record(opened):
    _, facts, read, counts = opened("pcm")
    words, ticks, expected = read["pcm_55/word_2"], counts("pcm_55/word_2"), facts["pcm"]
    assert len(words) == expected["minor_frames"]
    assert (ticks[0], ticks[-1]) == (expected["first_rtc"], expected["last_rtc"])
    assert words[0] == expected["second_word_after_sync_first"]
    assert words[-1] == expected["second_word_after_sync_last"]


def test_one_signal_recorded_in_three_modes_agrees_with_itself(opened):
    _, _, read, _ = opened("pcm")
    assert read["pcm_55/word_9"] == read["pcm_56/word_9"]
    packed = dict(zip(read["pcm_55/word_2"], read.time("pcm_55/word_2"), strict=True))
    expected = [packed[count] for count in read["pcm_52/word_2"]]
    assert len(expected) == 511
    assert read.time("pcm_52/word_2") == pytest.approx(expected, abs=5e-6)


def test_the_recorded_irig_b_carrier_is_at_1_khz(opened):
    _, _, read, _ = opened("pcm")
    signal, time = read["analog_61/IRIG"], read.time("analog_61/IRIG")
    peak = np.fft.rfftfreq(len(signal), time[1] - time[0])[abs(np.fft.rfft(signal)).argmax()]
    assert peak == pytest.approx(1000, abs=10)


def test_embedded_video_lies_within_the_recording(opened):
    _, _, read, _ = opened("sample")
    frames = [r for r in read.readings if isinstance(r, fc.Frames)]
    assert len({it.part for it in frames}) == 4  # the others end before a key frame
    assert all(abs(it.time[0] - read.time("1553_2/command")[0]) < 0.3 for it in frames)


@pytest.mark.parametrize("name", ["pcm", "sample"])
def test_every_bus_word_agrees_with_pychapter10(opened, name):
    chapter10 = pytest.importorskip("chapter10")
    path, _, read, _ = opened(name)
    theirs, ours = Counter(), Counter()
    with path.open("rb") as file:
        for packet in chapter10.C10(file):
            for message in packet if packet.data_type == 0x38 else ():
                word = int.from_bytes(message.data, "little")
                theirs[f"429_{packet.channel_id}", word] += 1
            for message in packet if packet.data_type == 0x19 else ():
                word = int.from_bytes(message.data[:2], "little")
                theirs[f"1553_{packet.channel_id}", word] += 1
    for channel in read.columns:
        if channel.endswith(("/word", "/command")):
            source = channel.replace(".", "/").partition("/")[0]
            ours.update((source, word) for word in read[channel])
    assert ours == theirs
