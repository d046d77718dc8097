"""ASTERIX over UDP."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import fusion_core as fc

from ...udp import datagrams
from ..streams import TEXT, UNITS, Streams
from .adapter import check_edition, known_edition
from .blocks import blocks_in

_EVERY = 0.2  # seconds; decoding a few plots costs nearly as much as decoding many
_SERVICE_MESSAGES = 64  # that are kept for the next plots


class AsterixFeed(fc.LiveSource):
    """ASTERIX CAT048, CAT062 and CAT021 over UDP, one stream a target."""

    name = "asterix"
    kind = "radar"

    def __init__(self, cat021_edition: str | float = "2.7") -> None:
        self.cat021_edition = str(cat021_edition)

    def listen(self, address: str, pause: fc.Pause) -> Iterator[fc.Reading]:
        where = Path(address)
        edition = known_edition(where, self.cat021_edition)
        arrivals = datagrams(address, pause, _EVERY)
        from .recording import Recording
        from .source import Source

        # A target may begin to report its height or callsign at any time.
        source, told = Source(Streams(foreseen=(*UNITS, *TEXT))), None
        waiting: deque[bytes] = deque(maxlen=_SERVICE_MESSAGES)
        for some in arrivals:
            blocks = [blocks_in(each.content, len(each.content)) for each in some]
            if not all(blocks):
                yield fc.Notice("datagrams that are not whole ASTERIX blocks are being skipped.")
            recording = Recording(b"".join([*waiting, *blocks]), edition)
            deque(recording.read(), 0)
            try:
                yield from check_edition(where, self.cat021_edition, recording.blocks)
                readings = list(source.readings(where, recording))
            except fc.InputError as error:
                if recording.records.keys() == {34}:
                    waiting.extend(blocks)
                else:
                    waiting.clear()
                    yield fc.Notice(f"some datagrams are being skipped: {error.cause}")
                continue
            waiting.clear()
            for reading in readings:
                if not isinstance(reading, fc.SourceFacts):
                    yield reading
                elif told is None or reading.metadata.get("site", told.get("site")) != told.get(
                    "site"
                ):
                    told = {key: it for key, it in reading.metadata.items() if "site" in key}
                    yield replace(reading, metadata=told)
