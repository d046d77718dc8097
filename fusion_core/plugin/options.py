"""A plugin's options are the parameters of its `__init__`."""

import inspect
import re
import warnings
from collections.abc import Mapping
from functools import cache, partialmethod
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import PydanticUserError, TypeAdapter, create_model

from ..errors import InputError
from ..settings import Settings, validate

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


def resolve_options(
    plugin: type, given: Mapping[str, Any], where: object, folder: Path = Path()
) -> dict[str, Any]:
    """Every option of the plugin: those given, checked against their types, and the defaults.

    Paths are taken from `folder`, where the file that names them lies.
    """
    options = dict(validate(given, options_of(plugin), where))
    return options | {
        name: folder / str(value).replace("\\", "/")
        for name, value in options.items()
        if isinstance(value, Path) and name in given
    }


@cache
def options_of(plugin: type) -> type[Settings]:
    inits = (vars(base).get("__init__") for base in plugin.__mro__)
    try:
        init = next(filter(inspect.isfunction, inits), None)
        types = get_type_hints(init, include_extras=True) if init else {}
        fields: dict[str, Any] = {
            name: (types.get(name, _implied(option.default)), _default(option))
            for name, option in inspect.signature(plugin).parameters.items()
            if option.kind not in (option.VAR_POSITIONAL, option.VAR_KEYWORD)
        }
        return create_model(plugin.__name__, __base__=Settings, **fields)
    except (NameError, PydanticUserError) as error:
        raise InputError(
            f"{plugin.__name__}.__init__",
            f"has an option that TOML cannot give ({re.split(r'[.] ', str(error))[0]}). Annotate "
            "each as a number, text, a bool, a Path, a Literal, or a list or table of them.",
        ) from None


def described(plugin: type) -> list[dict[str, Any]]:
    """Each option's `name`, `type` in words, whether it is `required`, and `default`."""
    model = options_of(plugin)
    with warnings.catch_warnings(action="ignore"):  # of a default that JSON cannot hold
        schema = model.model_json_schema()
    return [
        {
            "name": name,
            "type": _in_words(schema["properties"][name], schema.get("$defs", {})),
            "required": field.is_required(),
            "default": None
            if field.is_required()
            else TypeAdapter(Any).dump_python(field.default, mode="json", fallback=repr),
        }
        for name, field in model.model_fields.items()
    ]


def preset(instance: object) -> type:
    """The instance's class, with the instance's options as its defaults."""
    plugin: Any = type(instance)
    names = options_of(plugin).model_fields
    for name in (name for name in names if not hasattr(instance, name)):
        raise InputError(
            plugin.__name__,
            f"does not keep its option {name!r} as self.{name}, so an instance cannot be copied. "
            "Keep it, or pass the class and give the option in the configuration.",
        )
    given = {name: getattr(instance, name) for name in names}
    body: dict[str, Any] = {
        "__doc__": plugin.__doc__,
        "__module__": plugin.__module__,
        "_preset_of": plugin,
    }
    body["__init__"] = partialmethod(plugin.__init__, **given)
    return type(plugin.__name__, (plugin,), body) if given else plugin


def _default(option: inspect.Parameter) -> Any:
    return ... if option.default is option.empty else option.default


def _implied(default: object) -> Any:
    """The type of an option that has no annotation. Whoever wrote 3 may well mean 3.5 too."""
    types: dict[type, object] = {bool: bool, int: int | float, float: float, str: str}
    return types.get(type(default), Any)


def _in_words(schema: dict[str, Any], definitions: dict[str, Any]) -> str:
    match schema:
        case {"$ref": reference}:
            return _in_words(definitions[reference.rpartition("/")[2]], definitions)
        case {"anyOf": choices}:
            return " or ".join(
                _in_words(choice, definitions) for choice in choices if choice != {"type": "null"}
            )
        case {"enum": values}:
            return " or ".join(map(repr, values))
        case {"type": "array", "items": items}:
            return f"list of {_in_words(items, definitions)}"
    bounds = (f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema)
    return " ".join([schema.get("format") or schema.get("type", "any"), *bounds])
