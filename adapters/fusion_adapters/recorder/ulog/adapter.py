"""The adapter: a stream for each topic, and what the log's other messages say."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from .. import px4_fields
from ..clocks import is_date
from ..glossary import as_text
from ..logbook import INFO, STREAM, Entry, as_json, logged_messages
from ..names import Names
from ..travel import with_travel
from .formats import flattened, key_and_value
from .framing import HEADER_SIZE, KNOWN_TYPES, MAGIC, Framed, frame, needs_a_newer_reader
from .topics import Topic, topics_of

_MICROSECONDS = 1e6
_GPS_TOPICS = ("vehicle_gps_position", "sensor_gps")


class ULog(fc.Adapter):
    """PX4 ULog flight logs.

    One stream a topic instance: `sensor_accel`, `sensor_accel.1` and so on.
    """

    name = "ulog"
    kind = "recorder"
    suffixes = (".ulg", ".ulog")

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        return head.startswith(MAGIC)

    @with_travel
    def read(self, path: Path) -> Iterator[fc.Reading]:
        raw = path.read_bytes()
        if not raw.startswith(MAGIC) or len(raw) < HEADER_SIZE:
            raise fc.InputError(path, "it does not start with a whole ULog header.")
        if needs_a_newer_reader(raw):
            raise fc.InputError(path, "its header asks for a ULog feature that is not supported.")
        log = frame(raw)
        topics = sorted(topics_of(log), key=lambda topic: (topic.name, topic.instance))
        entries = list(_entries(log))
        if not topics and not entries:
            raise fc.InputError(path, "the log holds no whole sample that fits its definitions.")
        yield _facts(log, topics)
        yield from log.losses.notices()
        yield from _mishaps(log, topics)
        yield from logged_messages(entries)
        names = Names([STREAM])
        # A dot, because `actuator_controls_1` is a topic of its own.
        stream = cache(lambda name, number: names.unique(f"{name}.{number}" if number else name))
        for done, topic in enumerate(topics, start=1):
            fields = dict(flattened(topic.decode()))
            time = fields.pop("timestamp") / _MICROSECONDS
            if columns := [_column(topic.name, *field) for field in fields.items()]:
                own = stream(topic.name, topic.instance)
                yield fc.Batch(own, time, columns, progress=done / len(topics))


def _column(topic: str, name: str, values: NDArray[Any]) -> fc.Column:
    if values.dtype.kind == "S":
        return fc.Column(name, as_text(values), kind="text")
    integer = values.dtype.kind != "f"
    unit, tag, invalid = px4_fields.meaning(topic, name, integer=integer)
    return fc.Column(name, values, unit, "discrete" if integer and not unit else None, tag, invalid)


def _entries(log: Framed) -> Iterator[Entry]:
    for kind, stamp in (("L", 1), ("C", 3)):  # the second has a tag before its stamp
        for payload in log.payloads(kind).values():
            time = int.from_bytes(payload[stamp : stamp + 8], "little") / _MICROSECONDS
            level, text = payload[0] - ord("0"), payload[stamp + 8 :].decode(errors="replace")
            yield Entry(time, level if 0 <= level <= 7 else INFO, text.strip())


def _facts(log: Framed, topics: list[Topic]) -> fc.SourceFacts:
    began = int.from_bytes(log.raw[8:HEADER_SIZE], "little") / _MICROSECONDS
    definitions_end = min([len(log.raw), *(at for kind in "ALC" for at in log.starts[kind][:1])])
    parameters = _keyed(log, "P")
    changes = {at: setting for at, setting in parameters.items() if at > definitions_end}
    metadata = {
        "info": dict(_keyed(log, "I").values()),
        "parameters": dict(setting for at, setting in parameters.items() if at not in changes),
        "parameter_changes": [
            {"time": max(time, began), "name": name, "value": value}
            for time, (name, value) in zip(
                _times_at(list(changes), topics), changes.values(), strict=True
            )
        ],
    }
    return fc.SourceFacts(began=began, utc=_utc_at_boot(topics), metadata=metadata)


def _keyed(log: Framed, kind: str) -> dict[int, tuple[str, object]]:
    pairs = ((at, key_and_value(payload)) for at, payload in log.payloads(kind).items())
    return {at: (pair[0], as_json(pair[1])) for at, pair in pairs if pair}


def _times_at(offsets: list[int], topics: list[Topic]) -> list[float]:
    """For each place in the log, the latest stamp among the topics' last samples before it."""
    latest = np.zeros(len(offsets))
    for topic in topics if offsets else ():
        stamps = np.r_[0, topic.decode()["timestamp"] / _MICROSECONDS]
        latest = np.maximum(latest, stamps[np.searchsorted(topic.starts, offsets)])
    return list(latest.tolist())


def _utc_at_boot(topics: list[Topic]) -> float | None:
    for topic in (topic for name in _GPS_TOPICS for topic in topics if topic.name == name):
        gps = {name: it for name, it in flattened(topic.decode()) if it.dtype.kind != "S"}
        if "time_utc_usec" not in gps or "fix_type" not in gps:
            continue
        utc, boot = gps["time_utc_usec"] / _MICROSECONDS, gps["timestamp"] / _MICROSECONDS
        # Without a fix, a receiver's date is a guess.
        valid = (gps["fix_type"] >= 2) & (boot > 0) & is_date(utc)
        if valid.any():
            return float((utc - boot)[valid][0])
    return None


def _mishaps(log: Framed, topics: list[Topic]) -> Iterator[fc.Notice]:
    if undecoded := len(log.starts["D"]) - sum(len(topic.starts) for topic in topics):
        yield fc.Notice(
            f"{undecoded:,} sample(s) match no topic's layout and were skipped.", lost="records"
        )
    if unknown := sum(len(it) for kind, it in log.starts.items() if kind not in KNOWN_TYPES):
        yield fc.Notice(f"{unknown:,} message(s) of an unknown type were skipped.")
    if pauses := [int.from_bytes(payload, "little") for payload in log.payloads("O").values()]:
        yield fc.Notice(
            f"the logger had {len(pauses):,} dropout(s), "
            f"in which it lost {sum(pauses):,} ms of data."
        )
    if any(b" hardfault_plain" in text[: 2 + text[1]] for text in log.payloads("M").values()):
        # PX4 appends it, at the next boot, to the log that the crash ended.
        text = "the log holds a hard-fault report: the autopilot's processor crashed."
        yield fc.Notice(text, lost="end")
