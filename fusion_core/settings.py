"""Reading the TOML files that users write, with errors that name the key."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from .errors import InputError, suggest

S = TypeVar("S", bound=BaseModel)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def read_settings(path: Path, schema: type[S]) -> S:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(path, f"is not valid TOML in UTF-8: {error}.") from error
    return validate(table, schema, path)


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
