import io
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import fusion_core as fc
from adapters.readings import Readings
from fusion_adapters.video.container import Video, read_video
from fusion_adapters.video.pictures import tick
from fusion_adapters.video.thinning import Thinner
from video.clips import CONTAINERS, TWO_SECONDS, clip


def _is_between_flv_tags(data, size):
    """Nothing in the file shows such a cut."""
    at = 13
    while at < size:
        at += 15 + int.from_bytes(data[at + 1 : at + 4])
    return data.startswith(b"FLV") and at == size


def frame_numbers(video):
    grey = video.images[:, 40:, 40:].mean(axis=(1, 2, 3))
    return np.rint((grey + 1) / 4).tolist()  # conversion to RGB rounds down


@pytest.fixture(scope="module")
def read(as_file):
    return lambda *pieces, **options: Readings(Video(**options), as_file(b"".join(pieces)))


@pytest.mark.parametrize(("muxer", "codec"), CONTAINERS)
def test_every_container_gives_the_frame_at_each_tick(read, muxer, codec):
    assert Video.recognises(Path("clip"), clip(muxer, codec))
    video = read(clip(muxer, codec))
    assert video.frame_times - video.facts.began == pytest.approx(np.arange(10) / 5)
    assert frame_numbers(video) == list(range(0, 50, 5))
    assert video.facts.ended - video.facts.began == pytest.approx(1.96)
    assert (video.facts.metadata["frame_count"], video.facts.metadata["frame_rate"]) == (50, 25)
    assert not video.notices


def test_frames_keep_their_own_stamps_when_the_start_is_late_and_the_rate_varies(read):
    video = read(clip("matroska", stamps=(2400, 2440, 2560, 2640, 2680, 3120, 3160, 3200)))
    assert video.frame_times == pytest.approx([2.4, 2.64, 3.12, 3.2])


@pytest.mark.parametrize(("rate", "count"), [(1, 2), (10, 20), (100, 50)])
def test_the_rate_is_an_option(read, rate, count):
    assert len(read(clip(), rate=rate).images) == count


def test_a_rate_of_zero_is_refused(read):
    with pytest.raises(fc.InputError, match="rate"):
        read(clip(), rate=0)


@pytest.mark.parametrize(
    ("display", "shape", "red_corner"),
    [
        ((0, False), (64, 128), (0, 0)),
        ((90, False), (128, 64), (-1, 0)),
        ((-90, False), (128, 64), (0, -1)),
        ((180, False), (64, 128), (-1, -1)),
        ((0, True), (64, 128), (0, -1)),
    ],
)
def test_pictures_are_small_and_upright(read, display, shape, red_corner):
    image = read(clip(display=display)).images[0]
    assert (image.shape, image.dtype) == ((*shape, 3), np.uint8)
    assert image[red_corner] == pytest.approx([255, 0, 0], abs=10)


def test_joined_recordings_keep_the_first_size_and_time_runs_on(read):
    video = read(clip("mpegts"), clip("mpegts", size=(160, 160)))
    assert video.images.shape == (20, 64, 128, 3)
    assert np.diff(video.frame_times) == pytest.approx(0.2, abs=0.041)
    assert "restarts 1 time" in video.notices


def test_a_gap_stays_a_gap_and_is_reported(read):
    video = read(clip("matroska", stamps=(*TWO_SECONDS, 9000, 9040)))
    assert video.frame_times[-2:] == pytest.approx([1.8, 9.0])
    assert "1.96 to 9.00 s" in video.notices


def test_a_long_video_comes_in_batches_that_show_progress(read):
    video = read(clip(stamps=tuple(range(0, 4000, 40)), size=(64, 48)), rate=25)
    first, second = video.frames
    assert 0 < first.progress < second.progress <= 1


@pytest.mark.parametrize(
    ("created", "utc"),
    [("2020-09-13T12:26:40Z", 1_600_000_000), ("1970-01-01T00:00:09Z", None), (None, None)],
)
def test_a_plausible_creation_time_is_the_first_frames_utc(read, created, utc):
    facts = read(clip(created=created)).facts
    assert (facts.utc, facts.metadata.get("utc_from")) == (utc, utc and "camera")


def test_a_tag_that_is_not_utf_8_is_no_obstacle(read):
    tagged = clip(created="2020-09-13T12:26:40Z").replace(b"VideoHandler", b"Vid\xe9oHandler")
    assert b"Vid\xe9o" in tagged and read(tagged).facts.utc == 1_600_000_000


@pytest.mark.parametrize("muxer", ["matroska", "mpegts", "avi", "flv"])
@given(share=st.floats(0.9, 0.999))
def test_a_cut_video_keeps_its_early_frames_and_says_so(read, muxer, share):
    size = int(len(clip(muxer)) * share) | 1  # odd, so never between two MPEG-TS packets
    assume(not _is_between_flv_tags(clip(muxer), size))
    video = read(clip(muxer)[:size])
    assert frame_numbers(video)[:5] == [0, 5, 10, 15, 20]
    assert "cut short" in video.notices


