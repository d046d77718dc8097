"""What the items of each category mean, as columns in the units that all radar formats share."""

import numpy as np
import polars as pl

import fusion_core as fc

from ..streams import FOOT, KNOT, NAUTICAL_MILE
from .fields import Fields, first_of

Columns = dict[str, fc.Floats | pl.Series]

_TICK = 1 / 128  # s
_SPEED_STEP = 3600 / 2**14  # kt
_ANGLE_STEP = 360 / 2**16
_HEIGHT_STEP = 6.25 * FOOT


def decode(category: int, fields: Fields, cat021_edition: str) -> Columns:
    if category == 21:
        columns = _adsb_early(fields) if cat021_edition.startswith("0") else _adsb(fields)
    else:
        columns = {34: _site, 48: _plots, 62: _system_tracks}[category](fields)
    return {"sensor": fields.unsigned("010", 16), **columns}


def _site(fields: Fields) -> Columns:
    return {
        "latitude": fields.signed("120", 24, 16) * 180 / 2**23,
        "longitude": fields.signed("120", 24, 40) * 180 / 2**23,
        "altitude": fields.signed("120", 16),
    }


def _plots(fields: Fields) -> Columns:
    miles = fields.unsigned("040", 16) / 256
    return {
        "time": fields.unsigned("140", 24) * _TICK,
        "track": fields.unsigned("161", 12, 4),
        "ends_track": fields.extension_bit("170", 0),
        "range": miles * NAUTICAL_MILE,
        "azimuth": fields.unsigned("040", 16, 16) * _ANGLE_STEP,
        **_cartesian(fields, "042", 16, NAUTICAL_MILE / 128, unless=miles),
        "altitude": fields.signed("110", 14, 2) * 25 * FOOT,
        "flight_level": fields.signed("090", 14, 2) / 4,
        "ground_speed": fields.unsigned("200", 16) * _SPEED_STEP,
        "heading": fields.unsigned("200", 16, 16) * _ANGLE_STEP,
        "address": fields.address("220"),
        "callsign": fields.callsign("240"),
        "mode_3a": fields.mode_3a("070"),
    }


def _system_tracks(fields: Fields) -> Columns:
    latitude, longitude = _position(fields, "105", 32, 180 / 2**25)
    east, north = fields.signed("185", 16) / 4, fields.signed("185", 16, 16) / 4
    # With its QNH bit set, the calculated altitude is no longer a flight level.
    calculated = np.where(fields.unsigned("135", 1) == 0, fields.signed("135", 15, 1), np.nan)
    return {
        "time": fields.unsigned("070", 24) * _TICK,
        "track": fields.unsigned("040", 16),
        "ends_track": fields.extension_bit("080", 1),
        "latitude": latitude,
        "longitude": longitude,
        **_cartesian(fields, "100", 24, 0.5, unless=latitude),
        "altitude": fields.signed("130", 16) * _HEIGHT_STEP,
        # The calculated level is for the track's time; the measured one may be seconds old.
        "flight_level": first_of(calculated, fields.signed("136", 16)) / 4,
        "ground_speed": np.hypot(east, north) / KNOT,
        "heading": np.degrees(np.arctan2(east, north)) % 360,
        "climb_rate": fields.signed("220", 16) * _HEIGHT_STEP / 60,
        "address": fields.address("380/ADR"),
        "callsign": fields.callsign("380/ID").fill_null(fields.callsign("245", 8)),
        "mode_3a": fields.mode_3a("060"),
    }


def _adsb(fields: Fields) -> Columns:
    """Editions 2.x, whose speeds give their first bit to a flag for a value out of range."""
    # The position's own time, else the velocity's, else that of the report.
    times = (fields.unsigned(item, 24) for item in ("071", "073", "072", "075", "077"))
    return {
        "time": first_of(*times) * _TICK,
        **_adsb_state(fields, _position(fields, "131", 32, 180 / 2**30), flag_bits=1),
        "on_ground": fields.extension_bit("040", 1),
    }


def _adsb_early(fields: Fields) -> Columns:
    return {
        "time": fields.unsigned("030", 24) * _TICK,
        **_adsb_state(fields, _position(fields, "130/wide", 32, 180 / 2**25), flag_bits=0),
        "on_ground": fields.unsigned("040", 1, 1),
    }


def _adsb_state(fields: Fields, fine: tuple[fc.Floats, fc.Floats], flag_bits: int) -> Columns:
    coarse = _position(fields, "130", 24, 180 / 2**23)
    height = fields.signed("140", 16)
    rates = (fields.signed(item, 16 - flag_bits, flag_bits) for item in ("157", "155"))
    return {
        "latitude": first_of(fine[0], coarse[0]),
        "longitude": first_of(fine[1], coarse[1]),
        "altitude": np.where(height == 0x7FFF, np.nan, height) * _HEIGHT_STEP,  # "greater than"
        "flight_level": fields.signed("145", 16) / 4,
        "ground_speed": fields.unsigned("160", 16 - flag_bits, flag_bits) * _SPEED_STEP,
        "heading": fields.unsigned("160", 16, 16) * _ANGLE_STEP,
        "climb_rate": first_of(*rates) * _HEIGHT_STEP / 60,
        "address": fields.address("080"),
        "callsign": fields.callsign("170"),
        "mode_3a": fields.mode_3a("070"),
    }


def _position(fields: Fields, item: str, bits: int, step: float) -> tuple[fc.Floats, fc.Floats]:
    return fields.signed(item, bits) * step, fields.signed(item, bits, bits) * step


def _cartesian(fields: Fields, item: str, bits: int, step: float, unless: fc.Floats) -> Columns:
    """The position on the sender's own grid, for records that have no better one."""
    x, y = (
        np.where(np.isnan(unless), axis, np.nan) for axis in _position(fields, item, bits, step)
    )
    return {"x": x, "y": y}
