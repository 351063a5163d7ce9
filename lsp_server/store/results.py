"""The result cache's index, tickets and totals. A damaged row counts as absent.

Everything that decides a hit is stored under a checksum, together with its key.
"""

import time
from collections.abc import Iterable
from types import GenericAlias
from typing import Any, Generic, NamedTuple, TypeVar

from lsp_server.store import records
from lsp_server.store.database import Store
from lsp_server.store.upkeep import trim_by_size

T = TypeVar("T")

MAX_ENTRIES = 5_000
_MAX_TICKET_BYTES = 8 * 2**20

_ROWS = (
    "SELECT CAST(key AS BLOB), CAST(hits AS INTEGER), CAST(size AS INTEGER), CAST(record AS BLOB)"
    " FROM results"
)


class Row(NamedTuple, Generic[T]):
    key: str
    hits: int
    size: int
    record: T


def row(store: Store, shape: type[T], key: str) -> Row[T] | None:
    return next(iter(_undamaged(shape, store.rows(f"{_ROWS} WHERE key = ?", key))), None)


def rows(store: Store, shape: type[T], topic: str | None = None) -> list[Row[T]]:
    """The entries on a topic, or all of them. The most recently used comes first."""
    if topic is None:
        return _undamaged(shape, store.rows(f"{_ROWS} ORDER BY used DESC"))
    return _undamaged(shape, store.rows(f"{_ROWS} WHERE topic = ? ORDER BY used DESC", topic))


def keys(store: Store) -> set[str]:
    listed = store.rows("SELECT CAST(key AS BLOB) FROM results WHERE key IS NOT NULL")
    return {key.decode(errors="replace") for (key,) in listed}


def inputs(store: Store, key: str) -> dict[str, str] | None:
    packed = store.value("SELECT CAST(inputs AS BLOB) FROM results WHERE key = ?", key)
    return _unpacked(dict[str, str], key, packed)


def save(
    store: Store, key: str, topic: str, record: object, inputs: dict[str, str], output_bytes: int
) -> int:
    """Add an entry, and return the bytes that it takes."""
    packed = (records.packed([key, record]), records.packed([key, inputs]))
    size = output_bytes + sum(map(len, packed))
    store.rows(
        "REPLACE INTO results VALUES (?, ?, ?, 0, ?, ?, ?)", key, topic, time.time(), size, *packed
    )
    return size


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
        packed = records.packed([ticket, contents])
        store.rows("REPLACE INTO result_tickets VALUES (?, ?, ?)", ticket, time.time(), packed)
        trim_by_size(store, "result_tickets", "at", "length(packed)", _MAX_TICKET_BYTES)


def ticket(store: Store, shape: type[T], name: str) -> T | None:
    packed = store.value("SELECT CAST(packed AS BLOB) FROM result_tickets WHERE id = ?", name)
    return _unpacked(shape, name, packed)


def _add(store: Store, name: str, amount: float) -> None:
    store.rows(
        "INSERT INTO result_totals VALUES (?, ?)"
        " ON CONFLICT (name) DO UPDATE SET total = total + excluded.total",
        *(name, amount),
    )


def _undamaged(shape: type[T], found: list[Any]) -> list[Row[T]]:
    undamaged = []
    for raw_key, hits, size, packed in found:
        key = (raw_key or b"").decode(errors="replace")
        if record := _unpacked(shape, key, packed):
            undamaged.append(Row(key, hits or 0, size or 0, record))
    return undamaged


def _unpacked(shape: type[T], key: str, packed: bytes | None) -> T | None:
    keyed: Any = GenericAlias(tuple, (str, shape))
    owner, value = records.unpacked(keyed, packed) or ("", None)
    return value if owner == key else None
