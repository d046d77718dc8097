"""DataFlash, ULog and telemetry logs with the messages and rates of a multirotor's."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# Name, instances, Hz, and ArduPilot's code for each field after the stamp and the instance.
_DATAFLASH = """
IMU 3 25 ffffffIIfBBHH; ATT 1 25 ccccCCCCB; RATE 1 25 fffffffffffff; PIDR 1 25 fffffffffB;
PIDP 1 25 fffffffffB; PIDY 1 25 fffffffffB; PIDA 1 25 fffffffffB; XKF1 2 25 ccCfffffffccce;
XKF2 2 25 cccccchhhhhhff; XKF3 2 25 ccccccchhhccff; XKF4 2 25 cccccfffHBIHb; XKQ 2 25 ffff;
XKF5 1 25 BhhhcccCCfff; AHR2 1 25 ccCfLLffff; POS 1 25 LLfff; GPS 1 5 BcLLeffffB;
GPA 1 5 CCCCfBIH; BARO 2 10 ffcfIffB; MAG 2 10 hhhhhhhhhBI; CTUN 1 10 ffffffefffhh;
BAT 1 10 fffffcfB; RCIN 1 10 HHHHHHHHHHHHHH; RCOU 1 10 HHHHHHHHHHHHHH; VIBE 3 10 fffI;
MOTB 1 10 ffffB; POWR 1 10 ffHHB; PSCN 1 10 ffffffff; PSCE 1 10 ffffffff; PSCD 1 10 ffffffff;
CTRL 1 10 fffff; ESC 4 10 ffffcfcf; MAV 2 1 HHHBHH; PM 1 0.1 HHIIHHIIIIII; DSF 1 1 IHIIII
"""
_TYPES = {"f": "f4", "B": "u1", "b": "i1", "I": "u4", "e": "i4", "L": "i4"}
_TYPES |= {"H": "u2", "C": "u2", "h": "i2", "c": "i2"}
# How many topics, Hz, and each one's floats, 32-bit integers and flags.
_ULOG = [(1, 200, 6, 3, 4), (4, 50, 8, 2, 1), (6, 20, 16, 2, 2), (14, 10, 14, 2, 6)]
_ULOG += [(15, 5, 12, 2, 4), (20, 2, 12, 1, 6), (20, 1, 6, 3, 10)]
_TLOG = {"ATTITUDE": 10, "GLOBAL_POSITION_INT": 5, "VFR_HUD": 10, "AHRS2": 10, "HEARTBEAT": 1}
_AT_4_HZ = """
SYS_STATUS POWER_STATUS MEMINFO NAV_CONTROLLER_OUTPUT MISSION_CURRENT SERVO_OUTPUT_RAW RC_CHANNELS
RAW_IMU SCALED_IMU2 SCALED_PRESSURE GPS_RAW_INT AHRS HWSTATUS WIND VIBRATION EKF_STATUS_REPORT
LOCAL_POSITION_NED TERRAIN_REPORT RANGEFINDER
"""
_TLOG |= dict.fromkeys(_AT_4_HZ.split(), 4)


def write_dataflash(path: Path, seconds: int) -> int:
    """Each of these writers gives the number of samples that it wrote, as rows."""
    random, head, kinds = np.random.default_rng(0), b"", []
    for number, entry in enumerate(_DATAFLASH.split(";")):
        name, instances, rate, codes = entry.split()
        # Without an early fix, pymavlink would read the whole log twice.
        fix, fix_codes = (["Status", "GMS", "GWk"], "BIH") if name == "GPS" else ([], "")
        labels = ",".join(["TimeUS", "Instance", *fix, *"abcdefghijklmn"[: len(codes)]])
        for instance in range(int(instances)):
            time = stamps(seconds, float(rate), random)
            ones = np.ones(len(time), "u1")
            fields = [time, instance * ones]
            fields += [3 * ones, (time // 1000).astype("u4"), np.uint16(2300) * ones] if fix else []
            fields += [signal(time, _TYPES[code], random) for code in codes]
            kinds.append((time, records(bytes([0xA3, 0x95, number]), fields)))
        texts = (text.encode() for text in (name, f"QB{fix_codes}{codes}", labels))
        head += struct.pack("<3sBB4s16s64s", b"\xa3\x95\x80", number, kinds[-1][1].shape[1], *texts)
    path.write_bytes(head + interleaved(kinds))
    return sum(len(time) for time, _ in kinds)


def write_ulog(path: Path, seconds: int) -> int:
    def message(kind: bytes, payload: bytes) -> bytes:
        return struct.pack("<Hc", len(payload), kind) + payload

    random, head, subscriptions, kinds = np.random.default_rng(0), b"", b"", []
    topics = (topic for count, *topic in _ULOG for _ in range(count))
    for number, (rate, *counts) in enumerate(topics):
        time, name = stamps(seconds, rate, random), b"topic_%d" % number
        layout = b":uint64_t timestamp;float[%d] x;uint32_t[%d] n;uint8_t[%d] flag;" % (*counts,)
        head += message(b"F", name + layout)
        subscriptions += message(b"A", struct.pack("<BH", 0, number) + name)
        fields = [time, *(signal(time, it, random) for it in np.repeat(["f4", "u4", "u1"], counts))]
        size = 2 + sum(field.itemsize for field in fields)
        kinds.append((time, records(struct.pack("<HcH", size, b"D", number), fields)))
    head += b"".join(message(b"P", b"\x0ffloat GAIN_%04d\0\0\0?" % n) for n in range(1000))
    path.write_bytes(b"ULog\1\x125\1" + bytes(8) + head + subscriptions + interleaved(kinds))
    return sum(len(time) for time, _ in kinds)


def write_tlog(path: Path, seconds: int) -> int:
    from pymavlink.dialects.v20 import ardupilotmega

    random, link, packets = np.random.default_rng(0), ardupilotmega.MAVLink(None, 1, 1), []
    types = {"char": "u1", "float": "f4"}
    for name, rate in _TLOG.items():
        kind = getattr(ardupilotmega, f"MAVLink_{name.lower()}_message")
        time = stamps(seconds, rate, random)
        given = {"time_usec": time, "time_boot_ms": time // 1000, "id": time * 0, "port": time * 0}
        fields = (
            given.get(field, signal(time, types.get(c, c.removesuffix("_t")), random)).tolist()
            for field, c in zip(kind.fieldnames, kind.fieldtypes, strict=True)
        )
        for stamp, *values in zip(time.tolist(), *fields, strict=True):
            packets.append((stamp + 1_700_000_000 * 10**6).to_bytes(8) + kind(*values).pack(link))
    path.write_bytes(b"".join(sorted(packets)))
    return len(packets)


def stamps(seconds: int, rate: float, random: np.random.Generator) -> np.ndarray:
    """Microseconds, with a scheduler's jitter."""
    due = np.arange(0, seconds, 1 / rate) * 1e6
    return (1e6 + due + random.uniform(0, 500, len(due))).astype("u8")


