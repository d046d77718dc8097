"""Placing a source on the flight's clock: by a declared start, by UTC, or by assumption."""

from dataclasses import dataclass

from ..store.contents import Clock

_DAY = 86400.0


@dataclass(frozen=True)
class Timing:
    """What is known of one source's own clock."""

    first: float
    last: float
    utc: float | None = None  # Unix time at which it read 0
    time_of_day: bool = False
    declared_start: float | None = None
    camera: bool = False


def place(source: Timing, reference: Timing, zero: float) -> tuple[Clock, str | None]:
    """The source's clock, and a warning if it is in doubt. `zero` is on the reference's clock."""
    if source.declared_start is not None:
        return Clock("declared", source.first - source.declared_start), None
    origin = _origin_by_utc(source, reference, zero)
    if origin is None:
        cause = "nothing ties its clock to the reference's"
    elif source.last < origin or source.first - origin > reference.last - zero:
        cause = f"its UTC starts it at {source.first - origin:+.0f} s, wholly outside the flight"
    elif source.camera or reference.camera:
        return Clock("utc", origin), (
            "placed by a camera's own clock, which is unchecked: cameras often write local time, "
            "or the time the recording ended. Declare its  start  in flight.toml if it is off."
        )
    else:
        return Clock("utc", origin), None
    return Clock("assumed", source.first), (
        f"{cause}, so its first sample (stamped {source.first:.12g} s) is assumed to be at flight "
        "time 0, and its times may be off. Declare its  start  in flight.toml."
    )


def _origin_by_utc(source: Timing, reference: Timing, zero: float) -> float | None:
    if not all(clock.utc is not None or clock.time_of_day for clock in (source, reference)):
        return None
    origin = zero + ((reference.utc or 0.0) - (source.utc or 0.0))
    if source.utc is None or reference.utc is None:
        # With no date to go by, take the day that brings the two recordings closest.
        apart = (source.first + source.last) / 2 - origin - (reference.last - zero) / 2
        origin += _DAY * round(apart / _DAY)
    return origin
