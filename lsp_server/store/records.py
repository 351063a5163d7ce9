"""Typed values as the JSON that rows hold. A NamedTuple is stored by its fields' names.

So a field that has a default can be added anywhere. Releases up to 0.2.0 stored fields by position,
and those rows are read in the order of the class.
"""

import json
import zlib
from collections.abc import Callable
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

T = TypeVar("T")


def dumps(value: object) -> str:
    return json.dumps(_plain(value))


def loads(shape: type[T], stored: str | bytes | None) -> T | None:
    """The stored value; None where it is absent, damaged or of another shape."""
    try:
        value: T = _reader(shape)(json.loads(stored or ""))  # type: ignore[arg-type]
    except (ValueError, TypeError, LookupError):
        return None
    return value


def packed(value: object) -> bytes:
    """The value with a checksum: SQLite does not notice a flipped bit, but zlib does."""
    return zlib.compress(dumps(value).encode(), 1)


def unpacked(shape: type[T], stored: bytes | None) -> T | None:
    return loads(shape, inflated(stored))


def inflated(stored: bytes | None) -> bytes | None:
    """The bytes that zlib packed; None where they are absent or damaged."""
    try:
        return zlib.decompress(stored or b"")
    except (zlib.error, TypeError):
        return None


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        items = list(map(_plain, value))
        fields = getattr(value, "_fields", None)
        return dict(zip(fields, items, strict=True)) if fields else items
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value.value if isinstance(value, Enum) else value


@cache
def _reader(shape: Any) -> Callable[[Any], Any]:
    """A function that gives parsed JSON this shape, or raises."""
    origin, arguments = get_origin(shape), get_args(shape)
    if hasattr(shape, "_fields"):
        readers = {name: _reader(each) for name, each in shape.__annotations__.items()}

        def record(data: Any) -> Any:
            is_named = isinstance(data, dict)
            given = data.items() if is_named else zip(readers, _of(list, data), strict=False)
            return shape(**{name: readers[name](item) for name, item in given if name in readers})

        return record
    if origin in (Union, UnionType):
        [read] = (_reader(each) for each in arguments if each is not NoneType)
        return lambda data: None if data is None else read(data)
    if origin is Literal:
        return lambda data: arguments[arguments.index(data)]
    if origin is dict:
        read = _reader(arguments[1])
        return lambda data: {key: read(item) for key, item in _of(dict, data).items()}
    if origin is tuple and arguments[-1] is not ...:
        parts = list(map(_reader, arguments))
        return lambda data: tuple(read(x) for read, x in zip(parts, _of(list, data), strict=True))
    if origin:
        read, collect = _reader(arguments[0]), tuple if origin is tuple else list
        return lambda data: collect(map(read, _of(list, data)))
    if issubclass(shape, Enum):
        return lambda data: shape(data)
    return lambda data: _of((int, float) if shape is float else shape, data)


def _of(kind: Any, data: Any) -> Any:
    if not isinstance(data, kind):
        raise TypeError(data)
    return data