def signal(microseconds: np.ndarray, dtype: str, random: np.random.Generator) -> np.ndarray:
    """As in real logs, a third of the fields and most bytes never change; the rest are noisy."""
    if random.random() < (0.8 if np.dtype(dtype).itemsize == 1 else 0.33):
        return np.full(len(microseconds), random.integers(3), dtype)
    wave = np.sin(microseconds / random.uniform(1e6, 3e7))
    wave += 1.2 + 0.02 * random.standard_normal(len(wave))
    return (wave * (2 if np.dtype(dtype).itemsize == 1 else 1000)).astype(dtype)


def records(header: bytes, fields: Iterable[np.ndarray]) -> np.ndarray:
    """A row of bytes for each sample."""
    body = np.hstack([field.view("u1").reshape(len(field), -1) for field in fields])
    return np.hstack([np.tile(np.frombuffer(header, "u1"), (len(body), 1)), body])


def interleaved(kinds: list[tuple[np.ndarray, np.ndarray]]) -> bytes:
    """The rows of every kind, in the order of their times."""
    order = np.argsort(np.concatenate([time for time, _ in kinds]), kind="stable")
    sizes = np.concatenate([np.full(len(rows), rows.shape[1]) for _, rows in kinds])
    starts, content = np.empty_like(order), np.empty(sizes.sum(), "u1")
    starts[order] = sizes[order].cumsum() - sizes[order]
    for _, rows in kinds:
        own, starts = np.split(starts, [len(rows)])
        sliding_window_view(content, rows.shape[1], writeable=True)[own] = rows
    return content.tobytes()
