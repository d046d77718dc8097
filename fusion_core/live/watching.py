"""Watching a flight from its first sample to its verdict."""

from __future__ import annotations

import math
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from copy import copy
from functools import partial
from itertools import chain, count
from os import fspath
from pathlib import Path
from threading import Event

from ..config import ConfigSource, load_config
from ..engine.comparing import ByModel
from ..engine.model import Model, load_model
from ..engine.result import Result
from ..engine.running import run
from ..errors import InputError
from ..flight.flight import Flight
from ..flight.loading import open_flight
from ..locations import Location, is_remote, located
from ..plugin.registry import Plugins, Registry
from ..report.folder import write_result
from ..report.index import check_output, write_index
from ..review.corrections import Corrections
from ..scratch import locked, writing_to
from .alarms import Message
from .allowances import PATIENCE, TOLERANCE, Allowances
from .attendance import Attendance
from .lookout import Lookout
from .reception import Reception
from .recording import Recording
from .replay import Replay
from .sentry import Sentry, rehearse
from .snapshot import write_snapshot

_SNAPSHOTS = 0.5  # seconds apart
_LONGEST_WAIT = 0.2


def watch(
    flight: Location | Flight,
    model: Model | Location,
    out: Location,
    config: ConfigSource = None,
    *,
    replay: float | None = None,
    tell: Callable[[Message], None] = lambda _: None,
    stop: Event | None = None,
    tolerance: float = TOLERANCE,
    patience: float = PATIENCE,
    until_silent: float | None = None,
    plugins: Plugins = (),
) -> Result:
    """Judge a flight as it happens, or a recorded one at `replay` times its speed.

    `tell` is given each message that the command prints. The watch lasts until its sources end,
    `stop` is set, or Ctrl-C. Its result is then saved in `out`, and returned.
    """
    for name, value in (("replay", replay), ("until_silent", until_silent)):
        if value is not None and not value > 0:
            raise InputError(name, f"must be above 0, not {value}.")
    for name, value in (("tolerance", tolerance), ("patience", patience)):
        if not 0 <= value < math.inf:
            raise InputError(name, f"must be 0 seconds or more, not {value}.")
    registry, out, settings = Registry.of(plugins), located(out), load_config(config)
    if is_remote(out):
        raise InputError(out, "is not on this machine, and a watch stores each sample as it comes.")
    check_output(out)
    model = load_model(model, plugins=registry)
    schema, basis = model.chain.schema, ByModel.of(model, settings, registry, Corrections(None))
    given: Flight | Lookout
    if replay or isinstance(flight, Flight):
        given = open_flight(flight, plugins=registry).with_derived(None)
    else:
        given = Lookout(fspath(flight), registry, {channel.stream for channel in schema.channels})
    with writing_to(out), ExitStack() as ending:
        with locked(out):  # or a run could take the folder before it shows that it is watched
            folder = _new_folder(out, given.name)
            recording = ending.enter_context(_recording_in(folder))
            write_snapshot(folder, None, attendance := Attendance(tell))
        arrivals: Replay | Reception
        if isinstance(given, Flight):
            arrivals = Replay(given, replay or 1.0, schema, recording, attendance)
        else:
            allowances = Allowances(tolerance, patience, until_silent)
            arrivals = Reception(given, schema, recording, attendance, allowances)
        sentry = Sentry(basis, arrivals.holdings, tell)
        with _closed_afterwards(arrivals, sentry):
            rehearse(basis)
            tell({"type": "watching", "flight": folder.name, "folder": str(folder)})
            show = partial(write_snapshot, folder, sentry, attendance)
            _follow(arrivals, sentry, stop or Event(), show)
    if not recording.has_samples:
        raise InputError(given.name, "the watch was stopped before it began.")
    received: Flight | Path = recording.journal.parent
    if isinstance(given, Flight) and arrivals.is_over:
        (received := copy(given)).name = folder.name
    result = run(received, model, settings, plugins=registry)
    report = write_result(result, out, was_replayed=isinstance(received, Flight))
    write_index(out)
    sentry.alarms.add_afterwards(result.events)
    outcome = {"verdict": result.verdict, "score": result.score, "reason": result.reason}
    tell({"type": "verdict", "flight": result.name, **outcome, "report": str(report)})
    return result


def _follow(
    arrivals: Replay | Reception, sentry: Sentry, stop: Event, show: Callable[[], None]
) -> None:
    shown = -math.inf
    while not stop.is_set():
        if not sentry.judge_towards(arrivals.advance(_LONGEST_WAIT)) and arrivals.is_over:
            return
        if time.monotonic() > shown + _SNAPSHOTS:
            shown = time.monotonic()
            show()


@contextmanager
def _recording_in(folder: Path) -> Iterator[Recording]:
    """A watch that received nothing leaves nothing."""
    recording = Recording(folder)
    try:
        yield recording
    finally:
        recording.close()
        if not recording.has_samples:
            shutil.rmtree(folder)


@contextmanager
def _closed_afterwards(arrivals: Replay | Reception, sentry: Sentry) -> Iterator[None]:
    is_whole = False  # an interrupted step cannot be taken up again, so the verdict tells the rest
    try:
        with suppress(KeyboardInterrupt):
            yield
            is_whole = True
    finally:
        end = arrivals.close(sentry.is_airborne)
    if is_whole:
        sentry.judge_towards(end)
    sentry.alarms.close()


def _new_folder(out: Path, name: str) -> Path:
    """An earlier watch may hold the only copy of its data, so nothing is ever replaced."""
    out.mkdir(parents=True, exist_ok=True)
    for spelling in chain([name], (f"{name}-{number}" for number in count(2))):
        with suppress(FileExistsError):
            (out / spelling).mkdir()
            break
    return out / spelling
