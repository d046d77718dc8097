"""An adapter's output, gathered for tests to look at."""

from collections import defaultdict

import numpy as np

import fusion_core as fc


class Readings:
    def __init__(self, adapter, path):
        everything = list(adapter.read(path))
        self.batches = [r for r in everything if isinstance(r, fc.Batch)]
        self.frames = [r for r in everything if isinstance(r, fc.Frames)]
        self.notices = " ".join(r.text for r in everything if isinstance(r, fc.Notice))
        self.lost = {r.lost for r in everything if isinstance(r, fc.Notice)}
        (self.facts,) = (r for r in everything if isinstance(r, fc.SourceFacts))
        self.columns = {f"{b.stream}/{c.name}": c for b in self.batches for c in b.columns}
        pieces = defaultdict(list)
        for batch in self.batches:
            pieces[batch.stream].append(batch.time)
        self.times = {stream: np.concatenate(times).tolist() for stream, times in pieces.items()}

    def values(self, channel):
        return self.columns[channel].values.tolist()

    @property
    def frame_times(self):
        return np.concatenate([batch.time for batch in self.frames])

    @property
    def images(self):
        return np.concatenate([batch.images for batch in self.frames])
