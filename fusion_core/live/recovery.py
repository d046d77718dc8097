"""From a watch's journal to an ordinary store, by the path that a flight's files take."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ValidationError

from ..documents import check_version
from ..errors import InputError
from ..flight.discovery import FlightPlan
from ..flight.ingestion import write_store
from ..flight.manifest import Manifest, SourceEntry
from ..flight.retiming import with_starts
from ..flight.search import SourcePlan
from ..plugin.adapter import Adapter, Reading, SourceFacts, SourceKind
from ..plugin.registry import Registry
from ..store.journal import holds_samples, read_journal
from .places import CONTENTS

if TYPE_CHECKING:
    from ..review.corrections import Correction


class JournalSource(BaseModel):
    file: str
    format: str
    kind: SourceKind


class _Versioned(BaseModel):
    format: int = 1


class JournalContents(_Versioned):
    """What a journal holds besides its readings."""

    manifest: Manifest = Manifest()
    sources: dict[str, JournalSource] = {}
    silences: dict[str, list[float]] = {}  # by source, the flight times from which it sent nothing
    unread: dict[str, str] = {}  # by source, why it was not read to its end
    warnings: list[str] = []


def recover(
    journal: Path, store: Path, registry: Registry, corrections: Sequence[Correction] = ()
) -> None:
    try:
        text = (journal / CONTENTS).read_bytes()
        found = _Versioned.model_validate_json(text).format
        check_version(journal, "journal", found, _Versioned().format)
        contents = JournalContents.model_validate_json(text)
    except ValidationError as error:
        raise InputError(journal / CONTENTS, "is damaged.") from error
    manifest, sources = contents.manifest, list[SourcePlan]()
    losses = contents.model_dump(include={"silences", "unread"}, exclude_defaults=True)
    for name, source in contents.sources.items():
        if holds_samples(file := journal / Path(source.file).name):
            adapter = _adapter(source, {} if sources else losses)
            entry = manifest.sources.get(name, SourceEntry())
            sources.append(SourcePlan(name, adapter, (file,), entry))
    if not sources:
        raise InputError(journal.parent, "nothing was received.")
    reference = next((s.name for s in sources if s.name == manifest.reference), None)
    if reference is None:  # the others' starts were declared against a source that never came
        sources = [SourcePlan(s.name, s.adapter, s.files, _unplaced(s.entry)) for s in sources]
    plan = FlightPlan(journal / CONTENTS, sources, reference, contents.warnings, guessed=False)
    write_store(with_starts(plan, corrections), store, registry, manifest)


def _unplaced(entry: SourceEntry) -> SourceEntry:
    return entry.model_copy(update={"start": None})


def _adapter(source: JournalSource, losses: dict[str, Any]) -> type[Adapter]:
    class Journalled(Adapter):
        name, kind = source.format, source.kind

        @classmethod
        def recognises(cls, path: Path, head: bytes) -> bool:
            return False

        def read(self, path: Path) -> Iterator[Reading]:
            yield from read_journal(path)
            yield SourceFacts(metadata=losses)

    return Journalled
