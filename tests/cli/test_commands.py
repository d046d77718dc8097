import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import fusion_core as fc
from fusion_core.cli import main
from sorties import write_recorder, write_table

PROGRAM = shutil.which("flightfuse", path=Path(sys.executable).parent)
BASELINE = [f"healthy/h{seed}.csv" for seed in range(6)]


def flightfuse(*arguments, **environment):
    command = [PROGRAM, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture
def in_process(monkeypatch, capsys):
    """The same command line without the cost of a new interpreter."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(logging, "basicConfig", lambda **_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["flightfuse", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_recorder(tmp_path / "good.csv", seed=9)
    return tmp_path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    flights = [write_recorder(folder / name, seed) for seed, name in enumerate(BASELINE)]
    done = flightfuse("fit", *flights, "-o", folder / "model")
    assert done.returncode == 0 and "6 flight(s)" in done.stdout, done.stderr
    return folder / "model"


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(done, *words):
    assert (done.returncode, done.stdout, done.stderr.count("error:")) == (2, "", 1), done
    assert all(word in done.stderr for word in words), done.stderr


COMMANDS = {
    "ingest": ["ingest", "-o", "new/s.zarr"],
    "info": ["info", "--json"],
    "export": ["export", "-o", "new/s.csv"],
    "fit": ["fit", "-o", "new/model"],
    "run": ["run", "-o", "new/out"],
}
BAD_FILES = {
    "missing.ulg": (None, "no such file"),
    "empty.csv": (b"", "is empty"),
    "junk.bin": (bytes(range(256)) * 8, "not recognised"),
    "header.csv": (b"time,x\n", "no rows"),
    "cut.ulg": (b"ULog\x01\x12\x35\x01" + bytes(8), "no whole sample"),
    "cut.parquet": (b"PAR1" + bytes(40), "damaged"),
    "cut.mp4": (b"\0\0\0\x18ftypmp42" + bytes(40), "cannot be opened"),
}


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_message_and_leaves_nothing(in_process, here, command, name):
    content, cause = BAD_FILES[name]
    if content is not None:
        Path(name).write_bytes(content)
    before = snapshot(here)
    assert_refused(in_process(*COMMANDS[command], name), name, cause)
    assert snapshot(here) == before


@pytest.mark.parametrize(("command", "name"), [*zip(COMMANDS, BAD_FILES, strict=False)])
def test_a_bad_file_ends_the_real_program_with_2(command, name):
    content, cause = BAD_FILES[name]
    if content is not None:
        Path(name).write_bytes(content)
    assert_refused(flightfuse(*COMMANDS[command], name), name, cause)
    assert not Path("new").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "-m", "gone"],
        ["run", "-m", "good.csv"],
        ["run", "--config", "gone"],
        ["fit", "--labels", "gone"],
        ["fit", "--config", "good.csv"],
    ],
)
def test_a_bad_model_config_or_labels_file_is_named(in_process, arguments):
    assert_refused(in_process(*arguments, "good.csv", "-o", "new"), arguments[-1])
    assert not Path("new").exists()


@pytest.mark.parametrize("arguments", [[], ["fly"], ["run", "good.csv"], ["info"]])
def test_bad_usage_exits_with_2(in_process, arguments):
    assert in_process(*arguments).returncode == 2


def test_one_failed_flight_exits_with_1_and_the_others_finish(model):
    done = flightfuse("run", "gone.csv", "good.csv", "-m", model, "-o", "out")
    assert done.returncode == 1 and "gone.csv" in done.stderr
    assert json.loads(Path("out/good/verdict.json").read_text())["verdict"] in done.stdout
    assert "gone.csv" in Path("out/index.html").read_text()


def test_a_failed_run_leaves_no_earlier_verdict_looking_current(model, in_process):
    arguments, whole = ["-m", model, "-o", "out"], Path("good.csv").read_bytes()
    write_recorder(Path("other.csv"))
    assert in_process("run", "good.csv", *arguments).returncode == 0
    Path("good.csv").write_text("")
    assert in_process("run", "good.csv", *arguments).returncode == 2
    assert in_process("run", "other.csv", *arguments).returncode == 0
    assert not Path("out/good/verdict.json").exists()
    for name in ("index.html", "good/report.html", "junit.xml"):
        assert "is empty" in Path("out", name).read_text()
    Path("good.csv").write_bytes(whole)
    assert in_process("run", "good.csv", *arguments).returncode == 0
    assert 'errors="0"' in Path("out/junit.xml").read_text()
    assert [file.name for file in Path("out/good").glob("*verdict.json")] == ["verdict.json"]


def test_a_mistyped_name_is_forgotten_at_the_next_run(model, in_process):
    in_process("run", "god.csv", "good.csv", "-m", model, "-o", "out")
    in_process("run", "good.csv", "-m", model, "-o", "out")
    assert "god.csv" not in Path("out/index.html").read_text()


def test_review_needs_results_and_a_free_port(model, in_process):
    assert_refused(in_process("review", "."), "no results")
    in_process("run", "good.csv", "-m", model, "-o", "out")
    assert_refused(in_process("review", "out/good"), "one flight")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert_refused(in_process("review", "out", "--port", taken.getsockname()[1]), "--port")


def test_fail_on_exits_with_3_for_a_gross_fault(model, in_process):
    write_recorder(Path("bad.csv"), seed=8, fault_at=30)
    arguments = ["run", "bad.csv", "-m", model, "-o", "out"]
    done = flightfuse(*arguments, "--fail-on", "anomalous")
    assert done.returncode == 3 and "bad: anomalous" in done.stdout and "vibration" in done.stdout
    assert in_process(*arguments).returncode == 0


def test_an_inconclusive_flight_meets_fail_on(in_process):
    done = in_process("run", "good.csv", "-o", "out", "--fail-on", "anomalous")
    assert done.returncode == 3 and "good: inconclusive" in done.stdout


def test_a_flight_can_be_judged_again_from_its_own_result(model, in_process):
    assert in_process("run", "good.csv", "-m", model, "-o", "out").returncode == 0
    Path("out/good/notes.txt").write_text("mine")
    assert in_process("run", "out/good/good.zarr", "-m", model, "-o", "out").returncode == 0
    assert Path("out/good/notes.txt").read_text() == "mine"
    assert len(fc.open_flight("out/good/good.zarr").channel("recorder/data/egt")) == 600


def test_a_flights_folder_of_results_stands_for_its_store(model, in_process):
    assert in_process("run", "good.csv", "-m", model, "-o", "out").returncode == 0
    for command, *rest in (["info"], ["export", "-o", "a.csv"], ["ingest", "-o", "a.zarr"]):
        assert in_process(command, "out/good", *rest).returncode == 0
    assert len(fc.open_flight("a.zarr").channel("recorder/data/egt")) == 600
    watched = in_process("watch", "out/good", "-m", model, "-o", "live")
    assert_refused(watched, "--replay")


@pytest.mark.parametrize(
    "arguments",
    [
        ["ingest", "good.csv", "-o", "mine"],
        ["ingest", "good.csv", "-o", "good.csv"],
        ["ingest", "good.csv", "-o", "theirs.zarr"],
        ["ingest", "good.csv", "-o", "good.csv/s.zarr"],
        ["ingest", "mine/good", "-o", "mine/good"],
        ["export", "good.csv", "-o", "good.csv"],
        ["fit", "good.csv", "-o", "mine"],
        ["run", "good.csv", "-o", "good.csv"],
        ["run", "good.csv", "-o", "site"],
        ["run", "mine/good", "-o", "mine"],
    ],
    ids=" ".join,
)
def test_output_never_replaces_what_flightfuse_did_not_write(in_process, here, arguments):
    write_recorder(here / "mine/good/log.csv")
    for name, text in {"site/index.html": "<p>Mine", "theirs.zarr/zarr.json": "{}"}.items():
        Path(name).parent.mkdir()
        Path(name).write_text(text)
    before = snapshot(here)
    assert_refused(in_process(*arguments), arguments[-1].split("/")[0])
    assert snapshot(here) == before


def test_the_working_folder_is_not_swapped_from_under_the_shell(in_process, monkeypatch):
    Path("empty").mkdir()
    monkeypatch.chdir("empty")
    assert_refused(in_process("ingest", "../good.csv", "-o", "."), "working folder")


def test_a_failed_ingest_keeps_the_earlier_store(in_process, here):
    assert in_process("ingest", "good.csv", "-o", "s.zarr").returncode == 0
    Path("header.csv").write_text("time,x\n")
    before = snapshot(here)
    assert_refused(in_process("ingest", "header.csv", "-o", "s.zarr"), "header.csv")
    assert snapshot(here) == before


def test_json_is_alone_on_stdout_and_holds_the_warnings():
    Path("log.csv").write_text("time,x\n5,1\n6,soon\n7,3\n8,2\n")
    done = flightfuse("info", "log.csv", "--json")
    facts = json.loads(done.stdout, parse_constant=pytest.fail)
    (channel,) = facts["sources"][0]["channels"]
    assert (done.returncode, facts["duration"], channel["samples"], channel["max"]) == (0, 3, 3, 3)
    assert "'soon'" in facts["warnings"][0]


def test_info_says_how_flight_time_differs_from_the_files_own(in_process):
    write_recorder(Path("late.csv"), start=100.5)
    assert "0 is its 100.5 s" in in_process("info", "late.csv").stdout
    assert "0 is its" not in in_process("info", "good.csv").stdout


def test_names_from_a_file_cannot_command_the_terminal(in_process):
    write_table(Path("log.csv"), {"time": range(99), "a\x1b]0;title\x07b": range(99)})
    assert "a?]0;title?b" in in_process("info", "log.csv").stdout


def test_a_name_that_the_terminal_cannot_spell_is_still_listed():
    write_table(Path("log.csv"), {"time": range(9), "Δp": range(9)})
    assert "\\u0394p" in flightfuse("info", "log.csv", PYTHONIOENCODING="cp1252").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_whose_name_is_not_utf8_is_judged(in_process, model):
    name = Path("good.csv").rename(os.fsdecode(b"caf\xe9.csv"))
    assert in_process("run", name, "-m", model, "-o", "out").returncode == 0
    assert 'href="./caf%E9/report.html"' in Path("out/index.html").read_text()


def test_export_takes_several_globs_and_a_rate(in_process):
    in_process("export", "good.csv", "-o", "a.csv", "--channels=egt", "--channels=oil*", "--rate=1")
    header, *rows = Path("a.csv").read_text().splitlines()
    assert header == "time (s),recorder/data/egt (degC),recorder/data/oil_pressure (psi)"
    assert len(rows) == 60


@pytest.mark.parametrize("arguments", [["--help"], ["info", "s.zarr"]])
def test_quick_commands_import_nothing_heavy(arguments):
    fc.ingest("good.csv", "s.zarr")
    # importlib.import_module hides its own line from this log, but not those of what it imports.
    done = flightfuse(*arguments, PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & {"torch", "sklearn", "scipy", "polars", "zarr", "av", "cv2", "pandas"}
    assert not imported & {"fastapi", "uvicorn", "jinja2"}


def test_progress_shows_on_a_terminal_and_nowhere_else():
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    command = [PROGRAM, "info", "good.csv", "--json"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(4096):
                shown += chunk
        assert json.loads(run.stdout.read())["flight"] == "good"
    assert b"Reading good.csv" in shown and b"Aligning" in shown
    assert flightfuse("ingest", "good.csv", "-o", "s.zarr").stderr == ""


def test_every_built_in_plugin_has_a_summary_of_its_own(in_process):
    listed = json.loads(in_process("plugins", "list", "--json").stdout)
    summaries = {plugin["name"]: plugin["summary"] for plugin in listed["plugins"]}
    assert {"table", "ulog", "video", "cnn"} <= summaries.keys() and not listed["broken"]
    assert len(set(summaries.values())) == len(summaries)
    assert all(len(text) > 15 and text.endswith(".") for text in summaries.values()), summaries


HOOK = "import fusion_core as fc\n@fc.hookimpl\ndef flightfuse_"
BROKEN_PLUGINS = {
    "no_import": "import a_package_that_is_not_installed",
    "exits": "raise SystemExit(7)",
    "misspelt_hook": HOOK + "adaptors(): return []",
    "bad_reference": HOOK + "adapters(): return ['bad_reference:Gone']",
    "not_a_list": HOOK + "adapters(): return 5",
    "nameless": HOOK + "adapters(): return [dict]",
    "bad_command": HOOK + "commands(): return [bad_command]\ndef bad_command(x: int | str): ...",
    "bad_guess": HOOK + "adapters(): return [A]\n"
    "class A(fc.Adapter):\n name = 'bad_guess'; kind = 'radar'; recognises = lambda *_: 1 / 0",
}


def test_broken_plugins_are_each_named_once_and_the_rest_still_work(here):
    package = here / "site" / "broken-1.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: broken\nVersion: 1\n")
    entries = [f"{name} = {name}" for name in BROKEN_PLUGINS]
    (package / "entry_points.txt").write_text("\n".join(["[flightfuse]", *entries]))
    for name, code in BROKEN_PLUGINS.items():
        (here / "site" / f"{name}.py").write_text(code)
    done = flightfuse("info", "good.csv", "--json", PYTHONPATH="site")
    assert done.returncode == 0 and json.loads(done.stdout)["flight"] == "good"
    for name in BROKEN_PLUGINS:
        assert sum(name in line for line in done.stderr.splitlines()) == 1, (name, done.stderr)
