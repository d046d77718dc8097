"""Checks on what a model holds. It may be someone else's, and numpy would spread an array of an
odd shape over all of memory."""

from typing import Any

import numpy as np

import fusion_core as fc


def require(holds: Any, what: str) -> None:
    if not holds:
        raise fc.InputError("the model", f"is damaged: {what}. Fit it again.")


def check_shapes(owner: str, state: dict[str, Any], **shapes: str) -> dict[str, int]:
    """Each shape names its axes, as in "row column". Returns the length of each, never 0."""
    lengths: dict[str, int] = {}
    for name, shape in shapes.items():
        axes, found = shape.split(), np.shape(state[name])
        agrees = (0 < n == lengths.setdefault(axis, n) for axis, n in zip(axes, found, strict=True))
        require(len(axes) == len(found) and all(agrees), f"{name} of {owner} has the shape {found}")
    return lengths


def check_count(what: str, count: Any, most: int, least: int = 1) -> None:
    require(isinstance(count, int | np.integer) and least <= count <= most, f"{what} is {count}")


def check_indices(what: str, indices: Any, length: int) -> None:
    found = np.asarray(indices)
    is_within = found.dtype.kind in "iu" and ((found >= 0) & (found < length)).all()
    require(is_within, f"{what} point to nothing")
