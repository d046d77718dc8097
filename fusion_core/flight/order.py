"""The order in which flights were flown."""

import re
from collections.abc import Mapping


def as_flown(utc_starts: Mapping[str, str | None]) -> list[str]:
    """The flights' names: by date if all are dated, and else with sortie-9 before sortie-10."""
    dated = all(utc_starts.values())

    def place(name: str) -> tuple[str | None, list[str]]:
        parts = [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
        return utc_starts[name] if dated else "", parts

    return sorted(utc_starts, key=place)
