"""What a plugin has learned, kept as JSON and plain arrays so that opening it runs no code."""

from __future__ import annotations

import hashlib
import inspect
import io
import math
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ..documents import ESTIMATOR, well_formed
from ..errors import InputError
from ..locations import Location, located
from ..outputs import check_reachable, check_replaceable, last_whole, new_folder

ARRAYS = "arrays.npz"
_MOST_BYTES = 2**31  # of all the arrays, unpacked


class Saveable:
    """Gives `save` and `load` to an estimator that keeps what it learns as plugins do."""

    @staticmethod
    def check_save(path: Location) -> None:
        """Before a long fit: raise if `save` would refuse this place."""
        check_replaceable(folder := located(path), ESTIMATOR)
        check_reachable(folder)

    def save(self, path: Location) -> None:
        """Write a folder of JSON and arrays."""
        name, arrays = type(self).__name__, dict[str, NDArray[Any]]()
        if not (state := learned(self)):
            raise ValueError(f"This {name} has learned nothing yet. Call fit before save.")
        options = {key: getattr(self, key) for key in inspect.signature(type(self)).parameters}
        body = pack({"options": options, "state": state}, arrays, name)
        packed, digest = arrays_file(arrays)
        with new_folder(located(path), ESTIMATOR) as draft:
            (draft / ARRAYS).write_bytes(packed)
            ESTIMATOR.write(draft, {"estimator": name, **body, "arrays_sha256": digest})

    @classmethod
    def load(cls, path: Location) -> Self:
        saved = ESTIMATOR.read(folder := last_whole(located(path), ESTIMATOR))
        with well_formed(folder / ESTIMATOR.filename):
            if saved["estimator"] != cls.__name__:
                raise InputError(folder, f"holds a {saved['estimator']}, not a {cls.__name__}.")
            arrays = read_arrays(folder, saved["arrays_sha256"])
            estimator = cls(**unpack(saved["options"], arrays))
            restore(estimator, unpack(saved["state"], arrays))
        return estimator


def learned(plugin: object) -> dict[str, Any]:
    return {name: value for name, value in vars(plugin).items() if _is_learned(name)}


def restore(plugin: object, state: Mapping[str, Any]) -> None:
    vars(plugin).update({name: value for name, value in state.items() if _is_learned(name)})


def pack(value: Any, arrays: dict[str, NDArray[Any]], where: str) -> Any:
    """The value as JSON, with each array moved into `arrays` and referred to by name."""
    match value:
        case dict() if all(isinstance(key, str) for key in value):
            return {key: pack(item, arrays, f"{where}.{key}") for key, item in value.items()}
        case list() | tuple():
            return [pack(item, arrays, where) for item in value]
        case None | str() | int():
            return value
        case float() if math.isfinite(value):
            return float(value)
        case np.ndarray() | np.generic() | float() if np.asarray(value).dtype != object:
            arrays[name := f"array_{len(arrays)}"] = np.asarray(value)
            return {"$array": name}
        case np.ndarray():  # as scikit-learn keeps column names and classes
            return {"$objects": pack(value.tolist(), arrays, where)}
    raise InputError(
        where,
        f"is a {type(value).__name__}, which a model cannot hold. A plugin must keep what it "
        "learns as arrays, numbers, text, or lists and dictionaries of them.",
    )


def unpack(value: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    match value:
        case {"$array": name}:
            return arrays[name][()]
        case {"$objects": items}:
            return np.array(unpack(items, arrays), object)
        case dict():
            return {key: unpack(item, arrays) for key, item in value.items()}
        case list():
            return [unpack(item, arrays) for item in value]
    return value


def arrays_file(arrays: dict[str, Any]) -> tuple[bytes, str]:
    """The file's contents, and their checksum."""
    _check_size(sum(array.nbytes + 128 for array in arrays.values()), "the model")
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue(), hashlib.sha256(file.getvalue()).hexdigest()


def read_arrays(folder: Path, digest: str) -> dict[str, NDArray[Any]]:
    file = folder / ARRAYS
    packed = file.read_bytes() if file.is_file() else b""
    if hashlib.sha256(packed).hexdigest() != digest:
        raise InputError(file, "is missing or damaged: its checksum does not match.")
    with well_formed(file), zipfile.ZipFile(io.BytesIO(packed)) as archive:
        entries = archive.infolist()
        _check_size(sum(entry.file_size for entry in entries), file)
        return _Once({it.filename.removesuffix(".npy"): _array(archive, it) for it in entries})


class _Once(dict[str, NDArray[Any]]):
    """Hands each array out once, so that no file can multiply one by naming it often."""

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.pop(name)


def _array(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> NDArray[Any]:
    """numpy would set aside whatever memory the header asks for."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("only deflate is unpacked a piece at a time")
    with archive.open(entry) as file:
        if npy.read_magic(file) != (1, 0):
            raise ValueError(f"{entry.filename} is not of version 1.0")
        shape, _, kind = npy.read_array_header_1_0(file)
        if math.prod(shape) * max(1, kind.itemsize) > entry.file_size:
            raise ValueError(f"{entry.filename} declares more than it holds")
        file.seek(0)
        return npy.read_array(file, allow_pickle=False)


def _check_size(size: int, where: object) -> None:
    if size > _MOST_BYTES:
        most = f"{_MOST_BYTES / 2**30:g} GiB"
        raise InputError(where, f"has {size / 2**30:.1f} GiB of arrays. A model may have {most}.")


def _is_learned(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_")
