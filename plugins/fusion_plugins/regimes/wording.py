"""Regimes in words."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from .conditions import POWER

_MOSTLY = 2 / 3  # of a regime's samples must bear a word out
_LEVEL, _LEVEL_SLOPE = 0.75, 0.012  # m/s, and of the speed
_BANKED = 10.0  # degrees
_RUNNING = 15.0  # m/s: faster than taxiing

Words = Mapping[str, NDArray[np.bool_]]  # of one kind, and the samples that each is true of


def flight_names(
    table: fc.Floats, points: fc.Floats, columns: Sequence[str], labels: NDArray[np.intp]
) -> list[str]:
    """Such as "climbing, high power". `points` is the table from 0 to 1.

    Speed and altitude are named only to tell regimes apart. Those that no word does share a name.
    """
    nothing = np.full(len(table), np.nan)
    value, place = (dict(zip(columns, it.T, strict=True)) for it in (table, points))
    climb, bank, speed, ground = (
        value.get(n, nothing) for n in ("climb", "bank", "speed", "ground")
    )
    power = next((place[name] for name in POWER if name in place), nothing)
    pace, height = (place.get(name, nothing) for name in ("speed", "altitude"))
    steep, down = np.fmax(_LEVEL, _LEVEL_SLOPE * speed), ground == 1
    path = {"climbing": climb > steep, "descending": climb < -steep, "level": abs(climb) <= steep}
    chief: list[Words] = [
        {"on the ground": down} | path,
        {"turning": bank > _BANKED},
        {"high power": power > 0.85, "low power": (power < 0.35) & ~down},
    ]
    further: list[Words] = [
        {"fast": (pace > 0.75) | down & (speed > _RUNNING), "slow": (pace < 0.5) & ~down},
        {"high up": height > 0.58, "low down": (height < 0.42) & ~down},
    ]
    regimes = [labels == label for label in range(labels.max() + 1)]
    short = [", ".join(filter(None, (_word(it, rows) for it in chief))) for rows in regimes]
    names = []
    for name, rows in zip(short, regimes, strict=True):
        namesakes = [other for it, other in zip(short, regimes, strict=True) if it == name]
        telling = [it for it in further if len({_word(it, other) for other in namesakes}) > 1]
        words = name, *(_word(it, rows) for it in telling)
        names.append(", ".join(filter(None, words)) or "general flight")
    return names


def belied(names: NDArray[np.str_], climb: fc.Floats) -> NDArray[np.bool_]:
    """Where a name says the opposite of what is flown, as with full throttle and a dead engine."""
    up, down = (np.char.startswith(names, word) for word in ("climbing", "descending"))
    return np.asarray(up & (climb < -_LEVEL) | down & (climb > _LEVEL))


def channel_names(points: fc.Floats, columns: Sequence[str], labels: NDArray[np.intp]) -> list[str]:
    """Such as "high flow, low pressure", from the two channels that most set each regime apart."""
    names, seen = [], Counter[str]()
    ends = [name.rpartition("/")[2] for name in columns]
    for rows in (labels == label for label in range(labels.max() + 1)):
        if rows.all():
            return ["steady"]
        own = np.median(points[rows], axis=0)
        apart = np.abs(own - points[~rows].mean(axis=0)) / (points[rows].std(axis=0) + 0.1)
        chosen = [i for i in np.argsort(-apart, stable=True)[:2] if apart[i] >= apart.max() / 2]
        levels = np.array(["low", "medium", "high"])[np.digitize(own, [1 / 3, 2 / 3])]
        seen[name := ", ".join(f"{levels[i]} {ends[i]}" for i in sorted(chosen))] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _word(words: Words, rows: NDArray[np.bool_]) -> str:
    return next((word for word, true in words.items() if true[rows].mean() >= _MOSTLY), "")
