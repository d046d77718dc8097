"""The flights that a command was given."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from ..errors import InputError
from .discovery import flight_name, flights_in
from .flight import Flight, Location

FlightSource = Location | Flight


def roster(flights: FlightSource | Iterable[FlightSource]) -> dict[str, Flight | Path]:
    """By name, with each folder of flights replaced by the flights in it."""
    given = [flights] if isinstance(flights, str | PathLike | Flight) else flights
    listed: dict[str, Flight | Path] = {}
    origins: dict[str, Path] = {}
    for item in given:
        for flight in [item] if isinstance(item, Flight) else flights_in(Path(item)):
            name = flight.name if isinstance(flight, Flight) else flight_name(flight)
            origin = flight.origin if isinstance(flight, Flight) else flight
            first = origins.setdefault(name.casefold(), origin)
            if first.resolve() != origin.resolve():
                raise InputError(origin, f"has the same flight name as {first}. Rename one.")
            listed[name] = flight
    if not listed:
        raise InputError("flights", "none was given.")
    return listed
