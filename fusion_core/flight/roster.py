"""The flights that a command was given."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..locations import Location, located
from ..plugin.registry import Registry
from .flight import Flight
from .folders import flight_name, flights_in, store_if_result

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
        for flight in _flights_at(item, registry):
            name = flight.name if isinstance(flight, Flight) else flight_name(flight)
            origin = flight.origin if isinstance(flight, Flight) else flight
            first = origins.setdefault(name.casefold(), origin)
            if first.resolve() != origin.resolve():
                raise InputError(origin, f"has the same flight name as {first}. Rename one.")
            listed[name] = flight
    if not listed:
        raise InputError("flights", "none was given.")
    return listed


def _flights_at(item: FlightSource, registry: Registry) -> Sequence[Flight | Path]:
    if isinstance(item, Flight):
        return [item]
    return flights_in(store_if_result(located(item)), registry)
