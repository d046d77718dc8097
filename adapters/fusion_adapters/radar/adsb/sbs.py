"""SBS (BaseStation) messages, as dump1090 and readsb send them on port 30003."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import fusion_core as fc

from ...allowance import Allowance
from ..streams import FOOT, Streams
from .text import Text, first_text

if TYPE_CHECKING:
    import polars as pl

_FIELDS = 22
_DATE, _TIME = r"([0-9]{4}[/-][0-9]{2}[/-][0-9]{2})?", r"([0-9]{1,2}:[0-9]{2}:[0-9.]+)?"
_START = rf"^(MSG|MLAT),[0-9],[^,]*,[^,]*,~?[0-9A-Fa-f]{{6}},[^,]*,{_DATE},{_TIME},{_DATE},{_TIME}"
# A callsign and eleven numbers follow. Some writers stop early, and some add fields.
_NUMBER = r", *-?[0-9.]*H?"
_MESSAGE = rf"{_START},[^,]*(({_NUMBER}){{0,11}}|({_NUMBER}){{11}},.*)$"
_NOTHING_TO_READ = r"^((SEL|ID|AIR|STA|CLK),|$)"


class Sbs(fc.Adapter):
    """ADS-B as SBS (BaseStation) text, one stream an address."""

    name = "sbs"
    kind = "radar"
    suffixes = (".sbs",)

    def __init__(self, utc_offset: float | None = None) -> None:
        self.utc_offset = utc_offset  # hours by which the file's clock is ahead of UTC
        self._streams = Streams()

    @classmethod
    def recognises(cls, path: Path, head: bytes) -> bool:
        # A log may open with a banner, or in the middle of a message.
        lines = [line for line in first_text(head).splitlines()[:100] if line]
        return sum(bool(re.match(_START, line)) for line in lines) >= max(len(lines) / 4, 1)

    def read(self, path: Path) -> Iterator[fc.Reading]:
        import polars as pl

        if self.utc_offset is not None and not abs(self.utc_offset) <= 14:
            raise fc.InputError(path, f"utc_offset is in hours, so it cannot be {self.utc_offset}.")
        pieces, rest = [], ""
        with path.open("rb") as file:
            text, allowance = Text(file), Allowance(path)
            for piece in text:
                allowance.spend(len(piece))
                lines, _, rest = (rest[-1000:] + piece).replace("\r", "\n").rpartition("\n")
                pieces.append(_parse(lines))
                yield fc.Reading(progress=text.progress)
        # Nothing marks the end of a number, so a final line counts only with all of its fields.
        is_cut = bool(rest) and rest.count(",") < _FIELDS - 1
        pieces.append(_parse("" if is_cut else rest))
        messages = pl.concat(frame for frame, _ in pieces)
        if not messages.height:
            raise fc.InputError(path, "it holds no whole SBS message with a date and a time.")
        distinct = messages.unique(maintain_order=True)
        informative = pl.any_horizontal(pl.exclude("time", "address", "on_ground").is_not_null())
        plots = distinct.filter(informative).with_columns(stream="address")
        yield from self._streams.batches(plots)
        if is_cut or text.is_broken:
            yield fc.Notice(
                "the file is cut short: what follows its last whole message is lost.", lost="end"
            )
        if unreadable := sum(count for _, count in pieces):
            yield fc.Notice(f"{unreadable:,} line(s) that are not SBS messages were skipped.")
        if self.utc_offset is None:
            yield fc.Notice(
                "SBS text does not mark its time zone, so its times are not taken as UTC. "
                "If you know it, add  utc_offset = …  (hours) under the source in flight.toml."
            )
        yield fc.SourceFacts(
            utc=None if self.utc_offset is None else 0.0 - 3600 * self.utc_offset,
            metadata={
                "messages": len(messages),
                "repeats": len(messages) - len(distinct),
                "addresses": messages["address"].n_unique(),
            },
        )


def _parse(lines: str) -> tuple[pl.DataFrame, int]:
    """The messages in these lines, and the number of lines that could not be read."""
    import polars as pl

    text = pl.Series(list(filter(None, lines.split("\n"))), dtype=pl.String).str.strip_chars()
    text = text.filter(~text.str.contains(_NOTHING_TO_READ))
    fields = text.filter(text.str.contains(_MESSAGE)).str.split_exact(",", _FIELDS - 1)

    def field(number: int) -> pl.Expr:
        return pl.nth(number - 1).str.strip_chars(" @").replace("", None)

    def value(number: int) -> pl.Expr:
        return field(number).cast(pl.Float64, strict=False)

    def stamp(number: int) -> pl.Expr:
        written = field(number).str.replace_all("-", "/") + " " + field(number + 1)
        return written.str.to_datetime("%Y/%m/%d %H:%M:%S%.f", time_unit="us", strict=False)

    # dump1090 marks a GNSS altitude with an H.
    gnss_feet = field(12).str.extract("(.*)H").cast(pl.Float64, strict=False)
    messages = fields.struct.unnest().select(
        # When it was received comes first; when it was logged may be a replay, days later.
        time=pl.coalesce(stamp(7), stamp(9)).dt.epoch("us") / 1e6,
        latitude=value(15),
        longitude=value(16),
        altitude=gnss_feet * FOOT,
        flight_level=value(12) / 100,
        ground_speed=value(13),
        heading=value(14),
        climb_rate=field(17).str.strip_suffix("H").cast(pl.Float64, strict=False) * FOOT / 60,
        on_ground=value(22) != 0,
        address=field(5).str.to_uppercase(),
        callsign=field(11),
        mode_3a=field(18).str.zfill(4),
    )
    messages = messages.drop_nulls("time")
    return messages, len(text) - len(messages)
