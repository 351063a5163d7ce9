"""A tool's arguments: their declaration, their schema, and reading them as models send them."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lsp_server.errors import HashlineError

Schema = dict[str, Any]

STRING: Schema = {"type": "string"}
INTEGER: Schema = {"type": "integer"}
BOOLEAN: Schema = {"type": "boolean"}
STRINGS: Schema = {"type": "array", "items": STRING}

_EXPECTED = {
    "string": "a string",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
}


class Argument(NamedTuple):
    name: str
    """Its name over MCP."""
    schema: Schema
    usage: str = ""
    """Its form on the command line, if it has one: `FILE`, `[PATH]`, `[PATH...]`, `--plain`,
    `-C --context N`, `--scope SCOPE...`, or `-- COMMAND` for all the remaining words."""
    help: str = ""
    hint: str | None = ""
    """Its description for a model. None leaves the argument out of the MCP tool."""
    required: bool = False
    keyword: str = ""
    """The handler's name for it, where that differs."""


def choice(values: Iterable[str]) -> Schema:
    return {**STRING, "enum": list(values)}


def record(properties: Mapping[str, Schema], required: Sequence[str] = ()) -> Schema:
    schema: Schema = {"type": "object", "properties": dict(properties)}
    return {**schema, "required": list(required)} if required else schema


def input_schema(arguments: Sequence[Argument]) -> Schema:
    properties = {
        each.name: {**each.schema, "description": each.hint} if each.hint else each.schema
        for each in arguments
        if each.hint is not None
    }
    return record(properties, [each.name for each in arguments if each.required])


def parse_arguments(schema: Schema, given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments in their proper types. An optional one that is empty or false is dropped."""
    known, required = schema["properties"], schema.get("required", ())
    if "paths" in known and isinstance(given.get("path"), list) and not given.get("paths"):
        given = {**given, "path": None, "paths": given["path"]}
    if unknown := [name for name in given if name not in known]:
        raise usage_error(f"Unknown argument {unknown[0]!r:.60}. Known: {', '.join(known)}.")
    if missing := [name for name in required if given.get(name) is None]:
        raise usage_error(f"Missing argument: {', '.join(missing)}.")
    parsed = {
        name: _converted(name, known[name], value)
        for name, value in given.items()
        if name in required or value not in (None, "", [])
    }
    return {name: value for name, value in parsed.items() if value is not False}


def _converted(name: str, schema: Schema, value: Any) -> Any:
    kind = schema["type"]
    converted = _CONVERTERS[kind](value, schema)
    if converted is None:
        raise usage_error(f"{name} must be {_EXPECTED[kind]}, not {json.dumps(value):.60}.")
    if "enum" in schema and converted not in schema["enum"]:
        raise usage_error(
            f"{name} must be one of {', '.join(schema['enum'])}; not {converted!r:.60}."
        )
    if kind != "array":
        return converted
    if schema["items"]["type"] == "string":
        return [_converted(f"Each of {name}", schema["items"], item) for item in converted]
    return [decode_nested(schema["items"], item) for item in converted]


def decode_nested(schema: Schema, value: Any) -> Any:
    """Decode the parts of a value that came as strings. The tool reports any other error."""
    kind = schema["type"]
    if kind in ("boolean", "integer"):
        return value if (decoded := _CONVERTERS[kind](value, schema)) is None else decoded
    if kind != "string" and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if kind == "array" and isinstance(value, list | dict):
        items = value if isinstance(value, list) else [value]
        return [decode_nested(schema["items"], item) for item in items]
    if kind != "object" or not isinstance(value, dict):
        return value
    known = schema["properties"]
    return {
        key: decode_nested(known[key], each) if key in known else each
        for key, each in value.items()
    }


def _string(value: object, schema: Schema) -> str | None:
    """A version or a pattern that is all digits may come as a number."""
    return str(value) if type(value) in (str, int) else None


def _integer(value: object, schema: Schema) -> int | None:
    digits = re.fullmatch(r"\s*(-?[0-9]{1,15})(?:\.0*)?\s*", str(value))
    return int(digits[1]) if digits else None


def _boolean(value: object, schema: Schema) -> bool | None:
    return {"true": True, "false": False}.get(str(value).lower())


def _array(value: object, schema: Schema) -> list[Any] | None:
    """Also accepts a list spelled as JSON in a string, and one item without its list."""
    of_strings = schema["items"]["type"] == "string"
    # A glob such as [1] is JSON too.
    if isinstance(value, str) and (not of_strings or re.match(r'\s*\[\s*["\]]', value)):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            if not of_strings:
                raise usage_error(f"A list came as a string that is not JSON: {error}.") from None
    if isinstance(value, str if of_strings else dict):
        return [value]
    return value if isinstance(value, list) else None


_CONVERTERS: dict[str, Callable[[Any, Schema], Any]] = {
    "string": _string,
    "integer": _integer,
    "boolean": _boolean,
    "array": _array,
}


def usage_error(message: str) -> HashlineError:
    return HashlineError("invalid-usage", message)
