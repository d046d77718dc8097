"""Match column names however they are spelled."""

import re
from collections.abc import Iterable


def spelled(name: str) -> str:
    """A name with its case, spaces and punctuation set aside."""
    return re.sub(r"[\W_]", "", name.lower())


def first_named(pattern: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if re.fullmatch(pattern, spelled(name))), None)
