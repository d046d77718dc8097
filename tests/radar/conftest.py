import json
from collections import defaultdict

import numpy as np
import pytest

import fusion_core as fc
from sorties import saver


class Plots:
    """An adapter's output, by stream."""

    def __init__(self, readings):
        self.batches = [r for r in readings if isinstance(r, fc.Batch)]
        self.notices = " ".join(r.text for r in readings if isinstance(r, fc.Notice))
        self.lost = {r.lost for r in readings if isinstance(r, fc.Notice)}
        facts = [r for r in readings if isinstance(r, fc.SourceFacts)]
        self.utc = next((it.utc for it in facts if it.utc is not None), None)
        self.time_of_day = any(it.time_of_day for it in facts)
        self.metadata = {key: value for it in facts for key, value in it.metadata.items()}
        self.columns = {f"{b.stream}/{c.name}": c for b in self.batches for c in b.columns}
        self.times = defaultdict(list)
        for batch in self.batches:
            self.times[batch.stream] += batch.time.tolist()

    def __getitem__(self, name):
        """One channel of all streams together, with None for no sample."""
        parts = [c.values for batch in self.batches for c in batch.columns if c.name == name]
        return [None if v != v or v == "" else v for v in np.concatenate(parts).tolist()]

    def samples(self, name):
        return [value for value in self[name] if value is not None]

    @property
    def first(self):
        return {column.name: column.values[0] for column in self.batches[0].columns}


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    return saver(tmp_path_factory.mktemp("radar"), "plots.csv")


@pytest.fixture(scope="session")
def read_as(save):
    """Reads files or contents in order, as one source."""

    def read(adapter, *files):
        paths = (file if hasattr(file, "exists") else save(file) for file in files)
        return Plots([reading for path in paths for reading in adapter.read(path)])

    return read


@pytest.fixture(scope="session")
def recognises(save):
    def recognises(adapter, content):
        path = content if hasattr(content, "exists") else save(content)
        return adapter.recognises(path, path.read_bytes()[: 2**16])

    return recognises


@pytest.fixture(scope="session")
def facts(shared_data):
    return json.loads((shared_data / "formats" / "facts.json").read_text())
