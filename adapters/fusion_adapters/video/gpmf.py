"""GoPro's metadata format: about a payload a second, each with a run of every sensor's samples."""

import re
import struct
from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_TYPES = dict(
    zip(
        "bBsSlLjJfd",
        ["i1", "u1", ">i2", ">u2", ">i4", ">u4", ">i8", ">u8", ">f4", ">f8"],
        strict=True,
    )
)
# The sensors that are read, and the numbers in a sample. SHUT has one sample a frame.
_WIDTHS = {b"GYRO": 3, b"ACCL": 3, b"GPS5": 5, b"GPS9": 9, b"ATTD": 8, b"GLPI": 9, b"SHUT": 1}
_FURTHEST = 0.6  # s; a clock further than this from its payloads' is not the video's


@dataclass(frozen=True)
class _Entry:
    type: str
    size: int  # of one sample
    data: bytes

    @property
    def text(self) -> str:
        return self.data.decode("latin-1").rstrip("\0")

    def numbers(self, layout: str = "") -> Floats:
        """A row for each sample. `layout` gives the fields' types where they differ."""
        if self.type == "?":
            layout = re.sub(
                r"(.)\[(\d{1,2})\]", lambda array: array[1] * int(array[2]), layout[:255]
            )
        else:
            layout = self.type * (self.size // np.dtype(_TYPES[self.type]).itemsize)
        fields = np.dtype([(str(index), _TYPES[code]) for index, code in enumerate(layout)])
        if fields.itemsize != self.size:
            raise ValueError("the samples are not of their stated type")
        samples = np.frombuffer(self.data, fields)
        return np.stack([samples[name] for name in fields.names or ()], axis=1, dtype=np.float64)


@dataclass(frozen=True)
class Run:
    """One sensor's scaled samples in one payload."""

    time: float
    duration: float
    values: Floats
    numbers: dict[bytes, float]  # what its stream says of it, such as STMP and GPSF
    texts: dict[bytes, str]


class Gpmf:
    def __init__(self) -> None:
        self.runs: defaultdict[bytes, list[Run]] = defaultdict(list)
        self.damaged = 0
        self._devices: dict[bytes, bytes] = {}

    def take(self, time: float, duration: float, payload: bytes) -> None:
        try:
            with np.errstate(all="ignore"):
                for key, device in _entries(payload):
                    if key == b"DEVC":
                        self._read_device(time, duration, device.data)
        except (ValueError, KeyError, IndexError):
            self.damaged += 1

    def _read_device(self, time: float, duration: float, data: bytes) -> None:
        device: dict[bytes, _Entry] = {}
        for key, entry in _entries(data):
            if key != b"STRM":
                device[key] = entry
                continue
            about = ChainMap({}, device)
            for inner, item in _entries(entry.data):
                if inner not in _WIDTHS or not item.data:
                    about[inner] = item
                # An accessory may have a sensor of the same kind as the camera's.
                elif self._devices.setdefault(inner, device[b"DVID"].data) == device[b"DVID"].data:
                    self.runs[inner].append(_run(time, duration, item, _WIDTHS[inner], about))

    def times(self, sensor: bytes) -> Floats:
        """When each sample was taken. Sensors keep their own pace, which no field states."""
        runs = self.runs[sensor]
        counts = np.array([len(run.values) for run in runs])
        payloads = np.array([run.time for run in runs])
        starts, steps = payloads, np.array([run.duration for run in runs]) / counts
        for finer in (self._stamped(runs, counts), _fitted(runs, counts)):
            if finer and (abs(finer[0] - payloads) < _FURTHEST).all() and (finer[1] > 0).all():
                starts, steps = finer
                break
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.asarray(np.repeat(starts, counts) + np.repeat(steps, counts) * within)

    def _stamped(self, runs: list[Run], counts: NDArray[np.int64]) -> tuple[Floats, Floats] | None:
        """Newer cameras stamp each run in microseconds, on a clock that the exposures share."""
        frames = self.runs.get(b"SHUT") or runs
        if len(runs) < 2 or any(b"STMP" not in run.numbers for run in (*runs, *frames)):
            return None
        origin = np.median([run.numbers[b"STMP"] / 1e6 - run.time for run in frames])
        starts = np.array([run.numbers[b"STMP"] / 1e6 for run in runs]) - origin
        steps = np.diff(starts) / counts[:-1]
        usual = np.median(steps)
        return starts, np.append(np.where(steps < 1.2 * usual, steps, usual), usual)


def _fitted(runs: list[Run], counts: NDArray[np.int64]) -> tuple[Floats, Floats] | None:
    """A steady pace, fitted to the count of samples at the end of each whole payload."""
    totals = np.array([run.numbers.get(b"TSMP", np.nan) for run in runs])
    if not (np.diff(totals) >= counts[1:]).all():
        totals = np.cumsum(counts, dtype=np.float64)
    if len(runs) < 3:
        return None
    totals = totals - totals[0]
    step, offset = np.polyfit(totals[:-1], [run.time + run.duration for run in runs[:-1]], 1)
    return offset + step * (totals - counts), np.full(len(runs), step)


def _run(
    time: float, duration: float, item: _Entry, width: int, about: Mapping[bytes, _Entry]
) -> Run:
    texts: dict[bytes, str] = {
        key: about[key].text for key in (b"TYPE", b"ORIN", b"DVNM", b"GPSU") if key in about
    }
    numbers: dict[bytes, float] = {
        key: float(about[key].numbers()[0, 0])
        for key in (b"STMP", b"TSMP", b"GPSF", b"GPSP")
        if key in about
    }
    values = item.numbers(texts.get(b"TYPE", ""))
    if b"SCAL" in about:
        values = values / about[b"SCAL"].numbers().ravel()
    if values.shape[1] != width or not np.isfinite([*numbers.values(), values.sum()]).all():
        raise ValueError("these are not the sensor's samples")
    return Run(time, duration, values, numbers, texts)


def _entries(data: bytes) -> Iterator[tuple[bytes, _Entry]]:
    at = 0
    while at + 8 <= len(data) and data[at]:
        key, code, size, repeat = struct.unpack_from(">4scBH", data, at)
        end = at + 8 + size * repeat
        if end > len(data):
            raise ValueError("an entry overruns what holds it")
        yield key, _Entry(code.decode("latin-1"), size, data[at + 8 : end])
        at = end + -end % 4
