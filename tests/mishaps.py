"""Runs a command in a fork, and kills it or fills its disk at its n-th change to the file system.

Run as a script, it is the process that forks. That has imported everything, so a trial is cheap,
and has run nothing, because the threads of polars do not survive a fork.
"""

import errno
import io
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path
from threading import Timer
from unittest.mock import patch

_CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "ctypes.dlsym"}


def command(words):
    """The exit code and stderr. `review` stands for one decision that is made in the browser."""
    from fusion_core.cli import main
    from fusion_core.review import ledger

    with (
        patch.object(sys, "argv", ["flightfuse", *words]),
        patch("signal.signal"),
        patch("gc.freeze"),
        patch("logging.basicConfig"),
        patch.dict(os.environ),
        patch.object(ledger, "datetime", **{"now.return_value": datetime(2025, 1, 1, tzinfo=UTC)}),
        redirect_stdout(io.StringIO()),
        redirect_stderr(said := io.StringIO()),
    ):
        try:
            return _review(*words[1:]) if words[0] == "review" else _small(main, words)
        except SystemExit as stop:
            return stop.code or 0, said.getvalue()


def _small(main, words):
    if words[0] != "demo":
        main()
    with patch("fusion_plugins.demo.command._HEALTHY_SORTIES", 2):
        main()


def _review(out, flight, label):
    from browsing import serving

    with serving(Path(out)) as client:
        standing = client.ask(flight, "standing")
        change = {"result": standing["result"], "label": label, "start": 1, "end": 2}
        if label in Path(out, "labels.csv").read_text():  # so that a repeat changes nothing
            client.change(flight, "clock", source="recorder", start=None)
            return 0, ""
        status, text = client.send(f"/{flight}/api/mark", change)
    return 2 * (status != 200), text


@contextmanager
def forking():
    """Gives a function that takes `_trial`'s arguments for each of some trials, run at once."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-B", __file__], text=True, **pipes) as server:

        def trial(*arguments):
            print(json.dumps(arguments, default=str), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        yield trial


def _trial(words, folder, mishap=None, moment=0, exchanges=True):
    from fusion_core import disk

    os.chdir(folder)
    tempfile.tempdir, changes = f"{folder}/temporary", []
    if not exchanges:
        disk._exchanged = lambda *_: False

    def hook(event, arguments):
        creates = event == "os.mkdir" or (event == "open" and arguments[2] & os.O_CREAT)
        if not (creates or event in _CHANGES) or isinstance(arguments[0], int):  # open already
            return
        path = str(arguments[event in ("os.rename", "ctypes.dlsym")])
        if event == "ctypes.dlsym" and not path.startswith("rename"):
            return
        changes.append((event, path))
        if mishap and len(changes) > moment:
            _MISHAPS[mishap](creates and not os.path.lexists(path), path)

    sys.addaudithook(hook)
    code, said = command(words)
    return {"code": code, "said": said, "changes": [*changes], "modules": [*sys.modules]}


def _kill(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def _no_space(is_new, path):
    if is_new:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)


_MISHAPS = {
    "kill": _kill,
    "kill within a write": lambda *_: Timer(0.0003, _kill).start(),
    "no space": _no_space,
    "no room in a file": lambda *_: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
}


def _forked(arguments):
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, os.fdopen(reading)
    os.dup2(2, 1)
    try:
        outcome = _trial(*arguments)
    except BaseException:
        outcome = {"code": 1, "said": traceback.format_exc()}
    with os.fdopen(writing, "w") as pipe:
        json.dump(outcome, pipe)
    os._exit(0)


def _outcome(child, pipe):
    with pipe:
        text = pipe.read()
    if status := os.waitpid(child, 0)[1]:
        return {"code": "killed" if status == signal.SIGKILL else "crashed", "said": status}
    outcome = json.loads(text)
    for name in outcome.pop("modules", ()):
        with suppress(Exception):
            import_module(name)
    return outcome


if __name__ == "__main__":
    for line in sys.stdin:
        children = [*map(_forked, json.loads(line))]
        print(json.dumps([_outcome(*each) for each in children]), flush=True)
