"""Judging flights into a folder, by whatever workers there are."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..config import Config, ConfigSource, load_config
from ..decision.verdict import Verdict
from ..engine.comparing import ByModel, HeldOut, among_themselves
from ..engine.model import Model, load_model
from ..engine.opening import Failure, Listed, or_failure
from ..engine.result import Result
from ..errors import DiskFull, InputError
from ..flight.roster import FlightSource, roster
from ..locations import Location, located, reaching
from ..outputs import check_reachable
from ..plugin.registry import Plugins, Registry
from ..report import folder, index
from ..review.corrections import Corrections
from ..work.workers import Workers, hired
from . import provenance

_JUDGING = "Judging flights"


@dataclass(frozen=True)
class Filed:
    """A flight whose result is in the folder."""

    name: str
    verdict: Verdict
    summary: str  # a few lines for a terminal
    warnings: tuple[str, ...]
    report: Path
    skipped: bool = False  # it was there already, from the same inputs, model and settings


def run_campaign(
    flights: FlightSource | Iterable[FlightSource],
    out: Location,
    model: Model | Location | None = None,
    config: ConfigSource = None,
    *,
    plugins: Plugins = (),
    jobs: int = 1,
    scheduler: str | None = None,
    force: bool = False,
    on_each: Callable[[Filed | Failure], object] = lambda _: None,
) -> list[Filed | Failure]:
    """Judge flights, and write their results and an index to `out`, as `flightfuse run` does.

    A result that is there already, from the same inputs, model and settings, is kept unless
    `force` is set. The work is done by `jobs` processes, or at a Dask `scheduler`.
    """
    registry, settings, out = Registry.of(plugins), load_config(config), located(out)
    if jobs > 1 and getattr(out, "protocol", "") == "memory":
        raise InputError(out, "lies in this process alone, so other jobs cannot write there.")
    check_reachable(out)
    index.check_output(out)
    listed, clocks = roster(flights, registry), Corrections(out)
    fitted = None if model is None else load_model(model, plugins=registry)
    by_model = fitted and ByModel.of(fitted, settings, registry, clocks)
    filer = _Filer(out, provenance.of_setup(fitted, settings, registry), registry, clocks, force)
    outcomes: list[Filed | Failure] = []
    with ExitStack() as ending:
        ending.callback(_index, out, outcomes)  # after a Ctrl-C too, or it would show old verdicts
        workers = ending.enter_context(hired(jobs, scheduler, out if scheduler else None))
        handed = [(name, workers.handed(flight)) for name, flight in listed.items()]
        if by_model:
            file = partial(or_failure, partial(filer.by_model, by_model, workers))
            filed = workers.map(file, handed, _JUDGING, Failure.of)
        else:
            filed = filer.without_model(handed, settings, workers)
        for outcome in filed:
            _stop_if_full(outcome)
            if isinstance(outcome, Failure):
                with reaching(out):
                    folder.retire(out, outcome.name, outcome.error)
            outcomes.append(outcome)
            on_each(outcome)
    return outcomes


def _stop_if_full(outcome: object) -> None:
    if isinstance(outcome, Failure) and isinstance(outcome.error, DiskFull):
        raise outcome.error


def _index(out: Path, outcomes: list[Filed | Failure]) -> None:
    failures = {each.name: each.error for each in outcomes if isinstance(each, Failure)}
    with reaching(out):
        if len(failures) < len(outcomes) or (out / index.INDEX).exists():
            index.write_failures(out, failures)
            index.write_index(out)


@dataclass(frozen=True)
class _Filer:
    out: Path
    setup: str  # its checksum
    registry: Registry
    clocks: Corrections
    force: bool

    def by_model(self, comparison: ByModel, workers: Workers, listed: Listed) -> Filed:
        made_from = provenance.digest(self.setup, self._checksum(listed))
        kept = self._kept(made_from, listed[0])
        return kept or self._write(comparison.judge(workers, listed), made_from)

    def without_model(
        self, flights: list[Listed], config: Config, workers: Workers
    ) -> Iterator[Filed | Failure]:
        """Each verdict then rests on all the flights."""
        checksum = partial(or_failure, self._checksum)
        checksums = workers.map(checksum, flights, "Checking flights", Failure.of)
        made_from = provenance.digest(self.setup, sorted(map(str, checksums)))
        kept = {name: self._kept(made_from, name) for name, _ in flights}
        if not all(kept.values()):
            cases = among_themselves(dict(flights), config, self.registry, self.clocks, workers)
            for case in cases.values():  # or the rest would be judged without that flight
                _stop_if_full(case)
            # A flight may be unreadable for a while only, and the rest were then judged without it.
            if unread := sorted(name for name, case in cases.items() if isinstance(case, Failure)):
                made_from = provenance.digest(made_from, unread)
                kept = {name: self._kept(made_from, name) for name, _ in flights}
            due = [(listed, cases[listed[0]]) for listed in flights if not kept[listed[0]]]
            judged = workers.map(
                partial(self._held_out, made_from),
                due,
                _JUDGING,
                lambda it, e: Failure.of(it[0], e),
            )
        for name, _ in flights:
            yield kept[name] or next(judged)

    def _held_out(self, made_from: str, due: tuple[Listed, HeldOut | Failure]) -> Filed | Failure:
        listed, case = due
        if isinstance(case, Failure):
            return case
        return or_failure(lambda _: self._write(case.judge(), made_from), listed)

    def _checksum(self, listed: Listed) -> str:
        return provenance.of_flight(self.registry, self.clocks, listed)

    def _kept(self, made_from: str, name: str) -> Filed | None:
        if self.force or not (verdict := folder.current_verdict(self.out, name, made_from)):
            return None
        summary = f"{name}: {verdict['verdict']} (unchanged)\n  {verdict['reason']}"
        report = self.out / name / folder.REPORT
        return Filed(name, verdict["verdict"], summary, tuple(verdict["warnings"]), report, True)

    def _write(self, result: Result, made_from: str) -> Filed:
        # A plugin may have failed for want of memory or of a library, which no checksum shows.
        is_final = not any(omission.failed for omission in result.not_judged)
        report = folder.write_result(result, self.out, made_from if is_final else None)
        warnings = result.flight.contents.warnings
        return Filed(result.name, result.verdict, result.summary(), warnings, report)
