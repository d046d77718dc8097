"""The text of a table file, gzipped or not, in pieces that end where a row ends."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

OPENING_LINES = 200
PIECE_SIZE = 16 << 20  # bytes
_OPENING_SIZE = 4 << 20
_LONGEST_LINE = 1 << 20
_MOST_CELLS = 2**24  # in a piece, however short its rows are
_MOST_LINES_IN_A_CELL = 100
_MOST_EXPANSION, _SMALL = 500, 64 << 20  # times that gzip's bytes may grow, beyond a small size
_BLANK = re.compile(rb"[\0\xff]{8,}")  # some loggers end each row with a zero or two
_LINE_END = re.compile(rb"[\r\n]")


class Text:
    """Reads a binary file as lines. `cut` tells, at the end, whether a gzip stream broke off.

    Text that is past a limit raises OSError, as a damaged gzip stream does.
    """

    def __init__(self, file: io.BufferedIOBase) -> None:
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        self._unzipped = _Unzipped(file) if is_gzip else None
        binary: Any = self._unzipped or file
        self._bytes = io.BufferedReader(binary)
        self.has_blanks = False
        if self._bytes.peek().startswith(codecs.BOM_UTF8):
            self._bytes.read(len(codecs.BOM_UTF8))

    @property
    def cut(self) -> bool:
        return self._unzipped is not None and self._unzipped.cut

    @property
    def is_read(self) -> bool:
        return not self._bytes.peek()

    def close(self) -> None:
        self._bytes.close()

    def lines(self, count: int = OPENING_LINES) -> list[str]:
        lines, size = list[str](), 0
        while len(lines) < count and size < _OPENING_SIZE and (line := self._line()):
            _check_length(len(self._written(line)))
            lines.append(_with_line_feeds(_BLANK.sub(b"", line)).decode(errors="replace"))
            size += len(line)
        return lines

    def pieces(self, columns: int = 1) -> Iterator[bytes]:
        """Valid UTF-8, whose lines end in a line feed."""
        most_lines = max(_MOST_CELLS // columns, 1)
        while parts := self._blocks(most_lines):
            parts.append(self._rest_of_row())
            in_quotes = sum(part.count(b'"') for part in parts if b'"' in part) % 2 == 1
            for _ in range(_MOST_LINES_IN_A_CELL):
                if not in_quotes:
                    break
                parts.append(self._rest_of_row())
                in_quotes = parts[-1].count(b'"') % 2 == 0
            piece = _with_line_feeds(self._written(b"".join(parts)))
            yield piece if piece.isascii() else piece.decode(errors="replace").encode()

    def _written(self, text: bytes) -> bytes:
        """A card that lost power leaves zeros, or the ones of erased flash, in place of rows."""
        if b"\0" not in text and b"\xff" not in text:
            return text
        self.has_blanks |= bool(_BLANK.search(text))
        return text.translate(None, b"\0\xff")

    def _blocks(self, most_lines: int) -> list[bytes]:
        blocks, size, lines, unbroken = [], 0, 0, 0
        step = min(max(most_lines, 1024), _LONGEST_LINE // 16, PIECE_SIZE)
        while size < PIECE_SIZE and lines < most_lines and (block := self._bytes.read(step)):
            codes = np.frombuffer(block, np.uint8)
            ends = int(np.count_nonzero(codes == 10) or np.count_nonzero(codes == 13))
            _check_length(unbroken := 0 if ends else unbroken + len(self._written(block)))
            size, lines = size + len(block), lines + ends
            blocks.append(block)
        return blocks

    def _rest_of_row(self) -> bytes:
        row = b""
        while not row.endswith((b"\n", b"\r")) and (more := self._line()):
            _check_length(len(row := row + self._written(more)))
        return row

    def _line(self) -> bytes:
        """With its end, of any kind, unless it is too long."""
        parts, size = [], 0
        while size <= _LONGEST_LINE and (ahead := self._bytes.peek()):
            end = _LINE_END.search(ahead)
            parts.append(self._bytes.read(end.end() if end else len(ahead)))
            size += len(parts[-1])
            if end:
                if end[0] == b"\r" and self._bytes.peek().startswith(b"\n"):
                    parts.append(self._bytes.read(1))
                break
        return b"".join(parts)


def _check_length(line: int) -> None:
    if line > _LONGEST_LINE:
        raise OSError(f"a line is longer than {_LONGEST_LINE >> 20} MB, which is the limit")


def _with_line_feeds(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


class _Unzipped(io.RawIOBase):
    """Ends where a gzip stream breaks off, so that the rows before the break are kept."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file, self._gzip = file, gzip.GzipFile(fileobj=file)
        self.cut = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._gzip.tell() > max(_SMALL, _MOST_EXPANSION * self._file.tell()):
            raise OSError(f"it unpacks to over {_MOST_EXPANSION} times its size, as no log does")
        try:
            return self._gzip.readinto1(buffer)
        except EOFError:
            self.cut = True
            return 0
        except zlib.error as error:
            raise gzip.BadGzipFile(str(error)) from error
