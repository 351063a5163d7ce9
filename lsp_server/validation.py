"""Turning parsed TOML or JSON into typed values, with each fault named. Slow to import."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, Literal, TypeVar, get_args, get_origin

import cattrs
from cattrs.cols import is_namedtuple, namedtuple_dict_structure_factory

from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_NESTING

T = TypeVar("T")

TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"

_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a table",
}


def structure(
    data: object, shape: type[T], source: str, *, key: str = "", code: str = "invalid-settings"
) -> T:
    """Check `data`, found under `key` in `source`, against a NamedTuple.

    Nothing is coerced: "false" is not a boolean and a string is not a list.
    """
    try:
        return _converter().structure(data, shape)
    except (cattrs.BaseValidationError, cattrs.ForbiddenExtraKeysError, ValueError) as error:
        faults = [f"{path.strip('.')}: {why}" if path else why for path, why in _faults(error, key)]
        raise HashlineError(code, f"{source}: {'; '.join(faults[:5])}") from None


def is_too_deep(*documents: object) -> bool:
    level = _distinct_containers(documents)
    for _ in range(MAX_NESTING):
        insides = (node.values() if isinstance(node, dict) else node for node in level)
        level = _distinct_containers(child for inside in insides for child in inside)
    return bool(level)


def _distinct_containers(nodes: Iterable[object]) -> list[Any]:
    """Each list or table once, so that YAML's aliases do not multiply the work."""
    return list({id(node): node for node in nodes if isinstance(node, list | dict)}.values())


@cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    stock = cattrs.Converter()

    def checked(kind: type, hook: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        def check(value: object, shape: object) -> object:
            if type(value) is not kind and not (kind is float and type(value) is int):
                raise ValueError(f"expected {_NAMES[kind]}, got {value!r:.60}")
            return hook(value, shape)

        return check

    def choice(value: object, shape: object) -> object:
        if not any(type(value) is type(one) and value == one for one in get_args(shape)):
            choices = ", ".join(map(repr, get_args(shape)))
            raise ValueError(f"expected one of {choices}, got {value!r:.60}")
        return value

    for kind in (bool, int, float, str):
        converter.register_structure_hook(kind, checked(kind, stock.get_structure_hook(kind)))
    converter.register_structure_hook_func(_built_on(Literal), choice)
    converter.register_structure_hook_factory(
        _built_on(list),
        lambda shape: checked(list, cattrs.cols.list_structure_factory(shape, converter)),
    )
    converter.register_structure_hook_factory(
        _built_on(dict),
        lambda shape: checked(dict, cattrs.cols.mapping_structure_factory(shape, converter)),
    )
    converter.register_structure_hook_factory(
        is_namedtuple,  # With detailed validation, and extra keys forbidden.
        lambda shape: checked(
            dict, namedtuple_dict_structure_factory(shape, converter, True, True)
        ),
    )
    return converter


def _built_on(origin: object) -> Callable[[Any], bool]:
    return lambda shape: get_origin(shape) is origin


def _faults(error: BaseException, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(error, cattrs.ClassValidationError):
        noted, bare = error.group_exceptions()
        for cause, attribute in noted:
            yield from _faults(cause, f"{path}.{attribute.name}")
        for cause in bare:
            yield from _faults(cause, path)
    elif isinstance(error, cattrs.IterableValidationError):
        indexed, bare = error.group_exceptions()
        for cause, item in indexed:
            yield from _faults(cause, f"{path}[{item.index!r}]")
        for cause in bare:
            yield from _faults(cause, path)
    elif isinstance(error, cattrs.ForbiddenExtraKeysError):
        known = ", ".join(getattr(error.cl, "_fields", ()))
        for name in sorted(error.extra_fields):
            yield f"{path}.{name}", f"unknown key (known: {known})"
    else:
        yield path, "is required" if isinstance(error, KeyError) else str(error)
