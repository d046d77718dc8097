"""Reading the TOML files that users write, with errors that name the key."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import InputError, suggest

S = TypeVar("S", bound=BaseModel)

_LONGEST = 2**20  # characters
# The memory that tomllib takes grows with the square of a key's parts.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_ESCAPED_PATH = re.compile(r'[^#\']*"[^"]*(?<!\\)\\[bfnrt][^"]*\.\w+"')

# What a line that is not TOML often holds, and the way out.
_SLIPS = {
    r"[“”„‘’]": 'Use straight quotes (").',  # noqa: RUF001
    r"[\u00a0\u2000-\u200b\u202f\u3000]": "It holds an unusual space. Type the line again.",
    r"^\s*```": "Remove the code fence.",
    r'"[^"]*\\': "Write a path with / in place of \\.",
    r"=\s*[-+]?\d+,\d": "Write decimals with a point.",
    r"[−–]\d": "Use a plain minus sign (-).",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*[^\W\d]": "Put text in quotes.",
}


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def read_settings(path: Path, schema: type[S]) -> S:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_LONGEST + 1)
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise InputError(path, "is not in UTF-8. Save it with that encoding.") from error
    if len(text) > _LONGEST:
        raise InputError(path, f"is too long for settings: over {_LONGEST:,} characters.")
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        table = tomllib.loads(text)
    except RecursionError:
        raise InputError(path, "has keys or lists that are nested too deeply.") from None
    except ValueError as error:
        raise InputError(path, f"is not valid TOML: {error}.{_advice(text, error)}") from error
    # "logs\flight.csv" is valid TOML, but holds a form feed.
    for found in filter(None, (_ESCAPED_PATH.match(line[:400]) for line in text.split("\n"))):
        raise InputError(path, f"in  {found[0].strip()}  write / in place of \\.")
    return validate(table, schema, path)


def _advice(text: str, error: ValueError) -> str:
    """The line that the error is about and, where it shows a common slip, what to do."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else text.rstrip().rpartition("\n")[2]
    advice = next((f"\n{it}" for slip, it in _SLIPS.items() if re.search(slip, line[:400])), "")
    return f"\n    {line.strip()[:200]}{advice}"


def validate(table: Mapping[str, Any], schema: type[S], where: object) -> S:
    try:
        return schema.model_validate(table)
    except ValidationError as error:
        # A misspelt key also makes the right one "missing"; the misspelling is the cause.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        key = ".".join(map(str, problem["loc"]))
        if problem["type"] == "extra_forbidden":
            hint = suggest(str(problem["loc"][-1]), set(_keys(schema)))
            raise InputError(where, f"unknown key {key!r}. {hint}") from None
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(where, f"{key}: {cause}." if key else f"{cause}.") from None


def _keys(annotation: Any) -> Iterator[str]:
    for name, field in getattr(annotation, "model_fields", {}).items():
        yield name
        yield from _keys(field.annotation)
    for inner in get_args(annotation):
        yield from _keys(inner)
