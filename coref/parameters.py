"""Strategies and recipes as text: `name(key=value,...)`, where the name may be `module:function`.

The syntax is looser than a Python call's. Keys may have hyphens, and a word or an address needs no
quotes.
"""

import difflib
import inspect
import json
import re
from collections.abc import Callable, Collection, Mapping
from pkgutil import resolve_name
from typing import Any

import yaml
from pydantic import JsonValue, TypeAdapter, ValidationError

from coref.errors import CorefsweepError, SettingsError

_CALL = re.compile(r"([^()]*)\((.*)\)", re.DOTALL)
_VALUE = r"""(?:"(?:[^"\\]|\\.)*"|'[^']*'|\[[^\]]*\]|[^,=]+?)"""
_PARAMETER = re.compile(rf"\s*([A-Za-z_][\w.-]*)\s*=\s*({_VALUE})\s*(?:,|$)")


def split_call(text: str) -> tuple[str, dict[str, JsonValue]]:
    """The name and the parameters in `text`. Raises `SettingsError` if it is malformed.

    >>> split_call("passages( words = 120, links=document )")
    ('passages', {'words': 120, 'links': 'document'})
    """
    text = text.strip()
    if "(" not in text and ")" not in text:
        return text, {}
    problem = SettingsError(f"cannot read {text!r}; write it as name(key=value,key=value)")
    if not (call := _CALL.fullmatch(text)):
        raise problem
    parameters: dict[str, JsonValue] = {}
    rest = call[2].strip()
    while rest:
        if not (found := _PARAMETER.match(rest)):
            raise problem
        key = found[1].replace("-", "_")
        if key in parameters:
            raise SettingsError(f"{text!r} gives {key} twice")
        parameters[key], rest = read_value(found[2]), rest[found.end() :]
    return call[1].strip(), parameters


def join_call(name: str, parameters: Mapping[str, JsonValue]) -> str:
    """The canonical text of a name and its parameters, which `split_call` reads back.

    >>> join_call("ment-ent", {"correct": True}), join_call("badge", {})
    ('ment-ent(correct=true)', 'badge')
    """
    given = ",".join(f"{key}={_write(value)}" for key, value in sorted(parameters.items()))
    return f"{name}({given})" if given else name


def unknown(what: str, name: str, known: Collection[str], plugs_in: bool = True) -> str:
    """The message for a `name` that is not among `known`, with the closest one suggested."""
    close = difflib.get_close_matches(name, known, n=1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    own = ", or name your own as module:function" if plugs_in else ""
    return f"unknown {what} {name!r}{hint}. Choose from {', '.join(known)}{own}"


def import_function(what: str, name: str, error: type[CorefsweepError]) -> Callable[..., Any]:
    """Import the user's function `module:name`, or raise `error` with the cause."""
    try:
        function = resolve_name(name)
    except Exception as cause:  # Importing runs the user's code.
        raise error(f"cannot load the {what} {name!r}: {type(cause).__name__}: {cause}") from cause
    if not callable(function) or isinstance(function, type):
        raise error(f"the {what} {name!r} must be a function")
    return function


def checked_parameters(
    what: str, function: Callable[..., Any], fixed: int, given: Mapping[str, JsonValue]
) -> dict[str, Any]:
    """Check and convert `given` by the function's signature, without calling the function.

    The first `fixed` arguments come from the caller and are not parameters. Raises `SettingsError`
    for a parameter that is missing, unknown or of the wrong type.
    """
    declared = list(inspect.signature(function).parameters.values())
    takes_any = any(each.kind is each.VAR_KEYWORD for each in declared)
    named = {
        each.name: each
        for position, each in enumerate(declared)
        if each.kind is each.KEYWORD_ONLY
        or (each.kind is each.POSITIONAL_OR_KEYWORD and position >= fixed)
    }
    for key, parameter in named.items():
        if parameter.default is parameter.empty and key not in given:
            raise SettingsError(f"{what} needs the parameter {key}")
    checked: dict[str, Any] = dict(given)
    for key, value in given.items():
        if key not in named and not takes_any:
            takes = ", ".join(named) or "none"
            raise SettingsError(f"{what} has no parameter {key}; it takes {takes}")
        annotation = named[key].annotation if key in named else inspect.Parameter.empty
        if annotation is not inspect.Parameter.empty and not isinstance(annotation, str):
            checked[key] = checked_value(what, key, annotation, value)
    return checked


def checked_value(what: str, key: str, annotation: Any, value: JsonValue) -> Any:
    """`value` converted to the type `annotation`. Raises `SettingsError` if it does not fit."""
    try:
        return TypeAdapter(annotation).validate_python(value)
    except ValidationError as error:
        raise SettingsError(f"{key} of {what}: {error.errors()[0]['msg']}, not {value!r}") from None


def read_value(value: str) -> JsonValue:
    """A parameter's text as a number, a boolean, None or a list, or else as the string itself."""
    try:
        return json.loads(value)  # YAML would take 1e-3 for a word.
    except ValueError:
        pass
    try:
        read = yaml.safe_load(value)
    except yaml.YAMLError:
        return value
    return read if isinstance(read, bool | int | float | str | list | None) else value


def _write(value: JsonValue) -> str:
    if isinstance(value, str) and re.fullmatch(r"[\w.-]+", value) and read_value(value) == value:
        return value
    return json.dumps(value, separators=(",", ":"))
