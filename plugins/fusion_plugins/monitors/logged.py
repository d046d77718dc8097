"""What the recorder itself said was wrong, in words or with a flag."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import fusion_core as fc

from ..derived.past import by_step, latest
from .situation import FlightMonitor, Situation, since_before

_ERROR, _WARNING = 3, 4  # syslog's levels


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


# Refusals, recoveries and the crew's own actions, which autopilots log as loudly as failures.
_ROUTINE = _any_of(
    r"^(\[\w+\] *)?(pre-?arm|arm:|arming|preflight|not ready)",
    r"\b(resolved|cleared|regained|restored|recovered|denied|rejected|disabled|deactivated)\b",
    r"\bkill|emergency stop|stopped in an emergency|calibrat",
)
_ACCIDENT = _any_of(
    r"\bcrash(ed| detected|: | check: )",
    r"loss of control|flight terminat|terminating flight|quad-?chute",
    r"(motor|engine|attitude|critical) failure|motor (is )?(blocked|stalled)",
)
_TROUBLE = _any_of(
    r"failsafe|failure|failed|error|\bfault|\blost\b|\bloss\b|glitch|unhealthy|time-?out",
    r"parachute:? released|hard landing|imbalance|vibration compensation on|critical|emergency",
    r"low (battery|voltage|power)|battery.* low",
)
_UNRANKED_ALARM = _any_of(r"potential thrust loss|parachute: released|hard landing")
_GRAVE_FLAG = _any_of(r"crash|fire|(engine|motor)_?fail|fd_(roll|pitch|motor|ext)")
_MEASUREMENT = re.compile(r"-?\d+\.\d+|\d{3,}|\d\d(?!\d)")


class LoggedErrors(FlightMonitor):
    """Repeats the recorder's warnings, errors and fault flags. On the ground they are notes."""

    name = "logged_errors"

    def check(self, block: fc.Block) -> Iterator[fc.Breach]:
        now = Situation(block)
        for channel in block.native.channels:
            if channel.kind == "text" and channel.tag in (None, "message"):
                yield from _messages(block, now, channel)
            elif channel.kind != "text" and channel.tag == "fault_flag":
                yield from now.graded(_flag(block, channel))


def _flag(block: fc.Block, channel: fc.Channel) -> fc.Breach:
    time, values = since_before(block, channel, 5.0)
    held = latest(block, time, values, 5.0)
    raised = np.fmax(by_step(block, time, values != 0), np.abs(np.sign(held)))
    name = channel.name.rpartition("/")[2]
    return fc.Breach(
        f"The recorder raised the fault flag {name}",
        [channel.name],
        raised,
        "anomalous" if _GRAVE_FLAG.search(name) else "review",
        seen=held,
        throughout=f"The fault flag {name} is set throughout",
    )


def _messages(block: fc.Block, now: Situation, channel: fc.Channel) -> Iterator[fc.Breach]:
    time, texts = block.native[channel.name]
    said = defaultdict(list)
    for at, text, level in zip(time, texts, _levels(block, channel, time), strict=True):
        # Repeats that differ only in a reading are one message.
        said[_MEASUREMENT.sub("…", text.strip().rstrip(".")), level].append(at)
    for (text, level), moments in said.items():
        alarming = level is None or level <= _WARNING or _UNRANKED_ALARM.search(text)
        routine = _ROUTINE.search(text)
        accident = _ACCIDENT.search(text) and not routine
        trouble = (level is not None and level <= _ERROR) or _TROUBLE.search(text)
        if not (accident or (alarming and (trouble or level is not None))):
            continue
        logged = np.nan_to_num(by_step(block, np.array(moments), np.ones(len(moments))))
        what, name = f"The recorder logged “{text}”", [channel.name]
        if accident:
            # It may come as the motors are stopped, so only a bench test makes it a note.
            yield from now.graded(fc.Breach(what, name, logged), grace=10.0)
        else:
            grave = trouble and not routine
            yield from now.graded(fc.Breach(what, name, logged, "review" if grave else "note"))


def _levels(block: fc.Block, channel: fc.Channel, time: fc.Floats) -> list[int | None]:
    """Each message's level, where the recorder gives one."""
    if (name := f"{channel.stream}/level") not in list(block.native):
        return [None] * len(time)
    stamps, levels = block.native[name]
    # An empty message is no sample, and leaves its level over.
    rows = slice(None) if len(stamps) == len(time) else np.searchsorted(stamps, time)
    return list(levels[rows].tolist())
