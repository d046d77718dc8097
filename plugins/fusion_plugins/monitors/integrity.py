"""Data that cannot be trusted: sensors that drop out, freeze, or were never there."""

import math
from collections.abc import Iterator

import numpy as np

import fusion_core as fc

from ..derived.past import Flags, at_last, earlier, highest, lasted, lately, latest, lowest, since
from .situation import INERTIAL, FlightMonitor, Situation, names, natives, sensors, where

_VITAL = (*INERTIAL, "airspeed", "altitude", "roll", "pitch", "latitude", "longitude")
_MEMORY = 300.0  # seconds: the longest that a loss is followed


class Integrity(FlightMonitor):
    """Flags sensors that freeze or drop out in flight, and notes those that never read."""

    name = "integrity"
    history = _MEMORY + 160.0

    def check(self, block: fc.Block) -> Iterator[fc.Breach]:
        now, measured = Situation(block), sensors(block)
        for channel, values in measured.items():
            name = [channel.name]
            # Zero is where speeds and engines come to rest.
            live = now.aloft & ((values != 0) | (channel.tag in INERTIAL))
            frozen = where(live, _frozen(block, values) + 0 * values)
            yield fc.Breach("A sensor is frozen", name, frozen, "review", seen=values)
            if channel.tag in (*INERTIAL, "airspeed"):
                dead = ~lately(np.abs(values) > 0, block.steps(_MEMORY)) + 0 * values
                yield _throughout("A sensor reads 0 throughout, as if not connected", name, dead)
        vital = {
            c.name: it for c, it in measured.items() if c.tag in _VITAL and c.source == now.source
        }
        yield from _dropouts(block, now, vital)


class SatelliteFix(FlightMonitor):
    """Flags the loss of every receiver's fix in flight, and notes a flight that had none."""

    name = "satellite_fix"
    history = _MEMORY + 10.0

    def check(self, block: fc.Block) -> Iterator[fc.Breach]:
        if not (receivers := natives(block, "gps_fix")):
            return
        reports = (block.native[receiver.name] for receiver in receivers)
        fixed = [latest(block, time, _has_fix(fix), 5.0) for time, fix in reports]
        best = np.fmax.reduce(fixed)
        yield _throughout("There was no GPS fix throughout", names(receivers), 1 - best)
        had_one = lately(lasted(best == 1, block.steps(3)), block.steps(_MEMORY))
        lost = where(had_one & Situation(block).aloft, 1 - best)
        yield fc.Breach("The GPS fix is lost in flight", names(receivers), lost, "review", 2.0)


def _has_fix(fixes: fc.Floats) -> Flags:
    if fixes.dtype.kind != "O":
        return fixes >= 2
    return np.array([not fix.lower().startswith(("no", "inv", "acq")) for fix in fixes], bool)


def _throughout(what: str, channels: list[str], severity: fc.Floats) -> fc.Breach:
    """A note if it lasts the whole flight, and else nothing."""
    return fc.Breach(what, channels, severity, "note", math.inf, throughout=what)


def _dropouts(block: fc.Block, now: Situation, vital: dict[str, fc.Floats]) -> Iterator[fc.Breach]:
    """When most channels go at once, it is the logger or the radio link and not a sensor."""
    missing, present = {}, np.zeros(len(block.time))
    for name, values in vital.items():
        known = ~np.isnan(values)
        steady = since(lasted(known, block.steps(10)))
        missing[name] = ~known & (steady == since(known)) & (steady < block.steps(_MEMORY))
        present += known
    lost = sum(missing.values())
    others_go_on = lowest(present - lost, block.steps(10)) >= 0
    for name, gap in missing.items():
        what, severity = "Data drops out in flight", (gap & now.aloft).astype(float)
        grave = others_go_on | lasted(gap, block.steps(25))
        yield fc.Breach(what, [name], severity, "note", 1.0)
        yield fc.Breach(what, [name], where(grave, severity), "review", 5.0)


def _frozen(block: fc.Block, values: fc.Floats) -> fc.Floats:
    """How long it has held one value, against how long would be plausible.

    A coarse sensor may hold for long, so it is judged only if it had been moving by many counts.
    """
    change = np.abs(values - earlier(values, 1))
    moved, recent = change > 0, block.steps(20)
    hold = since(~(change == 0)).clip(max=block.steps(_MEMORY) + 1)
    if hold[block.lead :].max() < block.steps(3):  # which is always plausible
        return np.zeros(len(values))
    moves = fc.sustained(moved.astype(float), recent)
    usual = lowest(fc.sustained(np.nan_to_num(change), block.steps(2) + 2), block.steps(2))
    finest = lowest(np.where(moved, change, np.nan), block.steps(40))
    lively = (moves * recent > 11.5) & (usual > 3.1 * finest * moves)
    plausible = np.maximum(block.steps(3), 20 * (highest(hold, recent) + 1))
    allowed = at_last(moved, np.where(lively, plausible, np.inf), block.steps(_MEMORY))
    return np.asarray(np.nan_to_num(hold / allowed))
