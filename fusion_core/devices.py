"""Where the torch models and the neighbour search run, and on how many threads."""

import os
import re
import sys
from functools import cache

from .errors import InputError

VARIABLE = "FLIGHTFUSE_DEVICE"  # in the environment, so that local workers inherit the choice
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")  # numpy's, torch's


def device(small: bool = False) -> str:
    """A device's name in torch: the one chosen, or else a GPU if there is one, or else "cpu".

    Looking for a GPU imports torch, which takes a second. For a `small` job that is not done.
    """
    if (name := chosen_device()) != "auto":
        return name
    return "cpu" if small and "torch" not in sys.modules else next(iter(_gpus()), "cpu")


def chosen_device() -> str:
    """The user's choice, which may be "auto". A GPU that is not there is an error."""
    return _checked(os.environ.get(VARIABLE) or "auto", VARIABLE)


def choose_device(name: str) -> str:
    os.environ[VARIABLE] = _checked(name, "--device")
    return name


def _checked(name: str, where: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?|mps", name):
        raise InputError(where, f"{name!r} is not a device. Use auto, cpu, cuda, cuda:N or mps.")
    if name not in ("auto", "cpu") and name not in _gpus():
        found = ", ".join(["cpu", *_gpus()])
        raise InputError(
            where,
            f"torch finds no {name} here, only {found}. "
            "Use auto, or check the GPU's driver and that torch was built for it.",
        )
    return name


@cache
def _gpus() -> list[str]:
    import torch

    if torch.cuda.is_available():
        return ["cuda", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]
    return ["mps"] if torch.backends.mps.is_available() else []
