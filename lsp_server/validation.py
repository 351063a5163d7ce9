"""Checking parsed TOML or JSON against NamedTuples, with each problem named by its key.

Nothing is coerced: "false" is not a boolean, and a string is not a list.
"""

from collections.abc import Callable, Iterable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from lsp_server.errors import HashlineError
from lsp_server.limits import MAX_NESTING

T = TypeVar("T")
Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""

TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_SHOWN_PROBLEMS = 5
_TYPE_NAMES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "a table",
}


class Rule(NamedTuple):
    """A condition beyond the type: `Annotated[int, Rule("1 or more", lambda n: n >= 1)]`."""

    expected: str
    test: Callable[[Any], object]


class InvalidValue(NamedTuple):
    place: Place
    reason: str

    def __str__(self) -> str:
        return f"{dotted(self.place)}: {self.reason}" if self.place else self.reason


def dotted(place: Place) -> str:
    """For example `cache.warm[0].scope`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".")


def structure(
    data: object,
    shape: type[T],
    source: str,
    *,
    key: str = "",
    code: str = "invalid-settings",
    base: T | None = None,
    unknown: list[Place] | None = None,
) -> T:
    """Check `data`, found under `key` in `source`, and raise with what is wrong.

    What `data` leaves out comes from `base`. Unknown keys are added to `unknown`, if that is
    given, and are otherwise refused.
    """
    checker = Checker(unknown)
    value: T = checker.check(data, shape, (key,) if key else (), base)
    if checker.problems:
        reasons = "; ".join(map(str, checker.problems[:_SHOWN_PROBLEMS]))
        raise HashlineError(code, f"{source}: {reasons}")
    return value


class Checker:
    """Collects every problem. A wrong value gives None, or its default if it is a field."""

    def __init__(self, unknown: list[Place] | None = None) -> None:
        self.problems: list[InvalidValue] = []
        self._unknown = unknown

    def check(self, value: Any, shape: Any, place: Place, base: Any = None) -> Any:
        origin, arguments = get_origin(shape), get_args(shape)
        if shape is Any:
            return value
        if origin is Annotated:
            checked, rule = self.check(value, arguments[0], place, base), arguments[1]
            is_right = checked is None or rule.test(checked)
            return checked if is_right else self._wrong(value, rule.expected, place)
        if origin is Literal:
            is_right = any(type(value) is type(one) and value == one for one in arguments)
            choices = ", ".join(map(repr, arguments))
            return value if is_right else self._wrong(value, f"one of {choices}", place)
        options = {_parsed_type(one): one for one in _alternatives(shape)}
        found = float if type(value) is int and int not in options else type(value)
        if found not in options:
            names = (_TYPE_NAMES[option] for option in options if option is not NoneType)
            return self._wrong(value, " or ".join(names), place)
        if options[found] is not shape:
            return self.check(value, options[found], place, base)
        if origin is list:
            return [self.check(item, arguments[0], (*place, n)) for n, item in enumerate(value)]
        if origin is dict:
            items = {name: self.check(value[name], arguments[1], (*place, name)) for name in value}
            return {**(base or {}), **items}
        return self._record(value, shape, place, base) if found is dict else value

    def _record(self, table: dict[str, Any], shape: Any, place: Place, base: Any) -> Any:
        fields = dict(shape._field_defaults if base is None else base._asdict())
        for name, field_shape in shape.__annotations__.items():
            if name in table:
                value = self.check(table[name], field_shape, (*place, name), fields.get(name))
                fields[name] = fields.get(name) if value is None else value
            elif name not in fields:
                fields[name] = self._report((*place, name), "is required")
        for name in sorted(table.keys() - fields.keys()):
            if self._unknown is None:
                self._report((*place, name), f"unknown key (known: {', '.join(shape._fields)})")
            else:
                self._unknown.append((*place, name))
        return shape(**fields)

    def _wrong(self, value: object, expected: str, place: Place) -> Any:
        return self._report(place, f"expected {expected}, got {value!r:.60}")

    def _report(self, place: Place, reason: str) -> Any:
        self.problems.append(InvalidValue(place, reason))


def _alternatives(shape: Any) -> tuple[Any, ...]:
    return get_args(shape) if get_origin(shape) in (Union, UnionType) else (shape,)


def _parsed_type(shape: Any) -> Any:
    """The type that a parser gives for a value of this shape."""
    if get_origin(shape) is Annotated:
        return _parsed_type(get_args(shape)[0])
    if get_origin(shape) is Literal:
        return type(get_args(shape)[0])
    return dict if hasattr(shape, "_fields") else get_origin(shape) or shape


def is_too_deep(*documents: object) -> bool:
    level = _distinct_containers(documents)
    for _ in range(MAX_NESTING):
        insides = (node.values() if isinstance(node, dict) else node for node in level)
        level = _distinct_containers(child for inside in insides for child in inside)
    return bool(level)


def _distinct_containers(nodes: Iterable[object]) -> list[Any]:
    """Each list or table once, so that YAML's aliases do not multiply the work."""
    return list({id(node): node for node in nodes if isinstance(node, list | dict)}.values())
