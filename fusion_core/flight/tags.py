"""The tags that built-in plugins know, so that a slip in flight.toml is not taken for a new one."""

from difflib import get_close_matches

_COMMANDED = """roll pitch heading altitude roll_rate pitch_rate yaw_rate airspeed ground_speed
    climb_rate acceleration_x acceleration_y acceleration_z"""
_OTHERS = """
    angle_of_attack sink_rate acceleration tracking_error bearing quaternion earth_frame
    latitude longitude height position command response actuator
    sensor redundant weight clip_count clip_flag fault_flag message gps_fix
    airborne armed in_air on_ground clock counter identifier uncertainty
    image_pan image_tilt image_spin
    range azimuth elevation flight_level tracked_latitude tracked_longitude tracked_altitude
"""
TAGS = frozenset(
    [*_COMMANDED.split(), *(f"{tag}_command" for tag in _COMMANDED.split()), *_OTHERS.split()]
)


def mistaken_for(tag: str) -> str | None:
    """The known tag that an unknown one was surely meant to be. A plugin may have its own."""
    spelled = tag.strip().lower()
    alike = get_close_matches(spelled, TAGS, n=1, cutoff=0.8)
    whole = sorted(
        (known for known in TAGS if known.startswith(spelled)), key=lambda t: (len(t), t)
    )
    return next(iter([*alike, *whole]), None)
