"""Readings in a file that only grows, so that a kill at any byte loses no earlier record.

A record is its length, its CRC-32, a line of JSON, and for samples or frames their rows as bytes.
"""

from __future__ import annotations

import json
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..plugin.adapter import Batch, Column, Frames, Notice, Reading, SourceFacts
from .chunks import is_text

_HEAD = struct.Struct("<QI")
_GATHERED = 2**24  # bytes of small records that are read back as one batch
_ABOUT = ("name", "unit", "kind", "tag", "invalid", "limits")

Json = dict[str, Any]


class JournalWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("xb")
        self._streams: dict[tuple[str, str | None], tuple[int, np.dtype[Any]]] = {}

    def write(self, reading: Reading) -> None:
        match reading:
            case Notice():
                self._record({"notice": vars(reading)})
            case SourceFacts():
                self._record({"facts": vars(reading) | {"metadata": dict(reading.metadata)}})
            case Batch():
                self._rows(reading, reading.stream, list(reading.columns))
            case Frames():
                self._rows(reading, None, [Column("images", reading.images)])

    def close(self) -> None:
        self._file.close()

    def _rows(self, reading: Batch | Frames, stream: str | None, columns: list[Column]) -> None:
        numeric = [reading.time, *(c.values for c in columns if not is_text(c.values))]
        if (key := (reading.part, stream)) not in self._streams:
            fields = [(values.dtype.str, values.shape[1:]) for values in numeric]
            fields[0] = "<f8", ()
            about = [
                {k: getattr(c, k) for k in _ABOUT} | {"text": is_text(c.values)} for c in columns
            ]
            self._record({"part": key[0], "stream": stream, "columns": about, "fields": fields})
            self._streams[key] = len(self._streams), _row_type(fields)
        number, row_type = self._streams[key]
        rows = np.empty(len(reading.time), row_type)
        for name, values in zip(row_type.names or (), numeric, strict=True):
            np.copyto(rows[name], values, "safe")
        texts = [column.values.tolist() for column in columns if is_text(column.values)]
        self._record({"of": number, "texts": texts}, rows.tobytes())

    def _record(self, about: Json, rows: bytes = b"") -> None:
        body = json.dumps(about, default=lambda value: value.tolist()).encode() + b"\n" + rows
        self._file.write(_HEAD.pack(len(body), zlib.crc32(body)) + body)
        self._file.flush()


def read_journal(path: Path) -> Iterator[Reading]:
    """Every whole record. Each stream's samples keep their order, in fewer and larger batches."""
    streams: list[Json] = []
    held: dict[int, list[tuple[Json, bytes]]] = defaultdict(list)
    size = 0
    for about, rows in _records(path):
        if "of" in about:
            held[about["of"]].append((about, rows))
            size += len(rows) + 1000
        elif "columns" in about:
            streams.append(about)
        else:
            yield Notice(**about["notice"]) if "notice" in about else SourceFacts(**about["facts"])
        if size > _GATHERED:
            yield from (_joined(streams[number], held.pop(number)) for number in list(held))
            size = 0
    yield from (_joined(streams[number], records) for number, records in held.items())


def holds_samples(path: Path) -> bool:
    return path.exists() and any("of" in about for about, _ in _records(path))


def _records(path: Path) -> Iterator[tuple[Json, bytes]]:
    size = path.stat().st_size
    with path.open("rb") as file:
        while (left := size - file.tell()) > 0:
            length, checksum = _HEAD.unpack(file.read(_HEAD.size).ljust(_HEAD.size, b"\0"))
            body = file.read(length) if length <= left else b""
            if not body or zlib.crc32(body) != checksum:
                text = f"it is cut short or damaged: its last {left:,} bytes were not read."
                yield {"notice": {"text": text, "lost": "end"}}, b""
                return
            about, _, rows = body.partition(b"\n")
            yield json.loads(about), rows


def _row_type(fields: list[tuple[str, Any]]) -> np.dtype[Any]:
    return np.dtype([(f"f{at}", kind, tuple(shape)) for at, (kind, shape) in enumerate(fields)])


def _joined(stream: Json, records: list[tuple[Json, bytes]]) -> Reading:
    table = np.frombuffer(b"".join(rows for _, rows in records), _row_type(stream["fields"]))
    time, *numeric = (table[name].copy() for name in table.dtype.names or ())
    if stream["stream"] is None:
        return Frames(time, numeric[0], part=stream["part"])
    by_column = zip(*(about["texts"] for about, _ in records), strict=True)
    texts = [np.array([text for some in pieces for text in some], object) for pieces in by_column]
    columns = []
    for about in stream["columns"]:
        values = (texts if about["text"] else numeric).pop(0)
        column = Column(values=values, **{key: about[key] for key in _ABOUT})
        limits = column.limits and (column.limits[0], column.limits[1])
        columns.append(replace(column, invalid=tuple(column.invalid), limits=limits))
    return Batch(stream["stream"], time, columns, part=stream["part"])
