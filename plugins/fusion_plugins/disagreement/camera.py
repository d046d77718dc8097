"""Each camera against the gyro."""

import numpy as np

import fusion_core as fc

from ..derived.past import latest
from ..kinematics import GYRO, IMAGE_MOTION, turn_by_camera, turn_by_gyro
from .detector import Disagreement
from .windows import Window, known_when

_MEMORY, _UNLEARNED, _RECENT, _SMOOTHING = 60.0, 10.0, 4.0, 1.5  # seconds
_LAG = 0.3  # seconds; lags of this order are learned
_LEAST_PAST = 10.0  # seconds


class CameraDisagreement(Disagreement):
    """Flags a picture that stops turning with the gyro: a failed gyro, or a camera come loose.

    The camera's mounting and its lag are learned from the last minute.
    """

    name = "camera_disagreement"
    source = "video"
    caution = 3.0
    needs = fc.Needs(native=(*GYRO, *IMAGE_MOTION), timed=True)
    history = _MEMORY + _RECENT + 2 * _SMOOTHING + 3.0
    symptom = "The picture no longer turns as the gyro says"
    unpaired = "no camera's motion is tied to a gyro"
    beyond_doubt = 4.5
    level = "review"

    def score(self, block: fc.Block) -> fc.Scores:
        total, parts = np.full(len(block.time), np.nan), dict[str, fc.Floats]()
        for camera in block.native.by_source(*IMAGE_MOTION):
            spin = camera.find("image_spin")[0]
            others = block.native.without(spin.source)
            seen, felt = turn_by_camera(camera), turn_by_gyro(others)
            if seen and felt:
                scores = _parting(block, seen, felt)
                total = np.fmax(total, scores)
                for channel in (*others.find(*GYRO), spin):
                    parts[channel.name] = np.fmax(parts.get(channel.name, np.nan), scores)
        return fc.Scores(total, list(parts), np.column_stack([*parts.values()]) if parts else None)


def _parting(block: fc.Block, seen: fc.Series, felt: fc.Series) -> fc.Floats:
    """The recent error of a regression on the earlier past, against its errors back then."""

    def rates(turn: fc.Series, age: float) -> fc.Floats:
        ends = (turn.at(seen.time - age - back, longest=1.2) for back in (0.0, _SMOOTHING))
        return np.asarray((next(ends) - next(ends)) / _SMOOTHING)

    y, now, earlier = rates(seen, _LAG), rates(felt, 0.0), rates(felt, 2 * _LAG)
    x = np.column_stack([rates(felt, _LAG), now - earlier, np.ones(len(y))])
    shared = np.isfinite(np.hstack([x, y])).all(axis=1)
    time, x, y = seen.time[shared], x[shared], y[shared]
    past, recent = Window(time, _MEMORY, _UNLEARNED), Window(time, _RECENT)
    products = x[:, :, None] * x[:, None], x[:, :, None] * y[:, None], (y * y).sum(axis=1)
    moments, lately = ([window.mean(each) for each in products] for window in (past, recent))
    inverse = np.linalg.inv(moments[0] + 1e-5 * np.eye(x.shape[1]))
    mix = inverse @ moments[1]

    def error(xx: fc.Floats, xy: fc.Floats, yy: fc.Floats) -> fc.Floats:
        return np.asarray(yy + (mix * (xx @ mix - 2 * xy)).sum(axis=(1, 2))).clip(0)

    # Near scenery slides by unfelt, but steadily, so only the error's variation counts.
    mean = recent.mean(y)
    sliding = ((mean - (recent.mean(x)[:, None] @ mix)[:, 0]) ** 2).sum(axis=1)
    # A picture with little in it, as in cloud, seems to stand still: it must itself have moved.
    parting = np.minimum(error(*lately) - sliding, lately[2] - (mean**2).sum(axis=1)).clip(0)
    # A manoeuvre unlike the past is predicted less well.
    novelty = (inverse * lately[0]).sum(axis=(1, 2)) / x.shape[1]
    usual = error(*moments) * (1 + novelty) / 2 + 0.005 * lately[2] + 0.007**2
    ready = Window(time, _MEMORY, _UNLEARNED + _LEAST_PAST).count > 0
    return latest(block, known_when(time, felt), np.sqrt(parting / usual) * ready, 2.0)
