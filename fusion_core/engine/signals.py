"""Choosing the channels that can show a fault."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..config import Config
from ..flight.meaning import Channel, matches
from ..plugin.block import NOMINAL, Floats
from ..store.contents import DERIVED
from .sample import thinned
from .view import Inputs, Schema, Span, Viewable

# Reasons for leaving a channel out.
EXCLUDED = "excluded by the configuration"
NEVER_MOVED = "constant within every flight"
COUNTS = "only counts up or down"
POSITION, HEADING, CONDITION = "an absolute position", "a heading", "a condition of flight"
_DERIVED = "derived from channels that are judged"
_NOT_HEALTH = {
    "latitude": POSITION,
    "longitude": POSITION,
    "position": POSITION,
    "altitude": POSITION,
    "height": POSITION,
    "flight_level": POSITION,
    "altitude_command": POSITION,
    "heading": HEADING,
    "bearing": HEADING,
    "heading_command": HEADING,
    **dict.fromkeys(("image_pan", "image_tilt", "image_spin"), "the scenery's motion"),
    "quaternion": "turns with the heading",
    "earth_frame": "turns with the heading",
    "tracking_error": _DERIVED,
    "acceleration": _DERIVED,
    "weight": CONDITION,
    **dict.fromkeys(("clip_count", "clip_flag"), "a count of clipped samples"),
    "clock": "a clock",
    "counter": "a counter",
    "identifier": "an identifier",
    "uncertainty": "an estimate's uncertainty",
}


def choose_signals(schema: Schema, spans: Iterable[Span], config: Config) -> Schema:
    """Decide which of the schema's channels are signs of health, and why the rest are not."""
    include, exclude = config.channels.include, config.channels.exclude
    left_out, forced, candidates = dict(schema.left_out), [], []
    for channel in schema.channels:
        if matches(channel.name, exclude):
            left_out[channel.name] = EXCLUDED
        elif channel.kind != "text" and matches(channel.name, include):
            left_out.pop(channel.name, None)
            forced.append(channel.name)
        elif reason := left_out.get(channel.name) or _by_meaning(channel):
            left_out[channel.name] = reason
        else:
            candidates.append(channel)
    left_out |= _by_behaviour(candidates, [span for span in spans if span.label == NOMINAL])
    signals = sorted([*forced, *(c.name for c in candidates if c.name not in left_out)])
    return replace(schema, signals=tuple(signals), left_out=dict(sorted(left_out.items())))


def spread_signals(schema: Schema, count: int) -> tuple[Channel, ...]:
    """At most so many of the recorded signals, taken evenly."""
    signals = set(schema.signals)
    recorded = [c for c in schema.channels if c.name in signals and not is_derived(c)]
    places = np.linspace(0, len(recorded) - 1, min(count, len(recorded))).round().astype(int)
    return tuple(recorded[at] for at in places)


def is_derived(channel: Channel) -> bool:
    return channel.stream == f"{channel.source}/{DERIVED}"


def _by_meaning(channel: Channel) -> str | None:
    return "text" if channel.kind == "text" else _NOT_HEALTH.get(channel.tag or "")


def _by_behaviour(channels: list[Channel], healthy: list[Span]) -> dict[str, str]:
    if not channels:
        return {}
    counts: dict[Viewable, Floats] = defaultdict(lambda: np.zeros((5, len(channels))))
    pieces = [
        (span.source, span.view.read(Inputs(tuple(channels)), span.steps).values)
        for span in thinned(healthy, len(channels))
    ]
    pooled = np.concatenate([values for _, values in pieces])
    extent = np.fmax.reduce(pooled, axis=0) - np.fmin.reduce(pooled, axis=0)
    for view, values in pieces:
        change, middle = np.diff(values, axis=0), np.sort(values, axis=0)[len(values) // 2]
        # A set point rests on one value, and at most flickers a hair off it.
        resting = (np.abs(values - middle) <= extent / 50) & ((values == middle).mean(axis=0) > 0.5)
        kinds = np.isfinite(values), np.isnan(values), change > 0, change < 0, resting
        counts[view] += [kind.sum(axis=0) for kind in kinds]
    present, absent, rises, falls, rests = np.stack([*counts.values()], axis=1)  # (flight, channel)
    moves, flown = rises + falls, (present > 0).sum(axis=0)
    lively = (moves > present / 200) & (rests < 0.95 * present)
    discrete = np.array([channel.kind == "discrete" for channel in channels])
    tests = {
        "missing most of the time": 3 * present.sum(axis=0) <= absent.sum(axis=0),
        # Whole numbers that flicker all the time are a coarse measurement.
        "a state, not a measurement": discrete & (10 * moves.sum(axis=0) <= present.sum(axis=0)),
        NEVER_MOVED: ~moves.any(axis=0),
        "a setting, constant for most of most flights": 2 * lively.sum(axis=0) <= flown,
        COUNTS: 50 * np.minimum(rises, falls).sum(axis=0) < moves.sum(axis=0),
    }
    reasons = np.select([*tests.values()], [*tests], "")
    return {c.name: str(reason) for c, reason in zip(channels, reasons, strict=True) if reason}
