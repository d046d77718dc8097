"""Small videos, and the telemetry that cameras put in them."""

import io
import struct
from fractions import Fraction
from functools import cache

import av
import numpy as np

TWO_SECONDS = tuple(range(0, 2000, 40))  # ms
MILLISECOND = Fraction(1, 1000)
CONTAINERS = [
    ("mp4", "libx264"),
    ("mov", "mjpeg"),
    ("matroska", "libx264"),
    ("avi", "libx264"),
    ("avi", "mjpeg"),
    ("mpegts", "libx264"),
    ("mpeg", "mpeg2video"),
    ("flv", "libx264"),
    ("asf", "wmv2"),
    ("mxf", "mpeg2video"),
]


@cache
def clip(
    muxer="mp4",
    codec="libx264",
    stamps=TWO_SECONDS,
    size=(256, 128),
    display=(0, False),
    created=None,
    klv=(),
    settings="bframes=3:b-adapt=0:keyint=25:scenecut=0",
):
    """A clip whose grey level tells each frame's number, with a red top left corner.

    `klv` holds a stamp and a payload for each packet.
    """
    file = io.BytesIO()
    with av.open(file, "w", format=muxer) as container:
        if created:
            container.metadata["creation_time"] = created
        stream = container.add_stream(codec, rate=25)
        encoder = stream.cctx
        encoder.width, encoder.height = size
        encoder.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if codec.startswith("libx26"):
            encoder.options = {f"{codec[3:]}-params": settings}
        if display != (0, False):
            stream.set_display_rotation(display[0], hflip=display[1])
        data = klv and container.add_data_stream("klv")
        for stamp, payload in klv:
            container.mux(_packet(data, stamp, payload))
        for number, stamp in enumerate(stamps):
            image = np.full((size[1], size[0], 3), 4 * number % 256, np.uint8)
            image[:32, :32] = (255, 0, 0)
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = stamp, MILLISECOND
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


def with_track(video, payloads):
    """The clip with a further track of one payload a second: bytes as GPMF, text as subtitles."""
    if is_text := isinstance(payloads[0], str):
        payloads = [struct.pack(">H", len(text)) + text.encode() for text in payloads]
    file = io.BytesIO()
    with av.open(io.BytesIO(video)) as source, av.open(file, "w", format="mp4") as container:
        container.metadata.update(source.metadata)
        picture = container.add_stream_from_template(source.streams.video[0])
        track = container.add_mux_stream("mov_text")
        track.time_base = MILLISECOND
        for second, payload in enumerate(payloads):
            container.mux(_packet(track, 1000 * second, payload, duration=1000))
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = picture
                container.mux(packet)
    # PyAV cannot write a GPMF track, which differs from subtitles only in these two codes.
    written = file.getvalue()
    return written if is_text else written.replace(b"sbtl", b"meta").replace(b"tx3g", b"gpmd")


def _packet(stream, stamp, payload, duration=0):
    packet = av.Packet(payload)
    packet.stream, packet.time_base = stream, MILLISECOND
    packet.pts, packet.dts, packet.duration = stamp, stamp, duration
    return packet


def entry(key, code, *rows):
    """One GPMF entry: nested entries, text, or rows of numbers."""
    if code in "\0cU":
        size, data = 1, b"".join(rows)
    else:
        packing = {"s": "h", "S": "H", "l": "i", "L": "I", "J": "Q", "?": "7i2H"}[code]
        packed = [struct.pack(">" + packing * (code == "?" or len(row)), *row) for row in rows]
        size, data = len(packed[0]), b"".join(packed)
    header = struct.pack(">4scBH", key.encode(), code.encode(), size, len(data) // size)
    return header + data + bytes(-len(data) % 4)


def gpmf(*streams, model=b"Camera"):
    inside = [entry("STRM", "\0", *stream) for stream in streams]
    return entry("DEVC", "\0", entry("DVID", "L", [1]), entry("DVNM", "c", model), *inside)


def gps5(second, fix=3):
    """Ten samples, the first at that second past 2020-09-13T12:26:40Z."""
    return (
        entry("GPSF", "L", [fix]),
        entry("GPSU", "U", b"2009131226%06.3f" % (40 + second)),
        entry("GPSP", "S", [154]),
        entry("SCAL", "l", [10**7], [10**7], [1000], [1000], [100]),
        entry("GPS5", "l", *[[331268126, -1173273371, 23500, 1200, 130]] * 10),
    )


def local_set(*items):
    """An ST 0601 set of (tag, value) pairs, with its checksum."""
    body = b"".join(
        (bytes([tag]) if tag < 128 else bytes([0x80 | tag >> 7, tag & 0x7F]))
        + bytes([len(value)])
        + value
        for tag, value in items
    )
    key = bytes.fromhex("060e2b34020b01010e01030101000000")
    data = key + b"\x82" + (len(body) + 4).to_bytes(2) + body + b"\x01\x02"
    total = sum(byte << 8 * ((index + 1) % 2) for index, byte in enumerate(data))
    return data + (total % 2**16).to_bytes(2)


def subtitles(*cues):
    """One cue a second."""
    return "".join(
        f"{n + 1}\n00:00:{n:02},000 --> 00:00:{n + 1:02},000\n{cue}\n\n"
        for n, cue in enumerate(cues)
    )
