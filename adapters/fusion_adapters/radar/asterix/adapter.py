"""ASTERIX categories 048 (radar plots), 062 (system tracks) and 021 (ADS-B)."""

from __future__ import annotations

import mmap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import fusion_core as fc

from ..streams import Streams
from .blocks import Blocks, blocks_in, starts_with_blocks
from .capture import Capture, is_capture
from .layouts import CAT021_EDITIONS
from .network import datagrams

if TYPE_CHECKING:
    from .source import Source

_CAPTURE_HEAD = 2**21  # other traffic may come first
_STRAY_BLOCKS = 10  # so few, among others that are sound, may fit an edition by chance


class Asterix(fc.Adapter):
    """ASTERIX CAT048, CAT062 and CAT021, raw or in pcap or pcapng, one stream a target."""

    name = "asterix"
    kind = "radar"
    suffixes = (".ast", ".asterix")

    def __init__(self, cat021_edition: str | float = "2.7") -> None:
        self.cat021_edition = str(cat021_edition)

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        if not is_capture(head):
            return starts_with_blocks(head)
        if _carries_blocks(head):
            return True
        with path.open("rb") as file:
            return _carries_blocks(file.read(_CAPTURE_HEAD))

    @cached_property
    def _source(self) -> Source:
        """Its files come in order, and tracks and days run on from one into the next."""
        from .source import Source

        return Source(Streams())

    def read(self, path: Path) -> Iterator[fc.Reading]:
        from .recording import Recording

        edition = known_edition(path, self.cat021_edition)
        if not path.stat().st_size:
            raise fc.InputError(path, "the file is empty.")
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            recording = Recording(data, edition)
            yield from (fc.Reading(progress=share) for share in recording.read())
        yield from check_edition(path, self.cat021_edition, recording.blocks)
        yield from self._source.readings(path, recording)


def known_edition(path: Path, chosen: str) -> str:
    if chosen not in CAT021_EDITIONS:
        known = ", ".join(sorted(CAT021_EDITIONS))
        raise fc.InputError(path, f"cat021_edition = {chosen!r} is not one of {known}.")
    return CAT021_EDITIONS[chosen]


def check_edition(path: Path, chosen: str, blocks: Blocks) -> Iterator[fc.Notice]:
    for edition, count in blocks.other_editions.most_common(1):
        mismatch = (
            f"{count:,} CAT021 block(s) do not fit edition {chosen}, "
            f"but have the layout of edition {edition}."
        )
        way_out = f'cat021_edition = "{edition}"  under the source in flight.toml.'
        if count > max(blocks.decoded[21], min(blocks.decoded.total(), _STRAY_BLOCKS)):
            raise fc.InputError(path, f"{mismatch}\nAdd  {way_out}")
        yield fc.Notice(f"{mismatch} They were skipped; to read them, add  {way_out}")


def _carries_blocks(capture: bytes) -> bool:
    found = filter(None, datagrams(Capture(capture)))
    return any(starts_with_blocks(blocks_in(payload, size)) for _, payload, size in found)
