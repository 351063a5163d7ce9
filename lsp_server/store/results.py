"""The result cache's index, tickets and totals. A damaged row counts as absent.

SQLite does not notice a flipped bit within a value. Zlib's checksum does, so everything that
decides a hit is compressed, together with its key.
"""

import json
import time
import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from lsp_server.store.database import Store
from lsp_server.store.upkeep import trim_by_size

MAX_ENTRIES = 5_000
_MAX_TICKET_BYTES = 8 * 2**20

_ROWS = (
    "SELECT CAST(key AS BLOB), CAST(hits AS INTEGER), CAST(size AS INTEGER), CAST(record AS BLOB)"
    " FROM results"
)


class Row(NamedTuple):
    key: str
    hits: int
    size: int
    record: Any


def row(store: Store, key: str) -> Row | None:
    return next(iter(_undamaged(store.rows(f"{_ROWS} WHERE key = ?", key))), None)


def rows(store: Store, topic: str | None = None) -> list[Row]:
    """The most recently used first."""
    if topic is None:
        return _undamaged(store.rows(f"{_ROWS} ORDER BY used DESC"))
    return _undamaged(store.rows(f"{_ROWS} WHERE topic = ? ORDER BY used DESC", topic))


def keys(store: Store) -> set[str]:
    listed = store.rows("SELECT CAST(key AS BLOB) FROM results WHERE key IS NOT NULL")
    return {key.decode(errors="replace") for (key,) in listed}


def inputs(store: Store, key: str) -> Any:
    return _unpacked(
        key, store.value("SELECT CAST(inputs AS BLOB) FROM results WHERE key = ?", key)
    )


def save(
    store: Store, key: str, topic: str, record: object, inputs: object, output_bytes: int
) -> None:
    packed = (_packed(key, record), _packed(key, inputs))
    size = output_bytes + sum(map(len, packed))
    store.rows(
        "REPLACE INTO results VALUES (?, ?, ?, 0, ?, ?, ?)", key, topic, time.time(), size, *packed
    )


def remove(store: Store, unwanted: Iterable[str]) -> None:
    for key in unwanted:
        store.rows("DELETE FROM results WHERE key = ?", key)


def remove_everything(store: Store) -> None:
    for table in ("results", "result_tickets", "result_totals"):
        store.rows(f"DELETE FROM {table}")


def evict(store: Store, max_bytes: int, unused_since: float) -> None:
    """Drop the least recently used entries past either bound, and the long unused ones."""
    store.rows(
        "DELETE FROM results WHERE rowid IN (SELECT id FROM (SELECT rowid AS id, used,"
        " total(size) OVER newer AS bytes, count(*) OVER newer AS entries FROM results"
        " WINDOW newer AS (ORDER BY used DESC ROWS UNBOUNDED PRECEDING))"
        " WHERE bytes > ? OR entries > ? OR used < ?)",
        *(max_bytes, MAX_ENTRIES, unused_since),
    )


def count_hit(store: Store, key: str, seconds_saved: float) -> None:
    with store.transaction():
        store.rows("UPDATE results SET used = ?, hits = hits + 1 WHERE key = ?", time.time(), key)
        _add(store, "hits", 1)
        _add(store, "seconds_saved", seconds_saved)


def count_miss(store: Store) -> None:
    _add(store, "misses", 1)


def total(store: Store, name: str) -> float:
    return float(store.value("SELECT total(total) FROM result_totals WHERE name = ?", name))


def save_ticket(store: Store, ticket: str, contents: object) -> None:
    with store.transaction():
        packed = _packed(ticket, contents)
        store.rows("REPLACE INTO result_tickets VALUES (?, ?, ?)", ticket, time.time(), packed)
        trim_by_size(store, "result_tickets", "at", "length(packed)", _MAX_TICKET_BYTES)


def ticket(store: Store, name: str) -> Any:
    packed = store.value("SELECT CAST(packed AS BLOB) FROM result_tickets WHERE id = ?", name)
    return _unpacked(name, packed)


def _add(store: Store, name: str, amount: float) -> None:
    store.rows(
        "INSERT INTO result_totals VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET total = total + excluded.total",
        *(name, amount),
    )


def _undamaged(found: list[Any]) -> list[Row]:
    undamaged = []
    for raw_key, hits, size, packed in found:
        key = (raw_key or b"").decode(errors="replace")
        if record := _unpacked(key, packed):
            undamaged.append(Row(key, hits or 0, size or 0, record))
    return undamaged


def _packed(key: str, value: object) -> bytes:
    return zlib.compress(json.dumps([key, value]).encode(), 1)


def _unpacked(key: str, packed: bytes | None) -> Any:
    try:
        owner, value = json.loads(zlib.decompress(packed or b""))
    except (zlib.error, ValueError):
        return None
    return value if owner == key else None
