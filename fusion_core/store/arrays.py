"""Zarr arrays that are checksummed when written and checked when read."""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.abc.store import Store
from zarr.storage import FsspecStore, LocalStore, WrapperStore

from ..errors import InputError
from ..locations import is_remote
from .small import array_settings, write_group, write_one_chunk


class Arrays:
    """The arrays of one Zarr hierarchy, by path. With `seals`, their metadata is checked too.

    Each node is opened as a store of its own. Otherwise Zarr visits all of its parents, which
    doubles the cost of a small array.
    """

    def __init__(
        self,
        folder: Path,
        seals: Mapping[str, int] | None = None,
        in_memory: Mapping[str, NDArray[Any]] | None = None,
    ) -> None:
        self.folder = folder
        self._seals = seals
        self._open: dict[str, Any] = dict(in_memory or {})
        self._groups: set[str] = set()

    def read(self, path: str, index: Any = slice(None)) -> NDArray[Any]:
        try:
            if path not in self._open:
                if self._seals and self._seals[path] != self._seal(path):
                    raise ValueError("the checksum of its zarr.json does not match")
                store = _CompleteStore(_for_reading(self.folder / path))
                self._open[path] = zarr.open_array(store, mode="r", zarr_format=3)
            return np.asarray(self._open[path][index])
        except (OSError, ValueError, LookupError, TypeError) as error:
            cause = getattr(error, "strerror", None) or str(error).split(". ")[0]
            raise InputError(
                self.folder / path, f"is damaged ({cause}). Ingest the flight again."
            ) from error

    def seals(self) -> dict[str, int]:
        """A checksum of each written array's metadata, which Zarr's codecs do not cover."""
        return {path: self._seal(path) for path in self._open}

    def describe(self, path: str, attributes: Mapping[str, Any]) -> None:
        self._add_group(path)
        zarr.open_group(LocalStore(self.folder / path)).update_attributes(dict(attributes))

    def _seal(self, path: str) -> int:
        return zlib.crc32((self.folder / path / "zarr.json").read_bytes())

    def _add_group(self, path: str) -> None:
        if path in self._groups:
            return
        if path:
            self._add_group(path.rpartition("/")[0])
            write_group(self.folder / path)
        else:
            zarr.open_group(LocalStore(self.folder))  # a store may be added to
        self._groups.add(path)

    def create(
        self,
        path: str,
        dimensions: Sequence[str],
        shape: Sequence[int],
        dtype: np.dtype[Any],
        chunks: Sequence[int],
        attributes: Mapping[str, Any] | None = None,
    ) -> zarr.Array[Any]:
        self._add_group(path.rpartition("/")[0])
        array = zarr.create_array(
            LocalStore(self.folder / path),
            shape=tuple(shape),
            chunks=tuple(max(1, size) for size in chunks),
            dimension_names=dimensions,
            attributes=dict(attributes or {}),
            **array_settings(dtype),
        )
        self._open[path] = array
        return array

    def write(
        self,
        path: str,
        dimensions: Sequence[str],
        values: NDArray[Any],
        chunks: Sequence[int] | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        sizes = np.minimum(chunks or values.shape, values.shape).tolist()
        if values.size and sizes == list(values.shape):
            self._add_group(path.rpartition("/")[0])
            write_one_chunk(self.folder / path, dimensions, values, attributes or {})
        else:
            array = self.create(path, dimensions, values.shape, values.dtype, sizes, attributes)
            array[...] = values
        self._open[path] = values  # whoever wrote it is about to read it


def _for_reading(folder: Path) -> Store:
    if is_remote(folder):
        return FsspecStore.from_url(str(folder), read_only=True)
    return LocalStore(folder, read_only=True)


class _CompleteStore(WrapperStore[Store]):
    """Zarr reads a deleted chunk as its fill value, which would pass for a gap in the data."""

    @cached_property
    def _latest(self) -> dict[str, Any]:
        """Each detector asks for the same chunks in turn, and a URL is slow to answer."""
        return {}

    async def get(self, key: str, prototype: Any = None, byte_range: Any = None) -> Any:
        if byte_range is None and key in self._latest:
            return self._latest[key]
        found = await super().get(key, prototype, byte_range)
        if found is None:
            raise FileNotFoundError(f"the chunk {key} is missing")
        if byte_range is None and isinstance(self._store, FsspecStore):
            self._latest = dict([*self._latest.items()][-1:]) | {key: found}
        return found


class GrowingArray:
    """An array that arrives in pieces along its time axis and is written in whole chunks."""

    def __init__(
        self,
        arrays: Arrays,
        path: str,
        dimensions: Sequence[str],
        chunks: Sequence[int],
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        self.path = path
        self._arrays, self._dimensions, self._chunks = arrays, dimensions, chunks
        self._attributes = attributes
        self._axis = dimensions.index("time")
        self._pending: list[NDArray[Any]] = []
        self._waiting = 0  # steps of time in the pending pieces
        self._stored: zarr.Array[Any] | None = None

    def append(self, piece: NDArray[Any]) -> None:
        self._pending.append(piece)
        self._waiting += piece.shape[self._axis]
        if whole := self._waiting - self._waiting % self._chunks[self._axis]:
            ready, rest = np.split(self._joined(), [whole], self._axis)
            self._pending, self._waiting = [rest.copy()], self._waiting - whole
            self._extend(ready)

    def finish(self) -> None:
        rest, self._pending = self._joined(), []
        if self._stored is not None:
            self._extend(rest)
        else:
            # A short array is cheapest as one chunk of its own size.
            chunks = None if rest.size < 2**20 else self._chunks
            self._arrays.write(self.path, self._dimensions, rest, chunks, self._attributes)

    def _joined(self) -> NDArray[Any]:
        if len(self._pending) == 1:
            return self._pending[0]
        return np.concatenate(self._pending, self._axis)

    def _extend(self, values: NDArray[Any]) -> None:
        if self._stored is None:
            shape = [0 if axis == self._axis else n for axis, n in enumerate(values.shape)]
            chunks = np.minimum(self._chunks, values.shape).tolist()
            self._stored = self._arrays.create(
                self.path, self._dimensions, shape, values.dtype, chunks, self._attributes
            )
        self._stored.append(values, self._axis)
