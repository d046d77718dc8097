"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the cause and, where there is one, the way out."""

    def __init__(self, where: object, cause: str) -> None:
        super().__init__(where, cause)
        self.where = where
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.where}: {self.cause}"


class DiskFull(InputError):
    """There is no room to write. No flight is to blame, so none is marked as failed."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them when none is near."""
    choices = sorted(known)
    if near := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean {near[0]!r}?"
    listed = ", ".join(choices[:12]) + (", …" if len(choices) > 12 else "")
    return f"Known: {listed or 'none'}."
