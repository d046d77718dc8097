"""Decodes a video stream as far as is needed to keep one frame a tick."""

import math
from collections.abc import Iterator
from typing import cast

import av
from av.container import InputContainer

from .opening import LIMIT, MOST_PIXELS
from .pictures import RESET, tick
from .telemetry import Telemetry
from .thinning import Packet, Thinner

Stamped = tuple[float, av.VideoFrame]

_GAP = 10  # frames
# A skipped frame holds up a thread too, so FFmpeg's one for each core would leave cores idle.
_THREADS = 16
_PIXELS_IN_HAND = 2**27  # of all the threads


class Decoder:
    """Iterates over the first frame at or after each tick, and counts what went wrong."""

    def __init__(
        self,
        container: InputContainer,
        stream: av.VideoStream,
        telemetry: Telemetry,
        rate: float,
        elapsed: float,
        is_growing: bool = False,
    ) -> None:
        self._container, self._stream, self._telemetry = container, stream, telemetry
        self._rate, self._elapsed = rate, elapsed
        self._time_base = float(stream.time_base or 0)
        self._frame_step = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        # AVI stores no presentation stamps: its frames are shown in turn.
        self._has_stamps = container.format.name != "avi"
        self._is_growing = is_growing  # so no frame may wait for a later one
        self._may_skip = self._has_stamps and not is_growing
        self._thinner = Thinner(stream, self._tick_to_thin)
        self._skipped = self._thinner.spared  # less those that are decoded after all
        self._decoded = 0
        self._latest = -math.inf
        self.began: float | None = None
        self.progress = 0.0
        self.damaged = 0
        self.resets: list[float] = []  # what each restart of the clock added to the stamps
        self.gaps: list[tuple[float, float]] = []
        self.failure = ""  # why reading stopped before the end of the file

    @property
    def frame_count(self) -> int:
        return self._decoded + len(self._skipped)

    @property
    def ended(self) -> float:
        return self._latest if self.resets else max([self._latest, *self._skipped])

    def __iter__(self) -> Iterator[Stamped]:
        kept = -1
        for time, frame in self._in_time_order(self._stamped(self._frames())):
            if self.began is None:
                self.began = time
            elif time - self._latest > max(_GAP * self._frame_step, 2 / self._rate, 1.0):
                start = self._thinner.latest_in_tick.get(kept, self._latest)
                self.gaps.append((self._latest if self.resets else start, time))
            self._latest = time
            if self._tick(time) > kept:
                kept = self._tick(time)
                yield time, frame

    def _tick(self, time: float) -> int:
        return tick(time - (self.began or 0.0) + self._elapsed, self._rate)

    def _tick_to_thin(self, time: float) -> int | None:
        return self._tick(time) if self._may_skip and self.began is not None else None

    def _frames(self) -> Iterator[av.VideoFrame]:
        context = self._stream.cctx
        context.options = dict(LIMIT)
        context.thread_type = "SLICE" if self._is_growing else "AUTO"
        if is_deep := self._may_skip and context.name in ("h264", "hevc"):
            pixels = context.width * context.height
            context.thread_count = min(_THREADS, _PIXELS_IN_HAND // (pixels or MOST_PIXELS))
        key = None
        for packet, spare in self._thinner.thinned(self._packets()):
            key = key or (packet if packet.is_keyframe and not packet.is_corrupt else None)
            # The decoder still decodes a spare frame if others are predicted from it.
            context.skip_frame = "NONREF" if spare else "DEFAULT"
            yield from self._decode(packet)
        if is_deep and key:
            # Draining ends at the first damaged frame, so the last ones are pushed out instead.
            context.skip_frame = "ALL"
            for _ in range(context.thread_count):
                yield from self._decode(key)
        yield from self._decode(None)

    def _packets(self) -> Iterator[Packet]:
        size = 1 if self._is_growing else self._container.size or 1
        streams = self._container.streams
        now = (self._stream.start_time or 0) * self._time_base
        try:
            for packet in self._container.demux([self._stream, *streams.data, *streams.subtitles]):
                self.progress = min(1.0, max(self.progress, (packet.pos or 0) / size))
                if not packet.size:  # it would tell the decoder that the stream has ended
                    continue
                if packet.stream_index == self._stream.index:
                    now = now if packet.pts is None else packet.pts * self._time_base
                    yield cast(Packet, packet)
                else:
                    self._telemetry.take(packet, now)
        except (av.FFmpegError, OSError) as error:
            self.failure = str(error.strerror)

    def _decode(self, packet: "Packet | None") -> list[av.VideoFrame]:
        try:
            frames = self._stream.cctx.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            return []
        self.damaged += sum(frame.is_corrupt for frame in frames) or bool(
            packet and packet.is_corrupt
        )
        return frames

    def _stamped(self, frames: Iterator[av.VideoFrame]) -> Iterator[Stamped]:
        time = -self._frame_step
        for frame in frames:
            stamp = frame.pts if self._has_stamps else frame.dts
            time = time + self._frame_step if stamp is None else stamp * self._time_base
            self._decoded += 1
            self._skipped.discard(time)
            if frame.interlaced_frame:  # a packet may then be half a frame
                self._may_skip = False
            yield time, frame

    def _in_time_order(self, frames: Iterator[Stamped]) -> Iterator[Stamped]:
        """Drops a frame whose stamp is out of line, and runs on through a restarted clock."""
        last = -math.inf
        shift = 0.0
        held = next(frames, None)
        while held:
            time, frame = held
            if self._is_growing and 0 < time - last <= RESET:
                last = time
                yield time + shift, frame
                held = next(frames, None)
                continue
            held = next(frames, None)
            following = held[0] if held else math.inf
            if time < following < last - RESET:
                self.resets.append(last + self._frame_step - time)
                shift += self.resets[-1]
                self._may_skip = False
            elif time <= last or last < following < time - RESET:
                self.damaged += 1
                continue
            last = time
            yield time + shift, frame
