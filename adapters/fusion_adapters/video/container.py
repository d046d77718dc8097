"""Video files, decoded by PyAV, and the telemetry that rides with them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

import numpy as np

import fusion_core as fc

from . import dji
from .chapters import recordings
from .joining import Recording
from .pictures import RATE, Shrinker
from .signatures import demuxer_for, demuxer_of, is_cut
from .telemetry import Telemetry

if TYPE_CHECKING:
    from .decoding import Decoder

_FRAMES_PER_BATCH = 64


class Video(fc.Adapter):
    """Video (MP4, MOV, MKV, AVI, MPEG-TS and more), with GoPro, KLV or DJI telemetry."""

    name = "video"
    kind = "video"
    suffixes = (
        *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts"),
        *(".mpg", ".mpeg", ".flv", ".asf", ".wmv", ".mxf"),
    )

    def __init__(self, rate: float = RATE) -> None:
        self.rate = rate
        self._recording = Recording(rate)
        self._wants_subtitles: dict[str, bool] = {}  # for each video's stem

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return demuxer_for(head) is not None or dji.is_dji(head)

    @classmethod
    def group(cls, files: Sequence[Path], found: str) -> list[list[Path]]:
        return recordings(files, one_camera=found != "loose")

    def read(self, path: Path) -> Iterator[fc.Reading]:
        if not dji.is_dji_file(path):
            elapsed, notices = self._recording.place(path)
            yield from notices
            yield from self._recording.join(path, self._chapter(path, elapsed))
        elif path.stem.lower() not in self._wants_subtitles:
            yield from self._recording.place(path)[1]
            yield from self._recording.join(path, dji.read_subtitles(path))
            self._recording.latest = path
        elif self._wants_subtitles[path.stem.lower()]:
            yield from self._recording.join(path, dji.read_subtitles(path))

    def follow(self, path: Path, pause: fc.Pause) -> Iterator[fc.Reading]:
        from .growing import GrowingFile, check_streamable

        check_streamable(path, demuxer := demuxer_of(path))
        with GrowingFile(path, pause) as file:
            yield from read_video(cast(BinaryIO, file), demuxer, path, self.rate)

    def _chapter(self, path: Path, elapsed: float) -> Iterator[fc.Reading]:
        has_subtitles = False
        try:
            with path.open("rb") as file:
                for reading in read_video(file, demuxer_of(path), path, self.rate, elapsed):
                    has_subtitles |= isinstance(reading, fc.Batch) and reading.stream == dji.STREAM
                    yield reading
            self._recording.latest = path
        except fc.InputError as error:
            if self._recording.latest is None:
                raise
            # A crash leaves the last chapter unfinished, and the others still matter.
            yield fc.Notice(f"this chapter is lost: {error.cause}", "records")
        self._wants_subtitles[path.stem.lower()] = not has_subtitles


def read_video(
    file: BinaryIO, demuxer: str, where: Path, rate: float = RATE, elapsed: float = 0.0
) -> Iterator[fc.Reading]:
    """One video, growing unless it can seek: its frames, then its telemetry, notices and facts.

    `demuxer` is FFmpeg's name for the container, and errors name `where`. Ticks are counted from
    `elapsed` seconds before the first frame.
    """
    from .decoding import Decoder
    from .opening import MOST_PIXELS, camera_stream, creation_time, open_container

    if not 0 < rate < math.inf:
        raise fc.InputError(where, f"rate must be above 0 frames a second, not {rate}.")
    with open_container(file, demuxer, where) as container:
        stream, telemetry = camera_stream(container, where), Telemetry()
        is_growing = not file.seekable()
        decoder = Decoder(container, stream, telemetry, rate, elapsed, is_growing)
        frames = iter(decoder)
        try:
            began, first = next(frames)
        except StopIteration:
            raise fc.InputError(
                where,
                "none of its video frames can be decoded. They are damaged, or larger than the "
                f"limit of {MOST_PIXELS // 10**6} megapixels.",
            ) from None
        shrink = Shrinker(first, stream.sample_aspect_ratio)
        pictures = ((time, shrink(frame)) for time, frame in chain([(began, first)], frames))

        def gather(count: int) -> fc.Frames | None:
            if not (batch := list(islice(pictures, count))):
                return None
            times, images = zip(*batch, strict=True)
            return fc.Frames(np.array(times), np.array(images), progress=decoder.progress)

        if is_growing:
            yield from iter(partial(gather, 1), None)
        else:
            yield from _one_ahead(partial(gather, _FRAMES_PER_BATCH))

        yield from telemetry.readings(decoder.resets)
        yield from _notices(decoder, cut=not is_growing and is_cut(file, demuxer))
        count, span = decoder.frame_count, decoder.ended - began
        metadata = {
            "codec": stream.cctx.codec.canonical_name,
            "width": first.width,
            "height": first.height,
            "rotation": first.rotation,
            "frame_count": count,
            "frame_rate": round((count - 1) / span, 3) if span else None,
            **telemetry.identity,
        }
        if (utc := telemetry.utc) is not None:
            metadata["utc_from"] = "telemetry"
        elif created := creation_time(container, stream):
            utc, metadata["utc_from"] = created - began, "camera"
        yield fc.SourceFacts(began=began, ended=decoder.ended, utc=utc, metadata=metadata)


def _one_ahead(gather: Callable[[], fc.Frames | None]) -> Iterator[fc.Frames]:
    """So that decoding goes on while the batch before is measured and stored."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(gather)
        while frames := coming.result():
            coming = pool.submit(gather)
            yield frames


def _notices(decoder: Decoder, *, cut: bool) -> Iterator[fc.Notice]:
    if cut or decoder.failure:
        cause = "is cut short" if cut else f"cannot be read to its end ({decoder.failure})"
        loss = f"whatever followed the frame at {decoder.ended:.2f} s is lost"
        yield fc.Notice(f"the file {cause}: {loss}.", "end")
    if count := decoder.damaged:
        loss = "pictures there may be missing or smeared"
        yield fc.Notice(f"{count:,} frame(s) are damaged: {loss}.", "records")
    if count := len(decoder.gaps):
        start, end = max(decoder.gaps, key=lambda gap: gap[1] - gap[0])
        yield fc.Notice(f"the video has {count:,} gap(s), the longest {start:.2f} to {end:.2f} s.")
    if count := len(decoder.resets):
        yield fc.Notice(f"the video's clock restarts {count:,} time(s); time was kept running on.")
