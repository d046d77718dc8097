"""ARINC 717 (and 573) flight data recorder frames."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

import fusion_core as fc

from .arinc717_framing import WIDTH, find_layout, read_subframes
from .chapter10.packets import begins_a_recording
from .decoder import RAW_HINT, Decoder, Subframes
from .parameter_table import read_parameters
from .parameters import Parameter

_CLOCK_NAMES = ("h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?")
_DAY = 86400
# With no signature to go by the search takes milliseconds, and stills come in thousands.
_PICTURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")


class Arinc717(fc.Adapter):
    """ARINC 717 frames from a flight data or quick access recorder, aligned or packed."""

    name = "arinc717"
    kind = "recorder"

    def __init__(self, parameters: Path | None = None, raw_words: bool = False) -> None:
        self.parameters = parameters
        self.raw_words = raw_words

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        # Chapter 10 may carry such frames as PCM.
        if head.isascii() or head.startswith(_PICTURES) or begins_a_recording(head):
            return False
        return find_layout(np.frombuffer(head, np.uint8)) is not None

    def read(self, path: Path) -> Iterator[fc.Reading]:
        parameters, notices = read_parameters(self.parameters) if self.parameters else ([], [])
        content = np.fromfile(path, np.uint8)
        if not (layout := find_layout(content)):
            raise fc.InputError(path, "found no four ARINC 717 subframes in a row.")
        subframes, losses = read_subframes(content, layout)
        if parameters and not any(map(subframes.holds, parameters)):
            cause = f"none of its parameters lies within {layout.rate} words of {WIDTH} bits."
            raise fc.InputError(self.parameters, f"{cause} Is it the layout of {path.name}?")
        midnight = _midnight(subframes, parameters)
        subframes = replace(subframes, time=subframes.time - (midnight or 0))
        yield fc.SourceFacts(
            began=subframes.time[0].item(),
            time_of_day=midnight is not None,
            metadata={"words_per_second": layout.rate, "packed": layout.slot == WIDTH},
        )
        decoder = Decoder(parameters, self.raw_words)
        for done, batch in enumerate(decoder.frames(subframes), start=1):
            yield replace(batch, progress=done / (len(parameters) + 1))
        yield from losses
        yield from map(fc.Notice, [*notices, *decoder.absences()])
        if not parameters:
            yield fc.Notice(f"its words are raw. {RAW_HINT}")


def _midnight(subframes: Subframes, parameters: Sequence[Parameter]) -> float | None:
    """When the recorded UTC clock read 0, if there is one and it keeps step with the frames."""
    hands = []
    for spellings in _CLOCK_NAMES:
        name = re.compile(rf"(utc|gmt)[ _]?({spellings})$", re.I)
        hand = next((p for p in parameters if name.search(p.name) and subframes.holds(p)), None)
        if not hand or not len((read := subframes.samples(hand, subframes.count(None)))[0]):
            return None
        hands.append(read)
    time = hands[-1][0]
    hours, minutes, seconds = (
        values[np.maximum(np.searchsorted(stamps, time, "right") - 1, 0)].astype(float)
        for stamps, values in hands
    )
    # The seconds are truncated, so on average they read half a second early.
    leads = np.sort((hours * 3600 + minutes * 60 + seconds + 0.5 - time) % _DAY)
    lead = leads[len(leads) // 2]
    return -float(lead) if len(leads) >= 3 and np.mean(abs(leads - lead) < 1.5) > 0.6 else None
