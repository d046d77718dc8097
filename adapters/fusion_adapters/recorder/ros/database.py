"""Reads a ROS 2 bag that is kept in SQLite."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from operator import length_hint
from pathlib import Path
from tempfile import TemporaryDirectory

import fusion_core as fc

from ...allowance import Allowance
from .recording import Recording, Topic

MAGIC = b"SQLite format 3\0"

_ROW_SIZE = 64  # bytes, about


def read_database(path: Path) -> Recording:
    with path.open("rb") as file:
        stated = int.from_bytes(file.read(18)[16:])
    size, page_size = path.stat().st_size, stated if stated > 1 else 2**16
    journal = path.with_name(f"{path.name}-wal")
    if not size % page_size and not journal.exists():
        return _read(path, f"{path.resolve().as_uri()}?immutable=1")
    # SQLite would fill a cut page with zeros, and writes to a file to take in its write-ahead log.
    with TemporaryDirectory() as folder:
        copy = shutil.copyfile(path, Path(folder, "bag"))
        os.truncate(copy, size - size % page_size)
        if journal.exists():
            shutil.copyfile(journal, f"{copy}-wal")
        recording = _read(path, copy.as_uri())
    recording.is_closed &= not size % page_size
    return recording


def _read(path: Path, address: str) -> Recording:
    recording = Recording(Allowance(path))
    with closing(sqlite3.connect(address, uri=True)) as database:
        database.text_factory = lambda text: text.decode(errors="replace")
        try:
            database.execute("PRAGMA writable_schema = ON")  # lets it open a file that is cut
            database.set_authorizer(_tables_only)
            topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
            definitions = _definitions(database)
            for number, *texts in topics.fetchall():
                name, kind, encoding = map(str, texts)
                recording.declare(number, Topic(name, kind, encoding, definitions.get(kind, "")))
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise fc.InputError(path, f"its list of topics cannot be read: {error}.") from error
        try:
            for topic, time, data in database.execute(
                "SELECT topic_id, timestamp, data FROM messages"
            ):
                # A damaged tree may lead to the same pages again and again.
                recording.allowance.spend(_ROW_SIZE + length_hint(data))
                if isinstance(time, int) and isinstance(data, bytes):
                    recording.add(topic, time, data, 0, len(data))
        except sqlite3.DatabaseError:
            recording.is_closed = False
    return recording


def _tables_only(action: int, *names: str | None) -> int:
    """A view is a program, which need never end."""
    is_plain = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ) and names[-1] is None
    return sqlite3.SQLITE_OK if is_plain else sqlite3.SQLITE_DENY


def _definitions(database: sqlite3.Connection) -> dict[str, str]:
    with suppress(sqlite3.DatabaseError):  # bags have had them since ROS 2 Iron
        rows = database.execute(
            "SELECT topic_type, encoded_message_definition FROM message_definitions"
        )
        return {kind: str(definition) for kind, definition in rows}
    return {}
