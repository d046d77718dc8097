"""Bytes give the same samples however they are split, in a growing file or in datagrams."""

import socket
import struct
from collections import defaultdict
from time import sleep

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from fusion_adapters.radar.asterix.live import AsterixFeed
from fusion_adapters.radar.table import RadarTable
from fusion_adapters.recorder.mavlink.adapter import TelemetryLog
from fusion_adapters.recorder.mavlink.live import MavlinkFeed
from fusion_adapters.tabular.recorder import RecorderTable
from fusion_adapters.video.container import Video
from live.watches import free_port
from radar.records import block, plot
from recorder.test_tlog import START, attitude, heartbeat, packet
from video.clips import clip

splits = st.lists(st.floats(0, 1), max_size=12).map(sorted)
quick = settings(max_examples=12)


@pytest.fixture(scope="module")
def follow(tmp_path_factory):
    path = tmp_path_factory.mktemp("growing") / "file"

    def followed(adapter, content, shares=(), head=0):
        """Each pause of the adapter adds the next piece."""
        cuts = [head + round(share * (len(content) - head)) for share in shares]
        first, *pieces = (content[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
        with path.open("wb", buffering=0) as file:
            file.write(first)
            return [*adapter.follow(path, lambda: bool(pieces) and file.write(pieces.pop(0)) >= 0)]

    followed.path = path
    return followed


def samples(readings):
    found = defaultdict(list)
    for reading in readings:
        if isinstance(reading, fc.Frames):
            found["frames"] += zip(
                reading.time, map(np.ndarray.tobytes, reading.images), strict=True
            )
        for column in getattr(reading, "columns", ()):
            pairs = zip(reading.time.round(5).tolist(), column.values.tolist(), strict=True)
            if known := [(time, value) for time, value in pairs if value == value and value != ""]:
                found[reading.stream, column.name, column.unit] += known
    return found


ROWS = [
    f'{t / 10},{t % 7}.5,"mode {t % 3}, ""é""\nnext"\r\n' for t in (*range(500, 580), *range(12))
]
TABLE = ("Rig 7\r\ntime (s),oil (psi),note\r\n" + "".join(ROWS)).encode()
PLOTS = "".join(f"{t},{412 + t % 2},{1000 + t},{t},{900 if t > 9 else ''}\n" for t in range(30))
RADAR = f"time,track,range (m),azimuth (deg),altitude (m)\n{PLOTS}".encode()


def text(time, words, chunk):
    return packet(time, 253, 83, struct.pack("<B50sHB", 3, words, 7, chunk))


LOG = heartbeat(autopilot=8, kind=6, sender=(255, 190)) + attitude(0) + heartbeat()
LOG += b"".join(attitude(t / 10, roll=t, version=1 + t % 2) for t in range(1, 40)) + b"\xfd\xfejunk"
LOG += text(4, b"x" * 50, 0) + attitude(4) + text(4.1, b"end", 1) + attitude(4.2, signed=True)


@pytest.mark.parametrize(
    ("adapter", "content"),
    [(RecorderTable, TABLE), (RadarTable, RADAR), (TelemetryLog, LOG)],
    ids=["table with a reset clock", "radar", "tlog"],
)
@quick
@given(shares=splits)
def test_a_growing_file_gives_the_samples_of_the_whole(follow, adapter, content, shares):
    followed = samples(follow(adapter(), content, shares))
    assert followed
    assert followed == samples(adapter().read(follow.path))


@pytest.mark.parametrize("muxer", ["mpegts", "matroska"])
@settings(max_examples=4)
@given(shares=splits)
def test_a_growing_video_gives_the_frames_of_the_whole(follow, muxer, shares):
    followed = samples(follow(Video(), clip(muxer), shares, head=1000))
    assert len(followed["frames"]) == 10
    assert followed == samples(Video().read(follow.path))


def test_a_row_that_is_half_written_at_the_end_is_left_out(follow):
    readings = follow(
        RecorderTable(), b"time,a,b\n" + b"".join(b"%d,1,2\n" % t for t in range(9)) + b"9,1"
    )
    assert len(samples(readings)["", "a", ""]) == 9
    assert "cut short" in readings[-1].text


@pytest.mark.parametrize(
    ("adapter", "content"), [(Video, clip()), (RecorderTable, b"PAR1\n\n")], ids=["mp4", "parquet"]
)
def test_a_format_that_cannot_grow_says_what_to_do(follow, adapter, content):
    with pytest.raises(fc.InputError, match="--replay"):
        follow(adapter(), content)


def test_a_radio_s_bursts_are_spread_out_by_the_sender_s_clock(follow):
    log = heartbeat() + b"".join(attitude(-(-t // 5) / 2, boot=t / 10) for t in range(16))
    times = [
        time - START for time, _ in samples(follow(TelemetryLog(), log))["ATTITUDE", "roll", "rad"]
    ]
    assert times == pytest.approx(np.arange(16) / 10, abs=0.002)


def listen(source, datagrams, count):
    """What it gives until it has given so many samples."""
    port, found, pauses = free_port(), [], iter(range(3000))
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:

        def pause():
            while datagrams:
                sender.sendto(datagrams.pop(0), ("127.0.0.1", port))
            sleep(0.01)
            given = sum(len(it.time) for it in found if isinstance(it, fc.Batch))
            return given < count and next(pauses, False) is not False

        for reading in source.listen(f":{port}", pause):
            found.append(reading)
    return found


def test_mavlink_over_udp_survives_cuts_noise_and_repeats():
    packets = [it[8:] for it in (heartbeat(), *(attitude(t / 1000, roll=t) for t in range(20)))]
    stream = b"".join(packets[:9]) + b"\xfe\x03noise!!!" + b"".join(packets[8:])
    found = samples(
        listen(MavlinkFeed(), [stream[at : at + 17] for at in range(0, len(stream), 17)], 21)
    )
    assert [roll for _, roll in found["ATTITUDE", "roll", "rad"]] == [*range(20)]


def test_asterix_over_udp_gives_a_stream_for_each_track():
    datagrams = [block(plot(t, 412, miles=10 + t), plot(t, 7)) for t in range(4)]
    readings = listen(AsterixFeed(), [b"not radar", *datagrams], 8)
    assert samples(readings)["412", "range", "m"] == [(t, 1852.0 * (10 + t)) for t in range(4)]
    assert any(isinstance(it, fc.SourceFacts) and it.time_of_day for it in readings)
    assert any(isinstance(it, fc.Notice) and "skipped" in it.text for it in readings)


def test_a_port_that_is_taken_is_an_error():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as holder:
        holder.bind(("127.0.0.1", 0))
        with pytest.raises(fc.InputError, match="free port"):
            [*MavlinkFeed().listen(f":{holder.getsockname()[1]}", lambda: False)]
