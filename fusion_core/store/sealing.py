"""The last step in writing a store, or in changing one."""

from collections.abc import Iterable
from dataclasses import replace

from .arrays import Arrays
from .contents import Contents, Source


def seal(arrays: Arrays, contents: Contents, placed: Iterable[Source] = ()) -> None:
    """Write the table of contents, and the clocks of the sources that were `placed` anew."""
    for source in placed:
        # So that a reader without Flightfuse can turn native stamps into flight time.
        clock = {"origin": source.clock.origin, "drift_ppm": source.clock.drift_ppm}
        groups = {stream.group.rpartition("/")[0] for stream in source.streams} - {""}
        for group in (*groups, *([source.footage.group] if source.footage else [])):
            arrays.describe(group, clock)
    seals = contents.arrays | arrays.seals()
    arrays.describe("", {"flightfuse": replace(contents, arrays=seals).sealed()})
