import os
import subprocess
import sys

import pytest
import torch
from typer.testing import CliRunner

import fusion_core as fc
from fusion_core import devices
from fusion_core.cli import build_app


@pytest.fixture
def gpus(monkeypatch):
    """Pretend that torch finds so many."""

    def find(count):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: count > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
        devices._gpus.cache_clear()

    monkeypatch.setenv(devices.VARIABLE, "auto")
    yield find
    devices._gpus.cache_clear()


@pytest.mark.parametrize(
    ("count", "chosen", "used"),
    [(0, "auto", "cpu"), (2, "auto", "cuda"), (2, "cpu", "cpu"), (2, "cuda:1", "cuda:1")],
)
def test_a_gpu_is_used_if_there_is_one_unless_another_device_is_chosen(gpus, count, chosen, used):
    gpus(count)
    os.environ[devices.VARIABLE] = chosen
    assert fc.device() == used


@pytest.mark.parametrize("chosen", ["cuda:1", "mps", "gpu"])
@pytest.mark.parametrize("command", ["fit", "run", "watch", "demo", "train", "predict"])
def test_a_device_that_is_not_there_is_refused_before_any_work(gpus, command, chosen):
    gpus(1)
    error = CliRunner().invoke(build_app(), [command, "--device", chosen]).exception
    assert isinstance(error, fc.InputError) and chosen in str(error)


def test_the_option_is_passed_on_to_the_processes_that_are_started(gpus):
    gpus(1)
    CliRunner().invoke(build_app(), ["predict", "--device", "cpu"])
    assert os.environ[devices.VARIABLE] == "cpu"


def test_a_small_job_does_not_import_torch_to_look_for_a_gpu(monkeypatch):
    monkeypatch.delenv(devices.VARIABLE, raising=False)
    script = "import sys, fusion_core as fc; print(fc.device(small=True), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "cpu False\n"
