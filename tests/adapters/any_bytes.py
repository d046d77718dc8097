"""What every adapter owes any file: data that can be stored, or an error in words."""

import json

import numpy as np

import fusion_core as fc


def check_reading(adapter, path):
    adapter.recognises(path, path.read_bytes()[: 2**16])
    try:
        readings = list(adapter().read(path))
    except fc.InputError:
        return
    layouts = {}
    for reading in readings:
        if isinstance(reading, fc.Batch):
            names = [column.name for column in reading.columns]
            assert len(set(names)) == len(names), "two columns have one name"
            assert layouts.setdefault(reading.stream, names) == names, "a stream's columns change"
            assert np.isfinite(reading.time).all(), "a stamp is not a number"
            shapes = {column.values.shape for column in reading.columns}
            assert shapes <= {reading.time.shape}, "columns differ in length"
        elif isinstance(reading, fc.SourceFacts):
            json.dumps([reading.utc, reading.began, dict(reading.metadata)], allow_nan=False)


def check_storing(adapter, path):
    manifest = path.with_name("flight.toml")
    manifest.write_text(f'[sources.one]\npath = "{path.name}"\nformat = "{adapter.name}"\n')
    try:
        fc.open_flight(manifest)
    except fc.InputError as error:
        # The engine words any exception so, but that names no cause that a user can act on.
        if error.cause.startswith(f"cannot be read as {adapter.name}:"):
            raise error.__cause__ from None
