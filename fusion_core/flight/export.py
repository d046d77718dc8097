"""The aligned view as a table: in CSV, in Parquet, or in an exporter's format."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from ..config import ConfigSource, load_config
from ..csv_files import FORMULA, first_line
from ..engine.deriving import Derivations
from ..errors import InputError
from ..locations import Location, located
from ..outputs import new_file
from ..plugin.exporter import Exporter
from ..plugin.registry import Plugins, Registry
from ..progress import track
from ..scratch import Scratch
from ..store.aligned import all_steps
from ..store.contents import DERIVED, StoredChannel
from ..store.resample import grid, latest, max_age
from .annotation import no_match
from .flight import Flight
from .loading import open_flight
from .meaning import matches

log = logging.getLogger(__name__)

_CELLS_AT_A_TIME = 2**23
_FASTEST = 100_000.0
_HEADER = re.compile(r"""time \(s\),"?[^/]+/[^/]+/""")


class Csv(Exporter):
    name, suffixes = "csv", (".csv",)

    def write(self, table: pl.LazyFrame, flight: Flight, path: Path) -> None:
        _inert(table).sink_csv(path)

    def wrote(self, path: Path) -> bool:
        return bool(_HEADER.match(first_line(path)))


class Parquet(Exporter):
    name, suffixes = "parquet", (".parquet",)

    def write(self, table: pl.LazyFrame, flight: Flight, path: Path) -> None:
        table.sink_parquet(path)

    def wrote(self, path: Path) -> bool:
        with suppress(pl.exceptions.PolarsError), path.open("rb") as file:
            return bool(_HEADER.match(",".join(pl.read_parquet_schema(file))))
        return False


def export(
    flight: Location | Flight,
    path: Location,
    *,
    channels: str | Sequence[str] = "*",
    rate: float | None = None,
    config: ConfigSource = None,
    plugins: Plugins = (),
) -> None:
    """Write the channels that match the globs, one row a step. A gap is an empty cell."""
    target, registry = located(path), Registry.of(plugins)
    exporter = _exporter_for(target, registry)()
    if rate is not None and not 0 < rate <= _FASTEST:
        raise InputError(target, f"the rate must be above 0 and at most {_FASTEST:g} Hz.")
    flight = _with_derived(flight, config, registry)
    if any(target.resolve() == Path(f.path) for s in flight.sources.values() for f in s.files):
        raise InputError(target, "is one of the flight's own files. Choose another name.")
    globs = [channels] if isinstance(channels, str) else channels or ["*"]
    if not flight.channels:
        raise InputError(flight.origin, "holds only video, and no channel to export.")
    for glob in globs:
        if not any(matches(name, [glob]) for name in flight.channels):
            raise InputError(flight.origin, no_match(glob, flight.channels))
    chosen = [channel for name, channel in flight.channels.items() if matches(name, globs)]
    rate = rate or flight.contents.rate
    steps, stride = all_steps(flight.duration, rate), max(1, _CELLS_AT_A_TIME // len(chosen))
    with new_file(target, exporter.wrote) as draft, Scratch(draft.parent) as scratch:
        pieces = [scratch / f"{start}.arrow" for start in steps[::stride]]
        for piece, start in zip(track(pieces, "Exporting"), steps[::stride], strict=True):
            _table(flight, chosen, steps[start : start + stride], rate).write_ipc(piece)
        try:
            exporter.write(pl.scan_ipc(pieces, glob=False), flight, draft)
        except (InputError, OSError):
            raise
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(target, f"the exporter {exporter.name} failed ({cause}).") from error
        if not draft.exists():
            raise InputError(target, f"the exporter {exporter.name} wrote nothing.")


def _exporter_for(target: Path, registry: Registry) -> type[Exporter]:
    """The longest ending decides, so .pilot.csv may differ from .csv."""
    exporters: list[type[Exporter]] = [Csv, Parquet, *registry.exporters.values()]
    endings = {suffix for each in exporters for suffix in each.suffixes}
    if not (ending := max(filter(target.name.lower().endswith, endings), key=len, default="")):
        raise InputError(target, f"must end in {' or '.join(sorted(endings))}.")
    first, *rivals = (each for each in exporters if ending in each.suffixes)
    for rival in rivals:
        raise InputError(
            target,
            f"{ending} is claimed by the exporters {first.name} and {rival.name}. Give "
            f"{rival.name} an ending of its own, such as .{rival.name}{ending}",
        )
    return first


def _with_derived(given: Location | Flight, config: ConfigSource, registry: Registry) -> Flight:
    derivations = Derivations(load_config(config), registry)
    flight = open_flight(given, plugins=registry)
    # A result's store has those that it was judged with, the user's own among them.
    if config is None and any(s.group == DERIVED for s in flight.contents.reference.streams):
        return flight
    flight = derivations.added_to(flight)
    for plugin, error in flight.failures.items():
        log.warning("%s failed (%s), so its channels are left out.", plugin, error)
    return flight


def _table(
    flight: Flight, channels: list[StoredChannel], steps: range, rate: float
) -> pl.DataFrame:
    time = grid(steps, rate)
    numeric = iter(flight.reader.aligned([c for c in channels if c.kind != "text"], steps, rate)[0])
    columns = [pl.Series("time (s)", time)]
    for channel in channels:
        header = f"{channel.name} ({channel.unit})" if channel.unit else channel.name
        if channel.kind == "text":
            age = max_age(channel.period, rate)
            stamps, words = flight.reader.native(channel, time[0] - age, time[-1])
            index, fresh = latest(stamps, time, age)
            held = pl.Series(header, [*words, None], pl.String)
            columns.append(held.gather(np.where(fresh, index, -1)))
        else:
            columns.append(pl.Series(header, next(numeric), nan_to_null=True))
    return pl.DataFrame(columns)


def _inert(table: pl.LazyFrame) -> pl.LazyFrame:
    """A spreadsheet runs text that begins like a formula, unless an apostrophe leads it."""
    cells = table.with_columns(pl.col(pl.String).str.replace(FORMULA.pattern, "'$1"))
    return cells.rename(lambda name: FORMULA.sub(r"'\1", name))
