"""Gives each aircraft its own stream, though radars hand out a track number again and again."""

import math
import sys
from collections import Counter
from dataclasses import dataclass

import polars as pl

from ..streams import UNTRACKED

_LONGEST_COAST = 60.0  # s; radars drop a track after a few missed scans
_FASTEST = 1500.0  # m/s
_POSITION_SLACK = 5000.0  # m; azimuth is coarse at long range
_DEGREE = 111_000.0  # m
_FEWEST_REPLIES = 5
# A point on a plane, good enough to show a jump. A position is drawn about its pole.
_RADIUS = pl.coalesce("range", (90 - pl.col("latitude").abs()) * _DEGREE, math.nan)
_ANGLE = pl.coalesce("azimuth", "longitude", math.nan).radians()
_PLACE = (_RADIUS * _ANGLE.cos()).alias("x"), (_RADIUS * _ANGLE.sin()).alias("y")


@dataclass(slots=True)
class _Target:
    stream: str
    address: str | None = None
    time: float = 0.0
    place: complex = 0j
    has_ended: bool = False

    def could_have_made(self, time: float, place: complex, address: str | None) -> bool:
        if self.has_ended or (address and self.address):
            return False
        elapsed = abs(time - self.time)
        jumped = abs(place - self.place) > _POSITION_SLACK + _FASTEST * elapsed
        return elapsed <= _LONGEST_COAST and not jumped


class Targets:
    """Names streams `412`, `412-2` for that number's next aircraft, `412@25-12` for a further
    sensor's, and by the address or the Mode 3/A code where there is no track number."""

    def __init__(self) -> None:
        self.first_sensor = ""
        self._suffixes: dict[tuple[str, int], str] = {}
        self._holders: dict[str, _Target] = {}
        self._by_address: dict[tuple[str, str | None], _Target] = {}
        self._uses: Counter[str] = Counter()

    def streams(self, plots: pl.DataFrame) -> pl.Series:
        rows = plots.select(
            self._labels(plots).alias("label"), *_PLACE, "track", "ends_track", "time", "address"
        )
        streams = []
        for label, x, y, track, ends, time, address in rows.iter_rows():
            place = complex(x, y)
            if track is None:
                streams.append(sys.intern(label))
                continue
            target = self._by_address.get((label, address))
            if target is None:
                target = self._holders.get(label)
                if not (target and target.could_have_made(time, place, address)):
                    self._uses[label] += 1
                    use = self._uses[label]
                    target = _Target(label if use == 1 else f"{label}-{use}")
                if address:
                    target.address = address
                    self._by_address[label, address] = target
            target.time, target.place, target.has_ended = time, place, ends
            self._holders[label] = target
            streams.append(target.stream)
        return pl.Series("stream", streams)

    def _labels(self, plots: pl.DataFrame) -> pl.Series:
        feeds = plots.select("sensor", "category").unique(maintain_order=True)
        # A radar goes first, because the site of the source is that of its first sensor.
        feeds = feeds.sort(pl.col("category") != 48, maintain_order=True)
        feeds = feeds.with_columns(suffix=pl.Series([self._suffix(*feed) for feed in feeds.rows()]))
        # Codes that end in 00 are shared, and a rare one is garbled.
        code = pl.col("mode_3a")
        is_own = ~code.str.ends_with("00") & (pl.len().over(code) >= _FEWEST_REPLIES)
        squawk = pl.when(is_own).then("squawk-" + code)
        name = pl.coalesce(
            pl.col("track").cast(int).cast(str), "address", squawk, pl.lit(UNTRACKED)
        )
        named = plots.join(feeds, ["sensor", "category"], maintain_order="left")
        return named.select(name + pl.col("suffix")).to_series()

    def _suffix(self, sensor: str, category: int) -> str:
        if not self._suffixes:
            self.first_sensor = sensor
            self._suffixes[sensor, category] = ""
        suffix = f"@{sensor.replace('/', '-')}"
        if suffix in self._suffixes.values():
            suffix += f"-cat{category:03}"
        return self._suffixes.setdefault((sensor, category), suffix)
