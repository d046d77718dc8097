"""MATLAB's MAT-files: version 5 (`-v6` and `-v7`) and, through h5py, `-v7.3`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import fusion_core as fc

from ...allowance import Allowance
from . import hdf5
from .matlab_5 import HEADER_SIZE, Variables
from .matlab_values import cell_of, struct_of
from .options import TreeOptions
from .tree import Node, plain

_VERSIONS = {b"\0\1IM": "<", b"\1\0MI": ">", b"\0\2IM": "hdf5", b"\2\0MI": "hdf5"}


class Matlab(TreeOptions, fc.Adapter):
    """MATLAB files of vectors or structs, beside a time vector or with a rate."""

    name = "matlab"
    kind = "recorder"
    suffixes = (".mat",)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head[124:128] in _VERSIONS and head[:4].isalpha() and b"MAT" in head[:116]

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from .streams import read_tree

        with path.open("rb") as file:
            version = _VERSIONS.get(file.read(HEADER_SIZE)[124:])
        if version is None:
            raise fc.InputError(path, "it has no whole MAT-file header. Save it with -v7 or -v7.3.")
        if version == "hdf5":
            root, losses = hdf5.load(path, _from_hdf5)
            yield from losses
        else:
            found = Variables(path.read_bytes(), version, Allowance(path))
            if found.losses and not found.members:
                raise fc.InputError(path, found.losses[0].text)
            yield from found.losses
            root = Node(members=found.members)
        yield from read_tree(path, root, self)


def _from_hdf5(item: Any, walk: hdf5.Walk) -> Node:
    import h5py

    kind = plain(item.attrs.get("MATLAB_class", ""))
    if "MATLAB_object_decode" in item.attrs or "MATLAB_sparse" in item.attrs:
        return Node()
    if isinstance(item, h5py.Group):
        fields = walk.members(item)
        # A struct array keeps each field as a list of references that has no class of its own.
        if kind == "struct" and fields and all(f.attributes.get("rows") for f in fields.values()):
            rows = zip(*(field.attributes["rows"] for field in fields.values()), strict=True)
            return struct_of([dict(zip(fields, row, strict=True)) for row in rows])
        return struct_of([fields])
    values = np.empty(0) if item.attrs.get("MATLAB_empty") else walk.contents(item)
    if values is None:
        return Node()
    if values.dtype.kind == "O":
        cells = [walk.referred(item.file[reference]) for reference in values.flat]
        return cell_of(cells) if kind else Node(attributes={"rows": cells})
    if values.dtype.kind == "V":  # complex numbers
        return Node()
    if kind == "char" and values.size:
        lines = np.atleast_2d(values.T).astype("<u2")
        return Node(np.array([line.tobytes().decode("utf-16-le", "replace") for line in lines]))
    return Node(values.T)
