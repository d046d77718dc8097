"""What a plugin has learned, kept as JSON and plain arrays so that opening it runs no code."""

from __future__ import annotations

import hashlib
import inspect
import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..documents import ESTIMATOR
from ..errors import InputError
from ..locations import Location, located
from ..outputs import new_folder

ARRAYS = "arrays.npz"


class Saveable:
    """Gives `save` and `load` to an estimator that keeps what it learns as plugins do."""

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
        saved = ESTIMATOR.read(folder := located(path))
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
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
    return file.getvalue(), hashlib.sha256(file.getvalue()).hexdigest()


def read_arrays(folder: Path, digest: str) -> Any:
    packed = (folder / ARRAYS).read_bytes() if (folder / ARRAYS).exists() else b""
    if hashlib.sha256(packed).hexdigest() != digest:
        raise InputError(folder / ARRAYS, "is missing or damaged: its checksum does not match.")
    return np.load(io.BytesIO(packed), allow_pickle=False)


def _is_learned(attribute: str) -> bool:
    return attribute.endswith("_") and not attribute.startswith("_")
