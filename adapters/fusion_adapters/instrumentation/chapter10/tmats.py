"""The setup record: TMATS attributes such as `R-1\\TK1-3:51;` (IRIG 106 Chapter 9)."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from datetime import date, timedelta

SLOWEST_RATE = 1e-3  # a second, of bits or samples
_MOST_PLACES = 2**19  # that hold PCM measurements; one line can name millions

# Only at the start of a line or after a semicolon, because comments quote attributes.
_ATTRIBUTE = re.compile(
    r"[;\r\n][ \t\0\ufeff]*([A-Za-z](?:-\d+)?)\\([\w\\]+)((?:-\d{1,6}){0,5}) *:([^;]*)(?=;)"
)
_DATE = re.compile(r"(0[1-9]|1[0-2])-(\d\d)-((?:19[89]|20\d)\d)")


class Unreadable(ValueError):
    """Why a channel or a measurement cannot be decoded. The rest of the file still can."""


class Attributes:
    """Those of one group that end in the same indices, and the numbered items below them."""

    def __init__(self, group: str, indices: str = "", index: int = 0) -> None:
        self.group, self.indices, self.index = group, indices, index
        self.values: dict[str, str] = {}
        self._items: dict[int, Attributes] = {}

    def text(self, code: str, default: str = "") -> str:
        return self.values.get(code) or default

    def word(self, code: str, default: str = "") -> str:
        return self.text(code, default).upper()

    def real(self, code: str, default: float | None = None) -> float:
        try:
            number = float(self.text(code, str(default)))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise Unreadable(f"the setup record gives no number for {self._name(code)}")
        return number

    def whole(self, code: str, default: int | None = None, within: range = range(2**20)) -> int:
        if (number := int(self.real(code, default))) not in within:
            raise Unreadable(f"the setup record's {self._name(code)} cannot be {number}")
        return number

    def at(self, index: int) -> Attributes:
        if index not in self._items:
            self._items[index] = Attributes(self.group, f"{self.indices}-{index}", index)
        return self._items[index]

    def each(self, code: str, depth: int = 1) -> list[Attributes]:
        """The items below this one that have the attribute, `depth` indices further down."""
        items = (self._items[index] for index in sorted(self._items))
        return [it for it in items if (it.each(code, depth - 1) if depth > 1 else it.text(code))]

    def _name(self, code: str) -> str:
        return f"{self.group}\\{code}{self.indices}"


class Setup:
    def __init__(self, text: str) -> None:
        found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        # Ending at a semicolon keeps the search linear. The first of two values holds.
        for group, code, indices, value in _ATTRIBUTE.findall(";" + text[: text.rfind(";") + 1]):
            found[group.upper(), indices].setdefault(code.upper(), value.strip())
        groups = {group: Attributes(group) for group, _ in [*found, ("G", "")]}
        for (group, indices), values in found.items():
            item = groups[group]
            for index in indices.split("-")[1:]:
                item = item.at(int(index))
            item.values = values
        self.general, self._places = groups["G"], 0
        self.recorders = [group for name, group in groups.items() if name[0] == "R"]
        self._channels = {
            it.text("TK1").lstrip("0"): it for group in self.recorders for it in group.each("TK1")
        }
        self._linked = {
            (name[0], link): group
            for name, group in groups.items()
            if (link := group.word("DLN") or group.word("DCN"))
        }

    @property
    def has_conversions(self) -> bool:
        return any(letter == "C" for letter, _ in self._linked)

    def count_places(self, count: int) -> None:
        if self._places + count > _MOST_PLACES:
            raise Unreadable(f"measurements may lie in at most {_MOST_PLACES:,} places in all")
        self._places += count

    def channel(self, number: int) -> Attributes:
        return self._channels.get(str(number)) or Attributes("R-x", "-n")

    def conversion(self, measurement: str) -> Attributes:
        return self._linked.get(("C", measurement.upper())) or Attributes("C-d")

    def link(self, letter: str, channel: Attributes) -> Attributes:
        """The P, D or B group of a channel's data link."""
        keys = ((letter, channel.word(code)) for code in ("CDLN", "PDLN", "BDLN", "DSI"))
        return next(filter(None, map(self._linked.get, keys)), Attributes(f"{letter}-d"))

    def dated(self) -> date | None:
        """When the recording was made or, failing that, when its setup was last written."""
        recorded = [group.text("RI4") for group in self.recorders]
        for texts in (recorded, [self.general.text(code) for code in ("OD", "RD", "UD")]):
            if found := [match for text in texts if (match := _DATE.match(text))]:
                return max(date(int(m[3]), int(m[1]), 1) + timedelta(int(m[2]) - 1) for m in found)
        return None
