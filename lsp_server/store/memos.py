"""Small JSON values by key. The oldest are evicted, so a caller must cope without one."""

import json
import math
import time
from typing import Any

from lsp_server.store.database import Store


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
