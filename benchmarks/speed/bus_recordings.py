"""Chapter 10 recordings of a test aircraft, with a tenth of a second in each packet."""

import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .autopilot_logs import interleaved, records, signal

_CYCLE = 200  # packets of each channel, after which its values repeat
_TICKS = 10**6  # of the relative time counter, in a packet
_WORDS, _FRAME_RATE, _SYNC = 510, 500, 0xFE6B2840
_SETUP = rf"""G\PN:trial;R-1\TK1-1:20;R-1\CDLN-1:pcm;P-1\DLN:pcm;P-1\F1:16;P-1\MF4:32;
P-1\D2:{(_WORDS + 2) * 16 * _FRAME_RATE};P-1\MF1:{_WORDS + 1};P-1\MF2:{(_WORDS + 2) * 16};
P-1\MF5:{_SYNC:032b};"""


def write_chapter10(path: Path, seconds: int, buses: int = 2, pcm: bool = False) -> int:
    """That many 1553 buses and ARINC 429 channels, and 4 Mbit/s of PCM. Gives its messages."""
    random, messages = np.random.default_rng(0), 0
    channels = [(2 + bus, 0x19, [*_bus_1553(random)]) for bus in range(buses)]
    channels += [(10 + bus, 0x38, [*_bus_429(random)]) for bus in range(buses)]
    channels += [(20, 0x09, [*_pcm(random)])] if pcm else []
    with path.open("wb") as file:
        file.write(_packet(0, 0x01, 0, 9, _SETUP.encode()))
        for tenth in range(10 * seconds):
            if tenth % 10 == 0:
                hour, minute, second = tenth // 36_000, tenth // 600 % 60, tenth // 10 % 60
                digits = bytes.fromhex(f"00{second:02}{minute:02}{hour:02}01052420")
                file.write(_packet(1, 0x11, tenth, 0x201, digits))
            for number, kind, bodies in channels:
                spec, body, stamps = bodies[tenth % _CYCLE]
                words = np.frombuffer(bytearray(body), "<u2")
                counts = np.linspace(0, _TICKS, len(stamps), False, dtype="<i8") + tenth * _TICKS
                words[stamps[:, None] + np.arange(4)] = counts.view("<u2").reshape(-1, 4)
                file.write(_packet(number, kind, tenth, spec, words.tobytes()))
                messages += spec * (kind != 0x09)
    return messages


# A packet's channel-specific word, its body, and the 16-bit words at which its stamps go.
Bodies = Iterator[tuple[int, bytes, np.ndarray]]


def _bus_1553(random: np.random.Generator) -> Bodies:
    """Forty messages of 1 to 32 words, at 10 to 50 Hz."""
    kinds = []
    for number in range(40):
        count, rate = int(random.integers(1, 33)), random.choice([10, 20, 50])
        time = np.arange(_CYCLE * rate // 10) * (10**6 // rate) + number
        terminal, transmit = 1 + number // 4, number % 2
        command = terminal << 11 | transmit << 10 | 1 + number % 4 << 5 | count % 32
        words = [signal(time, "u2", random) for _ in range(count)]
        words.insert(0 if transmit else count, np.full(len(time), terminal << 11, "u2"))
        kinds.append((time, records(struct.pack("<12xHH", 2 * count + 4, command), words)))
    first = sorted((at, rows.shape[1] // 2) for time, rows in kinds for at in time[time < 10**5])
    sizes = np.array([size for _, size in first])
    for body in np.frombuffer(interleaved(kinds), "u1").reshape(_CYCLE, -1):
        yield len(sizes), body.tobytes(), sizes.cumsum() - sizes


def _bus_429(random: np.random.Generator) -> Bodies:
    """Two buses of 25 labels at 50 Hz."""
    time, kinds = np.arange(_CYCLE * 5) * 20_000, []
    for number in range(50):
        words = signal(time, "u4", random) << 10 | 3 << 29 | 1 + number // 2
        kinds.append((time, records(struct.pack("<I", number % 2 << 24 | 4000), [words])))
    for body in np.frombuffer(interleaved(kinds), "u1").reshape(_CYCLE, -1):
        yield 250, body.tobytes(), np.empty(0, int)


def _pcm(random: np.random.Generator) -> Bodies:
    frames = _FRAME_RATE // 10
    time = np.arange(_CYCLE * frames) * (10**6 // _FRAME_RATE)
    header = struct.pack("<10xHH", *divmod(_SYNC, 2**16))
    rows = records(header, (signal(time, "u2", random) for _ in range(_WORDS)))
    for body in rows.reshape(_CYCLE, -1):
        yield 1 << 30 | 1 << 19, body.tobytes(), np.arange(frames) * rows.shape[1] // 2


def _packet(channel: int, kind: int, tenth: int, spec: int, body: bytes) -> bytes:
    data = struct.pack("<I", spec) + body + bytes(-len(body) % 4)
    sequence = (tenth // 10 if kind == 0x11 else tenth) % 256
    fields = (0xEB25, channel, 28 + len(data), 4 + len(body), 6, sequence, 3, kind)
    header = struct.pack("<HHIIBBBB", *fields) + (tenth * _TICKS).to_bytes(6, "little")
    return b"".join(
        part + np.frombuffer(part, word).sum(dtype=word[1:]).tobytes()
        for part, word in ((header, "<u2"), (data, "<u4"))
    )
