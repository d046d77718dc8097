"""The flights that a command was given."""

from collections.abc import Iterable
from pathlib import Path

from ..documents import RESULT
from ..errors import InputError
from ..locations import Location, located
from ..plugin.registry import Registry
from .flight import Flight
from .folders import flight_name, flights_in

FlightSource = Location | Flight


def roster(
    flights: FlightSource | Iterable[FlightSource], registry: Registry | None = None
) -> dict[str, Flight | Path]:
    """By name, with each folder of flights replaced by the flights in it."""
    given = [flights] if isinstance(flights, str) or not isinstance(flights, Iterable) else flights
    registry = registry or Registry()
    listed: dict[str, Flight | Path] = {}
    origins: dict[str, Path] = {}
    for item in given:
        for flight in [item] if isinstance(item, Flight) else _flights_at(located(item), registry):
            name = flight.name if isinstance(flight, Flight) else flight_name(flight)
            origin = flight.origin if isinstance(flight, Flight) else flight
            first = origins.setdefault(name.casefold(), origin)
            if first.resolve() != origin.resolve():
                raise InputError(origin, f"has the same flight name as {first}. Rename one.")
            listed[name] = flight
    if not listed:
        raise InputError("flights", "none was given.")
    return listed


def _flights_at(path: Path, registry: Registry) -> list[Path]:
    """A flight's folder in OUT stands for the store in it."""
    store = path / f"{path.resolve().name}.zarr"
    return [store] if store.is_dir() and RESULT.is_in(path) else flights_in(path, registry)
