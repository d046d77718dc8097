"""The package that `flightfuse plugins new` writes."""

import re
from pathlib import Path
from string import Template

from ..errors import InputError
from ..outputs import new_folder
from ..plugin.registry import Registry

_TEMPLATES = Path(__file__).with_name("templates")
_TAKE_PART = {
    "adapter": "flightfuse info src/$package/samples/$name/bench.$name",
    "deriver": "flightfuse export FLIGHT -o derived.csv --channels 'derived/*'",
}
_JUDGE = "flightfuse fit healthy/* -o model\nflightfuse run FLIGHT -m model -o results"


def write_package(kind: str, title: str, folder: Path) -> Path:
    """Returns the path of the plugin's module."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", title):
        raise InputError(title, "cannot name a plugin. Use a word, or several joined by _ or -.")
    name = title.lower().replace("-", "_")
    if name in getattr(Registry(), f"{kind}s"):
        raise InputError(title, f"is already the name of one of the {kind}s. Choose another.")
    package = f"flightfuse_{name}"
    words = {"kind": kind, "name": name, "package": package, "project": package.replace("_", "-")}
    words["Class"] = name.title().replace("_", "").removesuffix(kind.title()) + kind.title()
    words["use"] = Template(_TAKE_PART.get(kind, _JUDGE)).substitute(words)
    files = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{package}/__init__.py": "hooks.py",
        f"src/{package}/{kind}.py": f"{kind}.py",
        f"tests/test_{name}.py": f"test_{kind}.py",
    }
    if kind == "adapter":
        files[f"src/{package}/samples/{name}/bench.{name}"] = "sample"
    with new_folder(folder) as draft:
        for target, template in files.items():
            text = Template((_TEMPLATES / f"{template}.txt").read_text("utf-8")).substitute(words)
            (draft / target).parent.mkdir(parents=True, exist_ok=True)
            (draft / target).write_text(text, "utf-8", newline="\n")
    return folder / "src" / package / f"{kind}.py"
