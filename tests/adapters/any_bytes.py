"""What every adapter owes any file: data that can be stored, or an error in words."""

import json

import numpy as np

import fusion_core as fc

EXTREMES = b"\0\0\0\0", b"\xff" * 8, b"\xff\xff\xff\x7f", b"\0\0\xc0\x7f", b"9" * 20, b"-", b"nan"


def spoilt(content, random):
    """With bytes changed, dropped, put in, or copied from elsewhere, or cut short."""
    for _ in range(random.randint(1, 4)):
        at, origin = (random.randint(0, len(content)) for _ in range(2))
        size = random.choice([1, 1, 2, 4, 8, 50])
        piece = random.choice(
            [random.randbytes(size), random.choice(EXTREMES), content[origin : origin + size], b""]
        )
        replaced = random.choice([*[len(piece)] * 6, 0, size, len(content)])
        content = content[:at] + piece + content[at + replaced :]
    return content


def check_reading(adapter, path):
    adapter.recognises(path, path.read_bytes()[: 2**16])
    try:
        readings = list(adapter().read(path))
    except fc.InputError:
        return
    check_batches(readings)


def check_batches(readings):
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
