"""Version 5 of the MAT-file: tagged elements, nested to make arrays, cells and structs.

scipy reads it too, but gives nothing of a file that is cut, and damage can crash the interpreter.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ...allowance import Allowance
from ..records import Losses
from .matlab_values import cell_of, struct_of
from .tree import Node

HEADER_SIZE = 128

_MATRIX, _COMPRESSED = 14, 15
_STORED_AS = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_STORED_AS |= {12: "i8", 13: "u8"}
_CELL, _STRUCT, _CHAR, _OPAQUE = 1, 2, 4, 17
_CLASSES = dict(enumerate(["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], start=6))
_COMPLEX = 0x800
_FIRST_BYTES = 1024  # of a compressed element, which give its tag
_BEST_COMPRESSION = 1032  # that deflate can reach
_NODE_SIZE = 512  # bytes that an array takes in memory, however short
_DAMAGE = (ValueError, KeyError, IndexError, TypeError, OverflowError, RecursionError, zlib.error)


class _Element(NamedTuple):
    type: int
    data: memoryview
    is_cut: bool


class Variables:
    def __init__(self, content: bytes, order: str, allowance: Allowance) -> None:
        self._order, self._allowance = order, allowance
        self.members: dict[str, Node] = {}
        self.losses: list[fc.Notice] = []
        at, damaged = HEADER_SIZE, 0
        for element in self._elements(memoryview(content)[at:]):
            if element.type not in (_MATRIX, _COMPRESSED):
                break
            try:
                self._take(element)
            except fc.InputError:
                raise
            except _DAMAGE:
                damaged += not element.is_cut
            if not element.is_cut:
                at += 8 + len(element.data)
        if damaged:
            text = f"{damaged:,} variable(s) are damaged and were skipped."
            self.losses.append(fc.Notice(text, lost="records"))
        self.losses += Losses(cut_bytes=len(content) - at).notices("variable")

    def _take(self, element: _Element) -> None:
        if element.type == _COMPRESSED:
            (element,) = islice(self._elements(memoryview(self._expanded(element))), 1)
        name, node = self._matrix(element)
        if name:  # the insides of objects come last, without one
            self.members[name] = node

    def _expanded(self, element: _Element) -> bytes:
        """No further than the tag at its start says."""
        tag = zlib.decompressobj().decompress(element.data[:_FIRST_BYTES], 8)
        kind, size = np.frombuffer(tag, f"{self._order}u4").tolist()
        if kind != _MATRIX:
            raise ValueError
        self._allowance.spend(min(size, _BEST_COMPRESSION * len(element.data)))
        content = (stream := zlib.decompressobj()).decompress(element.data, size + 16)
        if not stream.eof and not element.is_cut:
            raise ValueError
        return content

    def _elements(self, data: memoryview) -> Iterator[_Element]:
        at = 0
        while at + 8 <= len(data):
            kind, size = struct.unpack_from(f"{self._order}II", data, at)
            if kind >> 16:  # up to four bytes, packed into the tag
                yield _Element(kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)], False)
                size = 0
            else:
                yield _Element(kind, data[at + 8 : at + 8 + size], at + 8 + size > len(data))
            at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)

    def _matrix(self, matrix: _Element) -> tuple[str, Node]:
        if matrix.type != _MATRIX:
            raise ValueError
        self._allowance.spend(_NODE_SIZE)
        if not matrix.data and not matrix.is_cut:
            return "", Node(np.empty(0))
        elements = self._elements(matrix.data)
        parts = list(islice(elements, 3))
        flags = int(self._numbers(parts[0])[0])
        kind = flags & 0xFF
        if kind == _OPAQUE:  # a table, a time series, a string and so on
            return _ascii(parts[1].data), Node()
        shape, name = self._numbers(parts[1])[:64].tolist(), _ascii(parts[2].data)
        if kind == _CELL:
            return name, cell_of(self._children(elements))
        if kind == _STRUCT:
            return name, self._struct(elements, is_lone=math.prod(shape) == 1)
        (content,) = islice(elements, 1)
        if kind == _CHAR:
            text, lines = self._text(content), max(shape[0], 0)
            return name, Node(
                np.array([text[at::lines].rstrip() for at in range(lines)[: len(text)]])
            )
        if kind not in _CLASSES or flags & _COMPLEX:
            return name, Node()
        stored = self._numbers(content)  # whole numbers are stored in the least room
        self._allowance.spend(
            max(stored.size * np.dtype(_CLASSES[kind]).itemsize - stored.nbytes, 0)
        )
        with np.errstate(all="ignore"):
            values = stored.astype(_CLASSES[kind], copy=False)
        return name, Node(values.reshape(shape, order="F"))

    def _struct(self, parts: Iterator[_Element], *, is_lone: bool) -> Node:
        stated, listed = islice(parts, 2)
        width, names = int(self._numbers(stated)[0]), listed.data
        fields = [_ascii(names[at : at + width]) for at in range(0, len(names), width)]
        values = self._children(parts)
        if is_lone or not fields:
            return struct_of([dict(zip(fields, values, strict=False))])
        rows = zip(*[iter(values)] * len(fields), strict=False)
        return struct_of([dict(zip(fields, row, strict=True)) for row in rows])

    def _children(self, elements: Iterator[_Element]) -> list[Node]:
        """A cut struct keeps its whole fields."""
        nodes = []
        for element in elements:
            try:
                nodes.append(self._matrix(element)[1])
            except fc.InputError:
                raise
            except _DAMAGE:
                if not element.is_cut:
                    raise
        return nodes

    def _numbers(self, element: _Element) -> NDArray[Any]:
        if element.is_cut:
            raise ValueError
        return np.frombuffer(element.data, self._order + _STORED_AS[element.type])

    def _text(self, element: _Element) -> str:
        if element.is_cut:
            raise ValueError
        end = "le" if self._order == "<" else "be"
        encodings = {4: f"utf-16-{end}", 16: "utf-8", 17: f"utf-16-{end}", 18: f"utf-32-{end}"}
        return str(element.data, encodings.get(element.type, "latin-1"), "replace")


def _ascii(data: memoryview) -> str:
    return bytes(data).partition(b"\0")[0].decode(errors="replace")
