"""The radar against onboard navigation."""

import numpy as np

import fusion_core as fc

from ..derived.past import latest
from ..kinematics import over_ground, turned
from .detector import Disagreement
from .windows import Window, known_when

_ABOARD = ("latitude", "longitude")
_TRACKED = ("tracked_latitude", "tracked_longitude")
_MEMORY, _RECENT = 120.0, 4.0  # seconds
_LONGEST_SCAN = 15.0  # seconds between a slow radar's plots
_LONGEST_LAG, _TURN = 2.0, 0.02  # seconds; radians
_PLOTS = 5  # in a median
_WANDER = 0.15  # seconds of flight: how far a radar's own errors may move within the memory


class RadarDisagreement(Disagreement):
    """Flags an onboard position that moves away from where the radar sees the aircraft.

    A steady offset, lag or turn between the two is no fault: the last two minutes show them.
    """

    name = "radar_disagreement"
    source = "radar"
    caution = 2.0
    needs = fc.Needs(native=(*_ABOARD, *_TRACKED), timed=True)
    history = _MEMORY + (_PLOTS + 3) * _LONGEST_SCAN
    symptom = "The onboard position moves away from the radar's track"
    unpaired = "no radar track is tied to an onboard position"
    beyond_doubt = 5.5
    level = "anomalous"

    def score(self, block: fc.Block) -> fc.Scores:
        aboard, radars = block.native.find(*_ABOARD), block.native.by_source(*_TRACKED)
        if not (aboard and radars):
            return fc.Scores(np.full(len(block.time), np.nan))
        path = over_ground(block.native.series(aboard, "deg"))
        tracks = [radar.find(*_TRACKED) for radar in radars]
        plots = (over_ground(block.native.series(track, "deg")) for track in tracks)
        scores = np.column_stack([_parting(block, each, path) for each in plots])
        total = np.fmax.reduce(scores, axis=1)
        names = [channel.name for channel in (*aboard, *(track[0] for track in tracks))]
        return fc.Scores(total, names, np.column_stack([total, total, 0.99 * scores]))


def _parting(block: fc.Block, plots: fc.Series, path: fc.Series) -> fc.Floats:
    """How far the gap between the two has lately moved, in units of what the radar can tell."""
    before, here, after = (path.at(plots.time + step, longest=5.0) for step in (-0.5, 0.0, 0.5))
    shared = np.isfinite(before + here + after).all(axis=1)
    time, here, velocity = (each[shared] for each in (plots.time, here, after - before))
    across = np.cumsum(turned(np.diff(here, axis=0, prepend=here[:1]), here), axis=0)
    gap, pace, across = (_median(each) for each in (plots.values[shared] - here, velocity, across))
    whole, recent = Window(time, _MEMORY), Window(time, _RECENT)
    past, early = Window(time, _MEMORY, 2 * _RECENT), Window(time, _MEMORY, _MEMORY / 3)

    moved, swerved, passed = (recent.mean(each) - past.mean(each) for each in (gap, pace, across))
    lag = _slope(whole, gap, pace, 0.1).clip(-_LONGEST_LAG, _LONGEST_LAG)
    # A radar that is not set to north turns the path. On a straight leg a drift looks the same,
    # so the turn is learned only from long ago.
    turn = _slope(early, gap, across, 1e4) - lag * _slope(early, pace, across, 1e4)
    left = moved - lag * swerved - np.array([0 * passed, turn.clip(-_TURN, _TURN) * passed])
    # A slow log's stamps may be out by an interval or two, which shifts it along the track.
    intervals = np.diff(path.time, prepend=path.time[:1])[np.searchsorted(path.time, time)]
    slack, ahead = 2 * (whole.mean(intervals) - 0.3).clip(0), recent.mean(pace)
    left -= (_dot(left, ahead) / (_dot(ahead, ahead) + 1e-9)).clip(-slack, slack)[..., None] * ahead

    steps = np.diff(gap, axis=0, prepend=gap[:1])
    steps[np.diff(time, prepend=-np.inf) > _LONGEST_SCAN] = 0
    noise = 2 * past.mean(_dot(steps, steps)) * (1 / recent.count + 1 / past.count.clip(1))
    unit = np.sqrt(noise + _WANDER**2 * whole.mean(_dot(pace, pace)) + 2.0**2)
    scores = np.linalg.norm(left, axis=-1).min(axis=0) / unit * (past.count >= _PLOTS + 2)
    # Below 1 the radar cannot tell, so a baseline that happens to be very quiet sets no standard.
    return latest(block, known_when(time + 0.5, path), np.hypot(scores, 1), _LONGEST_SCAN)


def _slope(window: Window, values: fc.Floats, pattern: fc.Floats, ridge: float) -> fc.Floats:
    """How much of the pattern is in the values, as a column."""
    product, square = (
        window.mean(_dot(each, pattern)) - _dot(window.mean(each), window.mean(pattern))
        for each in (values, pattern)
    )
    return np.asarray(product / (square + ridge))[:, None]


def _dot(one: fc.Floats, other: fc.Floats) -> fc.Floats:
    return np.asarray((one * other).sum(axis=-1))


def _median(values: fc.Floats) -> fc.Floats:
    """Of each row and the few before it, which drops wild plots."""
    rows = (np.arange(len(values))[:, None] - np.arange(_PLOTS)).clip(0)
    return np.asarray(np.median(values[rows], axis=1)) if len(values) else values
