"""Made-up flights of a light aircraft. They have no physics, only channels that go together."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, suggest
from ..flight.flight import Flight
from ..flight.loading import open_flight
from ..plugin.adapter import Adapter, Batch, Column, Frames, Reading, SourceFacts
from ..plugin.block import Floats
from ..plugin.registry import Registry

# By fault, how far it moves each channel. A fault lasts the second half of its flight.
FAULTS = {
    "oil_leak": {"oil_pressure": -40.0},
    "rough_running": {"vibration": 0.4, "rpm": -200.0, "egt": -40.0},
}
_RATE, _FRAME_RATE = 10, 5
_SPEED = 50.0  # m/s over the ground
_METRE = 9e-6  # in degrees, near the equator


@cache
def made_up_flight(
    seed: int = 0,
    *,
    fault: str | None = None,
    seconds: float = 60.0,
    eventful: bool = False,
    camera: bool = False,
    radar: bool = False,
) -> Flight:
    """A cruise with one of `FAULTS` or none.

    Early on, an `eventful` one goes beyond the others' speed, has a jolt, and its EGT freezes.
    """
    if fault is not None and fault not in FAULTS:
        raise InputError(fault, f"is not one of the made-up faults. {suggest(fault, FAULTS)}")
    sortie = json.dumps(asdict(_Sortie(seed, fault, seconds, eventful)))
    sources = ["recorder", *["video"] * camera, *["radar"] * radar]
    with tempfile.TemporaryDirectory() as scratch:
        name = "-".join(["made-up", str(seed), *([fault] if fault else [])])
        (folder := Path(scratch, name)).mkdir()
        manifest = ['reference = "recorder"']
        for source in sources:
            (folder / source).write_text(sortie)
            manifest += [f"[sources.{source}]", f'path = "{source}"', 'format = "made_up"']
            manifest += ["start = 0.0"] * (source != "recorder")
        (folder / "flight.toml").write_text("\n".join([*manifest, 'track = "412"' * radar]))
        return open_flight(folder, plugins=Registry(_MadeUp))


@dataclass(frozen=True)
class _Sortie:
    seed: int
    fault: str | None
    seconds: float
    eventful: bool

    def recorder(self) -> Iterator[Reading]:
        time, noise = self._time(_RATE), np.random.default_rng([self.seed, 0]).normal
        roll, pitch, yaw = self._attitude(time)
        rates = (self._attitude(time + 0.01) - self._attitude(time - 0.01)) / 0.02
        throttle = 60 + 25 * np.tanh(2 * np.sin(time / 4 + self.seed)) + 3 * self._wander(time, 1)
        airspeed = 60 + 0.5 * throttle - 2 * pitch
        airspeed += self.eventful * np.interp(time, [6, 12, 18, 24], [0, 40, 40, 0])
        latitude, longitude, altitude = self._place(time)
        true: dict[str, tuple[Any, str, float]] = {  # its values, unit and noise
            "throttle": (throttle, "%", 0.3),
            "rpm": (1000 + 18 * throttle, "rpm", 8),
            "egt": (500 + 3 * throttle, "degC", 2),
            "oil_pressure": (30 + 0.4 * throttle, "psi", 0.3),
            "vibration": (0.2 + throttle / 500, "g", 0.01),
            "airspeed": (airspeed, "kt", 0.4),
            "airspeed_2": (airspeed, "kt", 0.4),
            "elevator": (-rates[1], "deg", 0.05),
            "roll_cmd": (self._attitude(time + 0.3)[0], "deg", 0.05),
            "pitch_cmd": (self._attitude(time + 0.3)[1], "deg", 0.05),
            **{f"gyro_{axis}": (rates[at], "deg/s", 0.1) for at, axis in enumerate("xyz")},
            "accel_x": (np.sin(np.radians(pitch)), "g", 0.01),
            "accel_y": (rates[2] / 50, "g", 0.01),
            "accel_z": (-1 - rates[1] / 50, "g", 0.01),
            **{f"q[{at}]": (it, "", 1e-4) for at, it in enumerate(_quaternion(roll, pitch, yaw))},
            "latitude": (latitude, "deg", _METRE),
            "longitude": (longitude, "deg", _METRE),
            "altitude": (altitude, "m", 0.3),
            "ground_speed": (_SPEED, "m/s", 0.2),
            "gps_fix": (3, "", 0),
            "fault_flag": (0, "", 0),
        }
        shifts, faulty = FAULTS.get(self.fault or "", {}), time >= self.seconds / 2
        read = {
            name: values + noise(0, size, len(time)) + shifts.get(name, 0) * faulty
            for name, (values, _, size) in true.items()
        }
        if self.eventful:
            read["accel_z"][time == 8] -= 2
            read["egt"][(time > 10) & (time < 16)] = 680
        yield Batch("data", time, [Column(name, read[name], true[name][1]) for name in true])

    def video(self) -> Iterator[Reading]:
        import cv2

        grain = np.random.default_rng(1).normal(size=(256, 256, 3)).astype(np.float32)
        land = (128 + 400 * cv2.GaussianBlur(grain, (0, 0), 2.5)).clip(0, 255).astype(np.uint8)
        time, images = self._time(_FRAME_RATE), []
        for spin, tilt, pan in self._attitude(time).T.tolist():
            warp = cv2.getRotationMatrix2D((128 + pan, 128 - tilt), spin, 1)
            warp[:, 2] -= 96 + pan, 104 - tilt
            images.append(cv2.warpAffine(land, warp, (64, 48)))
        yield SourceFacts("video")
        yield Frames(time, np.array(images))

    def radar(self) -> Iterator[Reading]:
        time, noise = self._time(1), np.random.default_rng([self.seed, 9]).normal
        place = noise(self._place(time), np.array([[5 * _METRE], [5 * _METRE], [2]]))
        names, units = ("latitude", "longitude", "altitude"), ("deg", "deg", "m")
        yield SourceFacts("radar")
        yield Batch("412", time, list(map(Column, names, place, units)))

    def _time(self, rate: int) -> Floats:
        return np.arange(round(self.seconds * rate), dtype=float) / rate

    def _wander(self, time: Floats, which: int) -> Floats:
        """From -1 to 1 and back, so that every flight covers the same range."""
        random = np.random.default_rng([self.seed, which])
        periods, phases = random.uniform([[5], [13]], [[6], [17]]), random.uniform(0, 7, (2, 1))
        return np.asarray((0.3, 0.7) @ np.sin(2 * np.pi * time / periods + phases))

    def _attitude(self, time: Floats) -> Floats:
        """Roll, pitch and heading in degrees."""
        return np.array([size * self._wander(time, 2 + at) for at, size in enumerate((15, 6, 10))])

    def _place(self, time: Floats) -> Floats:
        north, east = _SPEED * time, 60 * self._wander(time, 5)
        return np.array([1 + _METRE * north, 1 + _METRE * east, 900 + 15 * self._wander(time, 6)])


def _quaternion(*degrees: Floats) -> Floats:
    from scipy.spatial.transform import Rotation

    rotation = Rotation.from_euler("xyz", np.column_stack(degrees), degrees=True)
    return np.asarray(rotation.as_quat(scalar_first=True).T)


class _MadeUp(Adapter):
    name, kind = "made_up", "recorder"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return False

    def read(self, path: Path) -> Iterator[Reading]:
        yield from getattr(_Sortie(**json.loads(path.read_text())), path.name)()
