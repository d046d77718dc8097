"""From packets to streams: one for each message, instance and sender."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

import fusion_core as fc

from ..clocks import Seconds, is_date
from ..glossary import columns_of
from ..logbook import logged_messages
from ..records import groups, instances
from . import fields, timing, vehicle
from .dialect import Definition
from .framing import Packets

_LONGEST_ARRAY = 32  # longer ones carry files, corrections and pictures
_SCALED_IMU = 26
_GROUND_STATION = 6  # MAV_TYPE
_CLOCKS_AGREE = 1.0  # seconds


@dataclass(frozen=True)
class Messages:
    """One sender's messages of one type."""

    definition: Definition
    records: NDArray[Any]
    received: Seconds
    restored: Seconds | None = None  # their times, where those had to be told as they came

    @property
    def time(self) -> Seconds:
        if self.restored is not None:
            return self.restored
        return timing.sample_times(self.received, timing.sender_clock(self.records))

    def only(self, rows: Any) -> Messages:
        restored = None if self.restored is None else self.restored[rows]
        return Messages(self.definition, self.records[rows], self.received[rows], restored)


Sender = dict[str, Messages]


def by_sender(packets: Packets, known: dict[int, Definition]) -> dict[int, Sender]:
    return {key: decode(packets.only(rows), known) for key, rows in groups(packets.senders)}


def likeliest(senders: dict[int, Sender]) -> int:
    """The autopilot that sent most."""
    return max(
        senders,
        key=lambda key: (
            is_autopilot(senders[key]),
            key & 0xFF == 1,  # an autopilot's usual component, should no heartbeat be there
            sum(len(messages.records) for messages in senders[key].values()),
        ),
    )


def readings(
    senders: dict[int, Sender], own: int, firmware: int, known: dict[int, Definition]
) -> Iterator[fc.Batch]:
    """`own` is the vehicle, and `firmware` its kind of autopilot."""
    for key, sender in senders.items():
        suffix = "" if key == own else f"@{key >> 8}-{key & 0xFF}"
        for name, messages in sender.items():
            if (key, name, firmware) == (own, "RAW_IMU", vehicle.ARDUPILOT):
                yield from _batches(name, suffix, _as_scaled(messages, known[_SCALED_IMU]))
            elif name == "STATUSTEXT":
                texts = vehicle.status_texts(messages.records, messages.received)
                yield from logged_messages(texts, suffix)
            elif name != "PARAM_VALUE" or suffix:
                yield from _batches(name, suffix, messages)


def decode(packets: Packets, known: dict[int, Definition]) -> Sender:
    by_type = ((known[number], packets.only(rows)) for number, rows in groups(packets.numbers))
    return {kind.name: Messages(kind, own.decode(kind), own.received) for kind, own in by_type}


def autopilot(sender: Sender) -> int:
    beats = sender.get("HEARTBEAT")
    return int(beats.records["autopilot"][-1]) if beats else vehicle.NO_AUTOPILOT


def is_autopilot(sender: Sender) -> bool:
    if autopilot(sender) == vehicle.NO_AUTOPILOT:
        return False
    return bool(sender["HEARTBEAT"].records["type"][-1] != _GROUND_STATION)


def _as_scaled(raw_imu: Messages, scaled: Definition) -> Messages:
    """ArduPilot sends its first IMU as RAW_IMU, but in the units of SCALED_IMU."""
    same = {field.name: field for field in scaled.fields}
    own = tuple(same.get(field.name, field) for field in raw_imu.definition.fields)
    return replace(raw_imu, definition=Definition(scaled.name, own))


def _batches(stream: str, suffix: str, messages: Messages) -> Iterator[fc.Batch]:
    kind, records = messages.definition, messages.records
    key = next((field.name for field in kind.fields if field.is_instance), None)
    for name, rows in instances(stream, records[key] if key else None):
        own = messages.only(rows)
        columns = [
            column
            for field in kind.fields
            if field.count <= _LONGEST_ARRAY or field.type == "char"
            if field.name != key or isinstance(rows, slice)
            for meaning in [fields.meaning(kind.name, field, of_the_vehicle=not suffix)]
            for column in columns_of(field.name, own.records[field.name], meaning)
        ]
        if not suffix:
            columns += vehicle.states(kind.name, own.records)
        if columns:
            yield fc.Batch(name + suffix, own.time, columns)


def unsound(numbers: NDArray[Any], known: dict[int, Definition]) -> Iterator[fc.Notice]:
    counts = Counter(numbers.tolist())
    if failed := sum(count for number, count in counts.items() if number in known):
        yield fc.Notice(
            f"{failed:,} packet(s) fail their checksum and were skipped.", lost="records"
        )
    if unknown := sorted(counts.keys() - known):
        yield fc.Notice(
            f"{len(numbers) - failed:,} packet(s) are of unknown types "
            f"({', '.join(map(str, unknown[:8]))}) and were skipped. To read them, add  "
            'dialect = "definitions.xml"  under the source in flight.toml.'
        )


def facts(own: Sender, began: float) -> Iterator[fc.Reading]:
    stamped = [m for m in own.values() if "time_boot_ms" in (m.records.dtype.names or ())]
    if busiest := max(stamped, key=lambda messages: len(messages.records), default=None):
        for at in timing.reboots(busiest.received, busiest.records["time_boot_ms"]):
            yield fc.Notice(
                f"the vehicle's boot clock was reset {at - began:.0f} s in. Time runs on."
            )
    info: dict[str, Any] = {}
    metadata: dict[str, Any] = {"info": info}
    if version := own.get("AUTOPILOT_VERSION"):
        info["firmware"] = vehicle.firmware(version.records, autopilot(own))
    if settings := own.get("PARAM_VALUE"):
        metadata |= vehicle.parameters(settings.records, settings.received, autopilot(own))
    clock = own.get("SYSTEM_TIME")
    lead = timing.ahead_of_ground(clock.records, clock.time) if clock else None
    info["vehicle_clock_ahead"] = lead
    if is_date(began) and lead and abs(lead) > _CLOCKS_AGREE:
        yield fc.Notice(
            f"the vehicle's UTC is {abs(lead):,.1f} s {'ahead of' if lead > 0 else 'behind'} the "
            "ground station's, which was used."
        )
    yield fc.SourceFacts(began=began, utc=0.0 if is_date(began) else lead, metadata=metadata)
