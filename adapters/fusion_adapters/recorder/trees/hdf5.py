"""HDF5, through h5py."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fusion_core as fc

from ...allowance import Allowance
from ..extras import from_extra
from ..glossary import texts
from .isolation import deadline, isolated
from .options import TreeOptions
from .tree import Node, plain

_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_DAMAGE = (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError)
_BEST_COMPRESSION = 10_000  # a dataset that claims more was never written
_PATIENCE = 20.0  # seconds for each group or dataset, and one more for each megabyte
_USUAL_CHUNK = 2**24  # bytes; a chunk is expanded whole, however little of it is wanted


class Hdf5(TreeOptions, fc.Adapter):
    """HDF5 and netCDF-4 files of arrays, beside a time vector or with a rate."""

    name = "hdf5"
    kind = "recorder"
    suffixes = (".h5", ".hdf5")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        # A block of the writer's own may come first, as it does in MATLAB's files.
        starts = (0, *(512 << doublings for doublings in range(7)))
        return any(head.startswith(_SIGNATURE, at) for at in starts) and head[:6] != b"MATLAB"

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from .streams import read_tree

        root, losses = load(path, _node)
        yield from losses
        yield from read_tree(path, root, self)


class Walk:
    """Turns a file's groups and datasets into nodes, and never leaves the file."""

    def __init__(self, path: Path, convert: "Callable[[Any, Walk], Node]", patience: float) -> None:
        self._allowance, self._convert, self._patience = Allowance(path), convert, patience
        self._damaged = 0
        self._seen: set[Any] = set()

    def root(self, path: Path) -> tuple[Node, int]:
        """The whole tree, and how many of its groups and datasets are damaged."""
        import h5py

        deadline(self._patience)
        with h5py.File(path, "r", locking=False) as file:
            return self._convert(file, self), self._damaged

    def members(self, group: Any) -> dict[str, Node]:
        """Links are not followed, and what has two names is read under the first."""
        import h5py

        found = {}
        for name in group:
            deadline(self._patience)
            try:
                if isinstance(group.get(name, getlink=True), h5py.HardLink):
                    item = group[name]
                    if item.id not in self._seen and not str(name).startswith("#"):
                        self._seen.add(item.id)
                        found[str(name)] = self._convert(item, self)
            except fc.InputError:
                raise
            except _DAMAGE:
                found[str(name)] = Node()
                self._damaged += 1
        return found

    def referred(self, item: Any) -> Node:
        """Many cells may refer to one value, but whatever holds others is read only once."""
        if getattr(item, "dtype", "O") == "O":
            if item.id in self._seen:
                return Node()
            self._seen.add(item.id)
        return self._convert(item, self)

    def contents(self, dataset: Any) -> Any:
        """None for pictures and the like, and for values that are not in the file itself."""
        if getattr(dataset, "shape", None) is None or dataset.external or dataset.is_virtual:
            return None
        is_hollow = dataset.nbytes > _BEST_COMPRESSION * max(dataset.id.get_storage_size(), 1)
        if is_hollow or sum(n > 1 for n in dataset.shape) > 2:
            return None
        chunk_size = math.prod(dataset.chunks or [0]) * dataset.dtype.itemsize
        self._allowance.spend(
            dataset.nbytes if chunk_size < _USUAL_CHUNK else max(dataset.nbytes, chunk_size)
        )
        deadline(self._patience + dataset.nbytes / 1e6)
        return np.asarray(dataset[()])


def load(path: Path, convert: Callable[[Any, Walk], Node]) -> tuple[Node, list[fc.Notice]]:
    from_extra("hdf5", "h5py", path)
    try:
        root, damaged = isolated(partial(Walk(path, convert, _PATIENCE).root, path.resolve()))
    except ChildProcessError as error:
        raise fc.InputError(
            path,
            "the HDF5 library stalls or crashes on it: it is damaged, or too large for memory.",
        ) from error
    except fc.InputError:
        raise
    except _DAMAGE as error:
        raise fc.InputError(
            path, f"it is not a whole HDF5 file, and no part of one can be read alone: {error}"
        ) from error
    loss = fc.Notice(f"{damaged:,} of its groups or datasets are damaged.", lost="records")
    return root, [loss] if damaged else []


def _node(item: Any, walk: Walk) -> Node:
    import h5py

    attributes = {}
    for name in item.attrs:
        with suppress(*_DAMAGE):
            value = plain(item.attrs[name])
            if all(
                isinstance(it, str | int | float)
                for it in (value if isinstance(value, list) else [value])
            ):
                attributes[str(name)] = value
    if isinstance(item, h5py.Group):
        return Node(None, walk.members(item), attributes)
    values = walk.contents(item)
    return Node() if values is None else _array(values, attributes)


def _array(values: Any, attributes: dict[str, Any]) -> Node:
    if names := values.dtype.names:
        return Node(None, {name: _array(values[name], {}) for name in names}, attributes)
    if values.dtype.kind == "O" and all(isinstance(item, bytes) for item in values.flat):
        decoded = texts(item.decode(errors="replace") for item in values.flat)
        return Node(decoded.reshape(values.shape), None, attributes)
    return Node() if values.dtype.kind in "OV" else Node(values, None, attributes)
