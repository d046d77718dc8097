"""From what a user names to a flight: opening its store, or making one."""

from __future__ import annotations

import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..documents import STORE
from ..errors import InputError
from ..live.places import journal_in
from ..locations import Location, copy_folder, is_remote, located
from ..outputs import last_whole, new_folder
from ..plugin.registry import Plugins, Registry
from ..scratch import Scratch, writing_to
from ..store.contents import Contents
from .discovery import plan_flight
from .flight import Flight
from .folders import flight_name, is_store, store_if_result

if TYPE_CHECKING:
    from ..review.corrections import Correction


def open_flight(
    flight: Location | Flight,
    *,
    plugins: Plugins = (),
    corrections: Sequence[Correction] = (),
) -> Flight:
    """Open a store, or read a file, a folder or a flight.toml into a temporary one.

    A store whose clocks have `corrections` is copied, and never changed.
    """
    path, name, origin = _whereabouts(flight)
    if is_store(path) and not corrections and not journal_in(path):
        return flight if isinstance(flight, Flight) else Flight(path, name, origin)
    scratch = Scratch()
    try:
        with writing_to(store := scratch.folder):
            _fill(store, path, plugins, corrections)
            opened = Flight(store, name, origin)
            if corrections:
                from .retiming import fitting, retime

                if (valid := fitting(corrections, opened)) != [*corrections]:
                    scratch.close()
                    return open_flight(flight, plugins=plugins, corrections=valid)
                retime(opened, corrections)
                opened = Flight(store, name, origin)
    except BaseException:
        scratch.close()
        raise
    opened.is_temporary = True
    weakref.finalize(opened, lambda: scratch.close())  # which keeps it until then
    return opened


def ingest(
    flight: Location | Flight,
    store: Location,
    *,
    plugins: Plugins = (),
) -> Flight:
    """Read a flight into a store that lasts."""
    (path, name, origin), target = _whereabouts(flight), located(store)
    # The disk is waited for only if the store takes the place of what it is made from.
    with new_folder(target, STORE, flushed=path.resolve() == target.resolve()) as draft:
        if is_store(path) and not journal_in(path):  # its files are copied unread
            Flight(path, name, origin).check_store()
        _fill(draft, path, plugins)
    return Flight(target, name, origin)


def _whereabouts(flight: Location | Flight) -> tuple[Path, str, Path]:
    """Where to read it, its name, and the path that the user gave."""
    if isinstance(flight, Flight):
        return flight.store, flight.name, flight.origin
    path = store_if_result(located(flight))
    return last_whole(path, STORE), flight_name(path), path


def _fill(
    store: Path, path: Path, plugins: Plugins, corrections: Sequence[Correction] = ()
) -> None:
    if journal := journal_in(path):
        from ..live.recovery import recover

        recover(journal, store, Registry.of(plugins), corrections)
        return
    if is_store(path):
        Contents.read(path)
        copy_folder(path, store)
        return
    if is_remote(path):
        raise InputError(path, "is no store. A flight goes to a URL by  flightfuse ingest -o URL.")
    plan = plan_flight(path, registry := Registry.of(plugins))
    from .ingestion import write_store
    from .retiming import with_starts

    write_store(with_starts(plan, corrections), store, registry)
