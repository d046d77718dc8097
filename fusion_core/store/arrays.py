"""A Zarr hierarchy whose every file is checksummed when written and checked when read."""

# A recording may have thousands of arrays, and pathlib would take longer than the disk does.
# ruff: noqa: PTH102, PTH103, PTH108, PTH110, PTH113, PTH118, PTH123

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..locations import is_remote, reaching
from .cache import READING, WRITING
from .chunks import Layout, Position, chunk_name, encode, stored_type
from .selection import Index, OpenArray

_METADATA = "zarr.json"
_GROUP = {"zarr_format": 3, "node_type": "group"}
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, MemoryError)


class Arrays:
    """The arrays of one hierarchy, by path. With `seals`, their metadata is checked too."""

    def __init__(
        self,
        folder: Path,
        seals: Mapping[str, int] | None = None,
        in_memory: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self.folder = folder
        self._seals = seals
        self._open: dict[str, OpenArray | NDArray[Any]] = dict(in_memory or {})
        self._written: dict[str, int] = {}
        self._groups: set[str] = set()  # that are known to be there, and sound

    def read(self, path: str, index: Index = slice(None)) -> NDArray[Any]:
        array = self._array(path)
        try:
            return array[index]
        except _DAMAGE as error:
            raise self._damage(path, error) from error

    def check(self, path: str) -> None:
        """Find any damage to an array, without holding it in memory."""
        if isinstance(array := self._array(path), OpenArray):
            try:
                array.check()
            except _DAMAGE as error:
                raise self._damage(path, error) from error

    def shape(self, path: str) -> tuple[int, ...]:
        return self._array(path).shape

    def write(
        self,
        path: str,
        dimensions: Sequence[str],
        values: NDArray[Any],
        chunks: Sequence[int] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        sizes = np.minimum(chunks or values.shape, values.shape).tolist()
        array = self.create(path, dimensions, stored_type(values), sizes, attributes)
        array.put([0] * values.ndim, values)
        array.finish(values.shape)

    def create(
        self,
        path: str,
        dimensions: Sequence[str],
        dtype: np.dtype[Any],
        chunks: Sequence[int],
        attributes: Mapping[str, Any] | None = None,
    ) -> NewArray:
        self._add_group(_parent(path))
        os.mkdir(folder := self._place(path))

        def finished(layout: Layout) -> None:
            self._write_metadata(path, layout.metadata(dimensions, attributes or {}))
            self._open[path] = OpenArray(layout, partial(self._fetch, path), WRITING)

        return NewArray(folder, dtype, chunks, finished)

    def describe(self, path: str, attributes: Mapping[str, Any]) -> None:
        """Give a group these attributes, in place of any that it had."""
        self._add_group(path)
        os.unlink(self._place(path, _METADATA))  # it may be a link, shared with another store
        self._write_metadata(path, {"attributes": dict(attributes), **_GROUP})

    def seals(self) -> dict[str, int]:
        """A checksum of the metadata of each array and group that was written below the root."""
        return {path: seal for path, seal in sorted(self._written.items()) if path}

    def _array(self, path: str) -> OpenArray | NDArray[Any]:
        if path not in self._open:
            self._check_group(_parent(path))
            try:
                layout = Layout.parse(self._metadata(path))
            except _DAMAGE as error:
                raise self._damage(path, error) from error
            self._open[path] = OpenArray(
                layout, partial(self._fetch, path), READING, is_remote(self.folder)
            )
        return self._open[path]

    def _fetch(self, path: str, name: str) -> bytes:
        if is_remote(self.folder):
            with reaching(self.folder), suppress(FileNotFoundError):
                return (self.folder / path / name).read_bytes()
        elif os.path.isfile(place := self._place(path, name)):  # a pipe would never end
            with open(place, "rb", buffering=0) as file:
                return file.readall()
        raise FileNotFoundError(f"{'its' if name == _METADATA else 'the chunk'} {name} is missing")

    def _place(self, *names: str) -> str:
        return os.path.join(self.folder, *names)

    def _metadata(self, path: str) -> bytes:
        document = self._fetch(path, _METADATA)
        if path and self._seals and self._seals[path] != zlib.crc32(document):
            raise ValueError(f"the checksum of its {_METADATA} does not match")
        return document

    def _check_group(self, path: str) -> None:
        """Other readers need the groups, and find each source's clock there."""
        if not self._seals or path in self._groups:
            return
        if path:
            self._check_group(_parent(path))
        try:
            sealed = not path or path in self._seals
            if sealed and not _GROUP.items() <= json.loads(self._metadata(path)).items():
                raise ValueError(f"its {_METADATA} describes no group")
        except _DAMAGE as error:
            raise self._damage(path, error) from error
        self._groups.add(path)

    def _damage(self, path: str, error: BaseException) -> InputError:
        if isinstance(error, InputError):  # its place cannot be reached
            return error
        if isinstance(error, MemoryError):
            return InputError(self.folder / path, "needs more memory than is free.")
        cause = getattr(error, "strerror", None) or str(error).split(". ")[0]
        return InputError(self.folder / path, f"is damaged ({cause}). Ingest the flight again.")

    def _add_group(self, path: str) -> None:
        if path in self._groups:
            return
        if path:
            self._add_group(_parent(path))
        if not os.path.exists(self._place(path, _METADATA)):  # a store may be added to
            os.makedirs(self._place(path), exist_ok=True)
            self._write_metadata(path, {"attributes": {}, **_GROUP})
        self._groups.add(path)

    def _write_metadata(self, path: str, metadata: Mapping[str, Any]) -> None:
        document = json.dumps(metadata).encode()
        with open(self._place(path, _METADATA), "xb") as file:
            file.write(document)
        self._written[path] = zlib.crc32(document)


class NewArray:
    """Every chunk is written, even an empty one, so that an absent chunk always means damage."""

    def __init__(
        self,
        folder: str,
        dtype: np.dtype[Any],
        chunks: Sequence[int],
        finished: Callable[[Layout], None],
    ) -> None:
        self._folder, self._dtype, self._finished = folder, dtype, finished
        self.chunk = tuple(max(1, size) for size in chunks)
        self._checksums: dict[Position, int] = {}

    def put(self, corner: Sequence[int], values: NDArray[Any]) -> None:
        """A block that begins where a chunk does, and ends where one or the array does."""
        for offsets in product(*map(range, [0] * values.ndim, values.shape, self.chunk)):
            axes = list(zip(corner, offsets, self.chunk, strict=True))
            position = tuple((start + offset) // step for start, offset, step in axes)
            block = values[tuple(slice(offset, offset + step) for _, offset, step in axes)]
            packed, self._checksums[position] = encode(block, self.chunk)
            with open(os.path.join(self._folder, chunk_name(position)), "xb") as file:
                file.writelines([packed, self._checksums[position].to_bytes(4, "little")])

    def finish(self, shape: Sequence[int]) -> None:
        self._finished(Layout(tuple(shape), self.chunk, self._dtype, self._checksums))


def _parent(path: str) -> str:
    return path.rpartition("/")[0]
