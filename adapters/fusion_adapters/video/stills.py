"""A camera that saves each frame as a JPEG, PNG or TIFF file."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from .names import date_in, numbered, unix_time_in
from .pictures import RATE, small_size, tick

if TYPE_CHECKING:
    from PIL.Image import Image

_SIGNATURE = re.compile(rb"\xff\xd8\xff|\x89PNG\r\n|II[*+]\0|MM\0[*+]")
_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff")  # thumbnails and raw files begin alike
_FEWEST = {"folder": 5, "loose": 10}
_SLOWEST = 10.0  # s from one picture to the next
_MOST_PIXELS = 160_000_000
_EXIF, _TAKEN, _ZONE, _SUBSECOND = 0x8769, 0x9003, 0x9011, 0x9291


class _Stamp(NamedTuple):
    time: float  # since 1970
    is_utc: bool  # else local time, in a zone that is not stated


class Stills(fc.Adapter):
    """A folder of JPEG, PNG or TIFF pictures, timed by EXIF, by their names or by `rate`."""

    name = "stills"
    kind = "video"

    def __init__(self, rate: float | None = None) -> None:
        self.rate = rate
        self._count = 0
        self._first: _Stamp | None = None
        self._latest = -math.inf
        self._tick = -1
        self._size: tuple[int, int] | None = None
        self._levels: tuple[float, float] | None = None
        self._told_of_ties = False

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return path.suffix.lower() in _SUFFIXES and bool(_SIGNATURE.match(head))

    @classmethod
    def group(cls, files: Sequence[Path], found: str) -> list[list[Path]]:
        series: dict[str, list[Path]] = {}
        for file in sorted(files, key=numbered):
            series.setdefault(numbered(file).series, []).append(file)
        if found == "named":
            longest = max(series.values(), key=len)
            return [_in_order(longest if len(longest) > 1 else list(files))[0]]
        ordered = (_in_order(each) for each in series.values() if len(each) >= _FEWEST[found])
        return [pictures for pictures, times in ordered if _keeps_a_pace(times)]

    def read(self, path: Path) -> Iterator[fc.Reading]:
        if self.rate is not None and not 0 < self.rate < math.inf:
            raise fc.InputError(path, f"rate must be above 0 pictures a second, not {self.rate}.")
        self._count += 1
        try:
            with _opened(path) as image:
                readings = list(self._read(path, image))
        except fc.InputError as error:
            if self._size is None:
                raise
            readings = [fc.Notice(f"this picture is left out: {error.cause}", "records")]
        yield from readings

    def _read(self, path: Path, image: Image) -> Iterator[fc.Reading]:
        stamp = _stamp(path, image)
        first = self._first = stamp if self._count == 1 else self._first
        if self.rate:
            time = (self._count - 1) / self.rate
        elif stamp and first:
            time = round(stamp.time - first.time, 6)
        else:
            raise fc.InputError(
                path,
                "neither EXIF nor its name says when it was taken. "
                "Add  rate = …  (pictures a second) under its source in flight.toml.",
            )
        if time <= self._latest:
            if not self._told_of_ties:
                yield fc.Notice(
                    "it is stamped no later than the picture before, so it and any others like it "
                    "are left out. If they were taken at a steady pace, set `rate`."
                )
            self._told_of_ties = True
            return
        metadata: dict[str, Any] = {"frame_count": self._count}
        if tick(time, RATE) > self._tick:
            metadata |= {"codec": image.format, "width": image.width, "height": image.height}
            yield fc.Frames(np.array([time]), self._small(path, image)[None])
        self._latest, self._tick = time, tick(time, RATE)
        utc = first.time if first and first.is_utc else None
        metadata |= {"utc_from": "camera"} if utc else {}
        yield fc.SourceFacts(began=0.0, ended=time, utc=utc, metadata=metadata)

    def _small(self, path: Path, image: Image) -> NDArray[np.uint8]:
        from PIL import Image, ImageOps

        image.draft("RGB", small_size(*image.size))  # JPEG can decode straight to a smaller size
        ImageOps.exif_transpose(image, in_place=True)
        size = self._size or small_size(*image.size)
        if not math.isclose(image.width / image.height, size[0] / size[1], rel_tol=0.05):
            raise fc.InputError(path, "it differs in shape from the first.")
        is_deep = image.mode.startswith(("I", "F"))
        small = image.convert("F" if is_deep else "RGB").resize(size, Image.Resampling.BOX)
        self._size = size
        return self._grey(np.nan_to_num(np.asarray(small))) if is_deep else np.asarray(small)

    def _grey(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        """Thermal cameras use a sliver of their 16 bits. The first picture gets the middle half."""
        low, span = self._levels = self._levels or (float(values.min()), float(np.ptp(values)))
        grey = (64 + 128 * (values - low) / (span or 128)).clip(0, 255).round()
        return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)


@contextmanager
def _opened(path: Path) -> Iterator[Image]:
    from PIL import Image

    too_large = f"it is larger than the limit of {_MOST_PIXELS // 10**6} megapixels. Scale it down."
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of odd EXIF, which is no fault here
            Image.open(path, formats=["JPEG", "PNG", "TIFF"]) as image,
        ):
            if image.width * image.height > _MOST_PIXELS:
                raise fc.InputError(path, too_large)
            yield image
    except fc.InputError:
        raise
    except Image.DecompressionBombError as error:
        raise fc.InputError(path, too_large) from error
    except Exception as error:  # Pillow's decoders fail in many ways
        raise fc.InputError(path, "it is damaged, or not a JPEG, PNG or TIFF picture.") from error


def _stamp(path: Path, image: Image) -> _Stamp | None:
    """EXIF with sub-seconds is best, then the name, then EXIF in whole seconds."""
    # Pillow would decode a whole PNG to look for EXIF at its end.
    has_exif = image.format != "PNG" or "exif" in image.info
    exif = image.getexif().get_ifd(_EXIF) if has_exif else {}
    taken = date_in(str(exif.get(_TAKEN, "")).replace(":", ""))
    fraction = re.match(r"\d+", str(exif.get(_SUBSECOND, "")))
    if not (taken and fraction):
        if named := date_in(path.stem):
            return _Stamp(named, is_utc=False)
        if named := unix_time_in(path):
            return _Stamp(named, is_utc=True)
    if not taken:
        return None
    taken += float(f"0.{fraction[0]}") if fraction else 0.0
    if zone := re.match(r"([-+])(\d\d):(\d\d)", str(exif.get(_ZONE, ""))):
        taken -= int(f"{zone[1]}1") * (int(zone[2]) * 3600 + int(zone[3]) * 60)
    return _Stamp(taken, is_utc=bool(zone))


def _in_order(files: list[Path]) -> tuple[list[Path], list[float]]:
    """By time, with their times; or as they are if most have none."""
    times = {}
    for file in files:
        with suppress(fc.InputError), _opened(file) as image:
            if stamp := _stamp(file, image):
                times[file] = stamp.time
    if len(times) <= len(files) / 2:
        return files, []
    return sorted(files, key=lambda file: times.get(file, math.inf)), sorted(times.values())


def _keeps_a_pace(times: list[float]) -> bool:
    """A camera does, and someone taking photographs does not."""
    steps = np.diff(np.unique(times))
    if not len(steps) or (usual := np.median(steps)) > _SLOWEST:
        return False
    return bool(np.mean(abs(steps - usual) <= usual / 2) >= 0.8)
