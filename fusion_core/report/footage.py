"""A camera's pictures by flight time: from its own files if they are at hand, else the store's."""

from __future__ import annotations

import base64
from collections.abc import Generator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..flight.flight import Flight
from ..store.contents import Source

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer
    from av.video.reformatter import VideoReformatter

Picture = tuple[float, NDArray[np.uint8]]  # flight time and RGB
Frames = Generator[tuple[float, "VideoFrame"], None, None]

# No playlists and no protocols, so that a file cannot lead FFmpeg to any other.
_ONLY_THE_FILE = {
    "protocol_whitelist": "none",
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,flv,asf,mxf",
}
# Someone else's store may name a file that no adapter saw.
_MOST_PIXELS = {"max_pixels": str(2**26)}
_FASTEST = 1 / 31  # seconds between pictures
_AGREEMENT = 0.5  # seconds between the files' length and the source's


@dataclass(frozen=True)
class _Chapter:
    path: Path
    first: float  # its own stamp
    length: float


class Footage:
    """Not for several threads at once: it keeps its place, so that playing on needs no seek."""

    def __init__(self, flight: Flight, source: Source) -> None:
        assert source.footage
        self._flight, self._source = flight, source
        self.age = max(1.0, 3 * source.footage.period)  # for which a picture stands
        self._playing: Frames | None = None
        self._recent: list[tuple[float, VideoFrame]] = []  # the last frame given, and the next

    def between(self, start: float, end: float, side: int | None) -> list[Picture]:
        """From the picture that shows at `start`, at most `side` pixels across or as stored."""
        import av

        if side and self._chapters:
            try:
                return self._decoded(start, end, side)
            except (av.FFmpegError, OSError):
                self._recent = []
        time, images = self._flight.reader.frames(self._source, start - self.age, end)
        first = max(0, int(np.searchsorted(time, start + 1e-6)) - 1)
        return [*zip(time[first:].tolist(), images[first:], strict=True)]

    @property
    def is_original(self) -> bool:
        return bool(self._chapters)

    def close(self) -> None:
        if self._playing:
            self._playing.close()

    @cached_property
    def _first(self) -> tuple[float, float]:
        """The first picture's flight time, and its width over its height."""
        source = self._source
        time, images = self._flight.reader.frames(source, -np.inf, source.start + 5)
        return (float(time[0]), images.shape[2] / images.shape[1]) if len(time) else (np.nan, 1.0)

    @cached_property
    def _chapters(self) -> list[_Chapter]:
        """None unless, end to end, they last as long as the source: else they would be off."""
        import av

        found = []
        for file in self._source.files if self._source.format == "video" else ():
            path = Path(file.path)
            if not (path.is_file() and path.stat().st_size == file.size):
                return []
            unreadable = av.FFmpegError, OSError, LookupError, StopIteration  # subtitles are too
            with suppress(*unreadable), _opened(path) as container:
                first = next(_frames(container))[0]
                found.append(_Chapter(path, first, _end(container, first) - first))
        lasts = (self._source.end - self._first[0]) / self._pace
        slack = _AGREEMENT + 1 / (self._source.metadata.get("frame_rate") or 1)
        return found if abs(sum(chapter.length for chapter in found) - lasts) <= slack else []

    @cached_property
    def _scaler(self) -> VideoReformatter:
        """Kept, because setting one up costs more than using it."""
        from av.video.reformatter import VideoReformatter

        return VideoReformatter()

    @property
    def _pace(self) -> float:
        return 1 + self._source.clock.drift_ppm * 1e-6

    def _decoded(self, start: float, end: float, side: int) -> list[Picture]:
        if not (self._playing and self._recent and 0 <= start - self._recent[0][0] <= self.age):
            self.close()
            self._playing, self._recent = self._from(start), []
        pictures: list[Picture] = []
        recent = self._recent
        while True:
            if len(recent) < 2 and (following := next(self._playing, None)):
                recent.append(following)
                continue
            if not recent or recent[0][0] > end + 1e-6:
                return pictures
            (time, frame), later = recent[0], recent[1][0] if recent[1:] else np.inf
            due = not pictures or time - pictures[-1][0] >= _FASTEST
            if later > start + 1e-6 and time >= start - self.age and due:
                pictures.append((time, self._upright(frame, side)))
            if later > end + 1e-6:
                return pictures
            del recent[0]

    def _from(self, start: float) -> Frames:
        begins = self._first[0]
        for chapter in self._chapters:
            if start < begins + chapter.length * self._pace or chapter is self._chapters[-1]:
                wanted = chapter.first + (start - begins) / self._pace
                with closing(_seek(chapter, wanted)) as frames:
                    for stamp, frame in frames:
                        yield round(begins + (stamp - chapter.first) * self._pace, 6), frame
            begins += chapter.length * self._pace

    def _upright(self, frame: VideoFrame, side: int) -> NDArray[np.uint8]:
        side, shape = min(side, max(frame.width, frame.height)), self._first[1]
        size = max(1, round(side * min(shape, 1))), max(1, round(side / max(shape, 1)))
        turns = round(frame.rotation / 90)
        width, height = size[::-1] if turns % 2 else size
        small = self._scaler.reformat(frame, width, height, "rgb24", interpolation="AREA")
        return np.rot90(np.asarray(small.to_ndarray(), np.uint8), turns)


def as_jpeg(image: NDArray[np.uint8]) -> str:
    """As a data: address."""
    import cv2

    _, jpeg = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"


def _seek(chapter: _Chapter, wanted: float) -> Frames:
    """From a frame at or before `wanted`. Without an index, a seek may land past its key frame."""
    for lead in (0.0, 2.0, 12.0, np.inf):
        with _opened(chapter.path) as container:
            if seeks := wanted - lead > chapter.first:
                container.seek(int((wanted - lead) * 1e6))
            frames = _frames(container)
            if (first := next(frames, None)) and (first[0] <= wanted + 1e-6 or not seeks):
                yield first
                yield from frames
                return


@contextmanager
def _opened(path: Path) -> Generator[InputContainer]:
    import av

    with (
        path.open("rb") as file,
        av.open(file, "r", options=_MOST_PIXELS, container_options=_ONLY_THE_FILE) as opened,
    ):
        yield opened


def _camera(container: InputContainer) -> VideoStream:
    """The stream that the video adapter reads: no cover, and not the still that phones add."""
    from av.stream import Disposition

    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    return sorted(streams, key=lambda stream: stream.frames == 1)[0]


def _end(container: InputContainer, first: float) -> float:
    """By the last packets: formats differ on whether a stated length counts from `first`."""
    container.seek(int((first + max(0, (container.duration or 0) / 1e6 - 3)) * 1e6))
    stream = _camera(container)
    ends = ((p.pts or p.dts or 0) + (p.duration or 0) for p in container.demux(stream))
    return float(max(ends) * (stream.time_base or 0))


def _frames(container: InputContainer) -> Frames:
    stream = _camera(container)
    if decoder := stream.cctx:
        decoder.thread_type, decoder.options = "AUTO", dict(_MOST_PIXELS)
    for frame in container.decode(stream):
        stamp = frame.dts if container.format.name == "avi" else frame.pts
        if stamp is not None:
            yield float(stamp * (stream.time_base or 0)), frame
