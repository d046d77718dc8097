"""Opening a container and finding its camera."""

import errno
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

import fusion_core as fc

from .names import plausible

MOST_PIXELS = 2**26  # of a frame, as in 8,192 by 8,192
LIMIT = {"max_pixels": str(MOST_PIXELS)}  # for a decoder


class _Forgiving:
    """A damaged index can ask for an impossible seek, and PyAV prints what a file then raises."""

    def __init__(self, file: BinaryIO) -> None:
        self.read, self.tell, self.seekable = file.read, file.tell, file.seekable
        self._seek = file.seek

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._seek(offset, whence)
        except (OSError, ValueError):
            return -errno.EINVAL


def open_container(file: BinaryIO, demuxer: str, where: Path) -> InputContainer:
    options = {"protocol_whitelist": "none"}
    if file.seekable():
        file.seek(0)
    else:  # it is growing, and the first seconds are not to be spent in studying it
        options["analyzeduration"] = "200000"
    try:
        # Naming the demuxer and no protocol stops FFmpeg from following links.
        return av.open(
            _Forgiving(file),
            "r",
            format=demuxer,
            options=LIMIT,  # some frames are decoded as it is opened
            container_options=options,
        )
    except (av.FFmpegError, OSError) as error:
        cause = f"the video cannot be opened ({error.strerror})."
        if demuxer == "mov" and file.seekable():
            cause += " A recording that was cut off lacks its index and needs repair first."
        raise fc.InputError(where, cause) from error


def camera_stream(container: InputContainer, where: Path) -> av.VideoStream:
    streams = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    if not streams:
        raise fc.InputError(where, "it holds no video stream.")
    # Phones add a still picture as a second stream.
    stream = next((s for s in streams if s.frames != 1), streams[0])
    if (codec := stream.cctx) is None:
        raise fc.InputError(where, "its video codec is not supported.")
    if codec.width * codec.height > MOST_PIXELS:
        raise fc.InputError(
            where,
            f"its frames are {codec.width:,} by {codec.height:,} pixels, and the limit is "
            f"{MOST_PIXELS // 10**6} megapixels. Scale it down.",
        )
    return stream


def creation_time(container: InputContainer, stream: av.VideoStream) -> float | None:
    try:
        created = datetime.fromisoformat((stream.metadata | container.metadata)["creation_time"])
    except (KeyError, ValueError):
        return None
    return plausible(created.replace(tzinfo=created.tzinfo or UTC).timestamp())
