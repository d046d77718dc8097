"""Whatever a file holds, it gives data or a clear error, and leads the decoder nowhere else."""

import io
import os
import socket
import struct
import subprocess
import sys
import zlib
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.video.container import Video, read_video
from fusion_adapters.video.gopro import gopro_batches, gopro_utc_offsets
from fusion_adapters.video.gpmf import Gpmf
from fusion_adapters.video.klv import Klv
from video.clips import CONTAINERS, clip, entry, gpmf, gps5, local_set, subtitles, with_track

TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", "25"))
SHORT = {"stamps": tuple(range(0, 1200, 40)), "size": (64, 48)}
GOPRO = gpmf((entry("STMP", "J", [5]), entry("GYRO", "s", *[[1, 2, 3]] * 9)), gps5(0))
KLV = local_set((2, (16 * 10**14).to_bytes(8)), (5, b"\x71\xc2"), (10, b"Cessna"), (200, b"x"))
DJI = subtitles(*["2017.08.05 14:11:51\nGPS(8.25,47.25,16) BAROMETER:1.9 F.PRY (1, 2, 3)"] * 3)

# Each edit replaces some bytes, at a share of the way through, with others.
JUNK = st.binary(max_size=8) | st.sampled_from([bytes(4), b"\xff" * 4, b"\x7f\xff\xff\xff"])
EDITS = st.lists(
    st.tuples(st.integers(0, 9999), st.sampled_from([None] * 6 + [0, 10**9]), JUNK), max_size=6
)


def edited(data, edits):
    for place, lost, junk in edits:
        at = len(data) * place // 10_000
        data = data[:at] + junk + data[at + (len(junk) if lost is None else lost) :]
    return data


def check_batches(batches):
    for batch in batches:
        assert np.isfinite(batch.time).all()
        assert {len(column.values) for column in batch.columns} == {len(batch.time)}


@pytest.mark.parametrize(("muxer", "codec"), [*CONTAINERS, ("gopro", ""), ("klv", "")])
@settings(max_examples=TRIALS)
@given(edits=EDITS)
def test_any_damage_to_a_video_gives_ordered_frames_or_an_input_error(as_file, muxer, codec, edits):
    if muxer == "gopro":
        data = with_track(clip(**SHORT), [GOPRO] * 2)
    else:
        data = clip(muxer, codec, **SHORT) if codec else clip("mpegts", klv=((0, KLV),), **SHORT)
    with suppress(fc.InputError):
        video = Readings(Video(), as_file(edited(data, edits)))
        assert (np.diff(video.frame_times) > 0).all()
        check_batches(video.batches)


@settings(max_examples=4 * TRIALS)
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_any_bytes_are_gopro_samples_or_counted_as_damage(payloads):
    track = Gpmf()
    for second, edits in enumerate(payloads):
        track.take(second, 1.0, edited(GOPRO, edits))
    check_batches(gopro_batches(track))
    assert np.isfinite(gopro_utc_offsets(track)).all()


@settings(max_examples=4 * TRIALS)
@given(EDITS, st.lists(st.tuples(st.integers(2, 300), st.binary(max_size=9)), max_size=5))
def test_a_whole_klv_set_is_read_after_any_bytes(edits, items):
    klv = Klv()
    for second, payload in enumerate([edited(KLV * 2, edits), local_set(*items), KLV]):
        klv.take(second, payload)
    (batch,) = klv.rows.batches("klv")
    check_batches([batch])
    assert batch.time[-1] == 2


@settings(max_examples=4 * TRIALS)
@given(EDITS)
def test_any_bytes_are_dji_subtitles_or_an_input_error(as_file, edits):
    with suppress(fc.InputError):
        readings = Video().read(as_file(edited(DJI.encode(), edits)))
        check_batches(reading for reading in readings if isinstance(reading, fc.Batch))


