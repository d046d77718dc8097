"""What PX4's conventions say about a field. A field that they leave in doubt gets no unit."""

import re
from typing import NamedTuple


class Meaning(NamedTuple):
    unit: str = ""
    tag: str | None = None
    invalid: tuple[float, ...] = ()


_GPS = "sensor_gps|vehicle_gps_position"
_GLOBAL = "(vehicle|estimator)_global_position(_groundtruth)?"
_LOCAL = "(vehicle|estimator)_local_position(_groundtruth)?"
_LOCAL_OR_TARGET = f"{_LOCAL}|vehicle_local_position_setpoint|trajectory_setpoint|home_position"
_ODOMETRY = "(vehicle|vehicle_visual|estimator)_odometry"
_COMPASS = Meaning("gauss", "earth_frame")

# Topics (a pattern), fields, meaning. Older firmware logs a GPS fix as scaled integers.
_INTEGERS = [
    (_GPS, "lat", Meaning("1e-7 deg", "latitude")),
    (_GPS, "lon", Meaning("1e-7 deg", "longitude")),
    (_GPS, "alt", Meaning("mm", "altitude")),
    (_GPS, "alt_ellipsoid", Meaning("mm")),
    ("esc_status", "esc_rpm", Meaning("rpm")),
]
_FLOATS = [
    (f"{_GPS}|{_GLOBAL}", "lat latitude_deg", Meaning("deg", "latitude")),
    (f"{_GPS}|{_GLOBAL}", "lon longitude_deg", Meaning("deg", "longitude")),
    (f"{_GPS}|{_GLOBAL}", "alt altitude_msl_m", Meaning("m", "altitude")),
    (f"{_GPS}|{_GLOBAL}|{_LOCAL}", "eph epv alt_ellipsoid terrain_alt", Meaning("m")),
    (f"{_GLOBAL}|{_LOCAL}", "heading yaw", Meaning("rad", "heading")),
    (_GPS, "heading heading_offset heading_accuracy", Meaning("rad")),
    (f"{_GPS}|{_GLOBAL}", "vel_n vel_e vel_n_m_s vel_e_m_s", Meaning("m/s", "earth_frame")),
    (_GLOBAL, "vel_d", Meaning("m/s")),
    (f"{_LOCAL_OR_TARGET}|{_ODOMETRY}", "x y z position", Meaning("m", "position")),
    (_LOCAL_OR_TARGET, "alt ref_alt dist_bottom", Meaning("m", "altitude")),
    (f"{_LOCAL_OR_TARGET}|{_ODOMETRY}", "vx vy velocity", Meaning("m/s", "earth_frame")),
    (_LOCAL_OR_TARGET, "vz z_deriv", Meaning("m/s")),
    (_LOCAL, "evh evv", Meaning("m/s", "uncertainty")),
    (_LOCAL_OR_TARGET, "ax ay acc_x acc_y acceleration", Meaning("m/s^2", "earth_frame")),
    (_LOCAL_OR_TARGET, "az acc_z", Meaning("m/s^2")),
    ("vehicle_attitude|estimator_attitude", "delta_q_reset", Meaning(tag="quaternion")),
    # Position, heading and their aids, as the filter holds them.
    ("estimator_(status|states|aid_src_.*)", "states observation", Meaning(tag="position")),
    (_LOCAL_OR_TARGET, "lat lon ref_lat ref_lon", Meaning("deg")),
    (_LOCAL_OR_TARGET, "yaw", Meaning("rad")),
    (f"{_LOCAL_OR_TARGET}|vehicle_attitude", "rollspeed pitchspeed yawspeed", Meaning("rad/s")),
    ("vehicle_attitude_setpoint", "roll_body pitch_body yaw_body", Meaning("rad")),
    ("vehicle_rates_setpoint", "roll pitch yaw", Meaning("rad/s")),
    ("sensor_gyro|vehicle_angular_velocity", "x y z xyz", Meaning("rad/s")),
    ("sensor_combined", "gyro_rad", Meaning("rad/s")),  # a rate, despite its name
    ("vehicle_angular_velocity", "xyz_derivative", Meaning("rad/s^2")),
    ("vehicle_angular_acceleration", "xyz", Meaning("rad/s^2")),
    ("sensor_accel|vehicle_acceleration", "x y z xyz", Meaning("m/s^2")),
    ("vehicle_imu", "delta_angle", Meaning("rad")),
    ("vehicle_imu", "delta_velocity", Meaning("m/s")),
    ("sensor_(mag|combined)|vehicle_magnetometer", "x y z magnetometer_ga", _COMPASS),
    ("sensor_(accel|baro|gyro|mag)|battery_status", "temperature", Meaning("degC")),
    ("battery_status", "current_a", Meaning("A", invalid=(-1.0,))),
    ("battery_status", "discharged_mah", Meaning("mAh", invalid=(-1.0,))),
    ("battery_status", "remaining", Meaning(invalid=(-1.0,))),
    ("esc_status", "esc_voltage", Meaning("V")),
    ("esc_status", "esc_current", Meaning("A")),
    ("esc_status", "esc_temperature", Meaning("degC")),
    ("distance_sensor", "current_distance min_distance max_distance", Meaning("m")),
    (
        "wind|wind_estimate|airspeed_wind",
        "windspeed_north windspeed_east",
        Meaning("m/s", "earth_frame"),
    ),
]
_SUFFIXES = {
    "m": ("_m", "_meter"),
    "m/s": ("_m_s",),
    "m/s^2": ("_m_s2", "_m_s_s"),
    "rad": ("_rad",),
    "rad/s": ("_rad_s",),
    "deg": ("_deg",),
    "degC": ("_celsius", "_celcius"),  # PX4 has both spellings
    "Pa": ("_pa",),
    "gauss": ("_ga",),
    "Hz": ("_hz",),
    "rpm": ("_rpm",),
    "V": ("_v",),
    "A": ("_a",),
    "mAh": ("_mah",),
    "Wh": ("_wh",),
}


def meaning(topic: str, field: str, *, integer: bool) -> Meaning:
    name = field.rpartition(".")[2].partition("[")[0]
    for topics, names, known in _INTEGERS if integer else _FLOATS:
        if name in names.split() and re.fullmatch(topics, topic):
            return known
    units = (unit for unit, suffixes in _SUFFIXES.items() if name.endswith(suffixes))
    return Meaning() if integer else Meaning(next(units, ""))
