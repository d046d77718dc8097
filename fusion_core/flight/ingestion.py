"""From a flight's files to a store."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path

from ..errors import InputError, suggest
from ..plugin.registry import Registry
from ..settings import read_settings
from ..store.aligned import choose_rate, write_aligned
from ..store.arrays import Arrays
from ..store.contents import Contents, Source
from ..store.limits import checked_duration
from ..store.sealing import seal
from .annotation import Annotator
from .discovery import FlightPlan
from .intake import Intake, Recorded
from .manifest import Manifest
from .synchronising import synchronised
from .timekeeping import Timekeeper

_CARDS = ("test_points.csv", "test_points.xlsx")
_REFERENCE_ORDER = ("recorder", "radar", "video")


def write_store(
    plan: FlightPlan, folder: Path, registry: Registry, manifest: Manifest | None = None
) -> None:
    """`manifest` stands in for the flight.toml."""
    arrays = Arrays(folder)
    manifest = manifest or (Manifest() if plan.guessed else read_settings(plan.where, Manifest))
    annotator = Annotator(manifest.channels, plan.where)
    intake = Intake(arrays, plan.where, annotator)
    recorded = [item for source in plan.sources for item in intake.read(source)]
    siblings, reference = annotator.finish(), _reference(recorded, plan)
    sources, doubts = synchronised(recorded, reference, arrays, registry)
    warnings = [*plan.unread, *intake.warnings, *doubts]
    if plan.guessed and _may_be_several_flights(sources):
        warnings.append(
            f"{plan.where} was read as one flight, though it holds several recordings. If each is "
            f"a flight, name them all, as in {plan.where / '*'}. If not, add a flight.toml."
        )
    rate = choose_rate(sources)
    contents = Contents(
        written_by=f"flightfuse {version('flightfuse')}",
        duration=checked_duration(sources, rate),
        utc_start=_utc_start(reference),
        rate=rate,
        sources=tuple(sources),
        warnings=tuple(warnings),
        aircraft=manifest.aircraft,
        siblings=siblings,
    )
    contents = _with_test_card(
        contents, plan.where if plan.guessed else plan.where.parent, reference
    )
    write_aligned(arrays, contents)
    seal(arrays, contents, sources)


def cards_in(folder: Path) -> list[Path]:
    entries = folder.iterdir() if folder.is_dir() else ()
    return sorted(path for path in entries if path.name.lower() in _CARDS)


def _with_test_card(contents: Contents, folder: Path, reference: Recorded) -> Contents:
    if not (cards := cards_in(folder)):
        return contents
    if len(cards) > 1:
        raise InputError(cards[0], f"lies beside {cards[1].name}. Keep one test card.")
    from .cards import read_card

    facts = reference.facts
    zero = (
        (facts.utc or 0) + reference.began if facts.utc is not None or facts.time_of_day else None
    )
    points, warnings = read_card(cards[0], Timekeeper(contents.duration, zero))
    return replace(contents, test_points=points, warnings=(*contents.warnings, *warnings))


def _may_be_several_flights(sources: list[Source]) -> bool:
    """Several recorders of one format, or a recorder whose files all have the same columns."""
    recorders = [source for source in sources if source.kind == "recorder"]
    recorders = [source for source in recorders if source.clock.method != "shared"]
    if len(recorders) != 1:
        return len({source.format for source in recorders}) < len(recorders)
    streams = recorders[0].streams
    layouts = {tuple(c.name.split("/", 2)[2] for c in stream.channels) for stream in streams}
    return len(streams) == len(recorders[0].files) > 1 and len(layouts) == 1


def _reference(recorded: list[Recorded], plan: FlightPlan) -> Recorded:
    by_name = {item.source.name: item for item in recorded}
    if plan.reference is None:
        reference = min(
            recorded,
            key=lambda r: (
                bool(r.source.settings.get("start")),
                _REFERENCE_ORDER.index(r.source.kind),
            ),
        )
    elif plan.reference in by_name:
        reference = by_name[plan.reference]
    else:
        hint = suggest(plan.reference, by_name)
        raise InputError(plan.where, f"the reference {plan.reference!r} is not a source. {hint}")
    if reference.source.settings.get("start"):
        raise InputError(
            plan.where,
            f"{reference.source.name} is the reference, which starts at 0 by definition. "
            "Remove its  start  or name another reference.",
        )
    return reference


def _utc_start(reference: Recorded) -> str | None:
    if reference.facts.utc is None:
        return None
    since_epoch = timedelta(seconds=round(reference.facts.utc + reference.began, 3))
    start = datetime.fromtimestamp(0, UTC) + since_epoch
    return start.isoformat(timespec="milliseconds").replace("+00:00", "Z")
