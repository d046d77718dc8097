import logging
import shlex
import signal
import subprocess
import sys
import zipfile
from glob import glob
from importlib.metadata import entry_points
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from campaigns import cruise
from fusion_core.cli import main
from fusion_core.plugin import offers, registry
from sorties import write_table


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    registry._warn_once.cache_clear()


@pytest.fixture
def flightfuse(monkeypatch, capsys):
    """Runs the rest of a command line, with its globs, in this process."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)

    def run(line, expect=0):
        words = [
            word
            for each in shlex.split(line, comments=True)
            for word in sorted(glob(each)) or [each]  # noqa: PTH207
        ]
        monkeypatch.setattr(sys, "argv", ["flightfuse", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == expect, out + err
        return subprocess.CompletedProcess(words, expect, out, err)

    return run


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Builds a package's wheel and unpacks it onto the path, as pip would."""

    def install(project):
        builder = WheelBuilder(str(Path(project).resolve()))
        (wheel,) = builder.build(directory=str(tmp_path / "wheels"), versions=["standard"])
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(site := tmp_path / "site" / Path(wheel).stem)
        monkeypatch.syspath_prepend(site)
        offers._distributions.cache_clear()

    yield install
    offers._distributions.cache_clear()


@pytest.fixture
def alone(monkeypatch):
    """With no built-in detector, a verdict is quick, and rests on the plugin under test."""

    def installed(group):
        return [each for each in entry_points(group=group) if each.value != "fusion_plugins"]

    monkeypatch.setattr(registry, "entry_points", installed)


@pytest.fixture
def logs():
    """Five short healthy logs in healthy/, and new.csv."""
    for seed in range(5):
        write_table(Path(f"healthy/{seed}.csv"), cruise(seed, 20))
    write_table(Path("new.csv"), cruise(101, 20))
