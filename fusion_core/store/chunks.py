"""One array as the very files that Zarr would write: its metadata, and a file for each chunk.

Zarr's own machinery takes a millisecond over each chunk and several over each array, however small.
"""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import google_crc32c
import numpy as np
from numcodecs import VLenUTF8, blosc
from numpy.typing import NDArray

TEXT = np.dtypes.StringDType()

_CHECKSUMS = "chunk_crc32c"  # an attribute: by itself, a chunk could pass for another
_RESIDUE = 0x48674BC7  # the CRC32C of any bytes that end in their own
_MOST_CHUNKS = 2**22
_BEST_RATIO = 256  # LZ4 packs no tighter

blosc.use_threads = False  # its threads would put a chunk's blocks in any order

Position = tuple[int, ...]  # of a chunk in the array's grid


@dataclass(frozen=True)
class Layout:
    shape: tuple[int, ...]
    chunk: tuple[int, ...]
    dtype: np.dtype[Any]
    checksums: Mapping[Position, int]  # empty in the stores of the first release

    @staticmethod
    def parse(document: bytes) -> Layout:
        """Only what `metadata` writes is understood, so a store can ask for no other codec."""
        said = json.loads(document)
        shape, chunk = said["shape"], said["chunk_grid"]["configuration"]["chunk_shape"]
        dtype = TEXT if said["data_type"] == "string" else np.dtype(str(said["data_type"]))
        sizes_hold = all(type(size) is int for size in (*shape, *chunk))
        if not sizes_hold or min(shape) < 0 or min(chunk) < 1 or dtype.kind not in "biufT":
            raise ValueError("its shape or type is impossible")
        if said["codecs"] != _codecs(dtype):
            raise ValueError("it is not packed as Flightfuse packs arrays")
        if math.prod(grid := _grid(shape, chunk)) > _MOST_CHUNKS or max(grid) > _MOST_CHUNKS:
            raise ValueError(f"it claims more than {_MOST_CHUNKS:,} chunks")
        listed = said["attributes"].get(_CHECKSUMS)
        checksums = dict(zip(np.ndindex(grid), listed, strict=True)) if listed else {}
        return Layout(tuple(shape), tuple(chunk), dtype, checksums)

    def positions(self) -> Iterator[Position]:
        return np.ndindex(_grid(self.shape, self.chunk))

    def metadata(self, dimensions: Sequence[str], attributes: Mapping[str, Any]) -> dict[str, Any]:
        checksums = [self.checksums[at] for at in sorted(self.checksums)]
        fill = {"T": "", "f": "NaN", "b": False}.get(self.dtype.kind, 0)
        return {
            "shape": self.shape,
            "data_type": "string" if self.dtype == TEXT else self.dtype.name,
            "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": self.chunk}},
            "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
            "fill_value": fill,
            "codecs": _codecs(self.dtype),
            "attributes": {**attributes, _CHECKSUMS: checksums},
            "dimension_names": dimensions,
            "zarr_format": 3,
            "node_type": "array",
            "storage_transformers": [],
        }

    def decode(self, position: Position, data: bytes) -> NDArray[Any]:
        """Sizes are checked before anything is unpacked."""
        name, count = chunk_name(position), math.prod(self.chunk)
        if len(data) < 20 or google_crc32c.value(data) != _RESIDUE:
            raise ValueError(f"the checksum of the chunk {name} does not match")
        if self.checksums and self.checksums[position] != int.from_bytes(data[-4:], "little"):
            raise ValueError(f"the chunk {name} belongs elsewhere")
        unpacked, _, packed = struct.unpack_from("<III", data, 4)
        fits = (
            unpacked > 4 * count if self.dtype == TEXT else unpacked == count * self.dtype.itemsize
        )
        if not fits or packed != len(data) - 4 or unpacked > _BEST_RATIO * packed:
            raise ValueError(f"the chunk {name} is not of the size that it claims")
        raw = blosc.decompress(memoryview(data)[:-4])
        if self.dtype != TEXT:
            return np.frombuffer(raw, self.dtype.newbyteorder("<")).reshape(self.chunk)
        if int.from_bytes(raw[:4], "little") != count:
            raise ValueError(f"the chunk {name} is not of the size that it claims")
        return np.asarray(VLenUTF8().decode(raw), TEXT).reshape(self.chunk)


def is_text(values: NDArray[Any]) -> bool:
    return values.dtype.kind in "OUT"


def stored_type(values: NDArray[Any]) -> np.dtype[Any]:
    return TEXT if is_text(values) else values.dtype.newbyteorder("<")


def encode(values: NDArray[Any], chunk: Sequence[int]) -> tuple[bytes, int]:
    """A chunk, filled up if it lies at the array's edge, and the checksum that is to follow it."""
    dtype = stored_type(values)
    if values.shape != tuple(chunk):
        whole = np.full(chunk, {"T": "", "f": np.nan}.get(dtype.kind, 0), dtype)
        whole[tuple(map(slice, values.shape))] = values
        values = whole
    if dtype == TEXT:
        raw = VLenUTF8().encode(np.ascontiguousarray(values, object))
    else:
        raw = np.ascontiguousarray(values, dtype)
    packed = blosc.compress(raw, b"lz4", 5, blosc.SHUFFLE)
    return packed, google_crc32c.value(packed)


def chunk_name(position: Position) -> str:
    return ".".join(["c", *map(str, position)])


def _grid(shape: Sequence[int], chunk: Sequence[int]) -> tuple[int, ...]:
    return tuple(-(-size // step) for size, step in zip(shape, chunk, strict=True))


@cache
def _codecs(dtype: np.dtype[Any]) -> list[dict[str, Any]]:
    size = 1 if dtype == TEXT else dtype.itemsize
    if dtype == TEXT:
        first: dict[str, Any] = {"name": "vlen-utf8", "configuration": {}}
    else:
        first = {"name": "bytes"} | ({"configuration": {"endian": "little"}} if size > 1 else {})
    packing = {"typesize": size, "cname": "lz4", "clevel": 5, "shuffle": "shuffle", "blocksize": 0}
    # Zarr's default codecs do not notice a flipped bit.
    return [first, {"name": "blosc", "configuration": packing}, {"name": "crc32c"}]
