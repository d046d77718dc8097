"""ArduPilot's DataFlash log."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fusion_core as fc

from ..clocks import Seconds
from ..glossary import as_text, columns_of
from ..logbook import INFO, Entry, logged_messages, parameter_history
from ..names import Names, distinct
from ..records import Losses, instances
from ..travel import with_travel
from . import fields, words
from .framing import DEFINITION, SYNC, Framed, Layout, Message, frame
from .timing import record_times, stamp_field, utc_at_boot
from .units import INSTANCE, Declared, Units

_NOT_SAMPLES = {"FMT", "FMTU", "UNIT", "MULT", "PARM", "MSG", "FILE"}
_KEYED = {"D16": "Id", "DU16": "Id", "D32": "Id", "DU32": "Id", "DFLT": "Id", "ORGN": "Type"}
_STATES = {"armed": (10, 11), "on_ground": (18, 28)}  # the events that set and clear each


class DataFlash(fc.Adapter):
    """ArduPilot DataFlash logs.

    One stream a message and instance: `IMU`, `IMU.1` and so on.
    """

    name = "dataflash"
    kind = "recorder"

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        # A log from a flash chip can start part-way through a page.
        first = DEFINITION.search(head, 0, 4096)
        return bool(first and (head.startswith(SYNC) or len(DEFINITION.findall(head)) > 3))

    @with_travel
    def read(self, path: Path) -> Iterator[fc.Reading]:
        content = path.read_bytes()
        if not DEFINITION.search(content):
            raise fc.InputError(path, "it holds no DataFlash format (FMT) record.")
        log = frame(content)
        time, reboots = record_times(log)
        if not len(time):
            raise fc.InputError(path, "the log holds no whole record with a time stamp.")
        yield from Losses.around(log.starts, log.ends, len(content)).notices()
        for row in reboots:
            yield fc.Notice(
                f"the boot clock starts again after {time[row - 1] - time[0]:.1f} s. Time runs "
                "on, but the pause is unknown, so UTC holds only before it."
            )
        if unread := [m.layout.name for m in log.messages if m.layout.dtype is None]:
            yield fc.Notice(f"the format of {', '.join(unread)} is unknown or damaged: skipped.")
        yield from _logbook(log, time, reboots[0] if reboots else len(time))
        units, names = Units(log), Names()
        for done, message in enumerate(log.messages, start=1):
            name = message.layout.name
            if name not in _NOT_SAMPLES and message.layout.dtype:
                stream = names.unique(name)
                declared, progress = units.of(message.layout), done / len(log.messages)
                yield from _batches(stream, message, time[message.rows], declared, progress)


def _batches(
    stream: str, message: Message, time: Seconds, declared: dict[str, Declared], progress: float
) -> Iterator[fc.Batch]:
    layout = message.layout
    keys = (f for f in layout.fields if declared[f].unit == INSTANCE or f == "Instance")
    key = next((f for f in (*keys, _KEYED.get(layout.name)) if _has(layout, f)), None)
    for name, rows in instances(stream, message.field(key) if key else None):
        own = message.decode(rows)
        left_out = (stamp_field(layout), None if isinstance(rows, slice) else key)
        columns = [
            column
            for field in layout.fields
            if field not in left_out
            for column in _columns(layout.name, field, own[field], declared[field])
        ]
        if layout.name == "EV" and _has(layout, "Id"):
            columns += _states(own["Id"])
        if columns:
            yield fc.Batch(name, time[rows], distinct(columns), progress=progress)


def _columns(message: str, field: str, values: NDArray[Any], declared: Declared) -> list[fc.Column]:
    unit, multiplier = declared
    if multiplier != 1 and values.dtype.kind != "S":
        # Dividing gives the nearest number to 0.38, where multiplying by 0.01 need not.
        with np.errstate(invalid="ignore", over="ignore"):
            values = values / float(f"{1 / multiplier:.15g}")
    integer = values.dtype.kind in "iu"
    meaning = fields.meaning(message, field, "" if unit == INSTANCE else unit, integer=integer)
    return columns_of(field, values, meaning)


def _states(events: NDArray[Any]) -> Iterator[fc.Column]:
    for state, (on, off) in _STATES.items():
        values = np.select([events == on, events == off], [1.0, 0.0], np.nan)
        yield fc.Column(state, values, kind="discrete", tag=state)


def _logbook(log: Framed, time: Seconds, first_reboot: int) -> Iterator[fc.Reading]:
    def rows(name: str, *wanted: str) -> list[Any]:
        found: list[Any] = []
        for message in log.messages:
            if message.layout.name == name and all(_has(message.layout, it) for it in wanted):
                values = (as_text(message.field(field)).tolist() for field in wanted)
                found += zip(time[message.rows].tolist(), *values, strict=True)
        return found

    texts = [Entry(at, INFO, str(text).strip()) for at, text in rows("MSG", "Message")]
    firmware = words.firmware(texts)
    yield from logged_messages(
        [
            *texts,
            *words.mode_changes(rows("MODE", "Mode"), firmware),
            *(words.event(*row) for row in rows("EV", "Id")),
            *(words.error(*row) for row in rows("ERR", "Subsys", "ECode")),
        ]
    )
    offsets = (
        utc_at_boot(message.decode()[early], time[message.rows[early]])
        for message in log.messages
        if message.layout.name in ("GPS", "GPS2") and message.layout.dtype
        for early in [message.rows < first_reboot]
    )
    info = {"firmware": firmware} if firmware else {}
    yield fc.SourceFacts(
        utc=next((offset for offset in offsets if offset is not None), None),
        metadata={"info": info, **parameter_history(rows("PARM", "Name", "Value"))},
    )


def _has(layout: Layout, field: str | None) -> bool:
    """Whether it has a single value of this name."""
    return bool(layout.dtype and field in layout.fields and not layout.dtype[field].shape)
