"""A block's tagged channels in known units."""

import re
from collections.abc import Sequence
from functools import cache, reduce

import numpy as np

import fusion_core as fc

# A table that says IAS and states no units comes from a cockpit, and has the cockpit's.
_COCKPIT_AIRSPEED = re.compile(r".*/k?[ic]as", re.IGNORECASE)
_COCKPIT_UNITS = {"airspeed": "kt", "ground_speed": "kt", "climb_rate": "ft/min"}
_COCKPIT_UNITS |= {"altitude": "ft", "height": "ft", "roll": "deg", "pitch": "deg"}


def scale(channel: fc.Channel, unit: str, among: Sequence[fc.Channel] = ()) -> float | None:
    """What turns the channel's values into `unit`, or None if that is not known."""
    own = channel.unit
    if not own and any(_COCKPIT_AIRSPEED.fullmatch(c.name) and not c.unit for c in among):
        own = _COCKPIT_UNITS.get(channel.tag or "", "")
    return _factor(own, unit)


@cache
def _factor(own: str, unit: str) -> float | None:
    try:
        zero, one = fc.convert(np.array([0.0, 1.0]), own, unit)
    except ValueError:
        return None
    return float(one - zero)


def readings(block: fc.Block, tag: str, unit: str) -> dict[str, fc.Floats]:
    """By name, the aligned channels with this tag whose unit is known."""
    return {
        channel.name: block.values[:, column] * factor
        for column, channel in enumerate(block.channels)
        if channel.tag == tag and (factor := scale(channel, unit, block.channels))
    }


def consensus(block: fc.Block, several: Sequence[fc.Floats]) -> fc.Floats:
    """The median of those that have a value; of two, the one nearer to zero."""
    none = np.full(len(block.time), np.nan)
    if len(several) <= 2:  # the usual case, which needs no sorting
        low, high = reduce(np.fmin, several, none), reduce(np.fmax, several, none)
    else:
        table = np.column_stack(several)
        ordered, count = np.sort(table, axis=1), np.isfinite(table).sum(axis=1)
        rows = np.arange(len(table))
        low, high = ordered[rows, (count - 1) // 2], ordered[rows, count // 2]
    return np.asarray(np.where(np.abs(low) < np.abs(high), low, high))


def reading(block: fc.Block, tag: str, unit: str) -> fc.Floats:
    """What the channels with this tag agree on. NaN if there are none."""
    return consensus(block, [*readings(block, tag, unit).values()])


def flag(block: fc.Block, tag: str) -> fc.Floats:
    """The first aligned channel with this tag, as it is. NaN if there is none."""
    columns = (it for c, it in zip(block.channels, block.values.T, strict=True) if c.tag == tag)
    return next(columns, np.full(len(block.time), np.nan))


def triads(channels: Sequence[fc.Channel], tags: Sequence[str]) -> list[list[fc.Channel]]:
    """For each stream that has all these tags, its channels in their order."""
    streams: dict[str, dict[str | None, fc.Channel]] = {}
    for channel in (channel for channel in channels if channel.tag in tags):
        streams.setdefault(channel.stream, {}).setdefault(channel.tag, channel)
    return [[it[tag] for tag in tags] for it in streams.values() if len(it) == len(tags)]


def table(block: fc.Block, columns: dict[fc.Channel, fc.Floats]) -> fc.Derived:
    values = np.column_stack([*columns.values(), np.empty((len(block.time), 0))])
    return fc.Derived(list(columns), values)
