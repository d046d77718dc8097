"""The CNN as a detector, which needs only healthy footage and gains from labels."""

from __future__ import annotations

from functools import cached_property
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, PositiveFloat, PositiveInt

import fusion_core as fc

from .footage import LOOKS_BACK, STILL, live_frames, stillness, stirred_in_the_air

if TYPE_CHECKING:
    from .judge import Judge

_CERTAIN = 5.0  # log odds
_TRIED = 48  # healthy frames of each camera


def _as_folder(backbone: str | Path | None) -> str | Path | None:
    """No model's name starts with a dot, and as a path it is taken from fusion.toml's folder."""
    return Path(backbone) if backbone and str(backbone).startswith(".") else backbone


class CNNDetector(fc.Detector):
    """Flags frames that look like healthy ones with a defect pasted on."""

    name = "cnn"
    version = 3
    source = "video"
    caution = 1.0  # even thin smoke stands five deviations out
    needs = fc.Needs(frames=True)

    def __init__(
        self,
        steps: PositiveInt = 200,
        window: PositiveFloat = 2.0,
        seed: int = 0,
        network: Literal["sliding", "paper"] = "sliding",
        pictures: Path | None = None,
        backbone: Annotated[str | Path | None, AfterValidator(_as_folder)] = None,
    ) -> None:
        self.steps, self.window, self.seed = steps, window, seed
        self.network, self.pictures, self.backbone = network, pictures, backbone
        self.history = window + LOOKS_BACK
        # Older versions did not save these.
        self.still_: dict[str, float] = {}
        self.healthy_odds_ = 0.0
        self.specimens_: dict[str, Any] = {}
        self.probe_: dict[str, Any] | None = None

    def fit(self, baseline: fc.Baseline) -> None:
        from . import marking, network
        from .lessons import Course, clips
        from .pictures import read_pictures
        from .probe import Probe
        from .usual_view import PLANES

        random = np.random.default_rng(self.seed)
        pictures = read_pictures(self.pictures) if self.pictures else {}
        faults = clips(baseline.faults)
        courses = {
            name: Course.of(healthy, faults[name], pictures, random)
            for name, healthy in clips(baseline).items()
            if sum(len(frames) for _, frames in healthy) > 1
        }
        if not courses:
            raise fc.NothingToLearn("there is too little healthy footage")
        vars(self).pop("_judges", None)
        if self.backbone:
            self.probe_ = Probe.fitted(self.backbone, courses, self.seed).packed()
        self.views_ = {name: course.view.packed() for name, course in courses.items()}
        self.still_ = {name: stillness(baseline, name) for name in courses}
        self.specimens_ = {name: course.specimens(random) for name, course in courses.items()}
        lessons = ((course.view, *course.lesson(random)) for course in cycle(courses.values()))
        batches = ((view.shown(frames), marks) for view, frames, marks in lessons)
        shapes = (network.paper if self.network == "paper" else network.sliding)(2, PLANES)
        self.weights_ = network.train(shapes, batches, marking.loss, self.steps, 0.008, self.seed)
        cells = (judge.cells(courses[judge.name].healthy[:_TRIED]) for judge in self._judges)
        self.healthy_odds_ = max(
            float(np.logaddexp.reduce(c.reshape(len(c), -1), 1).max()) for c in cells
        )

    def score(self, block: fc.Block) -> fc.Scores:
        odds = np.empty((len(block.time), len(self._judges)))
        diagnoses: dict[str, fc.Floats] = {}
        window = block.steps(self.window)
        first = max(0, block.lead - window)
        for column, judge in enumerate(self._judges):
            camera = block.cameras[judge.name]
            per_frame, support = judge.frames(camera, first)
            seen = camera.on_grid(per_frame)
            # A picture that stands still may show a fault, but it cannot show that there is none.
            shows_fault = seen > max(self.healthy_odds_, 0.0) + _CERTAIN
            seen[self._stalled(block, judge.name, first) & ~shows_fault] = np.nan
            odds[:, column] = fc.trailing_mean(seen, window)
            for label, values in support.items():
                if values.any():
                    diagnoses[label] = np.fmax(diagnoses.get(label, 0), camera.on_grid(values))
        total = np.fmax.reduce(odds, axis=1)
        parts = np.exp(odds - total[:, None])
        if not self._judges[0].view.plain:
            # Calibration takes the score's log, and from a few flights it asks for so wide a
            # margin that log odds would leave even a gaping hole at "review".
            total += np.expm1((total - _CERTAIN).clip(0, 50))
        return fc.Scores(total, list(self.views_), parts, diagnoses=diagnoses)

    def locate(self, block: fc.Block) -> dict[str, fc.Floats]:
        """The cells' odds over the window that made the last score."""
        maps = {}
        for judge in self._judges:
            camera = block.cameras[judge.name]
            if len(live := live_frames(camera, -block.steps(self.window))):
                odds = judge.cells(camera.images[live]).mean(axis=0, dtype=float)
                maps[judge.name] = np.logaddexp(0, odds)  # so that healthy cells are all alike
        return maps

    def _stalled(self, block: fc.Block, name: str, first: int) -> NDArray[np.bool_]:
        """Where the scenery should move and does not, as when a feed freezes."""
        return stirred_in_the_air(block, name, first) < self.still_.get(name, STILL)

    @cached_property
    def _judges(self) -> list[Judge]:
        from .judge import Judge
        from .probe import Probe
        from .usual_view import UsualView

        probe = Probe.unpacked(self.probe_) if self.probe_ else None
        return [
            Judge(name, UsualView(**view), self.weights_, self.specimens_.get(name, {}), probe)
            for name, view in self.views_.items()
        ]
