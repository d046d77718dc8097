"""Which adapter reads a file."""

from pathlib import Path

from ..errors import InputError
from ..plugin.adapter import Adapter
from ..plugin.registry import Registry

_HEAD = 2**16


def adapter_for(path: Path, registry: Registry) -> type[Adapter]:
    head = read_head(path)
    adapters = registry.adapters.values()
    for generic in (False, True):
        claims = [a for a in adapters if a.generic == generic and a.recognises(path, head)]
        if len(claims) > 1:
            raise InputError(
                path,
                f"is claimed by the adapters {' and '.join(a.name for a in claims)}. "
                f'Choose with  format = "{claims[0].name}"  under its source in flight.toml.',
            )
        if claims:
            return claims[0]
    raise InputError(
        path,
        f"is not recognised as any format that Flightfuse reads ({', '.join(registry.adapters)}).",
    )


def read_head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from error
    if not head:
        raise InputError(path, "is empty.")
    return head


def looks_like_flight_data(path: Path, registry: Registry) -> bool:
    return any(path.name.lower().endswith(a.suffixes) for a in registry.adapters.values())
