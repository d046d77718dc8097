"""Whenever a writing command is killed or runs out of room, no output is lost or half there.

FLIGHTFUSE_TRIALS=50 tries each command, the slow ones too, at that many moments.
"""

import os
import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest

import fusion_core as fc
from campaigns import biased, cruise
from fusion_core.scratch import Scratch
from mishaps import command
from sorties import write_table

TRIALS = int(os.environ.get("FLIGHTFUSE_TRIALS", 0))
QUICK = "--config ../quick.toml"
# What is there before, the command, and the outputs that it replaces one by one.
COMMANDS = {
    "ingest": (["ingest ../a.csv -o it.zarr"], "ingest ../b.csv -o it.zarr", "*.zarr"),
    "export": (["export ../a.csv -o it.csv"], "export ../b.csv -o it.csv", "*.csv"),
    "fit": ([f"fit ../a.csv -o it {QUICK}"], f"fit ../a.csv ../b.csv -o it {QUICK}", "it"),
    "run": (["run ../a.csv -m ../model -o out"], "run ../leak/a.csv -m ../model -o out", "out/*"),
    "review": (["run ../a.csv -m ../model -o out"], "review out a smoke", "out/*"),
    "new": ([], "plugins new detector oil_watch", "oil_watch"),
}
SLOW = {
    "compare": (
        [f"run ../a.csv ../b.csv -o out {QUICK}"],
        f"run ../leak/a.csv ../b.csv -o out {QUICK}",
        "out/*",
    ),
    "train": (["train ../old.csv -o it"], "train ../new.csv -o it", "it"),
    "predict": (
        ["train ../old.csv -o model", "predict ../old.csv -m model -o it.csv"],
        "predict ../new.csv -m model -o it.csv",
        "*.csv",
    ),
    "demo": (["demo -o it"], "demo -o it", "it/*/*"),
}
WATCH = "watch ../leak/a.csv -m ../model -o out --replay inf"


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    a, b = (write_table(folder / f"{n}.csv", cruise(seed, 20)) for seed, n in enumerate("ab"))
    write_table(folder / "leak/a.csv", biased(cruise(2, 20), "oil (psi)", -9, 10))
    for seed, name in enumerate(("old", "new")):
        heat = np.random.default_rng(seed).normal(size=40)
        write_table(
            folder / f"{name}.csv", {"heat": heat, "state": np.where(heat > 0, "hot", "ok")}
        )
    off = ("derivers.regimes", "detectors.density_kmeans", "detectors.texture")
    (folder / "quick.toml").write_text("".join(f"[{it}]\nenabled = false\n" for it in off))
    fc.fit([a, b], config=folder / "quick.toml").save(folder / "model")
    return folder


class Scene:
    """A working folder that can be put back as it was before the command."""

    def __init__(self, folder, before, words, trial):
        self.folder, self.words, self._trial = folder, words.split(), trial
        for each in before:
            assert command(each.split())[0] == 0
        if words.startswith("review"):
            Path("out/labels.csv").write_text("flight,start,end,label\na,3,4,typed\n")
        self._saved = shutil.copytree(folder, folder.with_name(f"{folder.name}-saved"))

    def play(self, *how):
        for entry in self.folder.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        shutil.copytree(self._saved, self.folder, dirs_exist_ok=True)
        return self._trial([self.words, self.folder, *how])[0]

    def mishaps(self):
        """Each as the arguments of `play`, after one run that counts the moments."""
        unharmed = self.play()
        assert unharmed["code"] == 0, unharmed["said"]
        changes, chance = unharmed["changes"], random.Random(0)
        final = [
            at
            for at, (event, path) in enumerate(changes)
            if event in ("os.rename", "ctypes.dlsym") and ".flightfuse-" not in path
        ]
        if not TRIALS:
            return [("kill", final[0] + 1), ("no room in a file", final[0] // 2)]
        around = sorted({at + step for at in [*final[:3], *final[-4:]] for step in (0, 1)})
        kills = [("kill", at) for at in around][: TRIALS // 2]
        while len(kills) < TRIALS:
            how = chance.choice(("kill", "kill within a write"))
            kills.append((how, chance.randrange(len(changes))))
        full = ("no space", "no room in a file") * (TRIALS // 5)
        return kills + [(how, chance.randrange(final[-1])) for how in full]


@pytest.fixture
def scene(inputs, trial, monkeypatch):
    (temporary := Path(tempfile.mkdtemp(dir=inputs), "temporary")).mkdir()
    monkeypatch.chdir(temporary.parent)
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    return lambda before, words: Scene(temporary.parent, before, words, trial)


def outputs(pattern):
    """Each output's files. A review renews a result's report by itself, so that counts alone."""
    found = {}
    for output in (it for it in Path().glob(pattern) if ".flightfuse" not in str(it)):
        for file in (it for it in (output, *output.rglob("*")) if it.is_file()):
            if ".flightfuse" not in str(file):
                whole = file if file.name == "report.html" else output
                found.setdefault(whole, {})[file] = file.read_bytes()
    return found


def assert_told(outcome, mishap):
    if mishap[0].startswith("kill"):
        assert outcome["code"] in ("killed", 0), (mishap, outcome["said"])
    elif outcome["code"]:
        assert outcome["code"] == 2 and ": cannot be written: " in outcome["said"], outcome


@pytest.mark.parametrize("name", [*COMMANDS, *(SLOW if TRIALS else ())])
def test_the_old_output_or_the_new_is_there_and_the_next_run_works(scene, name):
    before, words, pattern = (COMMANDS | SLOW)[name]
    stage, old = scene(before, words), outputs(pattern)
    mishaps, new = stage.mishaps(), outputs(pattern)
    assert new != old or name == "demo"
    for mishap in mishaps:
        assert_told(outcome := stage.play(*mishap), mishap)
        left = outputs(pattern)
        for output in {*old, *new, *left}:
            assert left.get(output) in (old.get(output), new.get(output)), (mishap, output)
        if outcome["code"] == 0 and name != "review":  # which answers before it renews the pages
            assert left == new, mishap
        is_refused = name == "new" and left == new  # a package is never replaced
        assert command(stage.words)[0] == 2 * is_refused, mishap
        assert outputs(pattern) == new, mishap
        Scratch().close()  # a run that finds nothing to do has no use for the temporary folder
        assert is_refused or not [*Path().rglob(".flightfuse-*")], mishap


def test_a_watch_keeps_what_it_had_received_and_the_next_one_works(scene):
    stage, old = scene([WATCH], WATCH), outputs("out/a")
    for mishap in stage.mishaps():
        assert_told(stage.play(*mishap), mishap)
        assert outputs("out/a") == old
        if any(file.stat().st_size > 2000 for file in Path("out/a-2").rglob("*.journal")):
            assert command(["run", "out/a-2", "-m", "../model", "-o", "out"])[0] == 0, mishap
        assert command(stage.words)[0] == 0, mishap
        assert not [*Path().glob("*/.flightfuse-*")], mishap


def test_where_folders_cannot_be_exchanged_the_old_one_is_put_back_when_it_is_opened(scene):
    stage, old = scene(*COMMANDS["ingest"][:2]), outputs("*.zarr")
    changes = stage.play(None, 0, False)["changes"]
    last = max(at for at, (event, _) in enumerate(changes) if event == "os.rename")
    assert stage.play("kill", last, False)["code"] == "killed" and not outputs("*.zarr")
    assert fc.open_flight("it.zarr").duration == pytest.approx(19.9)
    assert outputs("*.zarr") == old
