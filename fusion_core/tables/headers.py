"""Column names, and the units written with them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

_BRACKETED = re.compile(r"(.*?)\s*(?:[(（]((?:[^()]|\([^()]*\))*)[)）]|\[([^\[\]]*)\])")  # noqa: RUF001
_UNIT = re.compile(
    r"""([mµμunkc]?[smgva]|sec(ond)?s?|min|hr?|ft|feet|in|inch|nmi|mt|met(er|re)s?|kts?|knots?
    |[mkgp]ph|fp[ms]|deg(ree)?s?|deg[cf]|rad|mils?|rpm|[km]?hz|[hkm]?pa|m?bar|psi[ag]?|inhg|volts?
    |amps?|k?w|k?n|[cfk]|lbs?|gals?|db[mi]?|pct|percent|counts?|bool|enum|utc|y+-mm-dd|hh:mm\S*)
    ([\s/*^²³·].*)?  |  [°%].*  |  1/\D.*  |  -  |  \(.*\)  |  \[.*\]""",
    re.IGNORECASE | re.VERBOSE,
)


def unit_share(cells: Sequence[str]) -> float:
    """The share of a row's filled cells that read as units."""
    filled = [cell for cell in cells if cell]
    return sum(bool(_UNIT.fullmatch(cell)) for cell in filled) / max(len(filled), 1)


def states_units(headers: Sequence[str]) -> bool:
    """Whether a good part of these names have a unit in brackets after them."""
    parts = map(_split_unit, headers)
    return sum(bool(name and _UNIT.fullmatch(unit)) for name, unit in parts) > len(headers) / 4


def name_columns(headers: Sequence[str], units_row: Sequence[str] = ()) -> dict[str, str]:
    """A distinct name for each column, in order, with its unit."""
    headers = [" ".join(unicodedata.normalize("NFC", header).split()) for header in headers]
    uses = Counter(_split_unit(header)[0] for header in headers)
    columns: dict[str, str] = {}
    for header, listed in zip_longest(headers, units_row[: len(headers)], fillvalue=""):
        name, unit = _split_unit(header)
        if not name or (uses[name] > 1 and not _UNIT.fullmatch(unit)):
            name, unit = header, ""  # in pos[x] and pos[y] the brackets tell the columns apart
        name = name.lstrip("^*")  # polars would take such a name for a pattern
        name = distinct = name or f"column_{len(columns) + 1}"
        copy = 1
        while distinct in columns:
            copy += 1
            distinct = f"{name}_{copy}"
        unit = unit or _unbracket(listed)
        columns[distinct] = "" if unit == "-" else unit
    return columns


def _split_unit(header: str) -> tuple[str, str]:
    if not (match := _BRACKETED.fullmatch(header)):
        return header, ""
    inside = (match[2] or match[3] or "").strip()
    is_index = re.fullmatch(r"[\d, ]+", inside)
    return (header, "") if is_index else (match[1], inside)


def _unbracket(unit: str) -> str:
    return unit[1:-1].strip() if unit[:1] + unit[-1:] in ("()", "[]") else unit
