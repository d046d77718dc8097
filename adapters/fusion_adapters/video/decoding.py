"""Decodes a video stream as far as is needed to keep one frame a tick."""

import math
from collections.abc import Iterator
from typing import cast

import av
from av.container import InputContainer

from .pictures import tick
from .telemetry import Telemetry

Stamped = tuple[float, av.VideoFrame]

_RESET = 1.0  # s; a stamp further back than this is a restarted clock, not a misplaced frame
_GAP = 10  # frames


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
        self._earliest_in_tick: dict[int, float] = {}
        self._skipped: set[float] = set()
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
                self.gaps.append((self._latest, time))
            self._latest = time
            if self._tick(time) > kept:
                kept = self._tick(time)
                yield time, frame

    def _tick(self, time: float) -> int:
        return tick(time - (self.began or 0.0) + self._elapsed, self._rate)

    def _frames(self) -> Iterator[av.VideoFrame]:
        context = self._stream.codec_context
        self._stream.thread_type = "SLICE" if self._is_growing else "AUTO"
        for packet in self._packets():
            spare = self._is_spare(packet)
            if spare and context.codec.intra_only:
                continue
            # The decoder still decodes a spare frame if others are predicted from it.
            context.skip_frame = "NONREF" if spare else "DEFAULT"
            yield from self._decode(packet)
        yield from self._decode(None)

    def _packets(self) -> Iterator["av.Packet[av.VideoStream]"]:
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
                    yield cast("av.Packet[av.VideoStream]", packet)
                else:
                    self._telemetry.take(packet, now)
        except (av.FFmpegError, OSError) as error:
            self.failure = str(error.strerror)

    def _decode(self, packet: "av.Packet[av.VideoStream] | None") -> list[av.VideoFrame]:
        try:
            frames = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            return []
        self.damaged += sum(frame.is_corrupt for frame in frames) or bool(
            packet and packet.is_corrupt
        )
        return frames

    def _is_spare(self, packet: "av.Packet[av.VideoStream]") -> bool:
        """Whether an earlier frame of the same tick has already gone to the decoder."""
        if not self._may_skip or self.began is None or packet.pts is None or packet.is_discard:
            return False
        time = packet.pts * self._time_base
        number = self._tick(time)
        if time <= self._earliest_in_tick.get(number, math.inf):
            self._earliest_in_tick[number] = time
            return False
        self._skipped.add(time)
        return True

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
            if self._is_growing and 0 < time - last <= _RESET:
                last = time
                yield time + shift, frame
                held = next(frames, None)
                continue
            held = next(frames, None)
            following = held[0] if held else math.inf
            if time < following < last - _RESET:
                self.resets.append(last + self._frame_step - time)
                shift += self.resets[-1]
                self._may_skip = False
            elif time <= last or last < following < time - _RESET:
                self.damaged += 1
                continue
            last = time
            yield time + shift, frame
