"""Finding a baseline's channels in a flight that may name, order or measure them differently."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping


def match_names(
    wanted: Iterable[str], offered: Iterable[str], renames: Mapping[str, str]
) -> dict[str, str]:
    """For each wanted name that can be found beyond doubt, the offered name that is it."""
    wanted, offered = dict.fromkeys(wanted), dict.fromkeys(offered)
    found = {new: old for old, new in renames.items() if old in offered and new in wanted}
    # Exactly; then in any spelling; then under another source's name; then in another stream.
    for depth in (0, 3, 2, 1):
        taken = set(found.values())
        seekers = _by_key((name for name in wanted if name not in found), depth)
        candidates = _by_key((name for name in offered if name not in taken), depth)
        for key, names in seekers.items():
            if len(names) == 1 and len(candidates.get(key, ())) == 1:
                found[names[0]] = candidates[key][0]
    return found


def _by_key(names: Iterable[str], depth: int) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        tail = "/".join(name.split("/", 2)[-depth:])
        groups[re.sub(r"[^\w/]|_", "", tail).casefold() if depth else name].append(name)
    return groups
