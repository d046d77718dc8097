"""An adapter's output, with each channel's batches joined."""

from collections import defaultdict

import numpy as np

import fusion_core as fc


class Decoded:
    def __init__(self, adapter, path):
        self.readings = list(adapter.read(path))
        self.notices = " ".join(r.text for r in self.readings if isinstance(r, fc.Notice))
        self.lost = {r.lost for r in self.readings if isinstance(r, fc.Notice)}
        self.facts = next(r for r in self.readings if isinstance(r, fc.SourceFacts))
        self.columns, self._pieces = {}, defaultdict(list)
        for batch in (r for r in self.readings if isinstance(r, fc.Batch) and len(r.time)):
            for column in batch.columns:
                name = f"{batch.stream}/{column.name}"
                self.columns[name] = column
                self._pieces[name].append((batch.time, column.values))

    def __getitem__(self, channel):
        values = [value for _, piece in self._pieces[channel] for value in piece.tolist()]
        return [None if value != value else value for value in values]

    def time(self, channel):
        return np.concatenate([time for time, _ in self._pieces[channel]])
