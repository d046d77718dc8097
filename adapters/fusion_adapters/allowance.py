"""How far a file may expand, so that a small one cannot take all of the memory or the day."""

from pathlib import Path

import fusion_core as fc

_ALWAYS_ALLOWED = 2**29  # bytes
_MOST_TIMES = 200  # recorded data packs to between a half and a twentieth


class Allowance:
    def __init__(self, path: Path) -> None:
        self._path, self._spent = path, 0
        self._limit = max(_ALWAYS_ALLOWED, _MOST_TIMES * path.stat().st_size)

    def spend(self, size: int) -> None:
        """Counts bytes that are about to be made of the file, or a bounded piece that just was."""
        self._spent += size
        if self._spent > self._limit:
            raise fc.InputError(
                self._path,
                f"it expands to over {self._limit >> 20:,} MiB, and the limit is "
                f"{_ALWAYS_ALLOWED >> 20} MiB or {_MOST_TIMES} times a file's size. If it is "
                "sound, save it without compression or with fewer channels.",
            )