def test_a_cut_is_a_loss_that_the_verdict_can_weigh(as_file):
    readings = Video().read(as_file(clip("mpegts")[:-101]))
    assert "end" in [reading.lost for reading in readings if isinstance(reading, fc.Notice)]


def test_an_mp4_cut_before_its_index_says_what_it_lacks(read):
    with pytest.raises(fc.InputError, match="lacks its index"):
        read(clip()[: clip().index(b"moov") - 100])


def test_frames_after_damage_are_kept_and_the_damage_is_reported(read):
    with av.open(io.BytesIO(clip())) as container:
        at = [packet.pos for packet in container.demux()][13]
    video = read(clip()[:at], b"\xff" * 8, clip()[at + 8 :])
    assert frame_numbers(video)[-5:] == [25, 30, 35, 40, 45]
    assert "damaged" in video.notices


def test_damage_just_before_the_end_loses_no_later_frame(read):
    data = clip(settings="keyint=1")
    with av.open(io.BytesIO(data)) as container:
        at = [packet.pos for packet in container.demux()][40]
    video = read(data[:at], b"\xff" * 8, data[at + 8 :])
    assert frame_numbers(video)[-1] == 45 and "1 frame(s) are damaged" in video.notices


def test_a_file_with_only_sound_is_refused(read):
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as container:
        stream = container.add_stream("pcm_s16le", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), "s16", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence))
    with pytest.raises(fc.InputError, match="no video stream"):
        read(file.getvalue())


def test_a_video_can_be_read_from_memory():
    frames, facts = read_video(io.BytesIO(clip("mpegts")), "mpegts", Path("recording.c10"))
    assert frames.time - facts.began == pytest.approx(np.arange(10) / 5)


@pytest.mark.parametrize("muxer", ["mp4", "mpegts"])
@pytest.mark.parametrize(
    ("codec", "settings"),
    [
        ("libx264", "keyint=12"),
        ("libx264", "keyint=12:open-gop=1:b-adapt=0"),
        ("libx264", "keyint=12:intra-refresh=1"),
        ("libx265", "keyint=12:log-level=none"),
        ("libx265", "keyint=12:open-gop=0:log-level=none"),
    ],
)
def test_frames_are_the_same_whatever_is_left_undecoded(read, muxer, codec, settings):
    data = clip(muxer, codec, tuple(range(0, 4000, 40)), (64, 48), settings=settings)
    some, every = read(data), read(data, rate=25)
    assert np.array_equal(some.images, every.images[::5])
    assert some.facts == every.facts and not some.notices


def test_frames_after_the_last_wanted_one_of_a_group_are_not_decoded():
    with av.open(io.BytesIO(clip(settings="keyint=10:bframes=0:scenecut=0"))) as container:
        thinner = Thinner(container.streams.video[0], lambda time: tick(time, 5))
        packets = thinner.thinned(islice(container.demux(), 50))
        needed = [packet.pts * packet.time_base * 25 for packet, _ in packets]
    assert needed[:12] == [*range(6), *range(10, 16)]


@pytest.mark.parametrize(
    "name",
    [
        "IR_AIRPLANE_001.mp4",
        "V_AIRPLANE_001.mp4",
        "nonzero_start_aphill.ts",
        "rotated_iphone14.mov",
        "vfr_rotated_pixel.mp4",
    ],
)
def test_real_videos_give_what_another_reader_found(shared_data, facts, name):
    known = facts[f"video/{name}"]
    video = Readings(Video(), shared_data / "formats" / "video" / name)
    metadata = video.facts.metadata
    assert video.frame_times[0] == pytest.approx(known["first_frame_s"], abs=1e-4)
    # The last packet may be a frame's second field, or be hidden by an edit list.
    assert video.facts.ended == pytest.approx(known["last_pts_s"], abs=0.034)
    assert [metadata["width"], metadata["height"]] == known["size"]
    assert (metadata["codec"], metadata["rotation"]) == (known["codec"], known["rotation_deg"])
    assert video.images.shape[1 if known["rotation_deg"] else 2] == 128
    assert not video.notices


@pytest.mark.parametrize("name", ["gopro/karma.mp4", "range/flights/range-18/tail_camera.mp4"])
def test_skipping_frames_changes_none_that_are_kept(shared_data, name):
    some, every = (Readings(Video(rate), shared_data / name) for rate in (5, 1000))
    ticks = every.facts.began + np.arange(len(some.images)) / 5
    wanted = np.searchsorted(every.frame_times, ticks - 1e-7)
    assert np.array_equal(some.frame_times, every.frame_times[wanted])
    assert np.array_equal(some.images, every.images[wanted])
    assert some.facts == every.facts
