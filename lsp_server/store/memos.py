"""Small values by key. The oldest are evicted, so a caller must cope without one."""

import math
import time
from collections.abc import Iterable
from typing import Generic, TypeVar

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