@pytest.fixture(params=["file", "url"])
def elsewhere(request, tmp_path):
    """The address of another video, or of a local server that must never be called."""
    (tmp_path / "other.mp4").write_bytes(clip())
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/other.mp4"
        yield url if request.param == "url" else str(tmp_path / "other.mp4")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("demuxer", "text"),
    [
        ("concat", "ffconcat version 1.0\nfile {}\n"),
        ("hls", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, elsewhere, demuxer, text):
    text = text.format(elsewhere.removeprefix(f"{tmp_path}/")).encode()
    for start in (b"", b"\0\0\0\x08free", b"RIFF\0\0\0\0AVI "):
        (path := tmp_path / "list.mp4").write_bytes(start + text)
        with pytest.raises(fc.InputError):
            fc.open_flight(path)
    with path.open("w+b") as file, pytest.raises(fc.InputError, match="cannot be opened"):
        file.write(text)
        next(read_video(file, demuxer, path))


def referring(movie, address):
    """The MOV without its pictures, which a QuickTime alias says are at the address."""
    name = address.encode()
    alias = bytes(10) + bytes(28 + 12) + b"\x09other.mp4".ljust(64, b"\0") + bytes(16)
    alias += struct.pack(">hh", 1, 1) + bytes(16)
    alias += struct.pack(">hh", 2, len(name)) + name + bytes(len(name) % 2) + b"\xff\xff\0\0"
    alias = struct.pack(">I4sI", 12 + len(alias), b"alis", 0) + alias
    movie = bytearray(movie)
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = movie.rindex(box) - 4
        movie[at : at + 4] = (int.from_bytes(movie[at : at + 4]) + len(alias) - 12).to_bytes(4)
    movie[at + 16 : at + 28] = alias
    start, end = movie.index(b"mdat") + 4, movie.rindex(b"moov") - 4
    movie[start:end] = bytes(end - start)
    return bytes(movie)


def test_a_movies_reference_to_other_data_is_not_followed(tmp_path, elsewhere):
    (path := tmp_path / "reference.mov").write_bytes(referring(clip(), elsewhere))
    if not elsewhere.startswith("http"):  # to show that the reference is a sound one
        with av.open(str(path), container_options={"enable_drefs": "1"}) as followed:
            assert next(followed.decode()).width == 256
    with pytest.raises(fc.InputError, match="none of its video frames"):
        fc.open_flight(path)


@pytest.mark.parametrize("name", ["take:1.mp4", "concat:take0.mp4", "take%d.mp4", "take*.mp4"])
def test_a_name_that_looks_like_a_protocol_or_a_pattern_is_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path("take0.mp4").write_bytes(clip(**SHORT))
    Path(name).write_bytes(clip())
    assert Readings(Video(), Path(name)).images.shape == (10, 64, 128, 3)


def png(side):
    """It says that it is `side` pixels each way, and holds a few."""
    header = struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(bytes(999)), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


def movie_of(picture, declared):
    with av.open(file := io.BytesIO(), "w", "mov") as container:
        stream = container.add_mux_stream("png", rate=5, width=declared, height=declared)
        packet = av.Packet(picture)
        packet.stream, packet.pts, packet.dts = stream, 0, 0
        container.mux(packet)
    return file.getvalue()


CAPPED = """
import resource, sys
from pathlib import Path
import av, PIL.Image, fusion_core as fc
from fusion_adapters.video.container import Video
from fusion_adapters.video.stills import Stills
resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
for path in map(Path, sys.argv[1:]):
    try:
        list((Stills(rate=1) if path.suffix == ".png" else Video()).read(path))
    except fc.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")
def test_frames_beyond_the_limit_are_refused_under_a_memory_cap(tmp_path):
    files = {
        "said.mov": movie_of(png(9000), 9000),
        "unsaid.mov": movie_of(png(15_000), 64),
        "large.png": png(13_000),
        "vast.png": png(10**6),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    command, threads = [sys.executable, "-c", CAPPED, *files], {"OPENBLAS_NUM_THREADS": "1"}
    errors = subprocess.check_output(command, cwd=tmp_path, env=os.environ | threads, text=True)
    assert (errors.count("67 megapixels"), errors.count("160 megapixels")) == (2, 2), errors
