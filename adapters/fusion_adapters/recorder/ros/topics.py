"""Turns a recording's topics into streams."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ...allowance import Allowance
from ..clocks import Seconds, is_date
from ..glossary import columns_of, texts
from ..logbook import CRITICAL, DEBUG, ERROR, INFO, STREAM, WARNING, Entry, logged_messages
from ..names import Names
from ..records import instances
from . import fields
from .decoding import Decoder
from .definitions import fields_of
from .recording import Messages, Recording, Topic

Table = dict[str, NDArray[Any]]

_LOG_TYPE = re.compile(r"(rosgraph_msgs|rcl_interfaces)/(msg/)?Log")
_LEVELS = {1: DEBUG, 2: INFO, 4: WARNING, 8: ERROR, 16: CRITICAL}  # ROS 1
_LEVELS |= {10: DEBUG, 20: INFO, 30: WARNING, 40: ERROR, 50: CRITICAL}
_BOOKKEEPING = re.compile(r"(.*\.)?header\.(seq|stamp\..*)|structure_needs_at_least_one_member")
_LONGEST_DELAY = 5.0  # seconds; a stamp that is further from the recorder's is on another clock


def read_topics(recording: Recording) -> Iterator[fc.Reading]:
    entries: set[Entry] = set()  # /rosout_agg repeats /rosout
    skipped: dict[str, list[str]] = defaultdict(list)
    names, earliest = Names([STREAM]), np.inf
    for topic, connections in _by_topic(recording).items():
        if any(each.is_bulky for each in connections):
            skipped["hold pictures, point clouds or other large messages"].append(topic.name)
        elif not (decoded := _decode(topic, connections, recording.allowance)):
            skipped["have no definition that fits their messages"].append(topic.name)
        else:
            table, time, unsound = decoded
            earliest = min(earliest, float(np.median(time)))
            if unsound:
                yield fc.Notice(
                    f"{unsound:,} damaged message(s) of {topic.name} were skipped.", lost="records"
                )
            if _LOG_TYPE.fullmatch(topic.type) and table.keys() >= {"level", "msg"}:
                levels = (_LEVELS.get(level, INFO) for level in table["level"].tolist())
                entries |= set(map(Entry, time.tolist(), levels, table["msg"]))
                continue
            stream = topic.name.strip("/").replace("/", ".") or "data"
            for batch in _batches(stream, topic.type, table, time):
                yield replace(batch, stream=names.unique(batch.stream))
    yield from logged_messages(sorted(entries))
    for why, topics in skipped.items():
        yield fc.Notice(f"topics that {why} were skipped: {', '.join(topics)}.")
    yield fc.SourceFacts(utc=0.0 if is_date(earliest) else None)


def _by_topic(recording: Recording) -> dict[Topic, list[Messages]]:
    found = defaultdict(list)
    for number, messages in recording.messages.items():
        if messages.sizes or messages.is_bulky:
            found[recording.topics.get(number, Topic("(unnamed)", "", "", ""))].append(messages)
    return found


def _decode(
    topic: Topic, connections: list[Messages], allowance: Allowance
) -> tuple[Table, Seconds, int] | None:
    if (definition := fields_of(topic)) is None:
        return None
    sizes = np.concatenate([each.sizes for each in connections])
    payloads = b"".join(each.payloads for each in connections)
    decoder = Decoder(payloads, sizes, allowance, cdr=topic.encoding == "cdr")
    try:
        table = decoder.decode(definition)
    except (TypeError, RecursionError):  # a primitive that numpy lacks, or hundreds of levels
        return None
    if not decoder.sound.any():
        return None
    logged = np.concatenate([each.nanoseconds for each in connections])[decoder.sound] / 1e9
    order = np.argsort(logged, kind="stable")
    table = {name: values[order] for name, values in table.items()}
    return table, _sample_times(table, logged[order]), len(sizes) - len(logged)


def _sample_times(table: Table, logged: Seconds) -> Seconds:
    """A header says when the sample was taken, but only some nodes fill it from the same clock."""
    for stamp in ("header.stamp", "stamp", "transforms[0].header.stamp"):
        if table.keys() >= {f"{stamp}.sec", f"{stamp}.nanosec"}:
            taken = table[f"{stamp}.sec"] + table[f"{stamp}.nanosec"] / 1e9
            is_near = np.abs(logged - taken) < _LONGEST_DELAY
            if is_near.mean() > 0.5:
                return np.where(is_near, taken, logged)
    return logged


def _batches(stream: str, message_type: str, table: Table, time: Seconds) -> Iterator[fc.Batch]:
    # One topic carries the transforms of every frame.
    for name, rows in instances(stream, _frames(table)):
        columns = [
            column
            for field, values in table.items()
            if not _BOOKKEEPING.fullmatch(field)
            for meaning in [fields.meaning(message_type, field, integer=values.dtype.kind != "f")]
            for column in columns_of(field, values[rows], meaning)
        ]
        if "status.status" in table and message_type.endswith("/NavSatFix"):
            fix = np.where(table["status.status"][rows] < 0, 0, 3)
            columns.append(fc.Column("fix", fix, kind="discrete", tag="gps_fix"))
        if columns:
            yield fc.Batch(name, time[rows], columns)


def _frames(table: Table) -> NDArray[Any] | None:
    frames = table.get("transforms[0].child_frame_id")
    return None if frames is None else texts(str(frame).strip("/") for frame in frames)
