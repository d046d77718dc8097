"""Every hook that a plugin package can implement.

A package names a module under the `flightfuse` entry-point group and marks functions in it with
`@fusion_core.hookimpl`. That module is imported on every start, so it should import nothing heavy:
in place of a class, a hook may return a `"module:Class"` reference, which is imported when needed.

A module that leaves out a hook offers the public classes of that kind that it defines itself.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from .plugin.adapter import Adapter, LiveSource
    from .plugin.cue import Cue
    from .plugin.exporter import Exporter
    from .plugin.stage import Assessor, Deriver, Detector, Monitor

PROJECT = "flightfuse"
hookimpl = pluggy.HookimplMarker(PROJECT)
hookspec = pluggy.HookspecMarker(PROJECT)


@hookspec
def flightfuse_adapters() -> Sequence[type[Adapter] | str]:
    """Adapters: each recognises one file format and yields its samples or frames."""
    raise NotImplementedError


@hookspec
def flightfuse_live_sources() -> Sequence[type[LiveSource] | str]:
    """Live sources: each receives one kind of feed for `watch`, at `NAME://ADDRESS`."""
    raise NotImplementedError


@hookspec
def flightfuse_cues() -> Sequence[type[Cue] | str]:
    """Cues: each finds something that two sources both saw, by which their clocks are lined up."""
    raise NotImplementedError


@hookspec
def flightfuse_derivers() -> Sequence[type[Deriver] | str]:
    """Derivers: each computes channels from other channels, for the plugins that ask for them."""
    raise NotImplementedError


@hookspec
def flightfuse_detectors() -> Sequence[type[Detector | Monitor] | str]:
    """Detectors: each scores blocks of time, and its scores become evidence for the verdict.

    Monitors, which need no baseline and raise events by themselves, are offered here too.
    """
    raise NotImplementedError


@hookspec
def flightfuse_assessors() -> Sequence[type[Assessor] | str]:
    """Assessors: each runs once a flight, after its events are known."""
    raise NotImplementedError


@hookspec
def flightfuse_exporters() -> Sequence[type[Exporter] | str]:
    """Exporters: each writes a flight's aligned channels in one file format, for `export`."""
    raise NotImplementedError


@hookspec
def flightfuse_commands() -> Sequence[Callable[..., None]]:
    """Functions to add to the command line. Typer makes their parameters into options."""
    raise NotImplementedError
