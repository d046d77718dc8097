"""The checks for adapters."""

from __future__ import annotations

import random
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..flight.folders import entries
from ..flight.recognition import adapter_for, read_head
from ..plugin.adapter import Adapter
from ..plugin.registry import Registry
from ..plugin.samples import usual_period
from .contents import Yielded, check_unit, invented
from .report import Flaw, Report, described
from .supplies import Supplies, samples_folder

_FOREIGN = {
    "empty": b"",
    "zeros": bytes(4096),
    "noise": random.Random(0).randbytes(4096),
    "prose": b"The weather was fine and the crew were briefed.\n" * 40,
}
_SLOWEST, _WEEK = 90.0, 7 * 86400.0  # seconds: between samples, and in all
_REFUSE = "Check the signature and each length, and raise fc.InputError(path, cause)."


def check_adapter(
    adapter: type[Adapter], supplies: Supplies, registry: Registry, report: Report
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trial = _Trial(adapter, supplies, registry, Path(scratch))
        if report.attempt("reads its samples", trial.reads, "Mend that line."):
            report.attempt("gives time in seconds", trial.time, "Give finite numbers.")
            report.attempt("gives units", trial.units, "Give each unit as text.")
            report.attempt("repeats itself", trial.repeats, "Keep nothing between files.")
            report.attempt("survives a file that is cut short", trial.cut_short, _REFUSE)
        report.attempt("leaves other files alone", trial.foreign, _REFUSE)


class _Trial:
    def __init__(
        self, adapter: type[Adapter], supplies: Supplies, registry: Registry, scratch: Path
    ) -> None:
        self._adapter, self._options = adapter, supplies.options
        self._registry, self._scratch = registry, scratch
        self._files = [file for path in supplies.samples for file in _files(path)]

    def reads(self) -> None:
        if not self._files:
            raise Flaw(
                "There is no file to try it on.",
                f"Name one with --sample, or keep some in samples/{self._adapter.name}/ beside "
                "its module.",
            )
        for file in self._files:
            if not self._adapter.recognises(file, read_head(file)):
                raise Flaw(f"It does not recognise {file.name}.", "Test `head` for its signature.")
            fix = "Make `recognises` stricter, or name the other adapter in `replaces`."
            try:
                if (chosen := adapter_for(file, self._registry)).name != self._adapter.name:
                    raise Flaw(f"{file.name} goes to the adapter {chosen.name}.", fix)
            except InputError as error:
                raise Flaw(f"{file.name} {error.cause.partition(' Choose')[0]}", fix) from None
            if not self._whole[file].size:
                raise Flaw(f"It yields no samples for {file.name}.", "Yield fc.Batch or fc.Frames.")

    def time(self) -> None:
        for file, whole in self._whole.items():
            periods = [*filter(None, map(usual_period, whole.times.values()))]
            every = np.concatenate([*whole.times.values()]).astype(float)
            if not np.isfinite(every).all():
                raise Flaw(f"{file.name} has a time that is NaN.", "Skip that row, with a Notice.")
            if len(every) > max(2, len(whole.times)) and not periods and not np.ptp(every):
                raise Flaw(f"In {file.name} time stands still.", "Give each sample its own stamp.")
            low, middle, high = np.quantile(every, [0.1, 0.5, 0.9])
            if min(periods, default=0) >= _SLOWEST or high - low > _WEEK or middle > 1e10:
                raise Flaw(
                    f"In {file.name}, time goes from {low:.6g} to {high:.6g} in steps of "
                    f"{min(periods, default=0):g}, which is not seconds.",
                    "Divide milliseconds, microseconds or ticks down to seconds.",
                )
            for stream, time in whole.times.items():
                if time.dtype == np.float32 and middle > 1e5:
                    raise Flaw(f"{stream} has time in 32 bits, which rounds it.", "Use float64.")
                if (np.diff(time.astype(float)) < 0).sum() > max(2, len(time) / 2):
                    raise Flaw(f"In {stream} time mostly runs backwards.", "Yield rows in order.")
            for utc in (facts.utc for facts in whole.facts if facts.utc is not None):
                if not 0 <= utc + middle < 1e10:
                    raise Flaw(f"Its `utc` of {utc:g} is no date.", "Give Unix time, in seconds.")

    def units(self) -> str | None:
        wholes = self._whole.values()
        doubts = [check_unit(whole, key) for whole in wholes for key in whole.columns]
        if doubts and not any(it.unit for whole in wholes for it in whole.columns.values()):
            return "No column has a unit. If the format states any, pass them on."
        return next(filter(None, doubts), None)

    def repeats(self) -> None:
        for file, whole in self._whole.items():
            again = self._read(file)
            try:
                np.testing.assert_equal((again.times, again.values), (whole.times, whole.values))
            except AssertionError:
                raise Flaw(
                    f"Read again, {file.name} gives other samples.",
                    "Keep nothing in the class or the module, and take no time from the clock.",
                ) from None

    def cut_short(self) -> str | None:
        keeps_some = False
        for file, whole in self._whole.items():
            content, losses = file.read_bytes(), []
            shares = (0.02, 0.3, 0.55, 0.8, 0.97)
            for size in sorted(
                {1, 9, *(int(s * len(content)) + n for s in shares for n in (0, 3))}
            ):
                path = self._written(file.name, content[:size])
                try:
                    part = self._read(path)
                except InputError:
                    continue
                except Exception as error:
                    raise Flaw(
                        f"On the first {size} bytes of {file.name} it raised {described(error)}.",
                        "Keep the whole records and yield a Notice, or raise fc.InputError.",
                    ) from None
                for name in invented(part, whole, b"\0" not in content):
                    raise Flaw(
                        f"From the first {size} bytes of {file.name} it gives a value of {name} "
                        "that the whole file does not have.",
                        "Leave out a record that is not whole, and pad nothing.",
                    )
                keeps_some |= part.size > 0
                losses += [part.tells_of_loss] * (0 < part.size < whole.size)
            if len(losses) > 3 and not any(losses):  # a cut between two records cannot be seen
                raise Flaw(
                    f"It tells of no loss when {file.name} ends in the middle of a record.",
                    'Yield fc.Notice("the file is cut short: ...", lost="end").',
                )
        return None if keeps_some else "It keeps nothing of such a file, which a crash may leave."

    def foreign(self) -> None:
        others = {f"{name}.dat": content for name, content in _FOREIGN.items()}
        for other in self._registry.adapters.values():
            is_rival = other.name not in (self._adapter.name, *self._adapter.replaces)
            if is_rival and not self._adapter.generic and self._adapter.name not in other.replaces:
                files = _files(folder) if (folder := samples_folder(other)) else ()
                others |= {f"{other.name}-{file.name}": file.read_bytes() for file in files}
        for name, content in others.items():
            if self._adapter.recognises(self._written(name, content), content[: 2**16]):
                raise Flaw(
                    f"It claims {name}, which is not its own.",
                    "Test `head` for what only this format has. To take a format over from "
                    "another adapter, name that one in `replaces`.",
                )
        for name, content in _FOREIGN.items():  # the user may choose it for the wrong file
            with suppress(InputError):
                path = self._written(name + "".join(self._adapter.suffixes[:1]), content)
                if self._read(path).size:
                    raise Flaw(f"It finds samples in a file of {name}.", _REFUSE)

    @cached_property
    def _whole(self) -> dict[Path, Yielded]:
        return {file: self._read(file) for file in self._files}

    def _read(self, path: Path) -> Yielded:
        return Yielded.of(self._adapter(**self._options).read(path))

    def _written(self, name: str, content: bytes) -> Path:
        (path := self._scratch / name).write_bytes(content)
        return path


def _files(path: Path) -> Iterator[Path]:
    return filter(Path.is_file, entries(path) if path.is_dir() else [path])
