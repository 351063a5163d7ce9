"""Small values by key. The oldest are evicted, so a caller must cope without one."""

import json
import math
import time
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

from lsp_server.store import records
from lsp_server.store.database import Store

T = TypeVar("T")


class Memo(Generic[T]):
    """One kind of value, such as `Memo("revisions", list[str])`. A key has any number of parts.

    `forget` erases each memo that has a file's name or digest as a part of its key or value.
    """

    def __init__(self, kind: str, shape: type[T]) -> None:
        self._kind = kind
        self._shape = shape

    def get(self, store: Store, *key: object) -> T | None:
        stored = store.value("SELECT value FROM memos WHERE key = ?", self._name(key))
        return records.loads(self._shape, stored)

    def put(self, store: Store, value: T, *key: object) -> None:
        row = (self._name(key), time.time(), records.dumps(value))
        store.rows("REPLACE INTO memos VALUES (?, ?, ?)", *row)

    def take(self, store: Store, *key: object, max_age: float = math.inf) -> T | None:
        """Remove a value and return it. Of several processes that try, only one gets it."""
        found = store.rows("DELETE FROM memos WHERE key = ? RETURNING at, value", self._name(key))
        is_recent = found and time.time() - found[0][0] < max_age
        return records.loads(self._shape, found[0][1]) if is_recent else None

    def exists(self, store: Store) -> bool:
        """Whether there is one under any key."""
        return bool(store.value("SELECT 1 FROM memos WHERE key GLOB ?", self._name("*")))

    def expire(self, store: Store, max_age: float) -> None:
        oldest = time.time() - max_age
        store.rows("DELETE FROM memos WHERE key GLOB ? AND at < ?", self._name("*"), oldest)

    def _name(self, key: Iterable[object]) -> str:
        return ":".join([self._kind, *map(str, key)])


def recall(store: Store, key: str) -> Any:
    """The value kept under `key`, or None."""
    return parsed(store.value("SELECT value FROM memos WHERE key = ?", key))


def keep(store: Store, key: str, value: object) -> None:
    store.rows("REPLACE INTO memos VALUES (?, ?, ?)", key, time.time(), json.dumps(value))


def parsed(stored: str | bytes | None) -> Any:
    """A stored JSON value; None where it is absent or damaged."""
    try:
        return json.loads(stored) if stored else None
    except (ValueError, TypeError):
        return None


def take(store: Store, key: str, max_age: float = math.inf) -> Any:
    """Remove a value and return it. Of several processes that try, only one gets it."""
    found = store.rows("DELETE FROM memos WHERE key = ? RETURNING at, value", key)
    return parsed(found[0][1]) if found and time.time() - found[0][0] < max_age else None


def any_under(store: Store, prefix: str) -> bool:
    return bool(store.value("SELECT 1 FROM memos WHERE key GLOB ?", f"{prefix}*"))


def drop_under(store: Store, prefix: str, max_age: float) -> None:
    store.rows("DELETE FROM memos WHERE key GLOB ? AND at < ?", f"{prefix}*", time.time() - max_age)
