"""Which adapter reads a file."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..plugin.adapter import Adapter
from ..plugin.offers import origin
from ..plugin.registry import Registry
from ..tables.opening import table_columns

_HEAD = 2**16


def adapter_for(path: Path, registry: Registry) -> type[Adapter]:
    head = read_head(path)
    adapters = registry.adapters.values()
    for generic in (False, True):
        claims = [
            adapter
            for adapter in adapters
            if adapter.generic == generic
            and registry.attempt(adapter.name, adapter.recognises, path, head)
        ]
        replaced = {name for adapter in claims for name in adapter.replaces}
        claims = [adapter for adapter in claims if adapter.name not in replaced] or claims
        if len(claims) > 1:
            rivals = " and ".join(f"{each.name} (from {origin(each)})" for each in claims)
            raise InputError(
                path,
                f"is claimed by the adapters {rivals}. Choose one in a flight.toml beside it:\n"
                f'    [sources.{claims[0].kind}]\n    path = "{path.name}"\n'
                f'    format = "{claims[0].name}"\n'
                "An adapter that should always win names the other in its  replaces.",
            )
        if claims:
            return claims[0]
    raise InputError(
        path,
        f"is not recognised as any format that Flightfuse reads ({', '.join(registry.adapters)}).",
    )


def read_head(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        raise InputError(path, "is a pipe or a device. Save its data to a file first.")
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from error
    if not head:
        raise InputError(path, "is empty.")
    return head


def looks_like_flight_data(path: Path, adapters: Iterable[type[Adapter]]) -> bool:
    return any(path.name.lower().endswith(adapter.suffixes) for adapter in adapters)


def is_export(path: Path) -> bool:
    """Whether this is a table of flight time and `source/stream/name` columns."""
    head = read_head(path)
    if path.suffix.lower() != ".parquet" and not head.startswith(b"time (s),"):
        return False
    time, *channels = table_columns(path, head) or [""]
    return time == "time" and bool(channels) and all(name.count("/") >= 2 for name in channels)
