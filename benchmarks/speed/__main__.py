"""The table in docs/speed.md. Every input is made here, and each peer runs in the same run.

    python -m benchmarks.speed [MODULE | MODULE.GROUP]...

Each module's `GROUPS` are functions that take a scratch folder and print rows.
"""

import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

from .harness import apart, heading

MODULES = ("tables", "recorders", "video", "estimators", "commands", "verdict")

if __name__ == "__main__":
    heading()
    for name in sys.argv[1:] or MODULES:
        module, _, wanted = name.partition(".")
        groups = {each.__name__: each for each in import_module(f".{module}", __package__).GROUPS}
        for group in [groups[wanted]] if wanted else groups.values():
            with tempfile.TemporaryDirectory() as scratch:
                apart(partial(group, Path(scratch)))  # so that it inherits no other's peak
