"""The map cache: outlines by `map_key`, and which key each file had when it was last indexed."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lsp_server.maps.model import Outline
from lsp_server.maps.packing import Packed, unpack_names, unpack_outline
from lsp_server.store.database import Store

_TOUCH_INTERVAL_S = 3600
_PAGE_ROWS = 500


class Indexed(NamedTuple):
    path: str
    stamp: str
    """The file's status before it was read."""
    settled: bool
    """Whether any later change to the file is sure to change its stamp."""
    key: str
    """Empty for a file that is not text."""


def load(store: Store, key: str) -> Outline | None:
    for used, packed in store.rows("SELECT used, outline FROM maps WHERE key = ?", key):
        if time.time() - used > _TOUCH_INTERVAL_S:
            store.rows("UPDATE maps SET used = ? WHERE key = ?", time.time(), key)
        return unpack_outline(packed)
    return None


def has(store: Store, key: str) -> bool:
    return bool(store.value("SELECT 1 FROM maps WHERE key = ?", key))


def save(store: Store, key: str, packed: Packed) -> None:
    size = len(key) + len(packed.outline) + len(packed.names)
    store.rows(
        "REPLACE INTO maps VALUES (?, ?, ?, ?, ?)",
        *(key, time.time(), size, packed.names, packed.outline),
    )


def clear(store: Store) -> int:
    """Forget every map, and say how many there were."""
    with store.transaction():
        count: int = store.value("SELECT count(*) FROM maps") or 0
        store.rows("DELETE FROM maps")
        store.rows("DELETE FROM indexed")
    store.rows("PRAGMA incremental_vacuum")
    return count


def indexed(store: Store) -> dict[str, Indexed]:
    """By path. A file whose map has been evicted is left out."""
    found = store.rows("SELECT * FROM indexed WHERE key = '' OR key IN (SELECT key FROM maps)")
    return {row[0]: Indexed._make(row) for row in found}


def record(store: Store, file: Indexed) -> None:
    store.rows("REPLACE INTO indexed VALUES (?, ?, ?, ?)", *file)


def keep_only(store: Store, paths: Iterable[str]) -> None:
    """Forget the files that are gone, but not their maps. The others' maps count as used."""
    gone = {path for (path,) in store.rows("SELECT path FROM indexed")}.difference(paths)
    now = time.time()
    with store.transaction():
        for path in gone:
            store.rows("DELETE FROM indexed WHERE path = ?", path)
        store.rows(
            "UPDATE maps INDEXED BY maps_by_use SET used = ?"
            " WHERE used < ? AND key IN (SELECT key FROM indexed)",
            *(now, now - _TOUCH_INTERVAL_S),
        )


def names(store: Store) -> Iterator[tuple[str, str | None]]:
    """Each indexed file's path and searchable names (None if damaged), a page at a time."""
    last = 0
    while page := store.rows(
        "SELECT indexed.rowid, path, names FROM indexed CROSS JOIN maps USING (key)"
        " WHERE indexed.rowid > ? ORDER BY indexed.rowid LIMIT ?",
        *(last, _PAGE_ROWS),
    ):
        last = page[-1][0]
        yield from ((path, unpack_names(packed)) for _, path, packed in page)
