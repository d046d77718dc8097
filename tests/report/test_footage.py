"""The pictures that are shown are those that the detectors saw at that time."""

from fractions import Fraction

import av
import numpy as np
import pytest

import fusion_core as fc
from fusion_core.report.footage import Footage


def write_counting(path, codec, first=0, count=60, stamp=0):
    """Ten frames a second, each four grey levels brighter than the one before."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            codec, rate=10, options={"qmax": "2"} if codec == "mpeg4" else {}
        )
        stream.cctx.width, stream.cctx.height, stream.cctx.gop_size = 320, 160, 12
        for index in range(count):
            picture = np.full((160, 320, 3), 4 * (first + index), np.uint8)
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame.pts, frame.time_base = stamp + index, Fraction(1, 10)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def footage_of(path):
    flight = fc.open_flight(path)
    return Footage(flight, flight.sources["video"])


def assert_in_step(footage, seconds):
    for second in seconds:
        pictures = footage.between(second, second + 1, 200)
        times = np.array([time for time, _ in pictures])
        assert times[:10] == pytest.approx(second + np.arange(10) / 10)
        np.testing.assert_allclose([image.mean() for _, image in pictures], 40 * times, atol=2.5)
        assert pictures[0][1].shape == (100, 200, 3)


@pytest.mark.parametrize(
    ("name", "codec", "stamp"),
    [("a.mp4", "h264", 0), ("a.ts", "h264", 24), ("a.avi", "mpeg4", 0), ("a.mkv", "ffv1", 7)],
)
def test_playing_on_and_seeking_give_the_right_frames(tmp_path, name, codec, stamp):
    footage = footage_of(write_counting(tmp_path / name, codec, stamp=stamp))
    assert_in_step(footage, [3, 4, 5, 0, 1, 4, 2])


def test_chapters_are_played_end_to_end(tmp_path):
    write_counting(tmp_path / "GH010001.MP4", "h264", count=25)
    write_counting(tmp_path / "GH020001.MP4", "h264", first=25, count=35)
    assert_in_step(footage_of(tmp_path), [2, 3, 5, 1])


@pytest.mark.parametrize("content", [None, b"another file"])
def test_without_its_file_a_camera_shows_the_stored_frames(tmp_path, content):
    footage = footage_of(path := write_counting(tmp_path / "a.mp4", "h264"))
    path.write_bytes(content) if content else path.unlink()
    ((time, image),) = footage.between(3.1, 3.1, 200)
    assert (time, image.shape) == (3, (64, 128, 3)) and not footage.is_original


@pytest.mark.parametrize("name", ["rotated_iphone14.mov", "nonzero_start_aphill.ts"])
def test_real_video_matches_the_store(shared_data, name):
    footage = footage_of(shared_data / "formats/video" / name)
    time, stored = footage.between(0.7, 0.7, None)[0]
    stamp, decoded = footage.between(time, time, 128)[0]
    assert footage.is_original and stamp == pytest.approx(time, abs=1e-3)
    assert np.abs(decoded.astype(int) - stored).mean() < 3
