"""Applying what flight.toml says of channels, before they are stored."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import InputError, suggest
from ..plugin.adapter import Batch, Column
from .manifest import ChannelEntry
from .meaning import matches
from .tags import TAGS, mistaken_for
from .units import conversion

log = logging.getLogger(__name__)


def no_match(glob: str, names: Iterable[str]) -> str:
    """What to tell a user whose glob fits none of these channels."""
    ends = {"/".join(name.lower().split("/", 2)[-1 - glob.count("/") :]) for name in names}
    return f"no channel matches {glob!r}. {suggest(glob, ends)}"


def _check_tag(tag: str | None, glob: str, where: Path) -> None:
    """A tag replaces the channel's own, so a mistyped one would hide it from its monitors."""
    if not tag or tag in TAGS:
        return
    if meant := mistaken_for(tag):
        raise InputError(where, f"{glob} has the unknown tag {tag!r}. Did you mean {meant!r}?")
    log.warning("%s: no built-in monitor knows the tag %r, so none checks %s.", where, tag, glob)


class Annotator:
    def __init__(self, entries: Mapping[str, ChannelEntry], where: Path) -> None:
        self._entries, self._where = entries, where
        self._globs: dict[str, list[str]] = {}  # for each channel seen, those that match it
        self._units: dict[str, str] = {}
        for glob, entry in entries.items():
            _check_tag(entry.tag, glob, where)

    def annotated(self, batch: Batch, stream: str) -> Batch:
        """`stream` is the batch's `source/stream`."""
        if not self._entries:
            return batch
        return replace(
            batch, columns=[self._column(c, f"{stream}/{c.name}") for c in batch.columns]
        )

    def finish(self) -> dict[str, tuple[str, ...]]:
        """The declared groups of siblings. An entry that matched nothing is an error."""
        used = {glob for globs in self._globs.values() for glob in globs}
        for glob in (glob for glob in self._entries if glob not in used):
            raise InputError(self._where, no_match(glob, self._globs))
        groups = defaultdict(list)
        for name, globs in self._globs.items():
            labels = [it for glob in globs if (it := self._entries[glob].siblings) is not None]
            if labels:
                groups[labels[-1]].append(name)
        for label, (first, *others) in groups.items():
            for name in others if label else ():
                try:
                    conversion(self._units[name], self._units[first])
                except ValueError as error:
                    cause = f"{first} and {name} cannot be siblings: {error}."
                    raise InputError(self._where, cause) from None
        return {label: tuple(names) for label, names in groups.items()}

    def _column(self, column: Column, name: str) -> Column:
        if name not in self._globs:
            self._globs[name] = [glob for glob in self._entries if matches(name, [glob])]
        for entry in (self._entries[glob] for glob in self._globs[name]):
            stated = entry.model_dump(include={"tag", "unit", "limits"}, exclude_none=True)
            # A code is compared with the samples as they were stored: -999.9 is no float32.
            narrow = column.values.dtype.type if column.values.dtype.kind == "f" else float
            codes = (*column.invalid, *(float(narrow(code)) for code in entry.invalid))
            column = replace(column, **stated, invalid=codes)
        self._units[name] = column.unit
        return column
