"""The text of a table file, gzipped or not, in pieces that end where a row ends."""

import gzip
import io
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

OPENING_LINES = 200
PIECE_SIZE = 16 << 20  # characters
_MOST_LINES_IN_A_CELL = 100


class Text:
    """Reads a binary file as lines. `cut` tells, at the end, whether a gzip stream broke off."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        self._unzipped = _Unzipped(file) if is_gzip else None
        binary: Any = io.BufferedReader(self._unzipped) if self._unzipped else file
        self._text = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="replace")

    @property
    def cut(self) -> bool:
        return self._unzipped is not None and self._unzipped.cut

    def close(self) -> None:
        self._text.close()

    def lines(self, count: int = OPENING_LINES) -> list[str]:
        return list(islice(iter(lambda: self._text.readline(1 << 20), ""), count))

    def pieces(self) -> Iterator[str]:
        while piece := self._text.read(PIECE_SIZE):
            piece += self._text.readline()
            in_quotes = '"' in piece and piece.count('"') % 2 == 1
            rest: list[str] = []
            while in_quotes and len(rest) < _MOST_LINES_IN_A_CELL:
                rest.append(self._text.readline())
                in_quotes = rest[-1].count('"') % 2 == 0
            # A card that lost power leaves the rest of its last block as zeros.
            yield (piece + "".join(rest)).replace("\0", "")


class _Unzipped(io.RawIOBase):
    """Ends where a gzip stream breaks off, so that the rows before the break are kept."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._gzip = gzip.GzipFile(fileobj=file)
        self.cut = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._gzip.readinto1(buffer)
        except EOFError:
            self.cut = True
            return 0
        except zlib.error as error:
            raise gzip.BadGzipFile(str(error)) from error
