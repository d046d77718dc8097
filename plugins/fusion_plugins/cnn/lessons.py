"""What the network is shown: healthy frames in other conditions, most with a defect pasted on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from .conditions import elsewhere, relit
from .defects import Defect, MadeUp, Photograph
from .footage import live_frames
from .naming import specimen
from .network import SIZE, Pictures, shrink
from .sightings import Sightings
from .usual_view import UsualView

Clip = tuple[str, NDArray[np.uint8]]  # a label, and frames at the network's size

_FRAMES_KEPT = 1000  # of each camera
_RUN = 8  # frames of a clip, which is about 5 s
_BATCH = 10
_SPECIMENS = 24  # of each label


def clips(blocks: Iterable[fc.Block]) -> dict[str, list[Clip]]:
    """By camera, every third live frame of each block, without its history."""
    found = defaultdict(list)
    for block in blocks:
        for name, camera in block.cameras.items():
            if len(frames := live_frames(camera, block.lead)[::3]):
                found[name].append((block.label, shrink(camera.images[frames])))
    return found


@dataclass(frozen=True)
class Course:
    """All that there is to learn about one camera."""

    view: UsualView
    healthy: NDArray[np.uint8]
    backdrops: NDArray[np.uint8]
    defects: dict[str, list[Defect]]  # by label

    @staticmethod
    def of(
        healthy: Sequence[Clip],
        faults: Sequence[Clip],
        pictures: Mapping[str, NDArray[np.uint8]],
        random: np.random.Generator,
    ) -> Course:
        footage = [clip for _, clip in healthy]
        frames = random.permutation(np.concatenate(footage))[:_FRAMES_KEPT]
        view = UsualView.of(frames)
        defects: dict[str, list[Defect]] = defaultdict(list)
        if faults:
            lasting = Sightings(view, footage, _RUN)
            for label, clip in faults:
                defects[label] += lasting.cut_out(clip)
        backdrops = np.empty((0, SIZE, SIZE, 3), np.uint8)
        if pictures:
            momentary = Sightings(view, [frames], 1)
            for label, images in pictures.items():
                own = view.recognises(images)
                if label == fc.NOMINAL:
                    # Repeated, or a few pictures would be lost among the footage.
                    times = max(1, len(frames) // 4 // len(images))
                    frames = np.concatenate([frames, *[images[own]] * times])
                    backdrops = images[~own]
                    continue
                defects[label] += map(Photograph, images[~own])
                for image in images[own]:
                    defects[label] += momentary.cut_out(image[None])
        return Course(view, frames, backdrops, {k: found for k, found in defects.items() if found})

    def lesson(self, random: np.random.Generator) -> tuple[NDArray[np.uint8], Pictures]:
        """A batch of frames, and how far a defect changed each of their pixels."""
        before, after = np.stack([self._pair(self._any(random), random) for _ in range(_BATCH)], 1)
        return after, np.abs(self.view.difference(before, after)).mean(axis=-1)

    def specimens(self, random: np.random.Generator) -> dict[str, Pictures]:
        """For each label, some of the ways that it looks."""
        found = defaultdict(list)
        for label, defects in self.defects.items():
            for index in np.linspace(0, len(defects) - 1, _SPECIMENS).astype(int):
                frame = random.choice(self.healthy)
                pasted = defects[index].paste(frame.astype(np.float32), self.view, random)
                pair = np.array([frame, pasted.clip(0, 255)], np.uint8)
                found[label].append(specimen(np.diff(self.view.departures(pair), axis=0)[0]))
        return {label: np.array(examples) for label, examples in found.items()}

    def _any(self, random: np.random.Generator) -> Defect | None:
        """Most defects stay made up, for the sake of the kinds that are yet to be seen."""
        if random.random() < 0.2:
            return None
        if self.defects and random.random() < 0.3:
            of_a_label = list(self.defects.values())[random.integers(len(self.defects))]
            return of_a_label[random.integers(len(of_a_label))]
        return MadeUp()

    def _pair(self, defect: Defect | None, random: np.random.Generator) -> NDArray[np.uint8]:
        image = random.choice(self.healthy).astype(np.float32)
        if random.random() < 0.4:
            image = elsewhere(image, self.view.airframe, self.backdrops, random)
        damaged = defect.paste(image, self.view, random) if defect else image
        return relit(np.array([image, damaged]), random)
